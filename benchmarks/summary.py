"""The table that opens the benchmarks, and the first page's picture, from the other tables.

Run: python benchmarks/summary.py
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from lpc_helpers.report import PALETTE, use_style

TABLES = Path(__file__).with_name("tables")
README = TABLES.parents[1] / "README.md"
HIGHER, LOWER = 1, -1


def read(name: str, keys: int = 1) -> pd.DataFrame:
    """A table's numbers, without their standard errors, by its first ``keys`` columns."""
    header, _, *lines = (
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in (TABLES / f"{name}.md").read_text(encoding="utf-8").splitlines()
    )
    table = pd.DataFrame(lines, columns=header).set_index(header[:keys])
    numbers = table.map(lambda cell: cell.partition(" ±")[0].replace(",", ""))
    return numbers.apply(pd.to_numeric, errors="coerce")


def comparisons() -> Iterator[tuple]:
    """Each job with its measure, our result, the peers' results, the better side, and a format."""
    real = read("verified_accuracy").drop(columns="mean of texts").mean(axis=1)
    peers = {"logistic regression": real["logistic"], "cleanlab": real["cleanlab"]}
    yield "Learn from real wrong labels: accuracy", real["ours"], peers, HIGHER, "{:.1f}%"
    peers = {
        "logistic regression, labels overwritten": real["logistic, overwritten"],
        "logistic regression on the checked rows": real["logistic, verified alone"],
    }
    yield "The same, with 200 checked rows", real["ours, verified"], peers, HIGHER, "{:.1f}%"

    flipped = read("accuracy")["all"]
    peers = flipped.filter(regex="cleanlab|SVC")
    yield "Learn from simulated flips", flipped["ours, estimated"], peers, HIGHER, "{:.1f}%"
    forms = read("lpc_forms").loc["mean"]
    peers = forms[["logistic regression", "unbiased loss"]]
    job = "The same with a linear model: the LPC, fixed marginal"
    yield job, forms["LPC, fixed marginal"], peers, HIGHER, "{:.1f}%"

    ranked = read("probabilities").loc["cifar10h"]
    job = "Rank wrong labels by a network's probabilities: average precision"
    peers = {"cleanlab": ranked["cleanlab's, %"]}
    yield job, ranked["our average precision, %"], peers, HIGHER, "{:.1f}%"
    cleaned = read("cleanup").loc["these eight"]
    job = "Clean to 5% wrong: rows left unchecked"
    yield job, cleaned["Cleanup"], cleaned[["BARGAIN", "random"]], HIGHER, "{:.0f}%"
    crowds = read("crowds")["mean"]
    peers = crowds.drop(["Consensus", "its worst seed"])
    yield "Combine a crowd's answers: accuracy", crowds["Consensus"], peers, HIGHER, "{:.1f}%"

    audit = read("audit", keys=2).loc["300", "mean"]
    job = "Bound an error from 300 checks: width over the exact binomial interval's"
    peers = {"ppi_py": audit["ppi_py: relative width"]}
    yield job, audit["Audit: relative width"], peers, LOWER, "{:.2f}"
    judged = read("judges", keys=2).loc["stories", "a system"]
    job = "Bound each of 11 systems' scores from 300 checks: width, on a scale of 1 to 5"
    peers = {"ppi_py": judged["width"] / judged["width over ppi_py's"]}
    yield job, judged["width"], peers, LOWER, "{:.2f}"

    times = read("model_speed", keys=3).sort_index().loc["magic"].droplevel(0).loc["logistic"]
    peers = {"cleanlab, logistic": times["cleanlab, s"]}
    yield "Fit a model to 19,020 rows: time", times["ours, s"], peers, LOWER, "{:.1f} s"
    solved = read("speed_mrcpy").loc["phoneme"]
    job = "Solve the LPC for 5,404 rows: time"
    yield job, solved["LPC, s"], {"MRCpy": solved["MRCpy, s"]}, LOWER, "{:.3f} s"


def summary() -> str:
    lines = ["| Job | Ours | Best peer | Who wins |", "|---|---|---|---|"]
    for job, ours, peers, better, form in comparisons():
        peer = (better * pd.Series(peers)).idxmax()
        own, other = form.format(ours), form.format(peers[peer])
        winner = "We do" if better * ours > better * peers[peer] else "The peer"
        if math.isclose(ours, peers[peer], rel_tol=0.01):
            winner = "A tie"
        lines.append(f"| {job} | {own} | {other}, {peer} | {winner} |")
    return "\n".join(lines) + "\n"


def draw_loop() -> None:
    use_style()
    fig = plt.figure(figsize=(4.8, 4.3))
    steps, gains = (part.subplots() for part in fig.subfigures(2, height_ratios=[1, 4]))
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#e8f1f7", "edgecolor": PALETTE[0]}
    words = ["Your table,\nwith doubtful\nlabels", "You check\n200 random\nrows"]
    for place, text in enumerate([*words, "A mended table,\na model, and\ntheir errors"]):
        steps.text(place, 0, text, ha="center", va="center", bbox=box)
    for place in (0.51, 1.45):
        steps.text(place, 0, "→", ha="center", va="center", size=18)
    steps.set(xlim=(-0.4, 2.45), ylim=(-1, 1))
    steps.set_axis_off()

    counts = read("loop_mending").drop("mean")
    left = counts[["after overwriting", "in mended.csv"]].div(counts["wrong labels"], axis=0)
    removed = 100 * (1 - left).set_axis(["by the checks alone", "in the mended table"], axis=1)
    removed.plot.barh(ax=gains, color=[PALETTE[7], PALETTE[0]], width=0.8, legend=False)
    gains.set(xlabel="wrong labels removed, %", ylabel="")
    gains.invert_yaxis()
    gains.figure.legend(loc="outside lower center", ncols=2)
    fig.savefig(TABLES / "loop.png", dpi=200)


if __name__ == "__main__":
    table = summary()
    (TABLES / "summary.md").write_text(table, encoding="utf-8")
    text = README.read_text(encoding="utf-8")
    README.write_text(re.sub(r"\| Job .*\n(\|.*\n)+", table, text), encoding="utf-8")
    draw_loop()
