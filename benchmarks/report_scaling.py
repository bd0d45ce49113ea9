"""How the report's time and peak memory grow from 20,000 to 200,000 rows.

Run: python benchmarks/report_scaling.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import in_fresh_process, publish
from threadpoolctl import threadpool_limits

from lpc_helpers import LabelReport, corrupt_labels, symmetric_transition

SIZES = (20_000, 200_000)
FLIP_RATE = 0.15


def write_table(path: Path, n_rows: int) -> None:
    """Ten numbers, three categories, a date, an id, and text that never repeats."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(n_rows, 10))
    table = pd.DataFrame(numbers.round(4)).add_prefix("x")
    for size in (3, 8, 20):
        table[f"kind{size}"] = rng.choice([f"k{k}" for k in range(size)], n_rows)
    table["day"] = np.datetime64("2020-01-01") + rng.integers(1500, size=n_rows)
    table["key"] = [f"{row:07d}" for row in range(n_rows)]
    table["remark"] = [f"remark number {row}" for row in range(n_rows)]
    y_true = np.where(numbers[:, 0] + numbers[:, 1] * numbers[:, 2] > 0, "good", "bad")
    table["status"] = corrupt_labels(y_true, symmetric_transition(FLIP_RATE), random_state=rng)
    table.to_csv(path, index=False)


def run_report(path: Path) -> dict:
    """Processor time on one thread, from reading the file to writing the results."""
    with threadpool_limits(1):
        start = time.process_time()
        report = LabelReport(path, "status", flip_rate=FLIP_RATE, id="key", n_jobs=1)
        report.write(path.with_suffix(""))
        return {"seconds": time.process_time() - start}


def main() -> None:
    results = []
    with TemporaryDirectory() as folder:
        for n_rows in SIZES:
            path = Path(folder, f"rows_{n_rows}.csv")
            write_table(path, n_rows)
            results.append({"rows": n_rows} | in_fresh_process(run_report, path))
    small, large = pd.DataFrame(results).to_numpy()
    lines = {
        "small": [f"{value:,.0f}" for value in small],
        "large": [f"{value:,.0f}" for value in large],
        "ratio": [f"{value:.1f}" for value in large / small],
    }
    table = pd.DataFrame(lines, index=list(results[0])).T
    publish("report_scaling", table.reset_index(names="table"))


if __name__ == "__main__":
    main()
