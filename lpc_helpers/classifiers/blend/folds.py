"""Folds for cross-validation, which keep each group whole."""

import numpy as np

FOLDS = 5


def draw_folds(
    n_rows: int,
    groups: np.ndarray | None,
    seed: int,
    strata: np.ndarray | None = None,
    count: int | None = None,
) -> np.ndarray:
    """Each row's fold. Groups are dealt in turn, and by the stratum of their first row if given."""
    groups = np.arange(n_rows) if groups is None else groups
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    turn = np.random.default_rng(seed).permutation(len(first))
    if strata is not None:
        turn = np.lexsort((turn, strata[first])).argsort()
    return turn[group] % (count or FOLDS)
