"""Every test runs in an empty folder. SWARMFLOOR_TEST_PROGRAM names the command line's build."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / os.environ.get("SWARMFLOOR_TEST_PROGRAM", "target/debug/swarmfloor")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.png").write_bytes((ROOT / "maps/two-halls.png").read_bytes())


@pytest.fixture
def root() -> Path:
    return ROOT


@pytest.fixture
def program() -> Callable[[str], Any]:
    """The JSON that the command line prints, or else its error."""

    def run(line: str) -> Any:
        done = subprocess.run([PROGRAM, *line.split(), "--json"], capture_output=True, text=True)
        if done.returncode:
            return done.stderr.strip().split("swarmfloor: error: ")[1]
        return json.loads(done.stdout)

    return run
