"""The report's accuracy on texts with real wrong labels, beside TF-IDF and logistic regression.

Run: python benchmarks/real_text.py FOLDER [--embeddings MODEL]

FOLDER holds news.csv, reviews.csv and hausa.csv, with the columns id, text, label, truth and part.
"""

import argparse
from pathlib import Path

import pandas as pd
from common import publish
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline

from lpc_helpers import LabelReport

# The embeddings of an English model are not tried on Hausa.
IS_ENGLISH = {"news": True, "reviews": True, "hausa": False}


def measure(path: Path, seed: int, embeddings: str) -> dict[str, float]:
    table = pd.read_csv(path)
    test, labelled = table[table["part"] == "test"], table.dropna(subset="label")
    ignore = ["truth", "part"]
    report = LabelReport(path, "label", id="id", ignore=ignore, seed=seed, embeddings=embeddings)
    train = labelled[~report.predictions["held_out"][labelled.index]]
    baseline = make_pipeline(TfidfVectorizer(), LogisticRegression(max_iter=1000))
    is_wrong = labelled["label"] != labelled["truth"]
    return {
        "wrong": is_wrong.mean(),
        "baseline": baseline.fit(train["text"], train["label"]).score(test["text"], test["truth"]),
        "accuracy": (report.predictions["predicted"][test.index] == test["truth"]).mean(),
        "agreement": report.summary["agreement"]["share"],
        "precision": average_precision_score(is_wrong, report.suspects["p_wrong"][labelled.index]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embeddings", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    lines = []
    for name, is_english in IS_ENGLISH.items():
        for model in ["", options.embeddings] if is_english and options.embeddings else [""]:
            path = options.folder / f"{name}.csv"
            runs = 100 * pd.DataFrame(measure(path, seed, model) for seed in range(options.seeds))
            mean, lead = runs.mean(), runs["accuracy"] - runs["baseline"]
            lines.append(
                {
                    "data": name,
                    "wrong labels, %": f"{mean['wrong']:.0f}",
                    "our features": "n-grams and embeddings" if model else "n-grams",
                    "TF-IDF and logistic: accuracy": f"{mean['baseline']:.1f}",
                    "our accuracy": f"{mean['accuracy']:.1f}",
                    "lead": f"{lead.mean():+.1f} ± {lead.sem():.1f}",
                    "agreement with labels": f"{mean['agreement']:.1f}",
                    "average precision of suspects": f"{mean['precision']:.0f}",
                }
            )
    publish("real_text", pd.DataFrame(lines))


if __name__ == "__main__":
    main()
