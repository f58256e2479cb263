"""Swarms and robot fleets on floor plans, simulated on the GPU."""

from . import _native
from ._floors import Grid
from ._native import DeviceState, Error
from ._planner import Planner
from ._progress import Caveat
from ._simulation import Simulation
from ._study import Study, open_study, sweep

__version__ = _native.VERSION

ACTIVITIES = tuple(_native.ACTIVITIES)
"""What the numbers in a fleet's `state` column stand for."""

__all__ = [
    "ACTIVITIES",
    "Caveat",
    "DeviceState",
    "Error",
    "Grid",
    "Planner",
    "Simulation",
    "Study",
    "open_study",
    "sweep",
]
