"""Capacity studies."""

import html
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _arguments, _native, _tables
from ._arguments import MAX_32_BITS, Design, Duration, File, Value, seconds, several, text, whole
from ._files import Workspace
from ._floors import Floor
from ._native import Error
from ._progress import Display, Shown, warn
from ._tables import Table


class Study:
    """What a sweep found. It prints as a summary, and a notebook shows its report.

    Attributes:
        runs: A row for each run, as columns that `pandas.DataFrame` takes.
        points: The same for each fleet size of each curve, as means over its seeds.
        answers: The dict of `swarmfloor sweep --json`.
        folder: Where it is saved. With no `out`, that lasts as long as this object.
    """

    def __init__(self, findings: tuple[str, str, str | None], workspace: Workspace) -> None:
        self._summary, self._workspace = findings[1], workspace
        self.answers: dict[str, Any] = json.loads(findings[0])
        self.folder: Path = workspace.folder
        self.runs: Table = _tables.read(Path(self.answers["runs_csv"]))
        rows = [
            {"label": curve["label"], "agents": point["agents"]} | figures(point)
            for curve in self.answers["curves"]
            for point in curve["points"]
        ]
        names = dict.fromkeys(name for row in rows for name in row)
        self.points: Table = {
            name: np.array([row.get(name, np.nan) for row in rows]) for name in names
        }
        self._page = Path(self.answers["report"]).read_text(encoding="utf-8")

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40em; border: 0"
        page = html.escape(self._page)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def figures(point: Mapping[str, Any]) -> dict[str, float]:
    """The numbers of a point's JSON. A mean has the half width of its 95% interval beside it."""
    found = {f"share_{name}": share for name, share in point["time_shares_by_name"].items()}
    flat: dict[str, Any] = {}
    for name, value in point.items():
        if isinstance(value, dict) and value.keys() == {"mean", "margin"}:
            flat |= {name: value["mean"], f"{name}_margin": value["margin"]}
        elif not isinstance(value, list | dict):
            flat[name] = value
    return {name: np.nan if value is None else value for name, value in (flat | found).items()}


def sweep(
    file: Floor | None = None,
    *,
    agents: Iterable[int] | int,
    seeds: int = 5,
    steps: int | None = None,
    duration: Duration | None = None,
    warm_up: Duration | None = None,
    seed: int | None = None,
    orders: object = None,
    vary: Mapping[str, Iterable[Value]] | None = None,
    compare: Iterable[Floor] = (),
    demand: float | None = None,
    lead_time: Duration | None = None,
    title: str | None = None,
    labels: Iterable[str] = (),
    out: File | None = None,
    backend: str = "auto",
    progress: Shown = True,
    **params: Value,
) -> Study:
    """Runs the fleet at several sizes and seeds, as `swarmfloor sweep` does.

    Args:
        file, orders, params: As for a `Simulation`.
        steps, duration: The length of each run; give one.
        warm_up: What the steady figures leave out. A plain number is in the unit of that length.
        vary: For some parameters, the values to run, in every combination.
        compare: Other layouts, which are run on the same seeds.
        demand: Asks for the smallest fleet that does this many tasks an hour.
        lead_time: Asks for the smallest that finishes 95% of orders within this time.
        out: A folder to keep the study in. One that was stopped carries on there.
    """
    if (steps is None) == (duration is None):
        raise Error("give either steps or a duration")
    if not isinstance(vary, Mapping | None):
        raise Error("vary must be a dict, from a parameter's name to its values")
    workspace = Workspace(None if out is None else _arguments.path("out", out))

    def length(name: str, value: Any) -> int | float:
        is_steps = steps is not None and isinstance(value, int | float | np.integer)
        return whole(name, value, MAX_32_BITS) if is_steps else seconds(name, value)

    design = Design(
        base=_arguments.options(backend, seed, params),
        agents=[whole("agents", size, MAX_32_BITS) for size in several(agents)],
        seeds=whole("seeds", seeds, MAX_32_BITS),
        length=whole("steps", steps, MAX_32_BITS)
        if duration is None
        else seconds("duration", duration),
        warm_up=None if warm_up is None else length("warm_up", warm_up),
        vary=[(str(name), list(map(text, several(it)))) for name, it in (vary or {}).items()],
        compare=[],
        demand=None if demand is None else _arguments.number("demand", demand),
        lead_time=None if lead_time is None else seconds("lead_time", lead_time),
        title=None if title is None else str(title),
        labels=list(map(str, several(labels))),
    )
    design.base.file = None if file is None else workspace.floor(file)
    design.base.orders = None if orders is None else workspace.orders(orders)
    design.compare = [workspace.floor(layout) for layout in several(compare)]
    with workspace.plain_errors():
        findings, said = Display(progress).watch(
            lambda it: _native.sweep(design, workspace.folder, it)
        )
    warn(map(workspace.plain, said))
    return Study(findings, workspace)


def open_study(folder: File, *, progress: Shown = True) -> Study:
    """Reads a folder that a sweep wrote, and writes its report again, as `swarmfloor report` does."""
    workspace = Workspace(_arguments.path("folder", folder))
    findings, said = Display(progress).watch(lambda it: _native.open_study(workspace.folder, it))
    missing = findings[2]
    warn(said + ([missing] if missing else []))
    return Study(findings, workspace)
