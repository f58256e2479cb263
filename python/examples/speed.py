"""Times swarmfloor from Python, and with --peers POGEMA and JuPedSim in the same run.

pip install pogema==1.4.0 shapely deprecated
pip install --no-deps jupedsim==1.4.2     # it asks for NumPy 2, and POGEMA for NumPy 1
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable

import numpy as np

import swarmfloor

AGENTS = 1024
SIDE = 64
WALLS = 0.2


def seconds_each(work: Callable[[], object], count: int) -> float:
    """The median of seven rounds of `count` calls, after one that warms up."""
    rounds = []
    for _ in range(8):
        started = time.perf_counter()
        for _ in range(count):
            work()
        rounds.append((time.perf_counter() - started) / count)
    return statistics.median(rounds[1:])


def show_rate(what: str, seconds: float) -> None:
    print(f"{what:58}{1 / seconds:10,.0f} steps a second", flush=True)


def step_times(sim: swarmfloor.Simulation, steps: int) -> tuple[float, float]:
    """Of a step in a call of its own, and of one among many. Reading the state waits for a GPU."""

    def singly() -> None:
        for _ in range(steps):
            sim.step(1)
        sim.device_state()

    def together() -> None:
        sim.step(steps)
        sim.device_state()

    return seconds_each(singly, 1) / steps, seconds_each(together, 1) / steps


def time_simulations(backend: str) -> None:
    least = swarmfloor.Simulation(scene="boids", agents=1, backend=backend)
    print(least.report()["device"])
    single, batched = (seconds * 1e6 for seconds in step_times(least, 5000))
    print(f"One boid: step(1) takes {single:.1f} µs, and a step of step(5000) {batched:.1f} µs")
    print(f"A call that takes no step: {seconds_each(lambda: least.step(0), 5000) * 1e6:.2f} µs")
    for scene in ["swarm", "fleet"]:
        sim = swarmfloor.Simulation(scene=scene, agents=AGENTS, backend=backend)
        show_rate(f"swarmfloor {scene}, step(1)", step_times(sim, 300)[0])
        print(f"  state() takes {seconds_each(sim.state, 50) * 1e6:.0f} µs")


def time_planner(backend: str, lookahead: int) -> None:
    random = np.random.default_rng(1)
    blocked = random.random((SIDE, SIDE)) < WALLS
    # The cells that can be reached from the middle.
    reached = np.zeros_like(blocked)
    reached[SIDE // 2, SIDE // 2], blocked[SIDE // 2, SIDE // 2] = True, False
    for _ in range(4 * SIDE):
        near = np.pad(reached, 1)
        reached |= (near[2:, 1:-1] | near[:-2, 1:-1] | near[1:-1, 2:] | near[1:-1, :-2]) & ~blocked
    cells = np.argwhere(reached)
    starts = random.permutation(cells)[:AGENTS]
    planner = swarmfloor.Planner(blocked, starts, backend=backend, lookahead=lookahead)
    goals = cells[random.integers(len(cells), size=AGENTS)]

    def step() -> None:
        arrived = (planner.step(goals) == goals).all(axis=1)
        goals[arrived] = cells[random.integers(len(cells), size=arrived.sum())]

    show_rate(f"swarmfloor Planner.step, {lookahead=}", seconds_each(step, 200))


def time_pogema() -> None:
    from pogema import GridConfig, pogema_v0

    config = GridConfig(
        size=SIDE, density=WALLS, num_agents=AGENTS, on_target="restart", max_episode_steps=10**6
    )
    environment = pogema_v0(config)
    environment.reset(seed=1)
    actions = np.random.default_rng(1).integers(5, size=(100, AGENTS)).tolist()
    seconds = seconds_each(lambda: environment.step(actions.pop()), 10)
    show_rate("POGEMA env.step, with random actions", seconds)


def time_jupedsim() -> None:
    import jupedsim

    def box(left: float, right: float) -> list[tuple[float, float]]:
        return [(left, 0), (right, 0), (right, 34), (left, 34)]

    sim = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=box(0, 100))
    stage = sim.add_exit_stage(box(99, 100))
    journey = sim.add_journey(jupedsim.JourneyDescription([stage]))
    for x, y in np.ndindex(32, AGENTS // 32):
        agent = jupedsim.CollisionFreeSpeedModelAgentParameters(
            journey_id=journey, stage_id=stage, position=(x + 1, y + 1)
        )
        sim.add_agent(agent)
    show_rate("JuPedSim iterate(), collision-free speed model", seconds_each(sim.iterate, 40))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", swarmfloor.Caveat)
    print(f"Rates are for {AGENTS} agents.")
    time_simulations(options.backend)
    for lookahead in [1, 2]:
        time_planner(options.backend, lookahead)
    if options.peers:
        time_pogema()
        time_jupedsim()


if __name__ == "__main__":
    main()
