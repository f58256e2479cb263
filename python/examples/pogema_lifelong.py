"""Drives POGEMA's lifelong environment with swarmfloor's planner, and with POGEMA's own A* agents.

POGEMA makes the map and the goals, carries out the moves and counts the throughput. Its A* agents
each see only what is near them and do not cooperate, while the planner sees the whole map.

    pip install pogema==1.4.0
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pogema import BatchAStarAgent, GridConfig, pogema_v0

import swarmfloor

# From the environment's observations to an action for each agent.
Policy = Callable[[Any], list[int]]


def make_environment(size: int, agents: int, steps: int, seed: int) -> Any:
    config = GridConfig(
        size=size,
        density=0.2,
        num_agents=agents,
        max_episode_steps=steps,
        seed=seed,
        on_target="restart",
        # The usual rule of MAPF: an agent may enter a cell that another leaves in the same step.
        collision_system="soft",
        observation_type="POMAPF",
    )
    return pogema_v0(config)


def planner_policy(environment: Any) -> Policy:
    world = environment.unwrapped
    planner = swarmfloor.Planner(world.get_obstacles(), world.get_agents_xy())
    action_of = {tuple(move): action for action, move in enumerate(world.grid_config.MOVES)}

    def act(_: Any) -> list[int]:
        positions = np.array(world.get_agents_xy())
        assert (positions == planner.positions).all(), "POGEMA refused a move"
        moves = planner.step(world.get_targets_xy()) - positions
        return [action_of[row, column] for row, column in moves.tolist()]

    return act


def a_star_policy(_: Any) -> Policy:
    policy: Policy = BatchAStarAgent().act
    return policy


def run(environment: Any, make_policy: Callable[[Any], Policy]) -> tuple[float, float]:
    """Goals reached in a step, as POGEMA counts them, and the policy's seconds for a step."""
    observations, _ = environment.reset()
    policy, seconds = make_policy(environment), []
    while True:
        started = time.perf_counter()
        actions = policy(observations)
        seconds.append(time.perf_counter() - started)
        observations, _, _, truncated, infos = environment.step(actions)
        if all(truncated):
            return infos[0]["metrics"]["avg_throughput"], float(np.mean(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in [("size", 32), ("agents", 128), ("steps", 256), ("seed", 1)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    for name, make_policy in [("swarmfloor", planner_policy), ("POGEMA's A*", a_star_policy)]:
        throughput, seconds = run(make_environment(**vars(options)), make_policy)
        print(f"{name:12} {throughput:7.3f} goals a step, {seconds * 1e3:8.3f} ms to plan one")


if __name__ == "__main__":
    main()
