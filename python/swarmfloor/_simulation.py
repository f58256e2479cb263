"""A running scene."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native, _tables
from ._arguments import MAX_32_BITS, MAX_64_BITS, Duration, File, Value, whole
from ._files import Workspace
from ._floors import Floor
from ._native import DeviceState, Error
from ._progress import Display, Shown, warn
from ._tables import Table

NOTEBOOK_PICTURE = (800, 500)


class Simulation:
    """A running scene. The same set-up gives the same states as `swarmfloor run`.

    Args:
        file: A floor plan, a fleet problem or a scenario; a 2D bool array in which True is wall,
            or a `Grid`; or a uint8 picture. By default the built-in warehouse.
        scene: swarm, fleet, boids, nbody or lab. By default what suits the file.
        backend: auto, cuda, hip or cpu.
        state_in: A particle state to start from: a CSV file, or an array as `state()` gives it.
        orders: The fleet's: a file, a data frame, a dict of columns or a list of dicts.
        tracks, task_log, series: A file to write that table to, or True to get it from `finish()`.
        progress: False shows none. A function is given the stage, and the share that is done.
        params: The scene's parameters and the import settings, as `swarmfloor params` lists them.
    """

    def __init__(
        self,
        file: Floor | None = None,
        *,
        scene: str | None = None,
        agents: int | None = None,
        seed: int | None = None,
        backend: str = "auto",
        state_in: File | ArrayLike | None = None,
        orders: object = None,
        paths: File | None = None,
        tracks: File | bool | None = None,
        tracks_every: float | None = None,
        task_log: File | bool | None = None,
        series: File | bool | None = None,
        progress: Shown = True,
        **params: Value,
    ) -> None:
        self._workspace, self._display = Workspace(), Display(progress)
        self._tables: dict[str, Path] = {}
        self._said: set[str] = set()
        options = _arguments.options(backend, seed, params)
        options.file = None if file is None else self._workspace.floor(file)
        options.scene = None if scene is None else str(scene)
        options.agents = None if agents is None else whole("agents", agents)
        options.state_in = None if state_in is None else self._workspace.state(state_in)
        options.orders = None if orders is None else self._workspace.orders(orders)
        options.paths = None if paths is None else _arguments.path("paths", paths)
        options.tracks = self._log("tracks", tracks)
        options.task_log = self._log("task_log", task_log)
        options.series = self._log("series", series)
        if tracks_every is not None:
            options.tracks_every = _arguments.number("tracks_every", tracks_every)
        with self._workspace.plain_errors():
            self._native, said = self._display.watch(lambda it: _native.Simulation(options, it))
        self._warn(said)

    def _log(self, name: str, wanted: File | bool | None) -> Path | None:
        if wanted is True:
            self._tables[name] = self._workspace.folder / f"{name}.csv"
            return self._tables[name]
        return None if wanted is None or wanted is False else _arguments.path(name, wanted)

    def _warn(self, said: list[str]) -> None:
        messages = dict.fromkeys(map(self._workspace.plain, said + self._native.caveats()))
        news = [message for message in messages if message not in self._said]
        self._said.update(news)
        warn(news, depth=2)

    def step(self, steps: int | None = None, *, duration: Duration | None = None) -> None:
        """Takes one step, several, or those of a `duration`: seconds, or text such as "8h".

        It stops early if a one-shot problem is solved. After Ctrl+C it can carry on.
        """
        if duration is not None:
            if steps is not None:
                raise Error("give steps or a duration, not both")
            steps = self._native.steps_in(_arguments.seconds("duration", duration))
        elif steps is None:
            steps = 1
        elif type(steps) is not int or not 0 <= steps <= MAX_64_BITS:
            steps = whole("steps", steps)
        try:
            self._native.step(steps, self._display)
        finally:
            self._display.clear()

    def set(self, **params: Value) -> None:
        """Changes live parameters. If any name or value is wrong, none changes."""
        self._native.set(_arguments.settings(params))
        self._warn([])

    def reset(self, seed: int | None = None) -> None:
        """Goes back to step 0, with the present parameters and this seed or the same one."""
        seed = None if seed is None else whole("seed", seed)
        with self._workspace.plain_errors():
            _, said = self._display.watch(lambda it: self._native.restart(seed, it))
        self._warn(said)

    @property
    def columns(self) -> list[str]:
        """The names of the values in a row of `state()`."""
        return self._native.columns()

    @property
    def agents(self) -> int:
        """How many there are now."""
        return self._native.agents()

    @property
    def steps(self) -> int:
        """Those taken so far."""
        return self._native.steps()

    @property
    def step_seconds(self) -> float:
        """The simulated time of the next step."""
        return self._native.step_seconds()

    @property
    def finished(self) -> bool:
        """Whether it is a one-shot problem whose robots are all home."""
        return self._native.is_finished()

    def state(self) -> NDArray[np.float64]:
        """A copy with a row for each agent, in the same order at every step."""
        return np.frombuffer(self._native.state(), np.float64).reshape(-1, len(self.columns))

    def device_state(self) -> DeviceState:
        """The same for `torch.from_dlpack`, CuPy or JAX, with no copy through the host."""
        return self._native.device_state()

    def stations(self) -> Table:
        """The floor's: the name by which orders know each, its kind, its centre and its level."""
        stations = self._native.stations()
        x, y = np.array([centre for _, _, centre, _ in stations]).reshape(-1, 2).T
        return {
            "name": np.array([name for name, *_ in stations], dtype=np.str_),
            "kind": np.array([kind for _, kind, *_ in stations], dtype=np.str_),
            "x": x,
            "y": y,
            "level": np.array([level for *_, level in stations], dtype=np.int64),
        }

    def report(self) -> dict[str, Any]:
        """The results so far, as `swarmfloor run --json` gives them."""
        report: dict[str, Any] = json.loads(self._native.report())
        if "warnings" in report:
            report["warnings"] = list(map(self._workspace.plain, report["warnings"]))
        return report

    def picture(self, width: int = 1280, height: int = 720) -> NDArray[np.uint8]:
        """The whole scene, as rows of red, green and blue."""
        width, height = whole("width", width, MAX_32_BITS), whole("height", height, MAX_32_BITS)
        return np.frombuffer(self._native.picture(width, height), np.uint8).reshape(height, -1, 3)

    def finish(self) -> dict[str, Table]:
        """Completes the paths, tracks and logs, and returns the tables that were asked for by True.

        Without this call, or a `with` block that ends well, they are not saved.
        """
        self._native.finish()
        return {name: _tables.read(file) for name, file in self._tables.items()}

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> Literal[False]:
        if kind is None:
            self._native.finish()
        return False

    def __repr__(self) -> str:
        return f"<Simulation of {self._native.describe()}>"

    def _repr_png_(self) -> bytes:
        return self._native.png(*NOTEBOOK_PICTURE)
