"""Cleanup beside BARGAIN and beside checking at random, on real wrong labels.

Run: python benchmarks/cleanup.py FOLDER [checks] [speed]

FOLDER holds the sets below, with the columns id, label and truth. All others but part are features.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
from common import in_fresh_process, make_texts, publish
from joblib import Parallel, delayed, parallel_config

from lpc_helpers import Cleanup, rank_suspects
from lpc_helpers import NoisyLabelClassifier as DefaultModel

TEXTS = ("news", "reviews", "hausa", "yoruba")
JUDGED = ("judged/politeness", "judged/misinfo", "judged/answers", "judged/mmlu")
IMAGES = ("judged/imagenet_v2", "cifar10h")
TARGETS, RISK = (0.01, 0.05, 0.1), 0.05
# The method was chosen with earlier seeds in view.
FIRST_SEED, PEER_SEEDS = 10, 20


def read(path: Path) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    table = pd.read_csv(path).dropna(subset="label")
    X = table.drop(columns=["id", "label", "truth", "part"], errors="ignore")
    return X, table["label"], table["truth"]


def ours(path: Path, max_wrong: float, seed: int) -> dict:
    X, label, truth = read(path)
    with warnings.catch_warnings(action="ignore"), parallel_config("sequential"):
        job, forecasts = Cleanup(label, X, max_wrong=max_wrong, random_state=seed), []
        while len(rows := job.next()):
            now = job.record(truth[rows]).progress
            forecasts.append(now.verified + now.checks_left)
    return {
        "data": path.stem,
        "target": max_wrong,
        "seed": seed,
        "unchecked": now.passed / len(label),
        "used": (job.labels != truth).sum() / now.allowed,
        "sheets": len(forecasts),
        "forecast": abs(forecasts[0] - now.verified) / len(label),
    }


def scores_at_hand(X: pd.DataFrame, label: pd.Series) -> list[tuple[pd.Series, pd.Series]]:
    """Each pair of labels and a confidence in them that needs no verdict."""
    found = []
    if "confidence" in X:
        stated = X["confidence"].fillna(0)
        found += [(label, stated), (label, np.maximum(stated, 1 - stated))]
    if label.nunique() < 100:
        with warnings.catch_warnings(action="ignore"):
            suspects = rank_suspects(X, label, random_state=0).loc[label.index]
        doubt = suspects["p_wrong"]
        found += [(label, 1 - doubt), (suspects["suggested"], np.maximum(doubt, 1 - doubt))]
    return found


def bargain(guess: list, score: list, truth: list, max_wrong: float, seed: int) -> list[float]:
    """The share of rows left unchecked, and the share of the allowed error that is used."""
    sys.modules["BARGAIN.models.GPTModels"] = Mock()  # which would import OpenAI's client
    from BARGAIN import BARGAIN_A
    from BARGAIN.models.AbstractModels import Oracle, Proxy

    proxy, oracle = Proxy(verbose=False, max_workers=1), Oracle(verbose=False, max_workers=1)
    proxy.proxy_func = lambda row: (guess[int(row)], score[int(row)])
    oracle.oracle_func = lambda row, said: (said == truth[int(row)], truth[int(row)])
    job = BARGAIN_A(proxy, oracle, 1 - max_wrong, RISK, verbose=False, seed=seed)
    labels, is_checked = job.process([*map(str, range(len(truth)))], return_oracle_usage=True)
    return [1 - np.mean(is_checked), np.mean(np.array(labels) != truth) / max_wrong]


def peers(path: Path) -> list[dict]:
    """BARGAIN gets whichever score proves best. Random checks stop just when the target is met."""
    X, label, truth = read(path)
    scores, lines = scores_at_hand(X, label), []
    for max_wrong in TARGETS:
        results = []
        for guess, score in scores:
            columns = guess.tolist(), score.tolist(), truth.tolist()
            runs = [bargain(*columns, max_wrong, seed) for seed in range(PEER_SEEDS)]
            results.append(np.mean(runs, axis=0).tolist())
        line = dict(zip(["bargain", "bargain used"], max(results), strict=True))
        line["random"] = min(max_wrong / (label != truth).mean(), 1)
        lines.append({"data": path.stem, "target": max_wrong} | line)
    return lines


def checks_table(runs: pd.DataFrame, others: pd.DataFrame, max_wrong: float) -> pd.DataFrame:
    runs = runs[runs["target"] == max_wrong]
    by_set, others = runs.groupby("data", sort=False), others[others["target"] == max_wrong]
    means = by_set[["unchecked", "used", "forecast"]].mean().join(others.set_index("data"))
    means["error"], means["sheets"] = by_set["unchecked"].sem(), by_set["sheets"].max()
    means["ratio"] = means["unchecked"] / means["bargain"]
    means["above"] = by_set["used"].agg(lambda used: (used > 1).sum())
    means["runs"] = by_set.size()
    main = means.head(len(TEXTS + JUDGED))
    overall = main.mean()
    overall["error"] = np.sqrt((main["error"] ** 2).sum()) / len(main)
    overall["ratio"] = overall["unchecked"] / overall["bargain"]
    overall[["above", "runs"]], overall["sheets"] = (
        main[["above", "runs"]].sum(),
        max(main["sheets"]),
    )
    means = pd.concat([main, overall.to_frame("these eight").T, means.tail(len(IMAGES))])
    lines = [
        {
            "data": name,
            "Cleanup": f"{100 * each['unchecked']:.0f} ± {100 * each['error']:.0f}",
            "BARGAIN": f"{100 * each['bargain']:.0f}",
            "random": f"{100 * each['random']:.0f}",
            "Cleanup over BARGAIN": f"{each['ratio']:.2f}",
            "most sheets": f"{each['sheets']:.0f}",
            "allowed error used, %": f"{100 * each['used']:.0f}",
            "used by BARGAIN, %": f"{100 * each['bargain used']:.0f}",
            "runs above the target": f"{each['above']:.0f} of {each['runs']:.0f}",
            "first forecast off by, % of rows": f"{100 * each['forecast']:.0f}",
        }
        for name, each in means.iterrows()
    ]
    return pd.DataFrame(lines)


def compare_checks(folder: Path, seeds: int, jobs: int) -> None:
    paths = [folder / f"{name}.csv" for name in TEXTS + JUDGED + IMAGES]
    counts = {target: seeds if target == 0.05 else seeds // 3 for target in TARGETS}
    runs = Parallel(jobs)(
        delayed(ours)(path, target, FIRST_SEED + seed)
        for target, count in counts.items()
        for seed in range(count)
        for path in paths
    )
    others = [line for lines in Parallel(jobs)(map(delayed(peers), paths)) for line in lines]
    tables = {
        target: checks_table(pd.DataFrame(runs), pd.DataFrame(others), target).set_index("data")
        for target in TARGETS
    }
    publish("cleanup", tables.pop(0.05).reset_index())
    shown = ["Cleanup", "BARGAIN", "random", "runs above the target"]
    beside = [table[shown].add_prefix(f"{target:.0%}: ") for target, table in tables.items()]
    publish("cleanup_targets", pd.concat(beside, axis=1).reset_index())


def time_rounds(n_rows: int) -> dict:
    """Three in ten labels of invented texts are wrong in the checker's eyes."""
    texts, label, _ = make_texts(n_rows, 30)
    rng = np.random.default_rng(1)
    truth = pd.Series(np.where(rng.random(n_rows) < 0.3, rng.permutation(label), label))
    times = [time.perf_counter()]
    job = Cleanup(label, texts, random_state=0)
    while len(rows := job.next()):
        times.append(time.perf_counter())
        job.record(truth[rows])
    return {"seconds": np.diff([*times, time.perf_counter()]).max()}


def time_fit(n_rows: int) -> dict:
    texts, label, _ = make_texts(n_rows, 30)
    start = time.perf_counter()
    DefaultModel(random_state=0).fit(texts, label)
    return {"seconds": time.perf_counter() - start}


def compare_speed(n_rows: int = 100_000) -> None:
    fit, slowest = in_fresh_process(time_fit, n_rows), in_fresh_process(time_rounds, n_rows)
    line = {
        "texts": f"{n_rows:,}",
        "slowest round, in fits": f"{slowest['seconds'] / fit['seconds']:.1f}",
        "peak MB": f"{slowest['peak MB']:,}",
        "peak MB of one fit": f"{fit['peak MB']:,}",
    }
    publish("cleanup_speed", pd.DataFrame([line]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["checks", "speed"])
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if "checks" in options.parts:
        compare_checks(options.folder, options.seeds, options.jobs)
    if "speed" in options.parts:
        compare_speed()


if __name__ == "__main__":
    main()
