"""How the default model's time and memory grow with the rows, and what a second core saves."""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from common import flipped, make_embeddings, make_texts, publish, seconds
from growth import growth_table

from lpc_helpers import NoisyLabelClassifier


def numbers(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    return flipped(X, (X @ rng.normal(size=(20, 4)) + 2 * np.sin(2 * X[:, :4])).argmax(axis=1))


def embeddings(n_rows):
    return flipped(*make_embeddings(n_rows, 768))


def texts(n_rows):
    return make_texts(n_rows, 15)[:2]


# name: (a function from the number of rows to the data, the numbers of rows)
INPUTS = {
    "20 numbers": (numbers, (10_000, 100_000, 1_000_000)),
    "768 numbers": (embeddings, (10_000, 100_000)),
    "15 words": (texts, (10_000, 100_000)),
}


def measure(make, n_rows):
    X, y = make(n_rows)
    size = sum(map(sys.getsizeof, X)) if isinstance(X, list) else X.nbytes
    return {
        "seconds": seconds(lambda: NoisyLabelClassifier(random_state=0).fit(X, y)),
        "bytes": size,
    }


def on_two_threads(name, n_rows=50_000):
    """Time by the clock, so the machine must be idle."""
    (X, y), times, found = INPUTS[name][0](n_rows), [], []
    for n_jobs in (1, 2):
        start = time.perf_counter()
        found.append(NoisyLabelClassifier(random_state=0, n_jobs=n_jobs).fit(X, y).posterior_)
        times.append(time.perf_counter() - start)
    return {
        "a row holds": name,
        "one thread, s": f"{times[0]:.1f}",
        "times faster on two": f"{times[0] / times[1]:.1f}",
        "results differ by": f"{np.abs(found[0] - found[1]).max():g}",
    }


if __name__ == "__main__":
    tables = {
        name: growth_table(partial(measure, make), "rows", sizes)
        for name, (make, sizes) in INPUTS.items()
    }
    publish("model_growth", pd.concat(tables, names=["a row holds"]).reset_index(level=0))
    publish("model_threads", pd.DataFrame(map(on_two_threads, INPUTS)))
