"""Estimate the noisy moments, from one source of labels or several."""

from dataclasses import dataclass

import numpy as np

from ..noise.channel import Channel
from ..noise.sources import NoisyLabels
from .program import UncertainMixing

COMBINATIONS = ("weighted", "pooled", "stacked")


@dataclass(frozen=True)
class Moments:
    """A sample mean whose expectation is ``mixing @ E[onehot(y) psi(x)^T]`` for the true y.

    Attributes
    ----------
    mean, standard_error : (blocks, d) arrays
    counts : (blocks,) array
        The number of rows behind each block.
    spans : (blocks,) array
        The range, zero included, of the weight that a row's psi gets in each block.
    influence : float
        The sum over rows of the largest squared weight that a row's psi can get: 1/n for one
        source. Times the largest squared norm of psi, it bounds the mean's squared error.
    mixing : (blocks, K) array
    doubts : tuple
        Parts of ``mixing`` that are known only within bounds.
    """

    mean: np.ndarray
    standard_error: np.ndarray
    counts: np.ndarray
    spans: np.ndarray
    influence: float
    mixing: np.ndarray
    doubts: tuple[UncertainMixing, ...] = ()


def estimate_moments(psi: np.ndarray, labels: NoisyLabels, combine: str = "weighted") -> Moments:
    """Average ``outer(onehot(noisy label), psi)``, combining sources as ``combine`` says.

    - "pooled" ignores who gave a label, and mixes the matrices by the sources' shares.
    - "stacked" keeps separate moments for each source.
    - "weighted" replaces a one-hot label by its row of the source's matrix, less that row's mean.
      A last block holds the mean of psi itself, to which unlabelled rows contribute too.

    With one matrix and no unlabelled row, all three are the thesis's estimate (2.4).

    Returns
    -------
    Moments
        The ``mean`` and its ``standard_error``, with a row for each block (with one source, each
        observed label) and a column for each feature. ``mixing`` is the matrix for ``Program``.

    Examples
    --------
    Each label has half of the four rows. Their x sum to 1 + 2 and to 3 + 4, each divided by 4.

    >>> import numpy as np
    >>> from lpc_helpers.minimax import estimate_moments
    >>> from lpc_helpers.noise import read_labels, symmetric_transition
    >>> psi = np.array([[1.0, 1], [1, 2], [1, 3], [1, 4]])
    >>> labels = read_labels([0, 0, 1, 1], symmetric_transition(0.2))
    >>> estimate_moments(psi, labels).mean.tolist()
    [[0.5, 0.75], [0.5, 1.75]]
    """
    _check_combination(combine)
    groups = _groups(labels)
    readouts = _readouts([channel for channel, _ in groups], combine if groups[1:] else "stacked")
    sizes = np.array([rows.sum() for _, rows in groups])
    if combine == "stacked":
        counts = np.repeat(sizes, [len(channel.matrix) for channel, _ in groups])
    else:
        counts = np.full(len(readouts[0]), sizes.sum())

    mean = np.zeros((len(counts), psi.shape[1]))
    square, mixing, doubts = mean.copy(), np.zeros((len(counts), len(labels.classes))), []
    influence = 0.0
    for (channel, rows), readout, size in zip(groups, readouts, sizes, strict=True):
        block = psi if rows.all() else psi[rows]
        onehot = np.eye(len(channel.matrix))[:, np.maximum(labels.observed[rows], 0)]
        mean += readout @ (onehot @ block) / counts[:, None]
        square += readout**2 @ (onehot @ block**2) / counts[:, None]
        share = readout * size / counts[:, None]
        influence += (share**2).sum(axis=0).max() / size
        mixing += share @ channel.matrix
        if not channel.is_known:
            doubts.append(UncertainMixing(share, channel.matrix, channel.lower, channel.upper))
    variance = square - mean**2
    variance[variance < 1e-13 * square] = 0  # rounding, which the root would magnify
    error = np.sqrt(variance / counts[:, None])
    spans = np.ptp(np.column_stack([0 * counts, *readouts]), axis=1)
    return Moments(mean, error, counts, spans, influence, mixing, tuple(doubts))


def count_blocks(labels: NoisyLabels, combine: str) -> int:
    """The number of rows that ``estimate_moments`` would give its mean."""
    _check_combination(combine)
    channels = [channel for channel, _ in _groups(labels)]
    if combine == "weighted" and channels[1:]:
        return len(labels.classes) + 1
    observed = [label for channel in channels for label in channel.observed.tolist()]
    return len(set(observed) if combine == "pooled" else observed)


def _check_combination(combine: str) -> None:
    if combine not in COMBINATIONS:
        raise ValueError(f"combine must be one of {COMBINATIONS}, not {combine!r}.")


def _groups(labels: NoisyLabels) -> list[tuple[Channel, np.ndarray]]:
    """Each distinct channel with its rows. Unlabelled rows have a channel with one blank label."""
    groups: list[tuple[Channel, np.ndarray]] = []
    for index, channel in enumerate(labels.channels):
        rows = next((rows for other, rows in groups if other.equals(channel)), None)
        if rows is None:
            groups.append((channel, labels.source == index))
        else:
            rows |= labels.source == index
    if not labels.labelled.all():
        ones = np.ones((1, len(labels.classes)))
        blank = Channel(np.array([None]), labels.classes, ones, ones, ones)
        groups.append((blank, ~labels.labelled))
    return groups


def _readouts(channels: list[Channel], combine: str) -> list[np.ndarray]:
    """For each channel, the (blocks, observed) matrix whose columns replace its one-hot labels."""
    if combine == "weighted":
        # What all classes share goes in a block of its own. Left in, its variance would widen
        # the intervals of the contrasts, however uninformative the rows that it comes from.
        weights = [channel.matrix.T for channel in channels]
        return [np.vstack([w - w.mean(axis=0), np.ones(w.shape[1])]) for w in weights]
    keys = [
        [(index if combine == "stacked" else 0, label) for label in channel.observed.tolist()]
        for index, channel in enumerate(channels)
    ]
    blocks = list(dict.fromkeys(key for own in keys for key in own))
    return [np.array([[key == block for key in own] for block in blocks], float) for own in keys]
