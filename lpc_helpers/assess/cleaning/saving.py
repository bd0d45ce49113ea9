"""The features as columns of a saved cleanup, with a list of numbers for each row."""

import numpy as np
import pandas as pd
from scipy import sparse

from ...features.encoder import Encoded
from ...noise.probabilities import Probabilities

FORMAT_VERSION = 1


def as_columns(features: Encoded | Probabilities) -> dict[str, list[np.ndarray]]:
    if isinstance(features, Probabilities):
        return {"probabilities": list(features.chances)}
    columns, wide = {"dense": list(features.dense)}, features.wide
    if wide is not None:
        columns["wide places"] = np.split(wide.indices, wide.indptr[1:-1])
        columns["wide values"] = np.split(wide.data, wide.indptr[1:-1])
    return columns


def pop_features(table: pd.DataFrame) -> Encoded | Probabilities:
    if "probabilities" in table:
        return Probabilities(np.stack(table.pop("probabilities")), None)
    wide = None
    if "wide places" in table:
        places, values = table.pop("wide places").tolist(), table.pop("wide values").tolist()
        ends = np.cumsum([0, *map(len, places)])
        wide = sparse.csr_matrix((np.concatenate(values), np.concatenate(places), ends))
        wide.check_format()
    return Encoded(np.stack(table.pop("dense")), wide)
