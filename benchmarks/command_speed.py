"""The time of lpc-run on the bundled example, beside that of an earlier version."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import ROOT, earlier_version, publish

RUNS = 5


def run(package: Path) -> float:
    """Seconds by the clock, so the machine must be idle."""
    command = [sys.executable, "-m", "lpc_helpers.run.cli", "your_data"]
    with TemporaryDirectory() as folder:
        environment, start = os.environ | {"PYTHONPATH": str(package)}, time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="a git revision")
    with earlier_version(parser.parse_args().baseline) as baseline:
        before, now = pd.DataFrame([run(baseline), run(ROOT)] for _ in range(RUNS)).median()
    line = {"seconds": f"{now:.1f}", "time over the baseline's": f"{now / before:.2f}"}
    publish("command_speed", pd.DataFrame([{"command": "`lpc-run your_data`"} | line]))
