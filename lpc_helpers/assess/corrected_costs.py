"""What to charge a prediction for each observed label, so that charges bound the clean error.

A list of tables ``charge[predicted, observed]``, one for each source, is chosen from the matrices
and the sources' shares alone, before any label is seen.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from ..minimax.least_squares import least_distance
from ..noise.channel import Channel
from ..noise.sources import left_inverses

# Where no exact charge exists, the bound is made tightest for a classifier that is right this
# often. The choice affects the width only, never the coverage.
REFERENCE_ACCURACY = 0.75
MAX_ROUNDS = 12
# Charges are lowered by their last violation, so this much width is all that stopping costs.
VIOLATION_TOLERANCE = 1e-6
# Scaling leaves a cut as it is, but NNLS then tries the new ones first, and swaps fewer out again.
OLD_CUT_SCALE = 0.97


def unbiased_charges(channels: tuple[Channel, ...], shares: np.ndarray) -> list[np.ndarray] | None:
    """Charges whose mean is the error under each source's ``matrix``; None if that is singular."""
    inverses = left_inverses([channel.matrix for channel in channels], shares)
    return None if inverses is None else [1 - inverse for inverse in inverses]


def lower_charges(
    channels: tuple[Channel, ...],
    shares: np.ndarray,
    cost: np.ndarray,
    n_items: int,
    on_step: Callable[[], object],
) -> list[np.ndarray]:
    """Charges whose mean is at most ``cost[predicted, true]`` for every matrix within bounds.

    Among those, it maximises the reference classifier's mean charge, less a multiple of its mean
    square that stands for the sampling error.
    """
    if all(channel.is_known for channel in channels):
        inverses = left_inverses([channel.matrix for channel in channels], shares)
        if inverses is not None:
            return [cost @ inverse for inverse in inverses]

    sizes = [len(channel.matrix) for channel in channels]
    spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    row_share = shares.repeat(sizes)
    centre, lower, upper = row_share * np.concatenate(
        [[channel.matrix.T, channel.lower.T, channel.upper.T] for channel in channels], axis=2
    )
    widths = upper - lower
    spares = [
        (span, share - lower[:, span].sum(axis=1, keepdims=True))
        for share, span in zip(shares, spans, strict=True)
        if widths[:, span].any()
    ]

    def worst_columns(charge: np.ndarray) -> np.ndarray:
        """For each true class, the weighted columns under which this charge is highest.

        Each source's spare probability is poured into its most highly charged labels first.
        """
        worst = lower.copy()
        for span, spare in spares:
            order = span.start + (-charge[span]).argsort()
            width = widths[:, order]
            worst[:, order] += np.minimum(
                np.maximum(spare - width.cumsum(axis=1) + width, 0), width
            )
        return worst

    ideal, table = np.sqrt(n_items) / 3, []
    roots = np.sqrt(reference_posterior(len(cost)) @ centre + 1e-3 * row_share)
    for limits, root in zip(cost, roots, strict=True):
        rows, room, found = centre, limits, []
        for _ in range(MAX_ROUNDS):
            # In units of the ideal the step is about 1 long, and so is found at the first attempt.
            step = least_distance(rows / root, room / ideal - rows.sum(axis=1))
            charge = ideal * (1 + step / root)
            worst = worst_columns(charge)
            excess = worst @ charge - limits
            # Whatever the optimiser's accuracy, this shift makes the charges valid.
            found.append(charge - max(excess.max(), 0))
            if excess.max() <= VIOLATION_TOLERANCE:
                break
            binding, violated = rows @ charge > room - 1e-9, excess > 0
            rows = np.concatenate([OLD_CUT_SCALE * rows[binding], worst[violated]])
            room = np.concatenate([OLD_CUT_SCALE * room[binding], limits[violated]])
        # On a wide set the rounds may not settle, and the last can be far worse than the first.
        table.append(min(found[-1], found[0], key=lambda each: (each - ideal) ** 2 @ root**2))
        on_step()
    return [np.array(table)[:, span] for span in spans]


def reference_posterior(n_classes: int) -> np.ndarray:
    """``P(true | predicted)`` for the reference classifier, one row per prediction."""
    table = np.full((n_classes, n_classes), (1 - REFERENCE_ACCURACY) / (n_classes - 1))
    np.fill_diagonal(table, REFERENCE_ACCURACY)
    return table
