"""Gather the answers about each example, so that none is split from its fellows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...noise.labels import MISSING, as_column
from ...noise.sources import UNNAMED_SOURCE, NoisyLabels, read_items

# Stands for log 0: far enough down that its exponential is exactly 0 beside any possible class.
LOG_ZERO = -1e4
# Answers for each example, on average, that count as repeated labelling.
REPEATS = 1.1


@dataclass(frozen=True)
class Items:
    """The examples to learn from.

    ``rows`` holds one row of each, and ``of_row`` each row's example (-1 if it is not among them).
    ``answers[i, j]`` counts how often example i got the j-th line of the stacked matrices.
    ``weights`` have a mean of 1. Examples that share a number in ``groups`` stay in one fold.
    """

    rows: np.ndarray
    of_row: np.ndarray
    answers: sparse.csr_array
    weights: np.ndarray
    groups: np.ndarray | None

    @property
    def has_repeats(self) -> bool:
        """Whether several answers are the rule, and not the accident of a few copies."""
        return self.answers.sum() > REPEATS * len(self.rows)

    def log_likelihood(self, matrices: list[np.ndarray]) -> np.ndarray:
        """log P(the example's answers | true class)."""
        return self.answers @ safe_log(np.vstack(matrices))


@dataclass(frozen=True)
class Rows:
    """Each row's label, example, giver, weight and group.

    ``giver`` numbers who gave the label, and is ``MISSING`` where that is not known. With
    soft labels, ``shares`` holds them, and the label is the likeliest class.
    """

    labels: NoisyLabels
    example: np.ndarray
    giver: np.ndarray
    weight: np.ndarray
    group: np.ndarray | None
    shares: np.ndarray | None = None

    def gather(self, chosen: np.ndarray) -> Items:
        """The examples that have a ``chosen`` row of positive weight."""
        used = np.flatnonzero(chosen & (self.weight > 0))
        if not len(used):
            raise ValueError("Every labelled row has a sample_weight of zero.")
        _, first, item = np.unique(self.example[used], return_index=True, return_inverse=True)
        item_of_example = np.full(self.example.max() + 1, -1)
        item_of_example[self.example[used]] = item
        weights = pd.Series(self.weight[used]).groupby(item).max().to_numpy()
        has_label = self.labels.labelled[used]
        share = self.weight[used] / weights[item]
        answers = self._answers(used[has_label], item[has_label], share[has_label], len(first))
        groups = None if self.group is None else self.group[used[first]]
        if groups is not None and len(np.unique(groups)) == len(groups):
            groups = None
        of_row = item_of_example[self.example]
        return Items(used[first], of_row, answers, weights / weights.mean(), groups)

    def _answers(
        self, rows: np.ndarray, item: np.ndarray, share: np.ndarray, n_items: int
    ) -> sparse.csr_array:
        """No repeat counts as evidence: one giver's answers about an example share one vote.

        Unknown givers' answers are taken to be independent, unless they never disagree and so are
        copies.
        """
        labels = self.labels
        if self.shares is not None:
            portion = share / np.bincount(item, share)[item]
            means = sparse.csr_array((portion, (item, rows)), shape=(n_items, len(self.shares)))
            return sparse.csr_array(means @ self.shares)
        starts = np.cumsum([0, *(len(channel.matrix) for channel in labels.channels)])
        line = starts[labels.source[rows]] + labels.observed[rows]
        given = pd.DataFrame(
            {"item": item, "source": labels.source[rows], "giver": self.giver[rows]}
        )
        repeats = given.groupby(list(given))["item"].transform("size").to_numpy()
        is_unknown = self.giver[rows] == MISSING
        if (given.duplicated() & ~given.assign(line=line).duplicated())[is_unknown].any():
            repeats = np.where(is_unknown, 1, repeats)
        cells = item.astype(np.int32), line.astype(np.int32)
        answers = sparse.csr_array((share / repeats, cells), shape=(n_items, starts[-1]))
        answers.data = answers.data.round(12)  # so that n shares of 1/n make exactly one vote
        return answers


def read_givers(sources: Any, n_rows: int) -> np.ndarray:
    """A number for whoever gave each label, or ``MISSING`` if that is not recorded."""
    if sources is None:
        return np.broadcast_to(MISSING, n_rows)
    codes, names = pd.factorize(as_column(sources, "sources"))
    unnamed = [code for code, name in enumerate(names) if name == UNNAMED_SOURCE]
    return np.where(np.isin(codes, unnamed), MISSING, codes)


def read_groups(groups: Any, example: np.ndarray, is_labelled: np.ndarray) -> np.ndarray | None:
    """Number the groups. Those that share an example become one."""
    if groups is None:
        return None
    n_rows = len(example)
    ends = example, n_rows + read_items(groups, n_rows, "groups")
    links = sparse.coo_array((np.ones(n_rows), ends), shape=(2 * n_rows, 2 * n_rows))
    joined = connected_components(links, directed=False)[1][example]
    if len(np.unique(joined[is_labelled])) < 2:
        raise ValueError(
            "All labelled rows are in one group, so none can be held out. groups should give "
            "each patient, document or the like an id of its own."
        )
    return joined


def safe_log(chances: np.ndarray) -> np.ndarray:
    return np.log(chances, out=np.full(chances.shape, LOG_ZERO), where=chances > 0)
