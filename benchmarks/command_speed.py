"""The time of a first report, beside a script that reads the file and fits the model once.

Run: python benchmarks/command_speed.py FOLDER

FOLDER holds news.csv, with the columns id, text, label, truth and part.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import publish

RUNS = 5
ONE_FIT = """
import sys
import pandas as pd
from lpc_helpers import NoisyLabelClassifier

table = pd.read_csv(sys.argv[1])
NoisyLabelClassifier(random_state=0).fit(table[["text"]], table["label"])
"""
REPORT = "-m lpc_helpers.run.cli your_data -p label label -p id id -p ignore truth,part -p data"


def seconds(*arguments: str | Path) -> float:
    """By the clock, so the machine must be idle."""
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    news = (parser.parse_args().folder / "news.csv").resolve()
    runs = ([seconds("-c", ONE_FIT, news), seconds(*REPORT.split(), news)] for _ in range(RUNS))
    fit, report = pd.DataFrame(runs).median()
    line = {"one fit, s": f"{fit:.1f}", "`lpc-run your_data`, s": f"{report:.1f}"}
    publish("command_speed", pd.DataFrame([line | {"ratio": f"{report / fit:.2f}"}]))
