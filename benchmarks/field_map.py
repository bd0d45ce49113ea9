"""The methods of the chapter "Which method should I use?", on real wrong labels.

Run: python benchmarks/field_map.py FOLDER

FOLDER holds news.csv, reviews.csv, hausa.csv, music_genre.csv and music_genre_annotations.csv.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import chapter, publish
from real_guesses import TEXTS
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from verified import BUDGET, read

from lpc_helpers.experiments import sweep

SETS = [*TEXTS, "music"]
TEXT_COMPONENTS = 100


def real_split(rng: np.random.Generator, data: str, folder: Path) -> tuple[np.ndarray, ...]:
    """The training rows' features, labels and true classes; the test rows' features and classes."""
    features, label, truth, is_train = read(folder, data, rng)
    if data in TEXTS:
        svd = TruncatedSVD(TEXT_COMPONENTS, random_state=int(rng.integers(2**31)))
        features = make_pipeline(TfidfVectorizer(), svd).fit(features[is_train]).transform(features)
    X, classes = np.asarray(features, dtype=float), pd.Index(np.unique(truth))
    y_noisy, y_true = classes.get_indexer(label), classes.get_indexer(truth)
    train, test = rng.permutation(np.flatnonzero(is_train)), np.flatnonzero(~is_train)
    return X[train], y_noisy[train], y_true[train], X[test], y_true[test]


def trial(rng: np.random.Generator, data: str, penalty: float, folder: Path) -> Iterator[dict]:
    *given, y_test = real_split(rng, data, folder)
    for method, predicted in chapter("field_map")["predictions"](*given, BUDGET, penalty):
        yield {"method": method, "right": 100.0 * (predicted == y_test)}


def gains(results: pd.DataFrame) -> pd.DataFrame:
    """Plain training's accuracy and the other methods' gains over it, for one set and penalty.

    The draws share their test rows, so the variance counts the luck of both.
    """
    right = {name: np.stack(rows["right"]) for name, rows in results.groupby("method")}
    table = {}
    for method, values in right.items():
        gain = values if method == "plain" else values - right["plain"]
        by_row, by_draw = pd.Series(gain.mean(axis=0)), pd.Series(gain.mean(axis=1))
        table[method] = {"mean": gain.mean(), "variance": by_row.sem() ** 2 + by_draw.sem() ** 2}
    return pd.DataFrame(table).T.rename_axis("method")


def as_text(summary: pd.DataFrame, with_error: bool = False) -> pd.Series:
    is_gain = summary.index.get_level_values("method") != "plain"
    text = (
        summary["mean"].map("{:+z.1f}".format).where(is_gain, summary["mean"].map("{:.1f}".format))
    )
    return text + (summary["variance"] ** 0.5).map(" ± {:.1f}".format) if with_error else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if options.draws < 2:
        parser.error("a standard error needs at least two draws")
    names = chapter("field_map")
    penalties = sorted({names["penalty"], *names["other_penalties"]})
    run, grid = partial(trial, folder=options.folder), {"data": SETS, "penalty": penalties}
    results = sweep(run, grid, repeats=options.draws, paired=True, n_jobs=options.jobs)
    by_set = results.groupby(["penalty", "data"]).apply(gains)
    over_sets = by_set.groupby(["penalty", "method"]).mean()
    over_sets["variance"] /= len(SETS)

    usual = by_set.loc[names["penalty"]]
    table = as_text(usual).unstack("data").loc[names["ORDER"], SETS]
    table["mean"] = as_text(over_sets, with_error=True)[names["penalty"]]
    largest = usual["variance"].groupby("data").max() ** 0.5
    table.loc["largest standard error"] = largest.map("{:.1f}".format)
    publish("field_map", table.reset_index(names=""))

    table = as_text(over_sets, with_error=True).unstack("penalty").loc[names["ORDER"]]
    publish("field_map_penalty", table.add_prefix("penalty ").reset_index(names=""))


if __name__ == "__main__":
    main()
