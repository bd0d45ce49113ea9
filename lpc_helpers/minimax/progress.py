"""The progress display of a fit, and the clock of a solve."""

import time

from tqdm import tqdm

from .program import SolverError

QUIET_SECONDS = 5


def progress_bar(name: str, verbose: bool = False) -> tqdm:
    """A count of steps on stderr: at once if ``verbose``, or else when the work proves long.

    tqdm shows nothing if the environment has ``TQDM_DISABLE=1``.
    """
    return tqdm(desc=name, unit=" steps", delay=0 if verbose else QUIET_SECONDS, miniters=1)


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
