"""Long work: its progress, its warnings and Ctrl+C."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from . import _native

T = TypeVar("T")
Shown = bool | Callable[[str, float | None], None]

TICK = 0.1
# In seconds: work that ends sooner shows nothing, and a log gets a line this often.
QUIET = 1.0
LOG_INTERVAL = 5.0


class Caveat(UserWarning):
    """Something that was invented, rounded or ignored, or that limits what the results mean."""


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """`depth` counts the package's own frames that lead here."""
    for message in messages:
        warnings.warn(message, Caveat, stacklevel=depth + 2)


class Display:
    """A line on stderr, or the user's callback."""

    def __init__(self, shown: Shown) -> None:
        self.shown = shown
        self.due: float | None = None
        self.width = 0

    def __call__(self, stage: str, done: float | None) -> None:
        if callable(self.shown):
            self.shown(stage, done)
        elif self.shown and sys.stderr is not None:
            self.write(stage if done is None else f"{stage}: {done:.0%}")

    def write(self, line: str) -> None:
        now, is_live = time.monotonic(), sys.stderr.isatty() or "ipykernel" in sys.modules
        if self.due is None:
            self.due = now + (QUIET if is_live else LOG_INTERVAL)
        if now < self.due:
            return
        if is_live:
            self.due, self.width = now + 2 * TICK, max(self.width, len(line))
            print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
        else:
            self.due = now + LOG_INTERVAL
            print(f"swarmfloor: {line}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)
        self.due, self.width = None, 0

    def watch(self, work: Callable[[_native.Progress], T]) -> tuple[T, list[str]]:
        """Does `work` on another thread, so that Ctrl+C can cancel it. Returns its warnings too."""
        progress = _native.Progress()
        with ThreadPoolExecutor(1) as pool:
            try:
                future = pool.submit(work, progress)
                while not wait([future], TICK).done:
                    self(*progress.status())
            except BaseException:
                progress.cancel()
                raise
            finally:
                self.clear()
        return future.result(), progress.take_warnings()
