"""Consensus on real crowds, beside crowd-kit's aggregators, in accuracy and time."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import publish, seconds
from crowdkit import aggregation
from growth import growth_table
from scipy.stats import binomtest

from lpc_helpers import Consensus

SEEDS = 10
PEERS = {
    "majority vote": aggregation.MajorityVote,
    "Dawid–Skene": aggregation.DawidSkene,
    "one-coin Dawid–Skene": aggregation.OneCoinDawidSkene,
    "GLAD": aggregation.GLAD,
    "MACE": aggregation.MACE,
}


def read_crowds(folder: Path) -> dict[str, pd.DataFrame]:
    """Each set's answers, with the columns item, worker, label and truth."""
    paths = sorted((folder / "crowds").glob("*.csv"))
    crowds = {path.stem: pd.read_csv(path) for path in paths}
    music = pd.read_csv(folder / "music_genre_annotations.csv")
    genres = pd.read_csv(folder / "music_genre.csv", index_col="id")["label"]
    music = music.rename(columns={"id": "item", "annotator": "worker"})
    return crowds | {"music": music.assign(truth=music["item"].map(genres))}


def consensus(answers: pd.DataFrame, seed: int = 0, verified: pd.Series | None = None) -> Consensus:
    return Consensus(random_state=seed).fit(
        answers["label"], items=answers["item"], sources=answers["worker"], verified=verified
    )


def truth_of(answers: pd.DataFrame) -> pd.Series:
    return answers.groupby("item")["truth"].first().dropna()


def accuracy(labels: pd.Series, truth: pd.Series) -> float:
    return 100 * (labels[truth.index] == truth).mean()


def run_peer(peer: Callable, answers: pd.DataFrame) -> tuple[float, float]:
    """The peer's accuracy and time."""
    tasks, found = answers.rename(columns={"item": "task"}).drop(columns="truth"), []
    with warnings.catch_warnings(action="ignore"):
        time = seconds(lambda: found.append(peer().fit_predict(tasks)))
    return accuracy(found[0], truth_of(answers)), time


def beside_peers(crowds: dict[str, pd.DataFrame]) -> None:
    scores, times = {}, {}
    for name, answers in crowds.items():
        ours = [accuracy(consensus(answers, s).labels_, truth_of(answers)) for s in range(SEEDS)]
        peers = {method: run_peer(peer, answers) for method, peer in PEERS.items()}
        scores[name] = {"Consensus": np.mean(ours), "its worst seed": min(ours)}
        scores[name] |= {method: score for method, (score, _) in peers.items()}
        time = seconds(partial(consensus, answers))
        times[name] = {"Consensus, seconds": time}
        times[name] |= {method: other / time for method, (_, other) in peers.items()}
    table = pd.DataFrame(scores)
    table.insert(len(crowds) - 1, "mean", table.drop(columns="music").mean(axis=1))
    publish("crowds", table.map("{:.1f}".format).reset_index(names="method"))
    publish("crowds_time", pd.DataFrame(times).map("{:.2f}".format).reset_index(names="method"))


def beats_chance(answers: pd.DataFrame) -> bool:
    """Whether these answers are clearly better than guesses with the same mix of labels."""
    labels, truth = (answers[name].value_counts(normalize=True) for name in ("label", "truth"))
    right = int((answers["label"] == answers["truth"]).sum())
    return binomtest(right, len(answers), (labels * truth).sum(), "greater").pvalue < 0.025


def honesty(answers: pd.DataFrame) -> dict:
    """How the claims about workers and items compare with the truth."""
    model, truth, judged = consensus(answers), truth_of(answers), answers.dropna()
    error = (judged["label"] != judged["truth"]).groupby(judged["worker"]).mean()
    table = model.sources_.loc[error.index]
    covers, is_busy = error.between(table["lower"], table["upper"]), table["answers"] >= 100
    flagged = judged[judged["worker"].isin(table.index[table["no_better_than_chance"]])]
    confidence = model.posterior_.max(axis=1)[truth.index]
    is_wrong = model.labels_[truth.index] != truth
    return {
        "workers": len(table),
        "error in its range, %": f"{100 * covers.mean():.0f}",
        "workers with 100 answers": is_busy.sum(),
        "theirs in range, %": f"{100 * covers[is_busy].mean():.0f}" if is_busy.any() else "",
        "marked as guessing": table["no_better_than_chance"].sum(),
        "marked wrongly": sum(beats_chance(own) for _, own in flagged.groupby("worker")),
        "mean confidence, %": f"{100 * confidence.mean():.1f}",
        "accuracy, %": f"{accuracy(model.labels_, truth):.1f}",
        "mistakes with 99% confidence, %": f"{100 * (confidence[is_wrong] >= 0.99).mean():.0f}",
    }


def gains_from_verdicts(answers: pd.DataFrame) -> dict:
    """Points gained over writing the verdicts in, with a tenth of the items verified."""
    truth, gains = truth_of(answers), []
    for seed in range(SEEDS):
        untaught = consensus(answers, seed)
        shuffled = truth.sample(frac=1, random_state=seed)
        sureness = untaught.posterior_.max(axis=1)[shuffled.index]
        orders = {
            "at random": shuffled,
            "the least sure": shuffled[sureness.sort_values(kind="stable").index],
            "of the commonest class": shuffled[shuffled == truth.mode()[0]],
        }
        gains.append({})
        for name, order in orders.items():
            verified = order.iloc[: len(truth) // 10]
            taught = consensus(answers, seed, verified).labels_
            written_in = verified.combine_first(untaught.labels_)
            gains[-1][name] = accuracy(taught, truth) - accuracy(written_in, truth)
    return pd.DataFrame(gains).mean().map("{:+z.1f}".format).to_dict()


def at_scale(n_answers: int) -> dict:
    """Five classes, five answers an item, and 200 answers a worker."""
    rng = np.random.default_rng(0)
    item, worker = np.arange(n_answers) // 5, rng.integers(n_answers // 200, size=n_answers)
    knows = rng.random(n_answers) < rng.random(n_answers // 200)[worker]
    truth, guess = rng.integers(5, size=(2, n_answers))
    label = np.where(knows, truth[item], guess)
    answers = pd.DataFrame({"item": item, "worker": worker, "label": label})
    return {"seconds": seconds(partial(consensus, answers)), "bytes": answers.memory_usage().sum()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="without it, only the scaling runs")
    if folder := parser.parse_args().folder:
        crowds = read_crowds(folder)
        beside_peers(crowds)
        for table, measure in {"sources": honesty, "verified": gains_from_verdicts}.items():
            lines = [{"data": name} | measure(answers) for name, answers in crowds.items()]
            publish(f"crowds_{table}", pd.DataFrame(lines))
    publish("crowds_scaling", growth_table(at_scale, "answers"))


if __name__ == "__main__":
    main()
