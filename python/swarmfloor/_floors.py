"""Floors from arrays, as the bytes of the files that they stand for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import File, array
from ._native import Error


@dataclass(frozen=True, eq=False)
class Grid:
    """A floor with stations, from 2D bool arrays of one shape. Row 0 is at the top.

    Each connected patch of `pick_ups` or `drop_offs` is a station.
    """

    blocked: ArrayLike
    pick_ups: ArrayLike | None = None
    drop_offs: ArrayLike | None = None


Floor = File | Grid | ArrayLike


def mask(name: str, values: object) -> NDArray[np.bool_]:
    given = array(name, values)
    if given.ndim != 2 or given.size == 0:
        raise Error(f"{name} must be a 2D array with cells in it, but its shape is {given.shape}")
    result = given.astype(np.bool_)
    if (result != given).any():
        raise Error(f"{name} must hold only True and False, or 1 and 0")
    return result


def encode(floor: Grid | ArrayLike) -> tuple[str, bytes]:
    """A file's name, and its content."""
    if isinstance(floor, Grid):
        return "floor.map", grid_map(floor)
    given = array("floor", floor)
    is_colour = given.ndim == 3 and given.shape[2] == 3
    if given.dtype == np.uint8 and (is_colour or (given.ndim == 2 and given.max(initial=0) > 1)):
        header = f"{'P6' if is_colour else 'P5'} {given.shape[1]} {given.shape[0]} 255\n"
        return "floor.pnm", header.encode() + given.tobytes()
    return "floor.map", grid_map(Grid(mask("a floor that is not a uint8 picture", given)))


def grid_map(grid: Grid) -> bytes:
    """A MovingAI map."""
    blocked = mask("blocked", grid.blocked)
    height, width = blocked.shape
    lines = np.full((height, width + 1), b"\n")
    marks = lines[:, :width]
    marks[:] = np.where(blocked, b"@", b".")
    for name, values, mark in [
        ("pick_ups", grid.pick_ups, b"S"),
        ("drop_offs", grid.drop_offs, b"E"),
    ]:
        if values is None:
            continue
        stations = mask(name, values)
        if stations.shape != blocked.shape:
            raise Error(f"{name} has the shape {stations.shape}, and blocked {blocked.shape}")
        for at in np.argwhere(stations & (marks != b"."))[:1].tolist():
            raise Error(f"{name}{at} is in a wall or on another station")
        marks[stations] = mark
    return f"type octile\nheight {height}\nwidth {width}\nmap\n".encode() + lines.tobytes()
