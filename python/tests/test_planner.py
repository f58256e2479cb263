"""The planner's moves, judged by the rules of MAPF alone."""

import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from swarmfloor import Caveat, Error, Planner

Cells = NDArray[np.int64]
WAYS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def distances(blocked: NDArray[np.bool_], start: Any) -> dict[tuple[int, ...], int]:
    found, queue = {tuple(start): 0}, [tuple(start)]
    free = set(map(tuple, np.argwhere(~blocked).tolist()))
    for cell in queue:
        for near in map(tuple, (WAYS + cell).tolist()):
            if near in free and near not in found:
                found[near] = found[cell] + 1
                queue.append(near)
    return found


def random_floor(random: np.random.Generator) -> tuple[NDArray[np.bool_], Cells]:
    """Walls, and the largest of a few areas of free cells."""
    blocked = random.random((13, 17)) < 0.2
    areas = [distances(blocked, cell) for cell in random.choice(np.argwhere(~blocked), 5).tolist()]
    largest = max(areas, key=len)
    return blocked, np.array(list(largest))


def check_moves(blocked: NDArray[np.bool_], before: Cells, after: Cells) -> None:
    assert (after >= 0).all() and not blocked[tuple(after.T)].any()
    assert (abs(after - before).sum(axis=1) <= 1).all()
    assert len(np.unique(after, axis=0)) == len(after)
    moves = {(*a, *b) for a, b in zip(before.tolist(), after.tolist()) if a != b}
    assert not any(move[2:] + move[:2] in moves for move in moves)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("turns", [False, True])
@pytest.mark.parametrize("is_delayed", [False, True])
def test_every_robot_keeps_reaching_goals(seed: int, turns: bool, is_delayed: bool) -> None:
    random = np.random.default_rng(seed)
    blocked, cells = random_floor(random)
    robots = [10, 40, 70][seed]
    at, facing = random.permutation(cells)[:robots], random.integers(4, size=robots)
    planner = Planner(blocked, at, turns, headings=facing)
    goals, reached = random.choice(cells, robots), np.zeros(robots)
    for _ in range(3000):
        after = planner.step(goals, at, facing) if is_delayed else planner.step(goals)
        check_moves(blocked, at, after)
        if turns:
            drove, turned = (after != at).any(axis=1), (planner.headings - facing) % 4
            assert ((after - at)[drove] == WAYS[facing[drove]]).all()
            assert (turned != 2).all() and not turned[drove].any()
        if is_delayed:
            # Some do not move, and so neither do those that would drive into them.
            stays = random.random(robots) < 0.02
            for _ in range(robots):
                behind = (after[:, None] == at[stays]).all(axis=2).any(axis=1) & ~stays
                stays |= behind
                if not behind.any():
                    break
            after[stays] = at[stays]
        at, facing = after, planner.headings
        arrived = (at == goals).all(axis=1)
        reached += arrived
        goals[arrived] = random.choice(cells, arrived.sum())
        if reached.min() >= 3:
            return
    pytest.fail(f"some robots starve: {reached}")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("turns", [False, True])
def test_robots_come_home_and_stay(seed: int, turns: bool) -> None:
    random = np.random.default_rng(seed)
    blocked, cells = random_floor(random)
    starts, goals = (random.permutation(cells)[:25] for _ in range(2))
    planner = Planner(blocked, starts, turns)
    at_home = [(planner.step(goals) == goals).all() for _ in range(1000)]
    assert all(at_home[-50:])


def test_with_no_lanes_a_lone_robot_takes_a_shortest_path() -> None:
    random = np.random.default_rng(1)
    blocked, cells = random_floor(random)
    planner = Planner(blocked, cells[:1], lane_cost=1)
    for goal in random.choice(cells, 20):
        for _ in range(distances(blocked, goal.tolist())[tuple(planner.positions[0].tolist())]):
            planner.step([goal])
        assert (planner.positions == goal).all()


def test_robots_can_be_put_anywhere_at_any_step() -> None:
    random = np.random.default_rng(2)
    blocked, cells = random_floor(random)
    planner, goals = Planner(blocked, cells[:150]), random.choice(cells, 150)
    for step in range(400):
        at = random.permutation(cells)[:150] if step % 90 == 0 else planner.positions
        check_moves(blocked, at, planner.step(goals, positions=at))


@pytest.mark.parametrize("fill", [0.3, 0.7])
def test_the_best_effort_is_as_safe_and_reaches_more_goals(fill: float) -> None:
    reached = {}
    for effort in ["fast", "best"]:
        random = np.random.default_rng(3)
        blocked, cells = random_floor(random)
        robots = int(fill * len(cells))
        params: dict[str, Any] = {"best_rounds": 4} if effort == "best" else {}
        planner = Planner(blocked, cells[:robots], True, effort=effort, **params)
        goals, reached[effort] = random.choice(cells, robots), 0
        for step in range(300):
            at = random.permutation(cells)[:robots] if step % 150 == 0 else planner.positions
            check_moves(blocked, at, planner.step(goals, at))
            arrived = (planner.positions == goals).all(axis=1)
            reached[effort] += arrived.sum()
            goals[arrived] = random.choice(cells, arrived.sum())
    assert reached["best"] > reached["fast"] > 0


def test_a_refused_step_changes_nothing() -> None:
    planner, other = (Planner(np.zeros((5, 5)), [(0, 0), (4, 4)]) for _ in range(2))
    for _ in range(8):
        with pytest.raises(Error):
            planner.step([(2, 2), (5, 5)])
        assert (planner.step([(4, 4), (0, 0)]) == other.step([(4, 4), (0, 0)])).all()


def test_a_floor_on_which_robots_cannot_pass_is_named() -> None:
    with pytest.warns(Caveat, match="cannot all pass each other"):
        planner = Planner(np.zeros((1, 5)), [(0, 0), (0, 4)])
    for _ in range(600):
        planner.step([(0, 4), (0, 0)])
    assert "made no progress" in planner.warnings()[-1]


@pytest.mark.pogema
def test_pogema_takes_every_move_and_counts_more_goals_than_for_its_own_agents(root: Path) -> None:
    example = runpy.run_path(str(root / "python/examples/pogema_lifelong.py"))
    ours, theirs = (
        example["run"](example["make_environment"](20, 64, 100, 1), example[policy])[0]
        for policy in ["planner_policy", "a_star_policy"]
    )
    assert ours > 1.5 * theirs > 0
