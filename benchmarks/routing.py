"""How often predict's max_wrong fails, and how many rows it accepts, on real wrong labels.

Run: python benchmarks/routing.py FOLDER

FOLDER holds the sets below, with the columns id, text, label and truth. The new rows are those with
no label, or else a random third.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import publish
from joblib import Parallel, delayed

from lpc_helpers import LabelReport
from lpc_helpers.tools import Labelling

SETS = ("news", "reviews", "hausa", "yoruba", "judged/politeness", "judged/misinfo")
BUDGETS, TARGETS = (200, 1000), (0.05, 0.1, 0.2)


def route(path: Path, budget: int, seed: int) -> list[dict]:
    table = pd.read_csv(path).drop(columns="part", errors="ignore")
    truth, is_new = table.pop("truth"), table["label"].isna()
    if not is_new.any():
        is_new = np.random.default_rng(seed).random(len(table)) < 1 / 3
    options, lines = {"id": "id", "seed": seed, "n_jobs": 1}, []
    sheet = LabelReport(table[~is_new], "label", budget=budget, **options).to_check
    report = LabelReport(table[~is_new], "label", checked=sheet.assign(verdict=truth), **options)
    for max_wrong in TARGETS:
        listed = Labelling(report.model, table[is_new], max_wrong=max_wrong).predictions
        is_wrong, is_accepted = listed["predicted"] != truth[is_new], ~listed["needs_review"]
        surest_first = listed.filter(like="p_").max(axis=1).sort_values(ascending=False).index
        is_possible = is_wrong[surest_first].expanding().mean() <= max_wrong
        lines.append(
            {
                "verdicts": budget,
                "max_wrong": max_wrong,
                "rows accepted": is_accepted.mean(),
                "rows accepted at the best threshold": is_possible[::-1].cummax().mean(),
                "runs that accept any": is_accepted.any(),
                "runs above the target": is_wrong[is_accepted].mean() > max_wrong,
            }
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    found = Parallel(options.jobs)(
        delayed(route)(options.folder / f"{name}.csv", budget, seed)
        for seed in range(options.seeds)
        for budget in BUDGETS
        for name in SETS
    )
    runs = pd.DataFrame([line for lines in found for line in lines])
    table = (100 * runs.groupby(["verdicts", "max_wrong"]).mean()).map("{:.0f}".format)
    publish("routing", table.add_suffix(", %").reset_index().astype(str))


if __name__ == "__main__":
    main()
