"""Rows that are almost equal, which a test must not split. No label is looked at."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.random_projection import SparseRandomProjection

from ...features.columns import TEXT
from ...features.encoder import TableEncoder
from ...features.reading import Reading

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


def group_near_copies(table: Reading, examples: np.ndarray) -> np.ndarray | None:
    """One number for examples that are near-copies. None if there are some, in too many rows."""
    points, is_text = _points(table)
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


def _points(table: Reading) -> tuple[np.ndarray, bool]:
    """Each row as a point: by its text if it has any, and else by its other columns."""
    dense, wide = TableEncoder().encode(table, fit=True)
    if wide is None or all(column.kind != TEXT for column in table.columns):
        return dense.astype(np.float32), False
    if wide.shape[1] <= TEXT_DIMENSIONS:
        return normalize(wide).toarray(), True
    sketch = SparseRandomProjection(
        TEXT_DIMENSIONS, density=0.02, dense_output=True, random_state=0
    )
    return normalize(sketch.fit_transform(wide)), True


def _close_pairs(points: np.ndarray, rows: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Each of these rows with the neighbours that come before a gap in its distances."""
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(points)
    distances, neighbours = (each[:, 1:] for each in search.kneighbors(points[rows]))
    is_gap = distances[:, :-1] < gap * distances[:, 1:]
    place, rank = np.nonzero(np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1])
    return rows[place], neighbours[place, rank]
