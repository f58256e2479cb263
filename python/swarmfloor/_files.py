"""Where arrays and tables are put for the program's readers, so that they mean what files do."""

import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from . import _floors, _tables
from ._native import Error


class Workspace:
    """A folder that is the user's to keep, or else a temporary one that ends with this object."""

    def __init__(self, kept: Path | None = None) -> None:
        self.kept = kept
        self.prefix = ""

    @cached_property
    def folder(self) -> Path:
        if self.kept is not None:
            return self.kept
        folder = tempfile.mkdtemp(prefix="swarmfloor-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.prefix = folder + os.sep
        return Path(folder)

    def save(self, name: str, content: bytes) -> Path:
        file = self.folder / name
        # So that it replaces nothing, and a study that carries on finds the same file.
        if self.kept is not None or file.exists():
            file = file.with_stem(f"{file.stem}-{hashlib.sha256(content).hexdigest()[:12]}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{file.name}.{os.getpid()}")
            draft.write_bytes(content)
            return draft.replace(file)
        except OSError as error:
            raise Error(f"cannot write {file}: {error.strerror}") from None

    def floor(self, floor: _floors.Floor) -> Path:
        if isinstance(floor, str | os.PathLike):
            return Path(floor)
        return self.save(*_floors.encode(floor))

    def orders(self, orders: object) -> Path:
        if isinstance(orders, str | os.PathLike):
            return Path(orders)
        return self.save("orders.csv", _tables.encode("orders", orders))

    def state(self, state: object) -> Path:
        if isinstance(state, str | os.PathLike):
            return Path(state)
        return self.save("state_in.csv", _tables.encode_state(state))

    def plain(self, message: str) -> str:
        """Without the temporary folder, which means nothing to the user."""
        return message.replace(self.prefix, "")

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            raise Error(self.plain(str(error))) from None
