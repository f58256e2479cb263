"""Tables from and to what pandas takes, by way of CSV."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import array, in_seconds, text
from ._native import Error

Table = dict[str, NDArray[Any]]

STATE_COLUMNS = {4: "x,y,vx,vy", 7: "x,y,z,vx,vy,vz,mass"}
# Names and hashes stay text, even where they look like numbers.
TEXT_COLUMNS = {"from", "to", "type", "level", "busiest_station", "state_hash"}
PLAIN = re.compile("0|[1-9][0-9]{0,17}")


def columns_of(name: str, table: Any) -> dict[str, list[object]]:
    """Of a data frame, a structured array, a dict of columns or a list of rows as dicts."""
    if isinstance(table, np.ndarray):
        names = table.dtype.names
    else:
        names = table.keys() if isinstance(table, Mapping) else getattr(table, "columns", None)
    if names is None:
        rows = list(table) if isinstance(table, Iterable) else [table]
        if not all(isinstance(row, Mapping) for row in rows):
            raise Error(
                f"{name} must be a file, a data frame, a dict of columns or a list of dicts"
            )
        keys = dict.fromkeys(key for row in rows for key in row)
        return {str(key): [row.get(key) for row in rows] for key in keys}
    for key in names:
        if isinstance(table[key], str) or not np.iterable(table[key]):
            raise Error(f"the column {key!r} of {name} must have a value for each row")
    columns = {str(key): list(table[key]) for key in names}
    if len(columns) < len(names):
        raise Error(f"{name} has two columns of one name")
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(column)}" for key, column in columns.items())
        raise Error(f"the columns of {name} differ in length: {lengths}")
    return columns


def cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if str(value) in {"None", "nan", "NaT", "<NA>"}:
        return ""
    if isinstance(value, timedelta | np.timedelta64):
        return text(in_seconds(value))
    return text(value)


def encode(name: str, table: object) -> bytes:
    columns, file = columns_of(name, table), io.StringIO()
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows(zip(*(map(cell, column) for column in columns.values())))
    return file.getvalue().encode(errors="replace")


def encode_state(state: object) -> bytes:
    rows, file = array("state_in", state), io.BytesIO()
    if rows.ndim != 2 or rows.shape[1] not in STATE_COLUMNS:
        wanted = " or ".join(STATE_COLUMNS.values())
        raise Error(f"state_in must have rows of {wanted}, but its shape is {rows.shape}")
    np.savetxt(file, rows, "%.17g", ",", header=STATE_COLUMNS[rows.shape[1]], comments="")
    return file.getvalue()


def read(file: Path) -> Table:
    """An empty cell among numbers is NaN."""
    with file.open(newline="", encoding="utf-8") as lines:
        names, *rows = csv.reader(lines)
    return {name: typed(name, [row[at] for row in rows]) for at, name in enumerate(names)}


def typed(name: str, cells: list[str]) -> NDArray[Any]:
    # An order's name, such as 007, is a number only if nothing is lost by that.
    is_text = name in TEXT_COLUMNS or (name == "order" and not all(map(PLAIN.fullmatch, cells)))
    for kind in [] if is_text else [int, float]:
        try:
            return np.array([kind(cell or "nan") for cell in cells])
        except ValueError:
            continue
    return np.array(cells, dtype=np.str_)
