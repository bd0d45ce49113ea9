"""Audit's intervals for groups, scores and comparisons, on real judges, beside ppi_py.

Run: python benchmarks/judges.py FOLDER [widths] [speed]

FOLDER holds judges.csv, of chatbots' replies, and judged/hanna.csv, of stories with scores.
"""

import argparse
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import publish, seconds
from joblib import Parallel, delayed
from ppi_py import ppi_mean_ci
from scipy import stats

from lpc_helpers import Audit

BUDGET = 300


class Judged(NamedTuple):
    """``label`` is the class whose share is measured, or None for scores."""

    guesses: pd.DataFrame
    truth: pd.Series
    by: pd.Series
    items: pd.DataFrame
    covariate: pd.Series
    label: str | None

    def values(self, column: pd.Series) -> pd.Series:
        return column if self.label is None else (column == self.label).astype(float)

    def audit(self, seed: int, *, is_paired: bool, rows=slice(None), is_told: bool = True) -> Audit:
        options = {"by": self.by[rows], "items": self.items[rows] if is_paired else None}
        options["covariates"] = self.covariate[rows] if is_told else None
        scale = (1, 5) if self.label is None else None
        audit = Audit(self.guesses[rows], scale=scale, budget=BUDGET, random_state=seed, **options)
        return audit.record(self.truth[audit.next()])


def read(folder: Path) -> dict[str, Judged]:
    replies, stories = (pd.read_csv(folder / f"{name}.csv") for name in ("judges", "judged/hanna"))
    judges = ["label", "other_beluga", "other_mistral"]
    return {
        "replies": Judged(
            replies[["judge", "rule"]],
            replies["truth"],
            replies["chatbot"],
            replies[["prompt"]],
            replies["kind"],
            "refused",
        ),
        "stories": Judged(
            stories[judges],
            stories["truth"],
            stories["system"],
            stories[["prompt", "aspect"]],
            stories["aspect"],
            None,
        ),
    }


def classical(data: Judged, sample: pd.Series) -> float:
    """The width of the t interval for scores, or of Clopper and Pearson's for a share."""
    if data.label is None:
        return 2 * stats.t.ppf(0.975, len(sample) - 1) * sample.sem()
    return np.ptp(stats.binomtest(int(sample.sum()), len(sample)).proportion_ci())


def one_draw(data: Judged, seed: int) -> list[dict]:
    truth, groups, lines = data.values(data.truth), data.by.unique(), []
    believed = data.guesses.apply(data.values).mean(axis=1).fillna(3).to_numpy()
    single, paired = (data.audit(seed, is_paired=each) for each in (False, True))
    untold = data.audit(seed, is_paired=False, is_told=False)
    is_drawn = truth.index.isin(single.verdicts.index)

    def add(kind: str, found, value: float, **others: float) -> None:
        covers = found.lower <= value + 1e-9 and value - 1e-9 <= found.upper
        lines.append({"interval": kind, "width": found.width, "covers": covers} | others)

    def level(part):
        return part.mean() if data.label is None else part.share(data.label)

    first = data.guesses.iloc[:, 0]
    misses = (first - data.truth).abs() if data.label is None else first != data.truth
    for group in [None, *groups]:
        rows = np.ones(len(truth), bool) if group is None else (data.by == group).to_numpy()
        seen, value = rows & is_drawn, truth[rows].mean()
        ends = np.ravel(
            ppi_mean_ci(truth[seen].to_numpy(), believed[seen], believed[rows & ~seen], alpha=0.05)
        )
        peers = {"classical": classical(data, truth[seen]), "ppi": np.ptp(ends)}
        peers["ppi covers"] = ends[0] <= value <= ends[1]
        where = "all rows" if group is None else "a system"
        parts = [each if group is None else each.within(group) for each in (single, paired, untold)]
        add(where, level(parts[0]), value, **peers)
        add(f"{where}, no covariate", level(parts[2]), value, **peers)
        add(f"{where}, drawn by prompt", level(parts[1]), value, classical=peers["classical"])
        add(f"judge's error, {where}", parts[0].error(first.name), misses[rows].mean())

    # Each draw takes its turn among the pairs. Paired rows are those of the shared prompts.
    pairs = list(combinations(groups, 2))
    a, b = pairs[seed % len(pairs)]
    by_item = truth.groupby([*(data.items[name] for name in data.items), data.by]).mean().unstack()
    gaps = {False: truth[data.by == a].mean() - truth[data.by == b].mean()}
    gaps[True] = (by_item[a] - by_item[b]).mean()
    for is_paired, among_all in ((False, single), (True, paired)):
        alone = data.audit(seed, is_paired=is_paired, rows=data.by.isin([a, b]))
        for name, audit in {"of all systems": among_all, "alone": alone}.items():
            kind = f"two {name}, {'paired' if is_paired else 'unpaired'}"
            add(kind, audit.compare(a, b, data.label), gaps[is_paired])
    return lines


def compare_widths(folder: Path, draws: int, jobs: int) -> None:
    tables = []
    for name, data in read(folder).items():
        runs = Parallel(jobs)(delayed(one_draw)(data, seed) for seed in range(draws))
        lines = pd.DataFrame([line for run in runs for line in run]).set_index("interval")
        means = lines.astype(float).groupby("interval").mean()
        columns = {
            "width": means["width"].map("{:.3f}".format),
            "coverage, %": (100 * means["covers"]).map("{:.1f}".format),
            "width over the classical one": (means["width"] / means["classical"]).map(
                "{:.2f}".format, "ignore"
            ),
            "width over ppi_py's": (means["width"] / means["ppi"]).map("{:.2f}".format, "ignore"),
            "ppi_py's coverage, %": (100 * means["ppi covers"]).map("{:.1f}".format, "ignore"),
        }
        tables.append(pd.DataFrame(columns).reset_index().assign(data=name).set_index("data"))
    publish("judges", pd.concat(tables).reset_index())


def compare_speed(n_rows: int = 1_000_000, n_groups: int = 20) -> None:
    rng = np.random.default_rng(0)
    truth, by = pd.Series(rng.random(n_rows) < 0.6), rng.integers(n_groups, size=n_rows)
    guesses = {"judge": truth ^ (rng.random(n_rows) < 0.15)}

    def work(by: np.ndarray | None) -> None:
        audit = Audit(guesses, by=by, random_state=0)
        audit.record(truth[audit.next()])
        for part in [audit] if by is None else map(audit.within, range(n_groups)):
            part.share(True)

    ratio = seconds(lambda: work(by)) / seconds(lambda: work(None))
    line = {"rows": f"{n_rows:,}", "groups": str(n_groups), "time over no groups": f"{ratio:.1f}"}
    publish("judges_speed", pd.DataFrame([line]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["widths", "speed"])
    parser.add_argument("--draws", type=int, default=220)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if "widths" in options.parts:
        compare_widths(options.folder, options.draws, options.jobs)
    if "speed" in options.parts:
        compare_speed()


if __name__ == "__main__":
    main()
