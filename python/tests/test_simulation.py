"""A simulation gives what the command line gives."""

import io
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from swarmfloor import ACTIVITIES, Caveat, Error, Grid, Simulation

Program = Callable[[str], Any]
TIMINGS = {"ms_per_step", "setup_ms", "kernels", "device_bytes"}
ROBOT = """
version = 1
scene = "fleet"
plan = "plan.yaml"
[parameters]
chargers = 2
[[robot]]
name = "tote"
width = 0.5
length = 0.6
speed = 1.5
acceleration = 1.0
turn_rate = 90
run_time = 1000
charge_time = 100
"""


def results(report: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in report.items() if key not in TIMINGS}


def write_turned_map() -> None:
    Path("plan.yaml").write_text(
        "image: plan.png\nresolution: 0.05\norigin: [500000.25, -7, 0.6]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.1\n"
    )


def hall() -> Grid:
    blocked = np.zeros((12, 20), bool)
    blocked[3:9, 10] = True
    pick_ups, drop_offs = np.zeros_like(blocked), np.zeros_like(blocked)
    pick_ups[1:3, 1:3] = drop_offs[9:11, 17:19] = True
    return Grid(blocked, pick_ups, drop_offs)


@pytest.mark.parametrize(
    "file, scene, params",
    [
        ("plan.png", "swarm", {"cohesion": 0.3}),
        ("plan.png", "fleet", {"turns": False, "rounds": 4.0, "effort": "fast"}),
        ("plan.png", "fleet", {"robot": "tote", "order_rate": np.float32(900)}),
        (None, "boids", {}),
        (None, "nbody", {}),
    ],
)
def test_the_report_is_the_command_lines(
    program: Program, file: str | None, scene: str, params: dict[str, Any]
) -> None:
    sim = Simulation(file, scene=scene, agents=40, seed=7, **params)
    for steps in [1, 0, 12, 47]:
        sim.step(steps)
        sim.state()
    settings = "".join(f" --set {k}={v}".removesuffix(".0") for k, v in params.items())
    line = f"run {file or ''} --scene {scene} --agents 40 --seed 7 --steps 60{settings}"
    assert results(sim.report()) == results(program(line))


@pytest.mark.parametrize("scene", ["swarm", "boids", "nbody"])
def test_particles_are_what_state_out_saves_and_resume(program: Program, scene: str) -> None:
    write_turned_map()
    file = "plan.yaml" if scene == "swarm" else None
    sim = Simulation(file, scene=scene, agents=300)
    sim.step(20)
    program(f"run {file or ''} --scene {scene} --agents 300 --steps 20 --state-out s.csv")
    saved = np.loadtxt("s.csv", delimiter=",", skiprows=1)
    assert sim.columns == list(pd.read_csv("s.csv").columns)
    np.testing.assert_allclose(sim.state(), saved, rtol=1e-15, atol=1e-15)

    resumed = Simulation(file, scene=scene, state_in=saved)
    resumed.step(5)
    line = f"run {file or ''} --scene {scene} --steps 5 --state-in s.csv"
    assert resumed.report()["state_hash"] == program(line)["state_hash"]


@pytest.mark.parametrize("file, params", [("plan.yaml", {"motion": "lockstep"}), ("r.toml", {})])
def test_the_fleets_state_is_that_of_its_tracks(file: str, params: dict[str, Any]) -> None:
    write_turned_map()
    Path("r.toml").write_text(ROBOT)
    every = Simulation(file, scene="fleet", agents=12, **params).step_seconds
    sim = Simulation(file, scene="fleet", agents=12, tracks=True, tracks_every=every, **params)
    states = [sim.state()]
    for _ in range(60):
        sim.step()
        states.append(sim.state())
    ours = pd.DataFrame(np.concatenate(states), columns=sim.columns)
    tracks = pd.DataFrame(sim.finish()["tracks"])
    np.testing.assert_allclose(ours[["x", "y"]], tracks[["x", "y"]], rtol=0, atol=2e-4)
    np.testing.assert_allclose(ours.heading, tracks.heading, rtol=0, atol=2e-4)
    assert [ACTIVITIES[int(state)] for state in ours.state[12:]] == list(tracks.state[12:])
    if file == "r.toml":
        used = states[0][:, -1] - states[-1][:, -1]
        assert sim.columns[-1] == "battery"
        assert used.max() == pytest.approx(100 * 60 * every / 1000, rel=0.02)


def test_a_change_is_that_of_a_recording(program: Program) -> None:
    program("run --scene boids --agents 200 --steps 30 --record r.toml")
    replayed = Simulation("r.toml")
    replayed.step(30)
    assert replayed.report()["replay_matches"] is True

    changed = Simulation(scene="boids", agents=200)
    changed.set(cohesion=0.9)
    changed.step(30)
    wanted = program("run --scene boids --agents 200 --steps 30 --set cohesion=0.9")
    assert changed.report()["state_hash"] == wanted["state_hash"] != replayed.report()["state_hash"]


def test_a_refused_change_changes_nothing() -> None:
    sim = Simulation(hall(), agents=3)
    before = sim.report()["params"]
    with pytest.raises(Error, match="turns cannot change while the scene runs"):
        sim.set(speed=0.5, turns=False)
    assert sim.report()["params"] == before
    sim.set(fleet_size=9)
    assert sim.agents == len(sim.state()) == 9


def test_reset_repeats_a_seed() -> None:
    sim, other = Simulation(hall(), agents=9), Simulation(hall(), agents=9, seed=5)
    sim.step(30)
    sim.reset(seed=5)
    assert sim.steps == 0
    for each in [sim, other]:
        each.step(30)
    assert sim.report()["state_hash"] == other.report()["state_hash"]


def test_a_duration_is_that_of_the_command_line(program: Program) -> None:
    sim = Simulation("plan.png", scene="fleet", agents=2, robot="tote")
    durations: list[Any] = ["2m", 120, timedelta(minutes=2), pd.Timedelta("2min")]
    for duration in durations:
        sim.step(duration=duration)
    line = "run plan.png --scene fleet --agents 2 --set robot=tote --duration 2m"
    assert sim.steps == 4 * program(line)["steps"]


def test_a_picture_as_an_array_is_its_file() -> None:
    pixels = np.asarray(Image.open("plan.png").convert("RGB"))
    states = [Simulation(floor, agents=50).state() for floor in (pixels, "plan.png")]
    np.testing.assert_array_equal(states[0], states[1])


@pytest.mark.parametrize("kind", [bool, np.uint8, float])
def test_robots_keep_off_an_arrays_walls(kind: type) -> None:
    blocked = np.asarray(hall().blocked).copy()
    blocked[:2] = True
    sim = Simulation(np.asfortranarray(blocked.astype(kind)), agents=60, resolution=2)
    for _ in range(30):
        sim.step()
        columns, from_below = (sim.state()[:, :2] // 2).astype(int).T
        assert not blocked[11 - from_below, columns].any()


@pytest.mark.parametrize(
    "form", [lambda it: it, lambda it: it.to_dict("list"), lambda it: it.to_dict("records")]
)
@pytest.mark.parametrize("start", [None, pd.Timestamp("2025-03-01 08:00"), pd.Timedelta(0)])
def test_orders_go_in_and_their_log_comes_out(form: Callable[[Any], Any], start: Any) -> None:
    stations = pd.DataFrame(Simulation(hall()).stations())
    assert stations.to_numpy().tolist() == [
        ["pick-up 1", "pick-up", 2, 10, 0],
        ["drop-off 1", "drop-off", 18, 2, 0],
    ]
    times = [0, 30.5, 200]
    column = times if start is None else start + pd.to_timedelta(times, unit="s")
    orders = pd.DataFrame({"time": column, "from": "pick-up 1", "to": "drop-off 1"})
    sim = Simulation(hall(), agents=2, orders=form(orders), task_log=True, series=True)
    sim.step(duration=205)
    tables = sim.finish()
    log = pd.DataFrame(tables["task_log"])
    assert list(log.released) == times
    assert list(log.finished.notna()) == [True, True, False]
    assert (log.finished - log.released).mean() == pytest.approx(sim.report()["lead_time_mean"])
    assert tables["series"]["time"][0] == 60


def test_files_appear_when_a_block_ends_and_replace_no_input() -> None:
    with Simulation(hall(), agents=2, paths="paths.txt") as sim:
        sim.step(3)
        assert not Path("paths.txt").exists()
    assert len(Path("paths.txt").read_text().splitlines()) == 4
    with pytest.raises(Error, match="plan.png"):
        Simulation("plan.png", tracks="plan.png")


def test_what_is_invented_or_held_back_is_said() -> None:
    with pytest.warns(Caveat, match="generated") as said:
        sim = Simulation(np.zeros((9, 9), bool), agents=2)
    assert said[0].filename == __file__
    with pytest.warns(Caveat, match="not 8.00"):
        sim.set(speed=8)


def test_a_notebook_gets_the_picture() -> None:
    sim = Simulation(hall(), agents=20)
    shown = np.asarray(Image.open(io.BytesIO(sim._repr_png_())))
    np.testing.assert_array_equal(shown, sim.picture(800, 500))
    sim.step(5)
    assert (sim.picture(800, 500) != shown).any()


def test_the_state_on_every_level_is_where_the_tracks_are() -> None:
    building = Path(__file__).parents[2] / "maps" / "mezzanine.toml"
    sim = Simulation(building, tracks=True, tracks_every=0.05)
    sim.step(duration="30s")
    state = pd.DataFrame(sim.state(), columns=sim.columns)
    last = pd.DataFrame(sim.finish()["tracks"]).groupby("robot").last()
    assert last.level.tolist() == [["Ground", "Mezzanine"][int(it)] for it in state.level]
    assert set(state.level) == {0, 1}
    np.testing.assert_allclose(state[["x", "y"]], last[["x", "y"]], atol=0.1)
    lifts = pd.DataFrame(sim.stations()).query("name.str.startswith('North')", engine="python")
    assert lifts.level.tolist() == [0, 1]
    np.testing.assert_allclose(lifts[["x", "y"]], [[28.5, 23.5]] * 2, atol=0.1)


@pytest.mark.parametrize("names", [["007", "8"], ["1e3", "2"], [7, 8]])
def test_the_log_has_the_orders_names_as_they_were_given(names: list[Any]) -> None:
    orders = {"order": names, "from": ["pick-up 1"] * 2}
    sim = Simulation(hall(), agents=2, orders=orders, task_log=True)
    sim.step(2)
    assert sorted(sim.finish()["task_log"]["order"]) == names


@pytest.mark.parametrize("duration", [1e200, np.timedelta64(1, "M")])
def test_a_duration_with_no_end_or_no_length_is_refused(duration: Any) -> None:
    with pytest.raises(Error, match="ten years|no fixed length"):
        Simulation(hall()).step(duration=duration)
