"""Record what users stored with release a9019b7. Run it once, with that release on the path.

    python tests/released/record_a9019b7.py tests/released/fixtures/a9019b7

The fixtures are never recorded again. A later release gets a folder of its own.
"""

import lzma
import pickle
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd

import lpc_helpers as lpc

CLASSES = np.array(["billing", "delivery", "other"])
OPENINGS = np.array(["I was charged twice for", "the courier lost", "do you still sell"])
GOODS = ["lamp", "desk", "sofa", "chair", "shelf", "rug", "bed", "mirror", "clock", "vase"]
COLOURS = ["red", "blue", "grey", "green", "white", "black", "tall", "small"]


def tickets(n, seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(3, n, p=[0.45, 0.45, 0.1])
    words = zip(OPENINGS[true], rng.choice(COLOURS, n), rng.choice(GOODS, n), strict=True)
    table = pd.DataFrame(
        {
            "ticket": [f"{seed}{row:03d}" for row in range(n)],
            "message": ["{} the {} {}".format(*each) for each in words],
            "amount": (40 * (true == 0) + rng.normal(50, 20, n)).round(2),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n), "D"),
            "channel": rng.choice(["Mail", "Phone", "Web"], n),
        }
    )
    for name, rate in {"queue": 0.25, "rule": 0.4}.items():
        table[name] = CLASSES[(true + (rng.random(n) < rate) * rng.integers(1, 3, n)) % 3]
    return table.assign(truth=CLASSES[true])


def lpc_run(arguments):
    subprocess.run([sys.executable, "-m", "lpc_helpers.run.cli", *arguments.split()], check=True)


def fill(sheet, truth, name):
    """Answer every row, and leave a note on the first."""
    book = openpyxl.load_workbook(sheet)
    for row, verdict, *_ in book.active.iter_rows(min_row=2):
        verdict.value = truth[row.value - 2]
    column = book.active.max_column + 1
    book.active.cell(1, column, "note")
    book.active.cell(2, column, "asked twice")
    book.save(name)


def record_tools(table, folder):
    table.to_csv("table.csv", index=False)
    tickets(30, 2).drop(columns=["queue", "rule", "truth"]).to_csv("next.csv", index=False)
    commands = {
        "your_data": "your_data -p data table.csv -p label queue -p id ticket -p ignore rule,truth",
        "evaluate": "evaluate -p data table.csv -p guesses queue,rule -p ignore truth",
        "aimed": "evaluate -p data table.csv -p guesses queue,rule -p ignore truth -p aim other",
    }
    for name, command in commands.items():
        lpc_run(f"{command} -p budget 60 --out {name}_1")
        fill(f"{name}_1/to_check.xlsx", table["truth"], f"{name}_sheet.xlsx")
        lpc_run(f"{command} -p checked {name}_sheet.xlsx --out {name}_2")
        shutil.copy(f"{name}_sheet.xlsx", folder)
        shutil.copy(f"{name}_2/summary.json", folder / f"{name}_summary.json")
    suspects = pd.read_csv("your_data_1/suspects.csv", dtype=str)
    suspects["verdict"] = suspects["id"].head(15).map(table.set_index("ticket")["truth"])
    suspects.to_csv(folder / "suspects.csv", index=False)
    lpc_run("predict -p model your_data_2 -p data next.csv --out labelled")
    for name in ("table.csv", "next.csv", "your_data_2/model.lpc", "labelled/predictions.csv"):
        shutil.copy(name, folder)
    shutil.copy("labelled/summary.json", folder / "predict_summary.json")


def record_audit(table, folder):
    audit = lpc.Audit(table[["queue", "rule"]], budget=60, aim="other", random_state=0)
    audit.record(table["truth"][audit.next()]).save(folder / "audit.parquet")
    audit.summary().to_csv(folder / "audit_summary.csv", index=False)
    pd.Series(audit.next(20), name="row").to_csv(folder / "audit_next.csv", index=False)


def record_estimators(table, folder):
    table = table.head(50)
    mixed, numbers = table[["message", "amount", "opened", "channel"]], table[["amount"]].to_numpy()
    y, noise = table["queue"], lpc.symmetric_transition(0.25, 3)
    two, ranges = y == "billing", lpc.TransitionSet.from_rates((0.2, 0.3), (0.05, 0.15))
    default = lpc.NoisyLabelClassifier(random_state=0)
    fitted = [
        (default.fit(mixed, y, verified=table["truth"].sample(25, random_state=0)), mixed),
        (lpc.NoisyLabelClassifier(noise, random_state=0).fit(numbers, y), numbers),
        (lpc.LPC(noise).fit(numbers, y), numbers),
        (lpc.LPC(ranges, features="threshold").fit(numbers, two), numbers),
        (lpc.KernelLPC(noise, n_components=10, random_state=0).fit(numbers, y), numbers),
        (lpc.MeanClassifier(kernel="rbf").fit(numbers, two), numbers),
        (lpc.UnbiasedClassifier(noise).fit(numbers, y), numbers),
    ]
    crowd = lpc.Consensus(random_state=0).fit(table[["queue", "rule", "truth"]])
    stored = {
        "estimators": [
            (model, X, (getattr(model, "predict_proba", None) or model.decision_function)(X))
            for model, X in fitted
        ],
        "results": [(crowd, sorted(vars(crowd)))],
    }
    (folder / "pickles.xz").write_bytes(lzma.compress(pickle.dumps(stored)))


if __name__ == "__main__":
    target, rows = Path(sys.argv[1]).resolve(), tickets(200, 1)
    target.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        record_tools(rows, target)
    record_audit(rows, target)
    record_estimators(rows, target)
