"""The fleet's planner alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _floors, _native
from ._arguments import Value, integers
from ._native import Error
from ._progress import Display, Shown, warn

PAIR = (2,)


class Planner:
    """Collision-free moves for another simulator or a fleet manager.

    In a step each robot waits or moves to one of its four neighbours, and no two enter one cell or
    swap. Goals may change at any step. A robot on its goal stays there, but makes way for others.

    Args:
        blocked: A 2D bool array in which True is wall.
        starts: A (row, column) pair for each robot.
        turns: Robots drive only forward, and a quarter turn takes a step.
        headings: Where each faces, as the property has it. By default east.
        params: Those of the fleet's parameters that bear on planning.
    """

    def __init__(
        self,
        blocked: ArrayLike,
        starts: ArrayLike,
        turns: bool = False,
        *,
        headings: ArrayLike | None = None,
        seed: int | None = None,
        backend: str = "auto",
        progress: Shown = True,
        **params: Value,
    ) -> None:
        grid, cells = _floors.mask("blocked", blocked), integers("starts", starts, PAIR)
        if not isinstance(turns, bool | np.bool_ | int) or turns not in (False, True):
            raise Error(f"turns must be True or False, not {turns!r:.60}")
        options = _arguments.options(backend, seed, params)
        self._native, said = Display(progress).watch(
            lambda it: _native.Planner(
                grid.tobytes(), grid.shape[1], cells, bool(turns), options, it
            )
        )
        if headings is not None:
            self._native.relocate(cells, integers("headings", headings, ()))
        warn(said + self.warnings())

    def step(
        self,
        goals: ArrayLike,
        positions: ArrayLike | None = None,
        headings: ArrayLike | None = None,
    ) -> NDArray[np.int64]:
        """Every robot's next (row, column), given a goal for each. One that turns keeps its cell.

        Robots are taken to have made their last moves, unless `positions` or `headings` say
        where they really are.
        """
        wanted = integers("goals", goals, PAIR)
        if positions is not None or headings is not None:
            self._native.relocate(
                integers("positions", self.positions if positions is None else positions, PAIR),
                None if headings is None else integers("headings", headings, ()),
            )
        return np.frombuffer(self._native.step(wanted), np.int64).reshape(-1, 2)

    @property
    def positions(self) -> NDArray[np.int64]:
        """Where the last step left the robots."""
        return np.frombuffer(self._native.cells(), np.int64).reshape(-1, 2)

    @property
    def headings(self) -> NDArray[np.int64]:
        """0 faces the next column, 1 the next row, 2 the column before and 3 the row before."""
        return np.frombuffer(self._native.headings(), np.int64)

    def warnings(self) -> list[str]:
        """Settings with no effect, a floor too full for all to pass, and robots that are stuck."""
        return self._native.warnings()

    def __repr__(self) -> str:
        return f"<Planner of {len(self.headings)} robots>"
