"""Rows that are almost equal, which a test must not split. No label is looked at."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import clarkson_woodruff_transform
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from ...features.columns import TEXT
from .features import Features

# A report needs this many separate groups of labelled rows.
MIN_EXAMPLES = 20
# A row's near-copies are within this share of its distance to all other rows. Unrelated texts are
# all about equally far apart, so a smaller gap tells.
GAP, TEXT_GAP = 0.2, 0.5
NEIGHBOURS, PROBES, TEXT_DIMENSIONS = 30, 500, 256
# Near-copies matter if they are this common beyond twice what chance gives.
LEAST_SHARE, LEAST_ROWS = 0.02, 6
# Finding every near-copy takes time in the square of the rows.
MAX_GROUPED_ROWS = 50_000


def group_near_copies(features: Features, examples: np.ndarray) -> np.ndarray | None:
    """One number for examples that are near-copies. None if there are some, in too many rows."""
    points, is_text = _points(features)
    points = points[features.rows.get_indexer(features.X.index)]
    repeats = pd.util.hash_pandas_object(pd.DataFrame(points), index=False).duplicated()
    rows = np.flatnonzero(~(repeats | pd.Series(examples).duplicated()))
    points, gap, rng = points[rows], TEXT_GAP if is_text else GAP, np.random.default_rng(0)
    if len(rows) <= NEIGHBOURS:
        return examples
    probes = rng.permutation(len(rows))[:PROBES]

    def probed(among: np.ndarray) -> int:
        return len(np.unique(_close_pairs(among, probes, gap)[0]))

    found, least = probed(points), max(LEAST_SHARE * len(probes), LEAST_ROWS)
    if found < least or found < least + 2 * probed(rng.permuted(points, axis=0)):
        return examples
    if len(rows) > MAX_GROUPED_ROWS:
        return None
    pairs = examples[rows][np.array(_close_pairs(points, np.arange(len(rows)), gap))]
    links = sparse.coo_array((np.ones(pairs.shape[1]), pairs), shape=(examples.max() + 1,) * 2)
    count, groups = connected_components(links, directed=False)
    # A few tight clusters are more likely classes than copies.
    return pd.factorize(groups[examples])[0] if count >= MIN_EXAMPLES else examples


def _points(features: Features) -> tuple[np.ndarray, bool]:
    """Each row as a point: by its text if it has any, and else by its other columns."""
    dense, wide = features.encoded
    if wide is None or all(column.kind != TEXT for column in features.reading.columns):
        return dense, False
    if wide.shape[1] <= TEXT_DIMENSIONS:
        return normalize(wide).toarray(), True
    sketch = clarkson_woodruff_transform(wide.T, TEXT_DIMENSIONS, rng=0)
    return normalize(sketch.T).toarray().astype(np.float32), True


def _close_pairs(points: np.ndarray, rows: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Each of these rows with the neighbours that come before a gap in its distances."""
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(points)
    distances, neighbours = (each[:, 1:] for each in search.kneighbors(points[rows]))
    is_gap = distances[:, :-1] < gap * distances[:, 1:]
    place, rank = np.nonzero(np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1])
    return rows[place], neighbours[place, rank]
