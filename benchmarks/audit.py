"""Audit's coverage and width on real wrong labels, beside Clopper-Pearson and ppi_py."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import publish
from joblib import Parallel, delayed
from ppi_py import ppi_mean_ci
from real_guesses import real_guesses
from scipy.stats import binomtest

from lpc_helpers import Audit

BUDGETS = (30, 100, 300)
RARE_SHARE, AIMED_BUDGET = 0.03, 300


def choices(guess: pd.Series | pd.DataFrame) -> pd.Series:
    return guess.idxmax(axis=1) if guess.ndim == 2 else guess


def chance_of(guess: pd.Series | pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """The probability that a guess gives to each row's label."""
    if guess.ndim == 1:
        return (guess == labels).to_numpy(float)
    return guess.to_numpy()[np.arange(len(guess)), guess.columns.get_indexer(labels)]


def one_draw(guesses: dict, truth: pd.Series, budget: int, seed: int) -> list[dict]:
    """All three methods see the same verified rows."""
    audit = Audit(guesses, budget=budget, random_state=seed)
    rows = audit.next()
    audit.record(truth[rows])
    is_drawn, (a, b), commonest = truth.index.isin(rows), guesses, truth.mode()[0]
    # ppi_py takes one prediction of each row's score. For an error, the other guess gives it.
    cases = [
        (audit.error(own), mine != truth, 1 - chance_of(guesses[other], mine))
        for own, other in ((a, b), (b, a))
        for mine in [choices(guesses[own])]
    ]
    believed = np.mean([chance_of(g, truth.map(lambda _: commonest)) for g in guesses.values()], 0)
    cases.append((audit.share(commonest), truth == commonest, believed))
    lines = []
    for ours, scores, predicted in cases:
        scores = scores.to_numpy(float)
        exact = binomtest(int(scores[is_drawn].sum()), budget).proportion_ci()
        ppi = ppi_mean_ci(scores[is_drawn], predicted[is_drawn], predicted[~is_drawn], alpha=0.05)
        ends = {"ours": (ours.lower, ours.upper), "exact": exact, "ppi": np.ravel(ppi)}
        lines += [
            {"method": name, "width": high - low, "covers": low <= scores.mean() <= high}
            for name, (low, high) in ends.items()
        ]
    return [line | {"quantity": place // 3} for place, line in enumerate(lines)]


def widths(sets: dict, draws: int) -> pd.DataFrame:
    lines = []
    for budget in BUDGETS:
        for name, (guesses, truth) in sets.items():
            runs = Parallel(-1)(delayed(one_draw)(guesses, truth, budget, s) for s in range(draws))
            found = pd.DataFrame(sum(runs, [])).groupby(["method", "quantity"]).mean()
            line = {"verdicts": budget, "data": name}
            for method, title in {"ours": "Audit", "ppi": "ppi_py"}.items():
                own = found.loc[method]
                line[f"{title}: relative width"] = (
                    own["width"] / found.loc["exact", "width"]
                ).mean()
                line[f"{title}: coverage, %"] = 100 * own["covers"].mean()
                line[f"{title}: lowest of three, %"] = 100 * own["covers"].min()
            lines.append(line)
        means = pd.DataFrame(lines[-len(sets) :]).drop(columns="data").mean()
        lines.append({**means.filter(regex="width|coverage"), "verdicts": budget, "data": "mean"})
    table = pd.DataFrame(lines)
    for column in table.columns[2:]:
        digits = 2 if "width" in column else 1
        table[column] = table[column].map(f"{{:.{digits}f}}".format, na_action="ignore")
    return table


def one_aimed_draw(guesses: dict, truth: pd.Series, seed: int) -> dict:
    """Thin the rarest class to 3%, and audit the first guess on it with and without an aim."""
    rare, name = truth.value_counts().idxmin(), next(iter(guesses))
    members = truth.index[truth == rare]
    wanted = round(RARE_SHARE / (1 - RARE_SHARE) * (truth != rare).sum())
    dropped = np.random.default_rng(seed).permutation(members)[wanted:]
    guesses, truth = {k: guess.drop(dropped) for k, guess in guesses.items()}, truth.drop(dropped)
    is_flagged, is_rare = guesses[name] == rare, truth == rare
    true = {"precision": is_rare[is_flagged].mean(), "recall": is_flagged[is_rare].mean()}
    found = {}
    for aim in (None, rare):
        audit = Audit(guesses, budget=AIMED_BUDGET, aim=aim, random_state=seed)
        audit.record(truth[audit.next()])
        for kind, value in true.items():
            interval = getattr(audit, kind)(name, rare)
            found[kind, aim is not None, "width"] = interval.width
            found[kind, aim is not None, "covers"] = interval.lower <= value <= interval.upper
    return found


def aimed(sets: dict, draws: int) -> pd.DataFrame:
    lines = []
    for name, (guesses, truth) in sets.items():
        runs = Parallel(-1)(delayed(one_aimed_draw)(guesses, truth, s) for s in range(draws))
        mean, line = pd.DataFrame(runs).mean().to_dict(), {"data": name}
        for kind in ("precision", "recall"):
            line[f"{kind}: width over no aim"] = (
                f"{mean[kind, True, 'width'] / mean[kind, False, 'width']:.2f}"
            )
            line[f"{kind}: coverage, %"] = f"{100 * mean[kind, True, 'covers']:.1f}"
        lines.append(line)
    return pd.DataFrame(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=1000)
    options = parser.parse_args()
    sets = real_guesses(options.folder)
    publish("audit", widths(sets, options.draws))
    publish("audit_aimed", aimed(sets, options.draws // 20))


if __name__ == "__main__":
    main()
