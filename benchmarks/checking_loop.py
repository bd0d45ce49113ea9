"""Three rounds of the report's checking loop, on real wrong labels.

Run: python benchmarks/checking_loop.py FOLDER

FOLDER holds the sets below, with the columns id, text, label and truth.
"""

import argparse
from pathlib import Path

import pandas as pd
from common import publish
from joblib import Parallel, delayed
from scipy.stats import binomtest

from lpc_helpers import LabelReport

SETS = ("news", "reviews", "hausa", "yoruba", "judged/politeness", "judged/misinfo")
ROUNDS = (1, 2, 3)
# The method was chosen with earlier seeds in view.
FIRST_SEED = 20


def covers(interval: dict, value: float) -> bool:
    return interval["lower"] <= value <= interval["upper"]


def go_round(path: Path, seed: int) -> list[dict]:
    """The measurements of each round. The verdicts come from the column truth."""
    table = pd.read_csv(path).dropna(subset="label").drop(columns="part", errors="ignore")
    truth, options = table.pop("truth"), {"id": "id", "seed": seed, "n_jobs": 1}
    is_wrong, lines = table["label"] != truth, []
    report = LabelReport(table, "label", **options)
    for number in ROUNDS:
        sheet = report.to_check.assign(verdict=truth)
        report = LabelReport(table, "label", checked=sheet, **options)
        summary, predictions = report.summary, report.predictions
        misses = (predictions["predicted"] != truth)[predictions["held_out"]]
        tested = misses[misses.index.isin(sheet.index)]
        exact = binomtest(int(tested.sum()), len(tested)).proportion_ci()
        error, left = summary["clean_error"], (report.mended["label"] != truth).sum()
        overwritten = is_wrong.drop(sheet.index).sum()
        lines.append(
            {
                "data": path.stem,
                "seed": seed,
                "round": number,
                "verdicts": len(sheet),
                "wrong": is_wrong.sum(),
                "overwritten": overwritten,
                "left": left,
                "harm": (left - overwritten) / len(table),
                "wrong labels": covers(summary["wrong_labels"], is_wrong.sum()),
                "still wrong": covers(summary["still_wrong_labels"], left),
                "model's error": covers(error, misses.mean()),
                "width": error["upper"] - error["lower"],
                "ratio": (error["upper"] - error["lower"]) / (exact.high - exact.low),
            }
        )
    return lines


def mending_table(runs: pd.DataFrame) -> pd.DataFrame:
    first = runs[runs["round"] == 1].eval("fewer = 1 - left / overwritten")
    by_set = first.groupby("data", sort=False)
    by_seed = first.groupby("seed")["fewer"].mean()
    table = pd.DataFrame(
        {
            "wrong labels": by_set["wrong"].mean().map("{:,.0f}".format),
            "after overwriting": by_set["overwritten"].mean().map("{:,.0f}".format),
            "in mended.csv": by_set["left"].mean().map("{:,.0f}".format),
            "fewer than overwriting, %": by_set["fewer"].apply(with_error),
            "worst draw: labels made wrong, % of rows": (100 * by_set["harm"].max()).map(
                "{:+z.1f}".format
            ),
        }
    )
    table.loc["mean", "fewer than overwriting, %"] = with_error(by_seed)
    return table.reset_index()


def with_error(shares: pd.Series) -> str:
    return f"{100 * shares.mean():.1f} ± {100 * shares.sem():.1f}"


def intervals_table(runs: pd.DataFrame) -> pd.DataFrame:
    questions = ["wrong labels", "still wrong", "model's error"]
    by_round = runs.groupby("verdicts")
    covered = by_round[questions].mean()
    covered.loc["all three rounds"] = runs.groupby(["data", "seed"])[questions].all().mean()
    table = (100 * covered).map("{:.0f}".format).add_suffix(": covered, %")
    table["model's width, points"] = (100 * by_round["width"].mean()).map("{:.0f}".format)
    table["mean ratio to Clopper–Pearson's"] = by_round["ratio"].mean().map("{:.2f}".format)
    table["largest ratio"] = by_round["ratio"].max().map("{:.2f}".format)
    return table.reset_index().astype({"verdicts": str})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    found = Parallel(options.jobs)(
        delayed(go_round)(options.folder / f"{name}.csv", seed)
        for seed in range(FIRST_SEED, FIRST_SEED + options.seeds)
        for name in SETS
    )
    runs = pd.DataFrame([line for lines in found for line in lines])
    publish("loop_mending", mending_table(runs))
    publish("loop_intervals", intervals_table(runs))


if __name__ == "__main__":
    main()
