"""Peak memory on a wide sparse matrix, and on a file that is refused.

Run: python benchmarks/wide_memory.py
"""

import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import in_fresh_process, make_texts, publish
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

import lpc_helpers as lpc
from lpc_helpers.tables import read_table

MODELS = {
    "NoisyLabelClassifier": lambda: lpc.NoisyLabelClassifier(random_state=0),
    "UnbiasedClassifier": lambda: lpc.UnbiasedClassifier(),
    "MeanClassifier": lambda: lpc.MeanClassifier(),
    "KernelLPC": lambda: lpc.KernelLPC(random_state=0),
    'LPC(features="kernel")': lambda: lpc.LPC(features="kernel", random_state=0),
}


def timed(work) -> dict:
    with threadpool_limits(1):
        start = time.process_time()
        work()
        return {"seconds": f"{time.process_time() - start:.1f}"}


def fit_sparse(name: str) -> dict:
    texts, y, words = make_texts(2_000, 100)
    X = TfidfVectorizer(vocabulary=words).fit_transform(texts)
    return timed(lambda: MODELS[name]().fit(X, y).predict(X))


def refuse(path: Path) -> dict:
    def attempt() -> None:
        with suppress(ValueError):
            read_table(path)
            raise AssertionError("The file was not refused.")

    return timed(attempt)


def main() -> None:
    lines = [
        {"input": "2,000 × 20,000 sparse", "work": name} | in_fresh_process(fit_sparse, name)
        for name in MODELS
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        path.write_text(("1.25," * 99 + "x\n") * 260_000)
        title = {"input": "A CSV file of 26,000,000 cells", "work": "refusing it"}
        lines.append(title | in_fresh_process(refuse, path))
    publish("wide_memory", pd.DataFrame(lines))


if __name__ == "__main__":
    main()
