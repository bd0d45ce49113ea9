from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lpc_helpers.checks import Draw, Rows, Verdicts, next_sheet, read_sheets
from lpc_helpers.checks.codes import Code

CLASSES = ["no", "yes"]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def make_table():
    """Rows with a hidden ``truth``. A share ``wrong`` of the labels is flipped."""

    def make(n=400, seed=0, wrong=0.3):
        rng = np.random.default_rng(seed)
        true = rng.integers(2, size=n)
        return pd.DataFrame(
            {
                "key": [f"{seed}{row:04d}" for row in range(n)],
                "text": [f"message {seed} number {row}" for row in range(n)],
                "amount": rng.normal(50, 10, n).round(2),
                "label": np.array(CLASSES)[true ^ (rng.random(n) < wrong)],
                "truth": np.array(CLASSES)[true],
            }
        )

    return make


@pytest.fixture(scope="session")
def check():
    """One round of the checks, with no tool around them."""

    def run(table, checked="", budget=None, hide=(), seed=0, classes=CLASSES, encoding=""):
        cells = table.set_axis(range(2, len(table) + 2))
        shown = [name for name in cells if name not in ("label", "truth", *hide)]
        rows = Rows(cells, shown, cells[["label"]], "key" if "key" in shown else "")
        returned = read_sheets(checked, rows, classes, encoding)
        verdicts = Verdicts(rows, returned, cells["truth"][:0], Code(str(seed), budget or 100))
        draw = Draw(verdicts, cells[[]], budget)
        sheet = next_sheet(draw, shown)
        return SimpleNamespace(
            cells=cells,
            draw=draw,
            verdicts=verdicts,
            counts=draw.counts,
            sheet=sheet,
            filled=sheet.assign(verdict=cells["truth"]).reset_index(drop=True),
        )

    return run
