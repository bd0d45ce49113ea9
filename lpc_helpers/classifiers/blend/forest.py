"""Bagged trees, scored out of bag."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context

from ...migrations import opens_old_pickles
from .workers import each_of

# The number of trees falls from the most to half of that as the rows rise past this many.
TREES, MANY_ROWS = 100, 5000
# The search for splits sees all of a bag up to this many rows, and rows times columns tried.
# Beyond those, its sample grows as this power of the bag.
SPLIT_ROWS, SPLIT_ENTRIES, SPLIT_POWER = 3000, 400_000, 0.3
# With more classes than this, splits are judged on so many random sums of the targets.
SPLIT_COLUMNS = 30
# On a wide table trees are dear and seldom help. A forest starts with this many trees times rows
# times columns, and grows the rest only if it beats the simpler models.
TRIAL_ENTRIES, LEAST_TREES = 10_000_000, 3
# These bound a tree's memory: its leaves, and its leaves times classes.
MAX_LEAVES, LEAF_ENTRIES = 5000, 120_000


@opens_old_pickles
class Forest:
    """Each tree finds its splits on a sample of its bag, and its leaves' values on all of it.

    scikit-learn's forests draw rows in proportion to their weights, so a trusted row among poor
    ones would never be out of bag. Here the draw is uniform and the weights enter the splits.
    """

    block = "dense"

    def __init__(self, kind: type, leaf_size: int, max_features: int, seed: int) -> None:
        self.kind, self.seed = kind, seed
        self.leaf_size, self.max_features = leaf_size, max_features

    def fit_held_out(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
        rivals: Any = (),
    ) -> np.ndarray:
        """Fit, and return each row's mean score from the trees that did not draw its group.

        ``rivals`` are the held-out scores of the simpler models.
        """
        group = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
        grow = partial(self._grow, np.asarray(X, np.float32), targets, weights, group)
        level = np.average(targets, axis=0, weights=weights)
        totals, votes = np.zeros(targets.shape), np.zeros(len(X), np.int16)
        self.trees: list[Any] = []
        self.values: list[np.ndarray] = []

        def add(generators: list[np.random.Generator]) -> None:
            for tree, values, outside, leaf in each_of(grow, generators, "forest"):
                self.trees.append(tree)
                self.values.append(values)
                totals[outside] += (values - level)[leaf]
                votes[outside] += 1

        def beats_rivals() -> bool:
            """In covariance with the targets, which having few trees does not lower."""
            pull = (targets - level) * (weights * (votes > 0))[:, None]
            own = np.vdot(totals / np.maximum(votes, 1)[:, None], pull)
            return all(own > np.vdot(each - level, pull) for each in rivals)

        count = int(TREES * np.clip(MANY_ROWS / len(X), 0.5, 1))
        generators = np.random.default_rng(self.seed).spawn(count)
        trial = max(TRIAL_ENTRIES // X[:SPLIT_ROWS].size, LEAST_TREES)
        add(generators[:trial])
        if trial < count and beats_rivals():
            add(generators[trial:])
        totals /= np.maximum(votes, 1)[:, None]
        totals += level
        return totals

    def predict(self, X: np.ndarray) -> np.ndarray:
        X, pairs = np.asarray(X, dtype=np.float32), zip(self.trees, self.values, strict=True)
        total = np.zeros((len(X), self.values[0].shape[1]))
        for tree, values in pairs:
            total += values[tree.tree_.apply(X)]
        return total / len(self.trees)

    def restate(self, change: np.ndarray, shift: np.ndarray) -> None:
        """Become the fit to ``targets @ change + shift``, with the same splits."""
        self.values = [(values @ change + shift).astype(np.float32) for values in self.values]

    def _grow(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        group: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """A tree, the values of its nodes, the rows outside its bag, and their leaves."""
        (n_rows, n_classes), n_groups = targets.shape, group.max() + 1
        mass = (
            weights * np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)[group]
        )
        bag, outside = np.flatnonzero(mass), np.flatnonzero(mass == 0)
        most = min(SPLIT_ROWS, SPLIT_ENTRIES / self.max_features)
        share = min(most / len(bag), 1) ** (1 - SPLIT_POWER)
        rows = bag if share == 1 else np.sort(rng.choice(bag, int(share * len(bag)), replace=False))
        aims = targets[rows, :1] if n_classes == 2 else targets[rows]  # one mirrors the other
        if n_classes > SPLIT_COLUMNS:
            aims = aims @ rng.choice([-1.0, 1.0], (n_classes, SPLIT_COLUMNS))
        leaf_size = share * self.leaf_size * max(1, n_rows / MANY_ROWS) ** 0.5
        most_leaves = min(MAX_LEAVES, LEAF_ENTRIES // n_classes)
        tree = self.kind(
            min_samples_leaf=max(int(leaf_size), 1 + len(rows) // most_leaves),
            max_features=self.max_features,
            random_state=np.random.RandomState(rng.bit_generator),
        )
        with config_context(skip_parameter_validation=True):
            tree.fit(X[rows], aims, mass[rows], check_input=False)
        leaf, n_nodes = tree.tree_.apply(X), tree.tree_.node_count
        members = sparse.csc_array((mass, leaf, np.arange(n_rows + 1)), (n_nodes, n_rows))
        values = members @ targets / np.bincount(leaf, mass, n_nodes).clip(min=1e-12)[:, None]
        return tree, values.astype(np.float32), outside, leaf[outside]
