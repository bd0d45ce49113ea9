"""Iterate on the few anchors that matter, and check the result on all."""

from dataclasses import replace

import numpy as np

from ..program import EmptySetError, Program, SolverError
from ..progress import Progress
from ..rule import simplex_threshold
from ..separation import spread_from_top
from .newton import STALLED_ERROR, TARGET_ERROR, Iterate, Path, Penalty, proves_emptiness

# Fewer anchors than this would save no time.
FEW_ANCHORS = 300
# All anchors are scanned after this many steps, or more if a scan would outweigh them.
STEPS_PER_SCAN = 3
# Anchors that are tight at every optimum seem violated by about the iterate's error.
VIOLATION_TOLERANCE = 10 * TARGET_ERROR
MAX_ROUNDS = 1000


def on_working_set(
    program: Program, penalty: Penalty, progress: Progress, *, hull: bool
) -> Iterate:
    """Every few steps, take in the anchors that are violated and let go of those without mass.

    Raises ``EmptySetError`` if the program is unbounded.
    """
    n, size = len(program.anchors), program.centre.size
    batch, steps = max(size, FEW_ANCHORS) // 2, max(STEPS_PER_SCAN, n // (20 * size))

    def start_on(rows: np.ndarray) -> Path:
        anchors = program.anchors if program.fixed_marginal else program.anchors[rows]
        return Path(replace(program, anchors=anchors), penalty, hull=hull)

    rows = _first_guess(program, max(batch, FEW_ANCHORS))
    path, is_cold = start_on(rows), True
    # An anchor that returns stays, so the search cannot cycle. A fixed marginal needs them all.
    must_stay = np.full(n, program.fixed_marginal)
    for _ in range(MAX_ROUNDS):
        ended = path.follow(progress, steps)
        if path.is_unbounded and proves_emptiness(program, path.weights):
            raise EmptySetError("The uncertainty set is empty.")
        weights, offset = path.best[:2] if ended else (path.weights, path.offset)
        added, violation = _violated(program, weights, offset, rows, batch, hull=hull)
        if ended and not len(added) and (is_cold or path.best.error < STALLED_ERROR):
            mass = np.zeros((n, program.n_classes))
            mass[rows] = path.best.mass
            return path.best._replace(mass=mass)

        if ended and path.best.error >= TARGET_ERROR:
            # Where the iteration stalled is no place to start from.
            rows, must_stay[:] = np.append(rows, added), True
            path, is_cold = start_on(rows), True
            continue
        kept = np.flatnonzero(must_stay[rows] | ~_idle(path))
        if len(added) or len(kept) < 0.8 * len(rows):
            must_stay[np.delete(rows, kept)] = True
            rows, earlier = np.append(rows[kept], added), path
            path, is_cold = start_on(rows), False
            # Scores start at -1, so any share below 1 / (1 + violation) satisfies all anchors.
            path.resume(earlier, kept, share=1 / (1 + 1.5 * violation))
    raise SolverError(f"The search for active support points hit its limit of {MAX_ROUNDS} rounds.")


def _first_guess(program: Program, count: int) -> np.ndarray:
    """Mostly the outermost anchors, which do not depend on the order of the rows."""
    rows = np.arange(len(program.anchors))
    if program.fixed_marginal or len(rows) <= 3 * count:
        return rows
    return spread_from_top(rows, np.einsum("ij,ij->i", program.anchors, program.anchors), count)


def _violated(
    program: Program, weights: np.ndarray, offset: float, rows: np.ndarray, most: int, *, hull: bool
) -> tuple[np.ndarray, float]:
    """Anchors to add to ``rows``, and how far the offset must fall to satisfy them."""
    if len(rows) == len(program.anchors):
        return rows[:0], 0.0
    scores = program.scores(weights)
    scores += offset
    excess = scores.max(axis=1) if hull else np.maximum(scores, 0, out=scores).sum(axis=1) - 1
    excess[rows] = -np.inf
    violated = int((excess > VIOLATION_TOLERANCE).sum())
    if not violated:
        return rows[:0], 0.0
    # Those that are nearly violated would be next.
    count = min(3 * violated, len(excess) - len(rows))
    near = np.argpartition(-excess, count - 1)[:count]
    added = spread_from_top(near, excess[near], most)
    return added, (excess if hull else simplex_threshold(scores[added])).max()


def _idle(path: Path) -> np.ndarray:
    """The lightest anchors, whose masses together are small beside the gap."""
    mass = path.anchors.mass.sum(axis=0)
    # Far from the optimum the masses say little, and a vertex may need an anchor for each moment.
    # With under half that many, the factorisation is most of a step's cost.
    least = max(FEW_ANCHORS, path.weights.size // (2 if path.gap < 0.1 else 1))
    lightest = np.argsort(mass)[:-least]
    idle = np.zeros(len(mass), dtype=bool)
    idle[lightest] = mass[lightest].cumsum() < min(path.gap / 2, 0.1)
    return idle
