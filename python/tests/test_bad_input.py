"""Bad input raises Error, and names its cause."""

import multiprocessing
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from swarmfloor import Error, Grid, Planner, Simulation, open_study, sweep

OPEN = np.zeros((4, 4), bool)
WALLED = np.array([[0, 1, 0]])
ORDER = {"from": ["pick-up 1"], "to": ["drop-off 1"]}
ANY: Any = object()


def boids() -> Simulation:
    return Simulation(scene="boids", agents=4)


def planner() -> Planner:
    return Planner(WALLED, [(0, 0)])


@pytest.mark.parametrize(
    "given, line",
    [
        ({"file": "missing.png"}, "missing.png"),
        ({"cohesoin": 1}, "--set cohesoin=1"),
        ({"cohesion": float("nan")}, "--set cohesion=nan"),
        ({"agents": 0}, "--agents 0"),
        ({"scene": "boids", "file": "plan.png"}, "plan.png --scene boids"),
        ({"scene": "swarm", "task_log": "l.csv"}, "--scene swarm --task-log l.csv"),
    ],
)
def test_the_message_is_the_command_lines(
    program: Callable[[str], Any], given: dict[str, Any], line: str
) -> None:
    with pytest.raises(Error) as raised:
        Simulation(**given)
    assert str(raised.value) == program(f"run {line} --steps 1")


CASES: list[tuple[Callable[[], object], str]] = [
    (lambda: Simulation(scene="flock"), "the scenes are swarm, fleet"),
    (lambda: Simulation(backend="tpu"), "unknown back end"),
    (lambda: Simulation(agents=-1), "agents must be a whole number"),
    (lambda: Simulation(agents=10**400), "agents must be a finite number"),
    (lambda: Simulation(agents=ANY), "agents must be a finite number"),
    (lambda: Simulation(seed=2**64), "seed must be a whole number"),
    (lambda: Simulation(np.zeros(5, bool)), r"shape is \(5,\)"),
    (lambda: Simulation(np.zeros((0, 5), bool)), "with cells in it"),
    (lambda: Simulation(np.full((5, 5), np.nan)), r"floor\[0, 0\] is nan"),
    (lambda: Simulation(np.full((5, 5), 0.5)), "only True and False"),
    (lambda: Simulation(np.broadcast_to(False, (10**6, 10**6))), "the limit is"),
    (lambda: Simulation([[0, 1], [0]]), "cannot be read as an array"),
    (lambda: Simulation(~OPEN), "^floor.map has no free floor"),
    (lambda: Simulation(Grid(~OPEN, ~OPEN)), r"pick_ups\[0, 0\] is in a wall"),
    (lambda: Simulation(Grid(OPEN, WALLED)), "has the shape"),
    (lambda: Simulation(scene="boids", state_in=np.zeros((3, 5))), "rows of x,y,vx,vy"),
    (lambda: Simulation(scene="boids", state_in=[[0, 0, 0, np.inf]]), r"\[0, 3\] is inf"),
    (lambda: Simulation(orders=5), "a data frame"),
    (lambda: Simulation(orders=ORDER | {"time": [1, 2]}), "differ in length"),
    (lambda: Simulation(orders=ORDER | {"time": [np.nan]}), "orders.csv"),
    (lambda: Simulation(orders=ORDER | {"time": [0], "to": ["Mars"]}), "Mars"),
    (lambda: Simulation(tracks=True, tracks_every=0), "tracks_every: give seconds"),
    (lambda: Simulation(scene="lab").state(), "no agents"),
    (lambda: boids().step(-1), "steps must be a whole number"),
    (lambda: boids().step(ANY), "steps must be a finite number"),
    (lambda: boids().step(duration="8"), "with its unit"),
    (lambda: boids().step(duration=-1), "cannot be -1.0 s"),
    (lambda: boids().step(1, duration=1), "not both"),
    (lambda: boids().set(cohesion=float("inf")), "cohesion cannot be"),
    (lambda: boids().picture(10**6, 10), "from 16 to 8192"),
    (lambda: Planner(OPEN, []), r"pair for each robot, but its shape is \(0,\)"),
    (lambda: Planner(OPEN, np.zeros((0, 2))), "from 1 to"),
    (lambda: Planner(OPEN, [(0, 0), (0, 0)]), "robots 0 and 1 have the same start"),
    (lambda: Planner(OPEN, [(0, 0)], ANY), "turns must be True or False"),
    (lambda: Planner(OPEN, [(0, 0)], headings=[4]), "a heading is 0, 1, 2 or 3"),
    (lambda: Planner(OPEN, [(0, 0)], speed=2), "no use for speed"),
    (lambda: Planner(np.zeros((1, 40_000)), [(0, 0)]), "at most 32767 a side"),
    (lambda: Planner(WALLED, [(0, 1)]), r"start of robot 0, \(0, 1\), is in a wall"),
    (lambda: planner().step([(0, 1)]), r"goal of robot 0, \(0, 1\), is in a wall"),
    (lambda: planner().step([(0, 2)]), "walled off"),
    (lambda: planner().step([(-1, 0)]), "outside the 1 rows and 3 columns"),
    (lambda: planner().step([(2**32, 0)]), "outside"),
    (lambda: planner().step([(0, 0.5)]), "whole numbers, not 0.5"),
    (lambda: planner().step([(0, np.nan)]), r"goals\[0, 1\] is nan"),
    (lambda: planner().step([(0, 0)] * 2), "number of goals is 2"),
    (lambda: planner().step([(0, 0)], positions=[(0, 1)]), "position of robot 0"),
    (lambda: sweep(agents=[], steps=9), "at least one fleet size"),
    (lambda: sweep(agents=range(10**12), steps=9), "more than 100000"),
    (lambda: sweep(agents=[0], steps=9), "from 1 to"),
    (lambda: sweep(agents=[1]), "either steps or a duration"),
    (lambda: sweep(agents=[1], steps=9, seeds=0), "at least one seed"),
    (lambda: sweep(agents=[1], steps=0), "leaves none"),
    (lambda: sweep(agents=[1], steps=9, demand=-1), "above 0"),
    (lambda: sweep(agents=[1], steps=9, vary={"sped": [1]}), "did you mean speed"),
    (lambda: open_study("nowhere"), "nowhere"),
]


@pytest.mark.parametrize("call, cause", CASES, ids=[cause for _, cause in CASES])
def test_it_is_refused(call: Callable[[], object], cause: str) -> None:
    with pytest.raises(Error, match=cause):
        call()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_is_refused_and_does_not_hang() -> None:
    boids().step()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        with pytest.raises(Error, match="spawn"):
            pool.apply_async(Simulation).get(60)
