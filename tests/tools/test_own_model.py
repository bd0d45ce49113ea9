"""The report on a user's own probabilities, with an aim, and with values that are no class."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import binom

from lpc_helpers import Evaluation, LabelReport, load_model
from lpc_helpers.tools import classes
from lpc_helpers.tools.label_report import features

CLASSES = np.array(["car", "cat", "cow"], object)


def network(n=1000, shares=(0.5, 0.45, 0.05)):
    """A table with no features, whose labels are wrong on a fifth of the rows; and its truth."""
    rng = np.random.default_rng(0)
    truth = rng.choice(3, n, p=shares)
    chances = softmax(4 * np.eye(3)[truth] + rng.normal(size=(n, 3)), axis=1)
    label = np.where(rng.random(n) < 0.2, (truth == 0) * 1, truth)
    table = pd.DataFrame(chances, columns="p_" + CLASSES).assign(label=CLASSES[label])
    return table.assign(image=[f"images/{row}.png" for row in range(n)]), pd.Series(CLASSES[truth])


def two_rounds(table, truth, **parameters):
    sheet = LabelReport(table, "label", id="image", **parameters).to_check
    sheet["verdict"] = truth[sheet.index]
    parameters.pop("aim", None)
    return LabelReport(table, "label", id="image", checked=sheet, **parameters), sheet


def covers(interval, value):
    return interval["lower"] <= value <= interval["upper"]


@pytest.mark.parametrize("probabilities", ["p_", "P_*", "p_cow,p_car,p_cat"])
def test_the_whole_loop_runs_on_probabilities(probabilities, short_page):
    table, truth = network()
    report, sheet = two_rounds(table, truth, probabilities=probabilities)
    assert not sheet.columns.str.startswith("p_").any()
    assert covers(report.summary["wrong_labels"], (table["label"] != truth).sum())
    predicted = CLASSES[table.iloc[:, :3].to_numpy().argmax(axis=1)]
    assert covers(report.summary["clean_error"], (predicted != truth).mean())
    assert report.summary["checks"]["drawn_held_out"] == 200
    assert (report.mended["label"] != truth).mean() < 0.04
    assert report.model is None and "your own" in short_page(report)


def test_a_class_may_have_probabilities_and_no_label():
    table, truth = network()
    table["label"] = table["label"].replace("cow", "car")
    report, _ = two_rounds(table, truth, probabilities="p_")
    assert (report.mended["label"] == "cow")[truth == "cow"].mean() > 0.7


@pytest.mark.parametrize(
    ("change", "parameters", "message"),
    [
        (lambda t: t, {"probabilities": "p_cow"}, "a column for each class"),
        (lambda t: t.rename(columns={"p_cow": "p_ox"}), {}, "do not name each"),
        (lambda t: t.assign(p_cow=t["p_cow"].shift()), {}, 'Row 2 has no number in column "p_cow"'),
        (lambda t: t.assign(p_cow=1.0), {}, "must sum to 1"),
        (lambda t: t, {"predict": "new.csv"}, "no model is fitted"),
        (lambda t: t, {"aim": "ox"}, 'aim is "ox"'),
    ],
)
def test_bad_probabilities_are_refused_by_cause(change, parameters, message):
    with pytest.raises(ValueError, match=message):
        LabelReport(change(network(60)[0]), "label", **{"probabilities": "p_"} | parameters)


def test_an_aimed_sample_favours_the_class_and_its_intervals_allow_for_that(short_page):
    """Labels of the rare class are often wrong, so a plain mean of the sample would be too high."""
    table, truth = network(shares=(0.5, 0.48, 0.02))
    table["label"] = truth.mask(truth.index % 25 == 0, "cow")
    is_cow, misses = table["label"] == "cow", 0
    for seed in range(10):
        report, sheet = two_rounds(
            table, truth, probabilities="p_", aim="cow", seed=seed, budget=100
        )
        assert is_cow[sheet.index].mean() > 3 * is_cow.mean()
        misses += not covers(report.summary["wrong_labels"], (table["label"] != truth).sum())
        precision = report.summary["aimed_labels"]["precision"]
        misses += not covers(precision, (truth == "cow")[is_cow].mean())
    assert misses <= binom.isf(1e-3, 20, 0.05)
    assert report.summary["rare_class"]["name"] == "cow"
    assert 'The recorded label "cow"' in short_page(report)


def test_an_aim_with_our_own_model_measures_it_on_held_out_rows():
    table, truth = network(600)
    report, _ = two_rounds(table, truth, aim="cow")
    held_out = report.predictions[report.predictions["held_out"]]
    error = (held_out["predicted"] != truth[held_out.index]).mean()
    assert covers(report.summary["clean_error"], error)
    assert report.summary["checks"]["drawn_held_out"] < 100


def test_after_a_trusted_sample_an_aim_leaves_the_draw_even():
    table, truth = network()
    table["gold"] = truth.sample(100, random_state=0)
    aimed, even = (Evaluation(table, "label", trusted="gold", aim=aim) for aim in ("cow", ""))
    assert aimed.to_check.index.equals(even.to_check.index)


def test_a_value_that_means_no_label_is_suggested_and_can_be_named_later(codes):
    table, truth = network(300)
    table.loc[::10, "label"] = "Skip"
    first = LabelReport(table, "label", id="image", budget=100)
    assert "no_label" in " ".join(first.summary["cautions"])
    sheet = first.to_check.assign(verdict=truth)
    report = LabelReport(table, "label", id="image", checked=sheet, no_label="skip")
    assert report.summary["data"]["classes"] == CLASSES.tolist()
    assert report.summary["checks"]["verified"] == 100
    assert not {"gap_read_as_class", "rows_withdrawn"} & set(codes(report))
    is_left = (table["label"] == "Skip") & ~table.index.isin(sheet.index)
    assert (report.mended["label"][is_left] == "Skip").all()
    assert Evaluation(table, "label", no_label="skip").summary["answers"]["label"]["rows"] == 270


@pytest.mark.parametrize(
    "cell", ["car#cat", "cat#ox", "cat, car", '["car", "cat"]', ["cat", "cow"]]
)
def test_several_tags_in_a_cell_are_refused(cell):
    table = network(60)[0].astype({"label": object})
    table.at[5, "label"], table.at[6, "label"] = cell, "ox#cat" if cell == "cat#ox" else "cat"
    for tool in LabelReport, Evaluation:
        with pytest.raises(ValueError, match="A row takes one label"):
            tool(table, "label")


@pytest.mark.parametrize("names", [["1", "5", "1,5"], ["C", "C#", "Health, mental"]])
def test_a_class_may_hold_a_mark_that_also_separates_tags(names):
    table = pd.DataFrame({"id": range(60), "label": names * 20})
    assert Evaluation(table, "label").summary["data"]["classes"] == sorted(names)


def test_the_limits_allow_many_classes_and_long_vectors():
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"id": range(2000), "label": [*range(1000)] * 2})
    assert len(Evaluation(labels, "label", budget=5).summary["data"]["classes"]) == 1000
    table = pd.DataFrame({"vector": list(rng.normal(size=(3, 4096))), "label": [*"aba"]})
    with pytest.raises(ValueError, match="at least 20"):  # and not for its width
        LabelReport(table, "label")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_date_far_in_the_future_is_a_date(suffix):
    ends = [f"2020-01-{1 + row % 28:02}" if row % 2 else "9999-12-31" for row in range(60)]
    table = pd.DataFrame({"ends": ends, "label": ["open", "closed"] * 30})
    report = LabelReport(table, "label")
    report.write("out")
    typed = table.assign(ends=[pd.Timestamp(text).to_pydatetime() for text in ends])
    if suffix == "csv":
        table.to_csv("t.csv", index=False)
    else:
        typed.to_excel("t.xlsx", index=False)
    assert not report.summary["cautions"]
    assert load_model("out").predict(f"t.{suffix}").tolist() == table["label"].tolist()
    assert LabelReport(f"t.{suffix}", "label").summary["agreement"]["share"] == 1


@pytest.mark.parametrize(("module", "message"), [(features, "n-grams"), (classes, "limit is 2")])
def test_too_many_classes_for_the_tables_size_are_refused(module, message, monkeypatch):
    monkeypatch.setattr(module, "MAX_CLASS_ENTRIES", 120)
    table = network(60)[0].assign(text=[f"a few words on row {row}" for row in range(60)])
    with pytest.raises(ValueError, match=message):
        LabelReport(table.assign(label=[*CLASSES] * 20), "label")


def test_a_model_that_has_learnt_the_verdicts_is_not_called_perfect(codes):
    table, truth = network()
    table.loc[::5, "p_" + CLASSES] = [0.0, 0.0, 1.0]
    sheet = LabelReport(table, "label", id="image", probabilities="p_").to_check.assign(
        verdict=truth
    )
    table.loc[sheet.index, "p_" + CLASSES] = 1.0 * (sheet[["verdict"]].to_numpy(object) == CLASSES)
    report = LabelReport(table, "label", id="image", probabilities="p_", checked=sheet)
    error = (CLASSES[table.iloc[:, :3].to_numpy().argmax(axis=1)] != truth).mean()
    assert covers(report.summary["clean_error"], error)
    assert "relabelled_after_draw" in codes(report)


@pytest.mark.parametrize("seed", range(3))
def test_an_aimed_sample_stays_honest_when_the_weights_change(seed):
    """The first model puts the wrong labels' rows in the rare class, and the second does not."""
    better, truth = network()
    first, is_wrong = better.copy(), better["label"] != truth
    first.loc[is_wrong, "p_" + CLASSES] = [0.0, 0.0, 1.0]
    given = {"label": "label", "id": "image", "probabilities": "p_", "seed": seed}
    sheet = LabelReport(first, aim="cow", **given).to_check.assign(verdict=truth)
    report = LabelReport(better, checked=sheet, **given)
    assert covers(report.summary["wrong_labels"], is_wrong.sum())
    assert report.summary["checks"]["verified"] == 200
