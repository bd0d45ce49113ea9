"""The intervals, against sums worked out in full and against scipy's."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from lpc_helpers.checks.intervals import risk_of_round, share_of_source, share_of_table


def table_with(n_rows, seen):
    return pd.Series(seen, dtype=float).reindex(range(n_rows)), pd.RangeIndex(len(seen))


def test_every_true_count_is_covered_often_enough_and_not_far_more():
    n_rows, n = 40, 12
    found = [
        share_of_table(*table_with(n_rows, [1] * k + [0] * (n - k)), 0.2) for k in range(n + 1)
    ]
    coverage = [
        sum(
            comb(wrong, k) * comb(n_rows - wrong, n - k) / comb(n_rows, n)
            for k, each in enumerate(found)
            if each["lower"] <= wrong / n_rows <= each["upper"]
        )
        for wrong in range(n_rows + 1)
    ]
    assert 0.8 <= min(coverage) < 0.87


def test_a_census_is_exact():
    assert set(share_of_table(*table_with(4, [1, 0, 0, 0]), 0.05).values()) == {0.25}


@pytest.mark.parametrize("interval", [share_of_table, share_of_source])
def test_skipped_rows_count_as_the_worst_case_and_take_the_estimate_away(interval):
    def run(seen):
        is_wrong, sample = table_with(10_000, seen)
        if interval is share_of_table:
            return interval(is_wrong, sample, 0.05)
        return interval(is_wrong[sample], sample.to_series(), 0.05)

    known = [1] * 20 + [0] * 160
    found = run([*known, *[np.nan] * 20])
    assert found["lower"] == pytest.approx(run(known + [0] * 20)["lower"])
    assert found["upper"] == pytest.approx(run(known + [1] * 20)["upper"])
    assert found["estimate"] is None
    assert run([*known, np.nan])["estimate"] == pytest.approx(1 / 9)
    assert run([1])["estimate"] is None


def test_the_rounds_share_the_risk_and_cost_at_most_half_the_width():
    assert sum(risk_of_round(0.95, number) for number in range(1, 30)) <= 0.05
    for number, size in enumerate([60, 120, 240], start=1):
        is_wrong = pd.Series(1.0 * (np.arange(size) % 5 == 0))
        risk = risk_of_round(0.95, number)
        found = share_of_source(is_wrong, is_wrong.index.to_series(), risk)
        exact = binomtest(size // 5, size)
        assert (found["lower"], found["upper"]) == pytest.approx(exact.proportion_ci(1 - risk))
        assert found["upper"] - found["lower"] < 1.5 * np.ptp(exact.proportion_ci(0.95))


def test_copies_count_once():
    is_wrong = pd.Series([1.0] * 5 + [0.0] * 25)
    once = share_of_source(is_wrong, is_wrong.index.to_series(), 0.05)
    tripled = pd.concat([is_wrong] * 3)
    assert share_of_source(tripled, tripled.index.to_series(), 0.05) == pytest.approx(once)


def test_the_loop_covers_at_both_rounds_when_wrong_rows_are_passed_over(check, make_table):
    """Half of the wrong labels' rows are left empty, and the table grows between the rounds."""
    misses, runs = 0, 25
    for seed in range(runs):
        table = make_table(240, seed)
        is_hard = (table["label"] != table["truth"]) & (table.index % 2 == 0)
        found, has_missed = check(table[:200], budget=50), False
        for _ in range(2):
            sheet = found.filled
            sheet.loc[sheet["key"].isin(table["key"][is_hard]), "verdict"] = None
            found = check(table, sheet, budget=50)
            verdicts = found.verdicts.classes.reindex(found.cells.index)
            is_wrong = (found.cells["label"] != verdicts).astype(float).where(verdicts.notna())
            share = share_of_table(
                is_wrong, found.draw.sample, risk_of_round(0.8, found.draw.round)
            )
            truth = (table["label"] != table["truth"]).mean()
            has_missed |= not share["lower"] <= truth <= share["upper"]
        misses += has_missed
    assert misses <= 0.2 * runs
