"""The share of cleanups that end above their target, on tables that are built to break them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, nbinom

from lpc_helpers import Cleanup
from lpc_helpers.assess.auditing.draw import UNSEEN
from lpc_helpers.assess.cleaning import bound, guesses, rounds

# A low confidence shows a mistake in few runs.
RUNS, CONFIDENCE = 100, 0.8


@pytest.fixture(autouse=True)
def no_class_model(monkeypatch):
    """The labels then stay, and the stated confidence ranks them. That takes milliseconds."""
    monkeypatch.setattr(guesses, "CLASSES_PER_COLUMN", 0)


def hostile(case, rng):
    """Which labels are wrong, the stated confidence, and the target."""
    place = np.arange(40 if case == "tiny" else 600)
    is_wrong = {
        # Elsewhere the confidence is telling, so a model that has met none of the top trusts it.
        "wrong where surest": (place >= 560) | (rng.random(len(place)) > place / 300),
        "barely above": rng.permutation(place < 32),
        "useless model": rng.random(len(place)) < 0.3,
        "tiny": rng.permutation(place < 16),
    }
    return is_wrong[case], place / len(place), 0.05


def count_failures(case, runs=RUNS, confidence=CONFIDENCE):
    failures = 0
    for seed in range(runs):
        is_wrong, stated, max_wrong = hostile(case, np.random.default_rng(seed))
        truth = pd.Series(np.arange(len(stated)) % 2)
        options = {"max_wrong": max_wrong, "confidence": confidence, "random_state": seed}
        job = Cleanup(truth ^ is_wrong, stated, **options)
        while len(rows := job.next()):
            job.record(truth[rows])
        failures += (job.labels != truth).mean() > max_wrong
    return failures


MOST_FAILURES = binom.ppf(0.995, RUNS, 1 - CONFIDENCE)


@pytest.mark.filterwarnings("ignore:This target needs nearly")
@pytest.mark.parametrize("case", ["wrong where surest", "barely above", "useless model", "tiny"])
def test_the_promise_holds(case):
    assert count_failures(case) <= MOST_FAILURES


@pytest.mark.filterwarnings("ignore:This target needs nearly")
def test_charging_by_the_mean_without_a_margin_breaks_it(monkeypatch):
    def by_the_mean(stop, allowed, confidence):
        return stop / np.maximum(stop + allowed, 1)

    for module in (bound, rounds):
        monkeypatch.setattr(module, "chance_of_check", by_the_mean)
    assert count_failures("useless model") > MOST_FAILURES


@pytest.mark.parametrize(("stop", "allowed"), [(1, 0), (1, 7), (4, 30), (60, 500)])
def test_the_chance_is_that_of_a_negative_binomial_tail(stop, allowed):
    chance = bound.chance_of_check(stop, allowed, 0.9)
    assert nbinom.sf(allowed, stop, chance) == pytest.approx(0.1)


def test_every_set_of_tosses_together_fails_exactly_as_often_as_allowed():
    """By hand: at least four of the first five wrong rows are tails in 6 of 32 sets."""
    truth, failures = np.array([1, 1, 0, 1, 1, 1, 1]), 0
    for tosses in product([0.25, 0.75], repeat=len(truth)):
        rows = pd.DataFrame({"coin": tosses, "doubt": np.arange(7) / 10, "guess": 0, "sheet": 0})
        rows["truth"] = np.where(rows["coin"] < 0.5, truth, UNSEEN)
        state = rounds.Rounds(rows, 3 / 7, 1 - 6 / 32, bound.Test(sheet=1, stop=2, allowed=3))
        state.advance()
        rows["truth"] = np.where(state.is_asked, truth, rows["truth"])
        assert state.is_met
        failures += truth[state.is_passed].sum() > 3
    assert failures / 2 ** len(truth) == 6 / 32
