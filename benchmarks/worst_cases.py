"""For each estimator, the data set on which it is furthest behind the simple method."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import DATASETS, NOISES, transition_for
from checking_loop import SETS as TEXT_FILES
from common import load, publish
from crowds import accuracy, consensus, read_crowds, truth_of
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from verified import BUDGET, read

from lpc_helpers import NoisyLabelClassifier, corrupt_labels, rank_suspects

TEXTS = {Path(name).name: name for name in TEXT_FILES}
REAL = [*TEXTS, "music", "tumours", "satimage"]
INVENTED = ["100 classes", "a class of 2%"]
MOST_TRAINING_ROWS, RULES_PER_CLASS = 2500, 8
FIRST_SEEDS, FRESH_SEEDS = range(4), range(4, 24)


def labelled_set(folder: Path, name: str, noise: str, rng: np.random.Generator) -> tuple:
    """Features, labels and truth by row, and a mask of the training rows."""
    if name in TEXTS:
        table = pd.read_csv(folder / f"{TEXTS[name]}.csv")
        is_train = table["part"] == "train" if "part" in table else rng.random(len(table)) < 0.7
        return table["text"], table["label"], table["truth"], is_train
    if not noise:
        return read(folder, name, rng)
    if name == "100 classes":
        truth = rng.integers(100, size=4000)
        X = rng.normal(size=(100, 20))[truth] + rng.normal(size=(4000, 20))
    elif name == "a class of 2%":
        truth = (rng.random(4000) < 0.02).astype(int)
        X = rng.normal(size=(4000, 6)) + truth[:, None]
    else:
        X, truth = load(name)
    label = corrupt_labels(truth, transition_for(noise, truth.max() + 1), random_state=rng)
    is_train = rng.permutation(len(X)) < min(0.7 * len(X), MOST_TRAINING_ROWS)
    return pd.DataFrame(X), pd.Series(label), pd.Series(truth), is_train


def logistic(X: pd.DataFrame | pd.Series):
    encoder = TfidfVectorizer() if X.ndim == 1 else StandardScaler()
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def without_verdicts(folder: Path, name: str, noise: str, seed: int) -> dict:
    X, y, truth, is_train = labelled_set(folder, name, noise, np.random.default_rng(seed))
    models = {
        "ours": NoisyLabelClassifier(random_state=seed),
        "logistic regression": logistic(X),
        "no correction": NoisyLabelClassifier(None, random_state=seed),
    }
    return {
        method: model.fit(X[is_train], y[is_train]).score(X[~is_train], truth[~is_train])
        for method, model in models.items()
    }


def with_verdicts(folder: Path, name: str, noise: str, seed: int) -> dict:
    X, y, truth, is_train = labelled_set(folder, name, noise, np.random.default_rng(seed))
    verified = truth[is_train].sample(BUDGET, random_state=seed)
    overwritten = y.mask(y.index.isin(verified.index), truth)
    model, test = NoisyLabelClassifier(random_state=seed), (X[~is_train], truth[~is_train])
    return {
        "ours": model.fit(X[is_train], y[is_train], verified=verified).score(*test),
        "overwriting": model.fit(X[is_train], overwritten[is_train]).score(*test),
    }


def keyword_rules(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each rule votes for one class if a word occurs. A quarter of the rows choose the words."""
    has_word = CountVectorizer(binary=True, min_df=10).fit_transform(table["text"]).toarray()
    is_seen, answers = rng.random(len(table)) < 0.25, []
    for name, share in table["truth"].value_counts(normalize=True).items():
        expected = share * has_word[is_seen].sum(axis=0)
        excess = has_word[is_seen & (table["truth"] == name)].sum(axis=0) - expected
        for word in np.argsort(-excess / np.sqrt(expected + 1))[:RULES_PER_CLASS]:
            fired = table.loc[~is_seen & (has_word[:, word] > 0), ["truth"]]
            answers.append(fired.assign(worker=f"{name} {word}", label=name))
    return pd.concat(answers).reset_index(names="item")


def of_a_crowd(folder: Path, name: str, kind: str, seed: int) -> dict:
    if kind:
        table = pd.read_csv(folder / f"{TEXTS[name]}.csv")
        answers = keyword_rules(table, np.random.default_rng(seed))
    else:
        answers = read_crowds(folder)[name]
    truth, votes = truth_of(answers), pd.crosstab(answers["item"], answers["label"])
    is_top = votes.eq(votes.max(axis=1), axis=0).loc[truth.index]
    # A tie counts as a toss among the tied classes.
    right = is_top.div(is_top.sum(axis=1), axis=0).stack()[list(truth.items())]
    return {
        "ours": accuracy(consensus(answers, seed).labels_, truth) / 100,
        "the vote": right.mean(),
    }


def given_probabilities(folder: Path, name: str, verdicts: str, seed: int) -> dict:
    if name == "cifar10h":
        table = pd.read_csv(folder / "cifar10h.csv")
        chances = table.filter(like="p_").to_numpy()
    else:
        table = pd.read_csv(folder / f"{TEXTS[name]}.csv").dropna(subset="label")
        text = table["text"]
        chances = cross_val_predict(logistic(text), text, table["label"], method="predict_proba")
    y, truth = table["label"], table["truth"]
    verified = truth.sample(BUDGET if verdicts else 0, random_state=seed)
    ours = rank_suspects(None, y, probabilities=chances, verified=verified)["p_wrong"]
    theirs = 1 - pd.Series(chances[np.arange(len(y)), pd.factorize(y, sort=True)[0]], y.index)
    rest = y.index.difference(verified.index)
    return {
        method: average_precision_score((y != truth)[rest], doubt[rest])
        for method, doubt in {"ours": ours, "cleanlab's ranking": theirs}.items()
    }


def cases(folder: Path) -> Iterator[tuple]:
    """Each estimator's title, its trial, and the data sets with their variants."""
    real = [(name, "") for name in REAL]
    flipped = [(name, noise) for name in DATASETS for noise in NOISES]
    yield "`NoisyLabelClassifier`, real labels", without_verdicts, real
    yield "The same, simulated noise", without_verdicts, flipped
    hard = [(name, NOISES[0]) for name in [*INVENTED, "letter"]]
    yield "The same, with 200 verdicts", with_verdicts, real + hard
    yield "`Consensus`, crowds", of_a_crowd, [(name, "") for name in read_crowds(folder)]
    yield "`Consensus`, rules", of_a_crowd, [(name, "keyword rules") for name in TEXTS]
    given = ["cifar10h", *TEXTS]
    yield "`rank_suspects`, given probabilities", given_probabilities, [(n, "") for n in given]
    yield "The same, with 200 verdicts", given_probabilities, [(n, "verdicts") for n in given]


def quietly(trial, *arguments) -> dict:
    with warnings.catch_warnings(action="ignore"):
        return trial(*arguments)


def run(trial, folder: Path, sets: list[tuple], seeds: range, jobs: int) -> pd.DataFrame:
    """Each method's score in percent, by set, variant and seed."""
    runs = [(*each, seed) for each in sets for seed in seeds]
    found = Parallel(jobs)(delayed(quietly)(trial, folder, *each) for each in runs)
    return 100 * pd.DataFrame(found, pd.MultiIndex.from_tuples(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    options, lines = parser.parse_args(), []
    for title, trial, sets in cases(options.folder):
        scores = run(trial, options.folder, sets, FIRST_SEEDS, options.jobs)
        means = scores.groupby(level=[0, 1], sort=False).mean()
        print(title, means.round(1), sep="\n", flush=True)
        rivals = means.drop(columns="ours")
        leads = means["ours"] - rivals.max(axis=1)
        worst = leads.idxmin()
        rival = rivals.loc[worst].idxmax()
        # The worst of many noisy means is partly bad luck, so that set is measured afresh.
        again = run(trial, options.folder, [worst], FRESH_SEEDS, options.jobs)
        fresh = again["ours"] - again[rival]
        lines.append(
            {
                "estimator": title,
                "sets": len(sets),
                "mean lead, points": f"{leads.mean():+z.1f}",
                "worst set": ", ".join(filter(None, worst)).removesuffix(", verdicts"),
                "against": rival,
                "lead on that set": f"{leads[worst]:+z.1f}",
                "the same on fresh draws": f"{fresh.mean():+z.1f} ± {fresh.sem():.1f}",
            }
        )
    publish("worst_cases", pd.DataFrame(lines))


if __name__ == "__main__":
    main()
