"""The default model's time beside cleanlab's, on one thread.

Run: python benchmarks/model_speed.py FOLDER

FOLDER holds news.csv, with the columns text and label.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from common import flipped, load, make_embeddings, publish, seconds
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from lpc_helpers import NoisyLabelClassifier


def news(folder):
    table = pd.read_csv(folder / "news.csv").dropna(subset="label")
    return table["text"], pd.factorize(table["label"])[0]


def cases(folder):
    """Each case's name and data, and the name, classifier and features of its peer."""
    boosting = "boosting", HistGradientBoostingClassifier(random_state=0), np.asarray
    logistic = "logistic", LogisticRegression(max_iter=1000), np.asarray
    tfidf = "TF-IDF, logistic", logistic[1], TfidfVectorizer().fit_transform
    yield "magic", flipped(*load("magic")), boosting
    yield "magic", flipped(*load("magic")), logistic
    yield "letter", flipped(*load("letter")), boosting
    yield "pima", flipped(*load("pima")), boosting
    yield "embeddings", flipped(*make_embeddings(10_000, 768)), logistic
    yield "embeddings", flipped(*make_embeddings(10_000, 1536)), logistic
    yield "news", news(folder), tfidf


def compare(name, data, peer):
    (X, y), (peer_name, classifier, features) = data, peer
    cleanlab = CleanLearning(classifier, seed=0, find_label_issues_kwargs={"n_jobs": 1})
    ours = seconds(lambda: NoisyLabelClassifier(random_state=0).fit(X, y))
    theirs = seconds(lambda: cleanlab.fit(features(X), y))
    return {
        "data": name,
        "rows × columns, classes": f"{len(y):,} × {X.shape[1] if X.ndim > 1 else 'text'}, "
        f"{y.max() + 1}",
        "cleanlab around": peer_name,
        "ours, s": f"{ours:.1f}",
        "cleanlab, s": f"{theirs:.1f}",
        "ratio": f"{ours / theirs:.1f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    lines = [compare(*case) for case in cases(parser.parse_args().folder)]
    publish("model_speed", pd.DataFrame(lines))
