"""How often the drift check raises a false alarm.

Run ``python benchmarks/drift.py [CSV]...``. Each CSV adds its column ``text`` as one more table.
"""

import sys

import numpy as np
import pandas as pd

from lpc_helpers.data import load_nwtco, load_uci
from lpc_helpers.features.columns import type_columns
from lpc_helpers.features.reading import Reading, read_columns
from lpc_helpers.tools.drift import find_drift, profile_columns

DRAWS = 50


def read(table):
    return read_columns(table, type_columns(table, len(table)))


def awkward(rng, n=6000):
    """Heavy tails, a number that is nearly always zero, gaps, and rare categories."""
    columns = {
        "skewed": rng.lognormal(0, 3, n),
        "seldom": np.where(rng.random(n) < 0.993, 0, rng.exponential(50, n)),
        "patchy": np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n)),
        "ranked": pd.Categorical(rng.zipf(1.5, n).clip(max=300)),
        "vector": list(rng.normal(size=(n, 64))),
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
    }
    return pd.DataFrame(columns)


def alarms(table, rng):
    """What is found in files of five sizes from one random half, against the other half."""
    whole, half = read(table), len(table) // 2
    for _ in range(DRAWS):
        rows = whole.values.iloc[rng.permutation(len(table))]
        profiles = profile_columns(Reading(rows.iloc[:half], whole.columns))
        for size in (1, 5, 20, 100, half):
            yield find_drift(profiles, Reading(rows.iloc[half : half + size], whole.columns))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    tables = [load_uci(name, coded=False)[0] for name in ("german", "heart", "breast_cancer")]
    tables += [load_nwtco()[0], awkward(rng), *(pd.read_csv(p)[["text"]] for p in sys.argv[1:])]
    files = [found for table in tables for found in alarms(table, rng)]
    print(f"{sum(map(bool, files))} false alarms in {len(files):,} files")
