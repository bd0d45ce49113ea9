"""Threads and a progress display, shared by the steps of one fit.

Work is cut into the same pieces, and their results are added in the same order, however many
threads there are. So the result is the same too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from ...minimax.progress import progress_bar

_current: ContextVar[tuple[int | None, Any]] = ContextVar("workers", default=(1, None))
# Finding the loaded libraries takes milliseconds.
_libraries = cache(ThreadpoolController)


@contextmanager
def working(name: str, n_jobs: int | None, verbose: bool, *, own_threads: bool) -> Iterator[None]:
    """BLAS's threads would compete with ours, so it keeps them only with ``own_threads``."""
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    limit = None if own_threads else 1
    with progress_bar(name, verbose) as bar, _libraries().limit(limits=limit, user_api="blas"):
        token = _current.set((n_jobs, bar))
        try:
            yield
        finally:
            _current.reset(token)


def tick(stage: str) -> None:
    if (bar := _current.get()[1]) is not None:
        bar.set_postfix_str(stage, refresh=False)
        bar.update()


def each_of(work: Callable[[Any], Any], pieces: Sequence[Any], stage: str) -> Iterator[Any]:
    """``work(piece)`` for each piece, in order."""
    n_jobs = _current.get()[0] if len(pieces) > 1 else 1
    parallel = Parallel(n_jobs, return_as="generator", require="sharedmem")
    for done, result in enumerate(parallel(map(delayed(work), pieces)), 1):
        tick(f"{stage} {done}/{len(pieces)}")
        yield result
