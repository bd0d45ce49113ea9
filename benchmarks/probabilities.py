"""Ranking suspects from a user's own probabilities, beside cleanlab.

FOLDER holds cifar10h.csv, with the columns p_0 to p_9, label and truth.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from common import in_fresh_process, publish, seconds
from scipy.special import softmax
from sklearn.metrics import average_precision_score

from lpc_helpers import rank_suspects


def many_classes(n_rows: int = 10_000, n_classes: int = 1000) -> tuple:
    """An invented network's probabilities, labels of which a tenth are random, and the truth."""
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(n_classes, size=n_rows), rng.normal(size=(n_rows, n_classes))
    logits[np.arange(n_rows), truth] += 4
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(n_classes, size=n_rows), truth)
    return softmax(logits, axis=1), y, truth


def compare(path: Path | None) -> dict:
    if path is None:
        chances, y, truth = many_classes()
    else:
        table = pd.read_csv(path)
        chances, y, truth = (
            each.to_numpy() for each in (table.filter(like="p_"), table["label"], table["truth"])
        )
    doubt = rank_suspects(None, y, probabilities=chances)["p_wrong"].sort_index()
    ours = seconds(lambda: rank_suspects(None, y, probabilities=chances))
    with warnings.catch_warnings(action="ignore"):
        options = {"return_indices_ranked_by": "self_confidence", "n_jobs": 1}
        theirs = seconds(lambda: find_label_issues(y, chances, **options))
    quality = get_label_quality_scores(y, chances)
    return {
        "data": path.stem if path else "invented",
        "rows × classes": "{:,} × {:,}".format(*chances.shape),
        "our average precision, %": f"{100 * average_precision_score(y != truth, doubt):.1f}",
        "cleanlab's, %": f"{100 * average_precision_score(y != truth, -quality):.1f}",
        "our seconds": f"{ours:.2f}",
        "time over cleanlab's": f"{ours / theirs:.1f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = parser.parse_args().folder / "cifar10h.csv", None
    publish("probabilities", pd.DataFrame([in_fresh_process(compare, path) for path in paths]))
