"""A sweep gives what the command line gives."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmfloor import open_study, sweep


def test_the_answers_and_runs_are_the_command_lines(program: Callable[[str], Any]) -> None:
    study = sweep(
        "plan.png",
        agents=range(2, 8, 4),
        seeds=2,
        duration="5m",
        warm_up=60,
        vary={"speed": [0.5, 1.0]},
        demand=50,
        effort="fast",
    )
    wanted = program(
        "sweep plan.png --agents 2,6 --seeds 2 --duration 5m --warm-up 1m --vary speed=0.5,1 "
        "--demand 50 --set effort=fast --out study"
    )
    for key in ["study", "runs", "curves"]:
        assert study.answers[key] == wanted[key]
    runs = pd.DataFrame(study.runs)
    pd.testing.assert_frame_equal(runs, pd.read_csv("study/runs.csv"), check_dtype=False)
    means = runs.groupby(["speed", "agents"]).steady_tasks_per_hour.mean()
    np.testing.assert_allclose(pd.DataFrame(study.points).tasks_per_hour, means, rtol=1e-3)
    assert open_study("study").answers == wanted


def test_a_study_of_arrays_keeps_them_and_carries_on() -> None:
    orders = {"time": np.arange(20) * 15, "from": ["pick-up 1"] * 20, "to": ["drop-off 1"] * 20}
    given: dict[str, Any] = {"agents": [1, 3], "seeds": 1, "duration": 300, "orders": orders}
    first = sweep(np.zeros((10, 14), bool), out="study", **given)
    assert first.points["lead_time_mean"][0] > first.points["lead_time_mean"][1]
    files = sorted(Path("study").rglob("*"))
    assert {".map", ".csv", ".html"} <= {file.suffix for file in files}
    assert sweep(np.zeros((10, 14), bool), out="study", **given).answers == first.answers
    assert sorted(Path("study").rglob("*")) == files


def test_a_temporary_folder_ends_with_its_study() -> None:
    study = sweep(np.zeros((8, 8), bool), agents=2, seeds=1, steps=50)
    folder = study.folder
    assert (folder / "report.html").exists() and "srcdoc" in study._repr_html_()
    del study
    assert not folder.exists()
