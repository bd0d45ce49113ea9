"""The progress display of a fit, and the clock of a solve."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

from .program import SolverError

QUIET_SECONDS = 5

_shared: ContextVar[tqdm | None] = ContextVar("shared bar", default=None)


def progress_bar(name: str, verbose: bool = False) -> tqdm:
    """A count of steps on stderr: at once if ``verbose``, or else when the work proves long.

    Unasked, it shows only on a terminal or in a notebook. ``TQDM_DISABLE=1`` always hides it.
    """
    if (shared := _shared.get()) is not None:
        return _Relay(shared)
    if not (verbose or is_watched()):
        return tqdm(disable=True)
    return tqdm(desc=name, unit=" steps", delay=0 if verbose else QUIET_SECONDS, miniters=1)


def is_watched() -> bool:
    """Whether stderr is a terminal or a notebook, where a bar can redraw its line."""
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return is_terminal or type(sys.stderr).__module__.startswith("ipykernel")


@contextmanager
def one_bar(name: str, verbose: bool = False) -> Iterator[None]:
    """A ``progress_bar`` that also counts the steps of all those opened inside it."""
    with progress_bar(name, verbose) as bar:
        token = _shared.set(bar)
        try:
            yield
        finally:
            _shared.reset(token)


class _Relay(tqdm):
    """Draws nothing, and passes its steps on."""

    def __init__(self, shown: tqdm) -> None:
        super().__init__(disable=True)
        self._shown = shown

    def update(self, n: float | None = 1) -> bool | None:
        return self._shown.update(n)

    def set_postfix_str(self, s: str = "", refresh: bool = True) -> None:
        self._shown.set_postfix_str(s, refresh)


class TimeLimitError(SolverError):
    """The time limit ran out, so no other method is tried."""


class Progress:
    """Counts a solver's steps in a ``progress_bar``, and enforces ``time_limit`` seconds."""

    def __init__(self, time_limit: float | None = None, verbose: bool = False) -> None:
        self.time_limit = time_limit
        self._started = time.monotonic()
        self._bar = progress_bar("LPC", verbose)

    def step(self, state: str) -> None:
        self._bar.set_postfix_str(state, refresh=False)
        self._bar.update()
        if self.time_limit is not None and time.monotonic() - self._started > self.time_limit:
            raise TimeLimitError(
                f"The solver hit its time limit of {self.time_limit:g} s before it finished "
                f"({state}). Raise time_limit, or use fewer features."
            )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()
