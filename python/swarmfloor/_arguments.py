"""Checking what users pass, and the records in which the compiled module takes it."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Error, parse_duration

File = str | os.PathLike[str]
Value = bool | int | float | np.generic | File | Iterable[str]
Duration = str | float | timedelta

MAX_32_BITS = 2**32 - 1
MAX_64_BITS = 2**64 - 1
MAX_ARRAY_ITEMS = 2**30
MAX_RUNS = 100_000


@dataclass
class Options:
    backend: str
    seed: int | None
    params: list[tuple[str, str]]
    file: Path | None = None
    scene: str | None = None
    agents: int | None = None
    state_in: Path | None = None
    orders: Path | None = None
    paths: Path | None = None
    tracks: Path | None = None
    tracks_every: float | None = None
    task_log: Path | None = None
    series: Path | None = None


@dataclass
class Design:
    """In `length` and `warm_up`, an int is steps and a float is seconds."""

    base: Options
    agents: list[int]
    seeds: int
    length: int | float
    warm_up: int | float | None
    vary: list[tuple[str, list[str]]]
    compare: list[Path]
    demand: float | None
    lead_time: float | None
    title: str | None
    labels: list[str]


def options(backend: str, seed: int | None, params: Mapping[str, Value]) -> Options:
    return Options(str(backend), None if seed is None else whole("seed", seed), settings(params))


def number(name: str, value: Any) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and -math.inf < value < math.inf and abs(int(value)) < 10**300):
        raise Error(f"{name} must be a finite number, not {value!r:.60}")
    return float(value)


def whole(name: str, value: Any, most: int = MAX_64_BITS) -> int:
    if not (number(name, value).is_integer() and 0 <= int(value) <= most):
        raise Error(f"{name} must be a whole number from 0 to {most}, not {value}")
    return int(value)


def in_seconds(duration: timedelta | np.timedelta64) -> float:
    try:
        return float(np.timedelta64(duration) / np.timedelta64(1, "s"))
    except TypeError:
        raise Error(f"a time of {duration} has no fixed length; give it in days") from None


def seconds(name: str, duration: Duration) -> float:
    if isinstance(duration, str):
        try:
            return parse_duration(duration)
        except Error as error:
            raise Error(f"{name} cannot be {duration!r}: {error}") from None
    if isinstance(duration, np.timedelta64 | timedelta):
        return number(name, in_seconds(duration))
    return number(name, duration)


def text(value: object) -> str:
    """A value as the command line would have it typed."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float | np.floating) and math.isfinite(value) and value == int(value):
        return str(int(value))
    if isinstance(value, list | tuple | set):
        return ",".join(map(text, value))
    return str(value)


def settings(params: Mapping[str, Value]) -> list[tuple[str, str]]:
    return [(name, text(value)) for name, value in params.items()]


def several(values: Any) -> list[Any]:
    """A list of the values, of which one alone need not be in a list."""
    is_one = isinstance(values, str) or not np.iterable(values)
    listed = [values] if is_one else list(islice(values, MAX_RUNS + 1))
    if len(listed) > MAX_RUNS:
        raise Error(f"that is more than {MAX_RUNS} values, and a study takes {MAX_RUNS} runs")
    return listed


def path(name: str, file: object) -> Path:
    if not isinstance(file, str | os.PathLike):
        raise Error(f"{name} must be the path of a file, not {file!r:.60}")
    return Path(file)


def array(name: str, values: object) -> NDArray[Any]:
    """Of finite numbers."""
    try:
        result = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise Error(f"{name} cannot be read as an array: {error}") from None
    if result.dtype.kind not in "biuf":
        raise Error(f"{name} must hold numbers, not {values!r:.60}")
    if result.size > MAX_ARRAY_ITEMS:
        raise Error(f"{name} has {result.size} values, and the limit is {MAX_ARRAY_ITEMS}")
    if result.dtype.kind == "f" and not np.isfinite(result).all():
        at = np.argwhere(~np.isfinite(result))[0].tolist()
        raise Error(f"{name}{at} is {result[tuple(at)]}")
    return result


def integers(name: str, values: object, row: tuple[int, ...]) -> bytes:
    """An array with a `row` for each robot, as 64-bit integers."""
    given = array(name, values)
    if given.ndim != 1 + len(row) or given.shape[1:] != row:
        wanted = "a (row, column) pair" if row else "a number"
        raise Error(f"{name} must have {wanted} for each robot, but its shape is {given.shape}")
    if given.dtype.kind != "i":
        wrong = given[(given % 1 != 0) | (abs(given.astype(np.float64)) > 2**62)]
        if wrong.size or given.dtype.kind == "b":
            raise Error(f"{name} must be whole numbers, not {wrong[0] if wrong.size else 'bool'}")
    return given.astype(np.int64, copy=False).tobytes()
