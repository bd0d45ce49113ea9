"""Consensus against cases solved by hand, a second formulation, and simulated crowds."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.base import clone

from lpc_helpers import Consensus, certify
from lpc_helpers.classifiers.crowd import models
from lpc_helpers.classifiers.crowd.answers import read_answers
from lpc_helpers.classifiers.crowd.rules import are_rules
from lpc_helpers.classifiers.crowd.sources import source_table

SMALL = pd.DataFrame(
    {
        "ann": ["cat", "dog", "dog", None],
        "bob": ["cat", "dog", "cat", "cat"],
        "eve": ["cat", "dog", "dog", "cat"],
    },
    index=["w", "z", "x", "y"],
)


def simulate(skills, n=400, shares=(0.5, 0.3, 0.2), seed=0):
    """Source j knows a share ``skills[j]`` of the items, and guesses evenly on the rest."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), n, p=shares)
    knows = rng.random((n, len(skills))) < skills
    guesses = rng.integers(len(shares), size=knows.shape)
    return pd.DataFrame(np.where(knows, truth[:, None], guesses)), pd.Series(truth)


def to_long(wide):
    cells = wide.rename_axis("item").reset_index()
    return cells.melt("item", var_name="source", value_name="label").dropna()


def fit(wide, **options):
    return Consensus(random_state=0).fit(wide, **options)


def fit_long(long, **options):
    return fit(long["label"], items=long["item"], sources=long["source"], **options)


def vote_accuracy(wide, truth):
    """With ties broken at random."""
    tally = np.array([(wide == label).sum(axis=1) for label in range(truth.max() + 1)]).T
    is_top = tally == tally.max(axis=1, keepdims=True)
    return (is_top[truth.index, truth] / is_top.sum(axis=1)).mean()


def test_a_small_table_keeps_its_names_and_order():
    model = fit(SMALL)
    assert list(model.labels_.items()) == [("w", "cat"), ("z", "dog"), ("x", "dog"), ("y", "cat")]
    assert model.posterior_.columns.tolist() == model.classes_.tolist() == ["cat", "dog"]
    assert model.sources_.index[0] == "bob"
    assert model.sources_["answers"].to_dict() == {"ann": 3, "bob": 4, "eve": 4}
    assert not model.sources_["no_better_than_chance"].any()


def test_with_every_item_verified_the_errors_are_counted():
    model = fit(SMALL, verified=["cat", "dog", "dog", "cat"])
    bob, exact = model.sources_.loc["bob"], binomtest(1, 4).proportion_ci()
    assert bob[["error", "lower", "upper"]].tolist() == pytest.approx([0.25, *exact])
    # The crowd has 10 of 11 right and Bob 3 of 4. His prior is worth 6 answers in each column.
    accuracy = (3 + 3 * 11 / 13) / 7
    matrix = model.transition_["bob"]
    assert matrix.loc["cat", "dog"] == pytest.approx((1 + 6 * (1 - accuracy)) / 8)
    assert matrix.loc["dog", "cat"] == pytest.approx(6 * (1 - accuracy) / 8)
    assert matrix.sum().tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(("own_matrices", "n_subtypes"), [(False, 1), (True, 1), (True, 2)])
@pytest.mark.parametrize("batch_entries", [1, 20, 1000])
def test_em_matches_a_dense_formulation(own_matrices, n_subtypes, batch_entries, monkeypatch):
    monkeypatch.setattr(models, "MAX_ROUNDS", 4)
    monkeypatch.setattr(models, "BATCH_ENTRIES", batch_entries)
    rng = np.random.default_rng(0)
    wide, truth = simulate([0.8, 0.5, 0.3, 0.6], n=30)
    wide = wide.mask(rng.random(wide.shape) < 0.2)
    start = rng.dirichlet(np.ones(3 * n_subtypes), 30).reshape(30, 3, n_subtypes)
    crowd = read_answers(wide, verified=truth[:2])

    said, belief, eye = wide.to_numpy()[:, :, None] == np.arange(3), start, np.eye(3)
    for _ in range(4):
        counts = np.einsum("isl,ikm->slkm", said, belief)
        right, given = np.einsum("skkm->s", counts), said.sum(axis=(0, 2))
        accuracy = (right + 3 * (right.sum() + 1) / (given.sum() + 2)) / (given + 3)
        simple = np.array([a * eye + (1 - a) * (1 - eye) / 2 for a in accuracy])[..., None]
        matrices = 9 * simple + own_matrices * counts
        matrices /= matrices.sum(axis=1, keepdims=True)
        sizes = belief.sum(axis=0) + 1 / n_subtypes
        class_prior = start.sum(axis=(0, 2)) + sizes.sum(axis=1)
        prior = class_prior[:, None] * sizes / sizes.sum(axis=1, keepdims=True)
        belief = prior * (matrices ** said[..., None, None]).prod(axis=(1, 2))
        unaided = belief.sum(axis=2) / belief.sum(axis=(1, 2))[:, None]
        belief[:2] *= eye[truth[:2]][:, :, None]
        belief /= belief.sum(axis=(1, 2), keepdims=True)
    found = models.fit_model(crowd, start, own_matrices=own_matrices)
    np.testing.assert_allclose(found, unaided, atol=1e-10)


def test_one_matrix_a_source_nears_the_rule_that_knows_the_matrices():
    rng = np.random.default_rng(0)
    matrices = np.array([[[0.95, 0.5], [0.05, 0.5]]] * 3 + [[[0.8, 0.1], [0.2, 0.9]]] * 2)
    truth = (rng.random(3000) < 0.4).astype(int)
    said = (rng.random((5, 3000)) < matrices[:, 1, truth]).astype(int)
    joint = np.prod([m[row] for m, row in zip(matrices, said, strict=True)], axis=0) * [0.6, 0.4]
    crowd = read_answers(said.T)
    posterior = models.fit_model(crowd, models.vote_shares(crowd)[:, :, None])
    assert (posterior.argmax(axis=1) == truth).mean() > (
        joint.argmax(axis=1) == truth
    ).mean() - 0.02
    np.testing.assert_allclose(models.source_matrices(crowd, posterior), matrices, atol=0.07)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.9, 0.1), [1 / 20] * 20])
def test_it_beats_the_vote_when_sources_differ(shares):
    wide, truth = simulate([0.9, 0.7, 0.5, 0.2, 0.1, 0], shares=shares)
    assert (fit(wide).labels_ == truth).mean() > vote_accuracy(wide, truth) + 0.03


def test_two_answers_a_source_do_no_harm():
    wide, truth = simulate([0.6] * 5)
    long = to_long(wide).assign(source=np.random.default_rng(0).permutation(2000) // 2)
    model = fit_long(long)
    assert (model.labels_ == truth).mean() > vote_accuracy(wide, truth) - 0.01
    assert not model.sources_["no_better_than_chance"].any()


def test_layouts_and_row_order_do_not_matter():
    wide, _ = simulate([0.8, 0.5, 0.3, 0.6], n=60)
    wide = wide.rename(columns=str).astype("Int64").mask(np.eye(60, 4, dtype=bool))
    expected = fit(wide).posterior_.to_numpy()
    long = to_long(wide).sample(frac=1, random_state=0)
    for model in fit_long(long), fit_long(pl.from_pandas(long)), fit(pl.from_pandas(wide)):
        np.testing.assert_allclose(model.posterior_, expected, atol=1e-9)


def test_repeated_answers_share_one_vote():
    long = to_long(simulate([0.8, 0.5, 0.3], n=60)[0])
    once, often = fit_long(long), fit_long(pd.concat([long, *[long[long["source"] == 2]] * 6]))
    pd.testing.assert_frame_equal(once.posterior_, often.posterior_)
    assert often.sources_.loc[2, "answers"] == 420
    pd.testing.assert_frame_equal(once.sources_.iloc[:, 1:], often.sources_.iloc[:, 1:])


def test_clones_and_pickles_agree_and_certify_refuses_the_matrices():
    model = fit(SMALL)
    for other in clone(model).fit(SMALL), pickle.loads(pickle.dumps(model)):
        assert other.posterior_.equals(model.posterior_)
        with pytest.raises(ValueError, match="estimated"):
            certify(model.labels_, SMALL["bob"], other.transition_["bob"])


def test_the_number_of_jobs_changes_nothing():
    wide, truth = simulate([0.8, 0.5, 0.3, 0.6])
    shared = Consensus(random_state=0, n_jobs=3).fit(wide, verified=truth[:40])
    assert shared.posterior_.equals(fit(wide, verified=truth[:40]).posterior_)


def test_a_long_fit_shows_its_progress(bars, capsys):
    fit(SMALL)
    assert "Consensus" in capsys.readouterr().err


def test_only_sources_with_enough_evidence_are_called_guessers():
    wide, truth = simulate([0.8, 0.8, 0.7, 0.7, 0.3, 0], n=1000, shares=(0.85, 0.15))
    wide = wide.rename(columns={5: "random"}).assign(constant=1, unlucky=1 - truth[:2])
    wide["mostly right"] = 0
    table = fit(wide).sources_
    assert set(table.index[table["no_better_than_chance"]]) == {"random", "constant"}
    assert table["error"].is_monotonic_decreasing


def test_a_slight_but_proven_skill_is_better_than_chance():
    wide, truth = simulate([0.12, 0], n=5000)
    table = source_table(to_long(wide), pd.DataFrame(np.eye(3)[truth]))
    assert table["no_better_than_chance"].to_dict() == {0: False, 1: True}


def test_ranges_cover_when_the_model_is_right():
    skills = np.linspace(0.1, 0.9, 60)
    wide, _ = simulate(skills, n=600)
    answered = np.random.default_rng(1).permuted(np.tile(np.arange(60) < 5, (600, 1)), axis=1)
    table = fit(wide.where(answered)).sources_.sort_index()
    error = (1 - skills) * 2 / 3
    assert ((table["lower"] <= error) & (error <= table["upper"])).mean() >= 0.9
    assert (table["upper"] - table["lower"]).mean() < 0.5


def test_source_table_takes_any_posterior():
    posterior = pd.DataFrame({"dog": [0.1, 0.6, 1], "fox": 0, "cat": [0.9, 0.4, 0]}, [7, 3, 5])
    answers = pd.DataFrame({"item": [3, 7, 3], "source": [*"aab"], "label": ["dog", "cat", "cat"]})
    table = source_table(answers, posterior)
    assert table.index.tolist() == ["b", "a"]
    assert table["error"].tolist() == pytest.approx([0.6, 0.25])
    for bad, message in [
        (posterior.drop(3), r"no row for the items \[3\]"),
        (posterior.drop(columns="cat"), "no column for"),
        (posterior * 100, "sum to 1"),
        (posterior.set_axis([7, 3, 3]), "repeats"),
    ]:
        with pytest.raises(ValueError, match=message):
            source_table(answers, bad)


def test_every_form_of_verified_agrees_and_may_name_a_new_class():
    long = to_long(SMALL)
    by_row = long["item"].map({"x": "fox"})
    expected = fit_long(long, verified={"x": "fox"}).posterior_
    assert expected.loc["x"].to_dict() == {"cat": 0, "dog": 0, "fox": 1}
    assert expected.idxmax(axis=1).tolist() == ["cat", "fox", "cat", "dog"]
    by_item = pd.Series({"w": None, "x": "fox"})
    for verified in by_item, by_item.to_frame(), by_row, by_row.tolist():
        assert fit_long(long, verified=verified).posterior_.equals(expected)


def test_verified_items_expose_a_majority_that_copies_one_source():
    wide, truth = simulate([0.2, 0.8, 0.8], n=600, shares=(0.5, 0.5))
    wide = wide.assign(copy=wide[0], second_copy=wide[0])
    untaught, taught = fit(wide).labels_, fit(wide, verified=truth[:200]).labels_
    assert (taught == truth)[:200].all()
    assert (taught == truth)[200:].mean() > (untaught == truth)[200:].mean() + 0.1


def test_verifying_the_most_disputed_is_no_worse_than_overwriting():
    gains = []
    for seed in range(5):
        wide, truth = simulate([0.7, 0.5, 0.5, 0.3, 0.1], seed=seed)
        model = fit(wide)
        picked = model.posterior_.max(axis=1).nsmallest(60).index
        taught = fit(wide, verified=truth[picked]).labels_
        gains.append(((taught == truth).astype(int) - (model.labels_ == truth)).drop(picked).mean())
    assert np.mean(gains) > -0.005


def test_corrections_alone_are_only_written_in():
    wide, truth = simulate([0.4] * 5, shares=(0.5, 0.5))
    model = fit(wide)
    with pytest.warns(UserWarning, match="corrections only"):
        mended = fit(wide, verified=truth[model.labels_ != truth])
    assert (mended.labels_ == truth).all()


def test_enough_verdicts_turn_over_a_crowd_that_swaps_the_classes():
    wide, truth = simulate([0.6] * 5, shares=(0.5, 0.5))
    with pytest.warns(UserWarning, match="mostly wrong"):
        model = fit(1 - wide, verified=truth[:200])
    assert (model.labels_ == truth)[200:].mean() > 0.85


def test_gaps_are_named():
    with pytest.warns(UserWarning, match=r"No source answered 1 of the items, \['v'\]"):
        assert fit(SMALL.drop("z").reindex([*"wxyv"])).labels_["v"] == "cat"
    with pytest.warns(UserWarning, match=r"\['idle'\] gave no answer"):
        assert "idle" not in fit(SMALL.assign(idle=None)).transition_


def test_sources_that_never_meet_cannot_be_judged():
    with pytest.warns(UserWarning, match="nothing shows how often"):
        model = fit([0, 1] * 50, items=range(100), sources=[*"aabb"] * 25)
    assert model.labels_.tolist() == [0, 1] * 50
    assert model.sources_[["lower", "upper"]].to_numpy().tolist() == [[0, 1], [0, 1]]


IDS = {"items": [1, 1, 2], "sources": [*"aba"]}


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, 1], {}, "Pass items= and sources="),
        ([0, 1, 1], {"items": [1, 1, 2]}, "pass sources= too"),
        ([0, 1], IDS, "3 entries for 2 rows"),
        ([0, 1, 1], IDS | {"items": [1, None, 2]}, "position 1 has a label but no id in items"),
        (pd.Series([0, 1, 1]), IDS | {"items": pd.Series([1, 1, 2])[::-1]}, "another order"),
        ([None] * 3, IDS, "no answer"),
        ([1, 1, 1], IDS, "only one class"),
        ([0.5, 1, 1], IDS, "continuous"),
        (range(15000), {"items": range(15000), "sources": [0] * 15000}, "too many"),
        (np.arange(10**5) % 700, {"items": range(10**5), "sources": [0] * 10**5}, "100,000 items"),
        (SMALL.set_axis([*"wwxy"]), {}, "one row for each item"),
        (SMALL.set_axis([*"aab"], axis=1), {}, "one column for each source"),
        (pd.DataFrame({"id": range(30), "a": [0, 1] * 15}), {}, r"\['id'\] look like ids"),
        ([0, 1, 1], IDS | {"verified": {"1": 0}}, "match none of the items"),
        ([0, 1, 1], IDS | {"verified": [0, 1]}, "2 entries for 3 rows"),
        ([0, 1, 1], IDS | {"verified": [0, 1, 1]}, r"more than one label to the items \[1\]"),
        ([0, 1, 1], IDS | {"verified": {1: "0"}}, "looks like it"),
        ([0, 1, 1], IDS | {"items": [2, 0, 1], "verified": pd.Series([0, 1, 1])}, "fits both"),
    ],
)
def test_bad_input_is_refused_with_its_cause(y, options, message):
    with pytest.raises(ValueError, match=message):
        fit(y, **options)


def one_sided_rules(seed, n_classes=2):
    """Each rule fires on a quarter of its class, and on 3% of the other items."""
    rng = np.random.default_rng(seed)
    truth, own = rng.integers(n_classes, size=800), np.arange(4 * n_classes) % n_classes
    fires = rng.random((800, len(own))) < np.where(truth[:, None] == own, 0.25, 0.03)
    answered = fires.any(axis=1)
    return pd.DataFrame(np.where(fires, own, np.nan)[answered]), pd.Series(truth[answered])


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_rules_that_each_vote_for_one_class_keep_up_with_the_vote(n_classes):
    wide, truth = one_sided_rules(0, n_classes)
    model = fit(wide)
    assert (model.labels_ == truth).mean() > vote_accuracy(wide, truth) - 0.02
    assert not model.sources_["no_better_than_chance"].any()


def test_workers_who_always_give_one_class_are_not_taken_for_rules():
    wide, truth = simulate([0.7] * 16, n=1000, shares=(0.5, 0.5))
    wide = wide.assign(**{f"lazy{number}": 0 for number in range(8)})
    answered = np.random.default_rng(0).permuted(np.tile(np.arange(24) < 5, (1000, 1)), axis=1)
    wide = wide.where(answered)
    crowd = read_answers(wide)
    assert not are_rules(crowd.votes, *crowd.pairs[:2])
    assert (fit(wide).labels_ == truth).mean() > vote_accuracy(wide, truth)


def test_workers_who_err_together_do_not_make_it_sure():
    """On a fifth of the items, seven of ten workers give the same wrong answer."""
    wide, truth = simulate([0.8] * 10)
    wide.iloc[:80, :7] = ((truth[:80] + 1) % 3).to_numpy()[:, None]
    model = fit(wide.apply(np.random.default_rng(0).permutation, axis=1, result_type="expand"))
    confidence, is_wrong = model.posterior_.max(axis=1), model.labels_ != truth
    assert is_wrong.mean() > 0.15
    assert confidence[is_wrong].max() < 0.99
    assert confidence[is_wrong].mean() < confidence[~is_wrong].mean()


@pytest.mark.parametrize("blank", ["", " ", "?"])
def test_a_blank_answer_is_no_answer(blank):
    verified = pd.Series({"x": "cat", "y": None})
    found = fit(SMALL.fillna(blank), verified=verified.fillna(blank))
    assert found.posterior_.equals(fit(SMALL, verified=verified).posterior_)


def test_minus_one_is_refused_only_where_it_stands_for_no_answer():
    wide, truth = simulate([0.7] * 6)
    gaps = np.random.default_rng(0).random(wide.shape) < 0.4
    for abstaining in wide.mask(gaps, -1), one_sided_rules(0)[0].fillna(-1):
        with pytest.raises(ValueError, match="Replace it by NaN"):
            fit(abstaining)
    assert (fit(wide - 1).labels_ == truth - 1).mean() > 0.95


def test_verdicts_expose_rules_that_outvote_the_right_ones():
    wide, truth = one_sided_rules(0)
    wide["bad"] = wide["its copy"] = np.where((truth == 0) & (truth.index % 3 == 0), 1, np.nan)
    untaught, taught = fit(wide).labels_, fit(wide, verified=truth[:200]).labels_
    assert (taught == truth)[200:].mean() > (untaught == truth)[200:].mean() + 0.03


def test_minus_one_may_be_a_class_beside_a_rater_who_avoids_another():
    truth = pd.Series([-1, 0, 1, 1] * 50)
    wide = pd.DataFrame({"a": truth, "b": truth.replace(0, 1)})
    assert (fit(wide).labels_ == truth)[truth != 0].all()
