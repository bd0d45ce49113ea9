import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lpc_helpers import (
    TransitionSet,
    binary_transition,
    certify,
    estimate_transition,
    symmetric_transition,
)
from lpc_helpers.assess import betting, certificate

ASYMMETRIC = binary_transition(0.3, 0.1)
THREE = np.array([[0.8, 0.2, 0.05], [0.15, 0.7, 0.25], [0.05, 0.1, 0.7]])
SINGULAR = np.array([[2, 0, 1], [0, 2, 1], [1, 1, 1]]) / 3
RANGES = TransitionSet.from_rates(rho_plus=(0.2, 0.3), rho_minus=(0.1, 0.2))
RISK = 0.001  # of each wrong verdict from assert_covers


def observe(rng, y_true, transition):
    return (rng.random(len(y_true)) > transition.cumsum(axis=0)[:-1, y_true]).sum(axis=0)


def sample(rng, n, error, transition):
    n_classes = transition.shape[1]
    y_true = rng.integers(n_classes, size=n)
    slips = (rng.random(n) < error) * rng.integers(1, n_classes, size=n)
    return (y_true + slips) % n_classes, observe(rng, y_true, transition), y_true


def assert_covers(draw, truth, confidence):
    """Call ``draw`` for certificates until the count of misses decides, by Wald's sequential test.

    The burden of proof is on the interval: coverage of ``confidence`` or less passes with chance at
    most RISK. One that misses at most half as often as it may fails with chance at most RISK. So
    this suits cautious intervals, such as bets give; sum the coverage of an exact one.
    """
    allowed, misses = 1 - confidence, 0
    for runs in itertools.count(1):
        found = draw()
        misses += not found.lower <= truth <= found.upper
        cautious, borderline = stats.binom.logpmf(misses, runs, [allowed / 2, allowed])
        assert cautious - borderline > np.log(RISK), f"missed {misses} times in {runs}"
        if cautious - borderline >= -np.log(RISK):
            return


def least_coverage(transition, n, confidence, alter=lambda found: found):
    """The exact coverage of a constant prediction, at the worst of a grid of class shares."""
    # Only the counts of the labels vary, so coverage can be summed, not simulated.
    n_classes, named = len(transition), pd.DataFrame(transition)
    always, counts = np.ones(n, int), splits(n, n_classes)
    labels = (np.repeat(np.arange(n_classes), each) for each in counts)
    found = [alter(certify(always, y, named, confidence=confidence)) for y in labels]
    return min(
        stats.multinomial.pmf(counts, n, transition @ shares)
        @ [each.lower <= 1 - shares[1] <= each.upper for each in found]
        for shares in splits(100, n_classes) / 100
    )


def splits(total, parts):
    heads = itertools.product(range(total + 1), repeat=parts - 1)
    return np.array([(*head, total - sum(head)) for head in heads if sum(head) <= total])


def halved(found):
    lower, upper = ((end + found.estimate) / 2 for end in (found.lower, found.upper))
    return replace(found, lower=lower, upper=upper)


def width(found):
    return found.upper - found.lower


def test_symmetric_noise_maps_the_exact_binomial_interval():
    y_noisy = np.arange(200) % 2
    predicted = np.where(np.arange(200) < 70, 1 - y_noisy, y_noisy)
    result = certify(predicted, y_noisy, symmetric_transition(0.2))
    exact = stats.binomtest(70, 200).proportion_ci()
    expected = (np.array([exact.low, 0.35, exact.high]) - 0.2) / 0.6
    assert [result.lower, result.estimate, result.upper] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("n", [50, 51, 200])
def test_exact_coverage_under_asymmetric_noise(n):
    assert least_coverage(ASYMMETRIC, n, 0.95) >= 0.95


@pytest.mark.parametrize("transition", [THREE, SINGULAR], ids=["three", "singular"])
def test_exact_coverage_with_three_classes(transition):
    assert least_coverage(transition, 15, 0.8) >= 0.8


@pytest.mark.parametrize(("n", "error"), [(50, 0.0), (50, 0.01), (400, 0.3)])
@pytest.mark.parametrize(
    "transition", [ASYMMETRIC, THREE, SINGULAR], ids=["two", "three", "singular"]
)
def test_coverage(transition, n, error):
    rng, named = np.random.default_rng(0), pd.DataFrame(transition)

    def draw():
        return certify(*sample(rng, n, error, transition)[:2], named, confidence=0.8)

    assert_covers(draw, error, 0.8)


def test_coverage_with_probabilities_sources_and_repeated_answers():
    rng = np.random.default_rng(0)
    transitions = {0: ASYMMETRIC, 1: symmetric_transition(0.2)}
    items = np.repeat(np.arange(60), np.tile([1, 2, 9], 20))
    sources = np.arange(len(items)) % 2

    def draw():
        predicted, _, y_true = (part[items] for part in sample(rng, 60, 0.25, ASYMMETRIC))
        y_noisy = np.choose(sources, [observe(rng, y_true, each) for each in transitions.values()])
        rule = 0.1 + 0.8 * np.eye(2)[predicted]
        return certify(rule, y_noisy, transitions, sources=sources, items=items, confidence=0.8)

    assert_covers(draw, 0.1 + 0.8 * 0.25, 0.8)
    assert draw().n == 60  # both sources were used


@pytest.mark.parametrize("coverage", [0.68, 0.79])
def test_the_check_of_coverage_refuses_a_known_shortfall(coverage):
    rng, z = np.random.default_rng(0), stats.norm.ppf((1 + coverage) / 2)

    def draw():
        centre = rng.normal()
        return SimpleNamespace(lower=centre - z, upper=centre + z)

    with pytest.raises(AssertionError, match="missed"):
        assert_covers(draw, 0, 0.8)


def test_both_checks_of_coverage_refuse_a_certificate_of_half_the_width():
    rng, named = np.random.default_rng(0), pd.DataFrame(ASYMMETRIC)

    def draw():
        return halved(certify(*sample(rng, 400, 0.3, ASYMMETRIC)[:2], named, confidence=0.8))

    with pytest.raises(AssertionError, match="missed"):
        assert_covers(draw, 0.3, 0.8)
    assert least_coverage(ASYMMETRIC, 50, 0.95, halved) < 0.95


def test_copies_of_an_answer_add_no_confidence():
    predicted, y_noisy, _ = sample(np.random.default_rng(0), 300, 0.3, ASYMMETRIC)
    items = np.tile(np.arange(300), 10)
    copied = certify(predicted[items], y_noisy[items], ASYMMETRIC, items=items)
    assert width(copied) >= width(certify(predicted, y_noisy, ASYMMETRIC))


@pytest.mark.parametrize(
    ("transition", "limit"),
    [
        (symmetric_transition(0.2), 1.1),
        (ASYMMETRIC, 1.55),
        (binary_transition(0.4, 0), 1.55),
        (THREE, 1.55),
    ],
)
def test_width_against_the_normal_approximation(transition, limit):
    predicted, y_noisy, _ = sample(np.random.default_rng(0), 2000, 0.15, transition)
    charges = 1 - np.linalg.inv(transition)[predicted, y_noisy]
    result = certify(predicted, y_noisy, transition)
    assert result.estimate == pytest.approx(charges.mean())
    assert 1 < width(result) / (2 * 1.96 * stats.sem(charges)) <= limit


def test_row_order_and_the_spelling_of_labels_do_not_matter():
    rng = np.random.default_rng(0)
    _, y_noisy, _ = sample(rng, 300, 0.2, THREE)
    rule, order, names = rng.dirichlet(np.ones(3), 300), rng.permutation(300), np.array([*"abc"])
    expected = certify(rule, y_noisy, THREE)
    result = certify(
        pd.DataFrame(rule[order], columns=names)[[*"cab"]], names[y_noisy[order]], THREE
    )
    assert (result.lower, result.upper) == pytest.approx(
        (expected.lower, expected.upper), abs=1e-10
    )


@pytest.mark.parametrize("rate", [0.5, 0.45, 0.3, 0.1])
def test_a_second_source_helps_as_far_as_it_is_informative(rate):
    poor = symmetric_transition(rate)
    predicted, y_noisy, y_true = sample(np.random.default_rng(0), 2000, 0.2, poor)
    trusted = np.arange(2000) < 100
    both = certify(
        predicted, np.where(trusted, y_true, y_noisy), {True: None, False: poor}, sources=trusted
    )
    alone = certify(predicted[trusted], y_true[trusted], None)
    assert width(both) <= width(alone) * (0.8 if rate <= 0.3 else 1)


def test_a_singular_matrix_certifies_only_what_it_can():
    rng, named = np.random.default_rng(0), pd.DataFrame(SINGULAR)
    first, third = np.full(2000, 0), np.full(2000, 2)
    assert certify(first, observe(rng, first, SINGULAR), named).upper < 0.1
    hopeless = certify(third, observe(rng, third, SINGULAR), named)
    assert (hopeless.lower, hopeless.upper) == pytest.approx((0, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("bounds", "members"),
    [
        (RANGES, [binary_transition(a, b) for a in (0.2, 0.3) for b in (0.1, 0.2)]),
        (TransitionSet.spanning([THREE, THREE @ THREE]), [THREE, THREE @ THREE]),
    ],
)
def test_a_set_covers_each_of_its_members(bounds, members):
    predicted, y_noisy, _ = sample(np.random.default_rng(0), 20_000, 0.4, members[0])
    whole = certify(predicted, y_noisy, bounds)
    for member in members:
        assert whole.lower < certify(predicted, y_noisy, member).estimate < whole.upper
    assert width(whole) < 0.9


@pytest.mark.parametrize("n", [10, 300, 5000])
@pytest.mark.parametrize("sharpness", [1, 0.7])
def test_shortcuts_give_the_bound_of_every_cell_of_every_part(n, sharpness, monkeypatch):
    predicted, y_noisy, _ = sample(np.random.default_rng(0), n, 0.3, ASYMMETRIC)
    rule = predicted if sharpness == 1 else sharpness * (np.eye(2)[predicted] - 0.5) + 0.5
    quick = certify(rule, y_noisy, RANGES)
    monkeypatch.setattr(betting, "_least_log_wealth", lambda *_: -np.inf)
    monkeypatch.setattr(
        certificate, "_least_bound", lambda parts, failure: min(p.bound(failure) for p in parts)
    )
    full = certify(rule, y_noisy, RANGES)
    assert (quick.lower, quick.upper) == pytest.approx((full.lower, full.upper), abs=1e-10)


def test_two_moments_never_overstate_the_wealth():
    rng, means = np.random.default_rng(0), np.linspace(0.1, 1, 10)
    for values in rng.normal(size=50), np.full(50, -1.0), np.append(np.full(49, -0.5), 30):
        slopes = rng.uniform(0.99, 1, 50)
        gains = values - means[:, None] * slopes
        loss = -gains.min(axis=1)
        stakes = np.array([1e-5, 0.1, 0.5, 0.99]) / loss[:, None]
        exact = np.log1p(stakes[:, :, None] * gains[:, None]).sum(axis=2)
        assert (betting._least_log_wealth(values, slopes, means, stakes, loss) <= exact).all()


def test_a_wide_set_of_many_classes_still_gives_a_useful_interval():
    rng = np.random.default_rng(0)
    matrix = 0.7 * np.eye(40) + 0.3 * rng.dirichlet(np.ones(40), 40).T
    verified = np.arange(8000) % 40
    found = estimate_transition(verified, observe(rng, verified, matrix))
    result = certify(*sample(rng, 20_000, 0.3, matrix)[:2], found)
    assert result.lower < 0.3 < result.upper < result.lower + 0.5


def test_a_long_certificate_shows_its_progress(bars, capsys):
    certify([0, 1], [0, 1], RANGES)
    assert "certify" in capsys.readouterr().err


def test_a_sets_own_failure_probability_is_charged():
    predicted, y_noisy, y_true = sample(np.random.default_rng(0), 3000, 0.3, ASYMMETRIC)
    loose, strict = (
        estimate_transition(y_true[:900], y_noisy[:900], confidence=c) for c in (0.95, 0.975)
    )
    held_out = predicted[900:], y_noisy[900:]
    assumed = certify(*held_out, TransitionSet(strict.lower, strict.upper), confidence=0.975)
    charged = certify(*held_out, loose)
    assert (charged.lower, charged.upper) == pytest.approx((assumed.lower, assumed.upper))
    with pytest.raises(ValueError, match="leaves nothing"):
        certify(*held_out, TransitionSet(loose.lower, loose.upper, confidence=0.95))


def test_labels_that_contradict_the_matrix_are_flagged():
    y = np.arange(500) % 2
    assert not certify(y, y, ASYMMETRIC).consistent
    assert not certify(y, y, symmetric_transition(0.2)).consistent
    assert certify(y, y, None).consistent


def test_rounding_in_probabilities_and_missing_labels_are_accepted():
    result = certify([[1 + 1e-12, -1e-12], [0.25, 0.75], [0.5, 0.5]], [0, 1, None], None)
    assert (result.estimate, result.n) == (pytest.approx(0.125), 2)


@pytest.mark.parametrize(
    ("predicted", "transition", "options", "cause"),
    [
        ([0, 1, 1], "estimate", {}, "noisy labels alone"),
        ([0, 1], ASYMMETRIC, {}, "3 rows"),
        ([0.2, 0.9, 0.6], ASYMMETRIC, {}, "probability of one class"),
        ([[0.5, 0.6]] * 3, ASYMMETRIC, {}, "sum to 1"),
        ([0, 1, None], ASYMMETRIC, {}, "missing"),
        ([0, 1, 7], pd.DataFrame(ASYMMETRIC), {}, "predicted has \\[7\\]"),
        ([0, 1, 1], ASYMMETRIC, {"confidence": 95}, "confidence"),
        ([0, 1, 1], ASYMMETRIC, {"items": [1]}, "items"),
    ],
)
def test_bad_input_is_refused_with_its_cause(predicted, transition, options, cause):
    with pytest.raises(ValueError, match=cause):
        certify(predicted, [0, 1, 1], transition, **options)


def test_a_small_sample_may_lack_a_class_but_a_large_one_shows_a_wrong_size():
    y = np.arange(50) % 2
    assert certify(y, y[::-1], THREE) == certify(y, y[::-1], pd.DataFrame(THREE))
    for labels in (np.tile(y, 4), y + 1):
        with pytest.raises(ValueError, match="2 x 2"):
            certify(labels, labels, THREE)
