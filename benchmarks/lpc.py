"""The LPC's two forms, the width of its box, and how often its minimax value bounds its error.

Run: python benchmarks/lpc.py FOLDER [forms] [widths] [bound]
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import DATASETS, NOISES, transition_for
from common import chapter, load, publish
from field_map import SETS, real_split
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lpc_helpers import LPC, UnbiasedClassifier, corrupt_labels
from lpc_helpers.experiments import sweep

FORMS = {"free": "free", "fixed": "empirical"}
WIDTHS = (0.3, 1, 3)
WITH_TEXT = ("news", "reviews", "hausa", "yoruba")
WITH_TEXT += ("judged/politeness", "judged/misinfo", "judged/answers")
BUDGET, DRAWS, RISK = 300, 1000, 0.05


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def forms_trial(rng: np.random.Generator, dataset: str, noise: str) -> Iterator[dict]:
    X, y = load(dataset)
    seed = int(rng.integers(2**31))
    X, X_test, y_true, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    transition = transition_for(noise, y.max() + 1)
    y_noisy = corrupt_labels(y_true, transition, random_state=rng)
    models = {f"LPC, {form} marginal": LPC(transition, marginal=m) for form, m in FORMS.items()}
    models |= {"logistic regression": logistic(), "unbiased loss": UnbiasedClassifier(transition)}
    for method, model in models.items():
        yield {"method": method, "accuracy": 100 * model.fit(X, y_noisy).score(X_test, y_test)}


def compare_forms(repeats: int) -> None:
    results = sweep(forms_trial, {"dataset": DATASETS, "noise": NOISES}, repeats=repeats)
    wide = results.pivot_table("accuracy", ["dataset", "noise", "repeat"], "method", sort=False)
    table = wide.groupby("dataset", sort=False).mean()
    table.loc["mean"] = wide.mean()
    table = table.map("{:.1f}".format)
    leads = wide.sub(wide["logistic regression"], axis=0).groupby(["dataset", "noise"])
    error = np.sqrt((leads.sem() ** 2).sum()) / leads.ngroups
    lead = leads.mean().mean().map("{:+.1f}".format) + error.map(" ± {:.1f}".format)
    table.loc["lead over logistic regression"] = lead.drop("logistic regression")
    publish("lpc_forms", table.reset_index(names="data"))


def widths_trial(rng: np.random.Generator, data: str, folder: Path) -> Iterator[dict]:
    X, y_noisy, y_true, X_test, y_test = real_split(rng, data, folder)
    transition = pd.crosstab(y_noisy, y_true, normalize="columns")
    models = {"logistic regression": logistic()} | {
        f"LPC, {form} marginal, width {width}": LPC(transition, uncertainty=width, marginal=m)
        for form, m in FORMS.items()
        for width in WIDTHS
    }
    for method, model in models.items():
        yield {"method": method, "accuracy": 100 * model.fit(X, y_noisy).score(X_test, y_test)}


def compare_widths(folder: Path, repeats: int) -> None:
    results = sweep(partial(widths_trial, folder=folder), {"data": SETS}, repeats=repeats)
    table = results.pivot_table("accuracy", "method", "data", sort=False)
    publish("lpc_widths", table.assign(mean=table.mean(axis=1)).map("{:.1f}".format).reset_index())


def with_chances(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, true classes, and a model's out-of-sample probabilities."""
    table = pd.read_csv(folder / f"{name}.csv").dropna(subset="label")
    classes = pd.Index(np.unique(table["truth"]))
    y_noisy, y_true = (classes.get_indexer(table[column]) for column in ("label", "truth"))
    if name not in WITH_TEXT:
        return y_noisy, y_true, table.filter(like="p_").to_numpy()
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(max_iter=1000))
    texts = table["text"].fillna("")
    return y_noisy, y_true, cross_val_predict(model, texts, y_noisy, method="predict_proba")


def compare_bounds(folder: Path) -> None:
    both_bounds, rng, lines = chapter("verified_lpc")["both_bounds"], np.random.default_rng(0), []
    for name in [*WITH_TEXT, "cifar10h"]:
        runs = pd.DataFrame(both_bounds(rng, *with_chances(folder, name), [BUDGET] * DRAWS, RISK))
        slack = 100 * (runs["bound"] - runs["error"])
        lines.append(
            {
                "data": Path(name).name,
                "matrix: true error, %": 100 * runs["error"][0],
                "matrix: slack, points": slack[0],
                "verdicts: true error, %": 100 * runs["error"][1:].mean(),
                "verdicts: slack, points": slack[1:].mean(),
                "verdicts: bound held, %": 100 * (slack[1:] >= -1e-9).mean(),
            }
        )
    table = pd.DataFrame(lines).set_index("data")
    table.loc["mean"] = table.mean()
    publish("lpc_bound", table.map("{:.1f}".format).reset_index())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["forms", "widths", "bound"])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if "bound" in options.parts:
        compare_bounds(options.folder)
    if "forms" in options.parts:
        compare_forms(options.repeats)
    if "widths" in options.parts:
        compare_widths(options.folder, options.repeats)


if __name__ == "__main__":
    main()
