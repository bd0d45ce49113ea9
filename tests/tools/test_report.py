"""The report on a table, against the simulated truth and intervals worked out with scipy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from lpc_helpers import Evaluation, LabelReport
from lpc_helpers.report.chapters import chapter_paths
from lpc_helpers.run.finished import read_run
from lpc_helpers.tools import Labelling

FILES = "mended.csv model.lpc predictions.csv report.html report.ipynb summary.json suspects.csv"


def simulate(n=240, rate=0.2, classes=("no", "yes"), gap=3.0):
    """A table with well separated classes, and its true labels."""
    rng = np.random.default_rng(5)
    true = rng.integers(len(classes), size=n)
    noisy = (true + (rng.random(n) < rate) * rng.integers(1, len(classes), n)) % len(classes)
    names = np.array(classes, dtype=object)
    columns = {
        "a": (gap * true + rng.normal(size=n)).round(4),
        "b": rng.normal(size=n).round(4),
        "colour": rng.choice(["red", "blue"], n),
        "status": names[noisy],
    }
    return pd.DataFrame(columns), pd.Series(names[true])


def run(table, **parameters):
    table.to_csv("t.csv", index=False)
    return LabelReport("t.csv", "status", n_jobs=1, **parameters)


def written(name):
    return pd.read_csv(f"out/{name}", dtype=str, keep_default_na=False)


def test_a_stated_rate_gives_the_binomial_interval_with_an_if_and_changes_no_label(short_page):
    table, truth = simulate()
    report = run(table, flip_rate=0.2, confidence=0.9)
    held = report.predictions.query("held_out")
    misses = held["predicted"] != table["status"][held.index]
    exact = binomtest(int(misses.sum()), len(held)).proportion_ci(0.9)
    expected = ((np.array([misses.mean(), exact.low, exact.high]) - 0.2) / 0.6).clip(0, 1)
    summary = report.summary
    assert list(summary["clean_error"].values()) == pytest.approx(expected, abs=1e-5)
    assert (summary["certified"], summary["audited"], report.model.error) == (True, False, None)
    assert "If the stated noise is right" in short_page(report)
    assert report.mended["status"].tolist() == table["status"].tolist()
    assert (table["status"] != truth)[report.suspects.index[:20]].mean() >= 0.9


def test_rates_that_the_labels_contradict_give_no_interval(codes):
    report = run(simulate(rate=0, gap=9)[0], flip_rate=0.4)
    assert codes(report) == ["stated_noise_contradicted"]
    assert report.summary["clean_error"]["upper"] is None
    assert report.summary["mended"]["changed"] == 0


def test_held_out_rows_have_no_say_in_the_model():
    table, truth = simulate()
    table = table.assign(checked=truth[::2], key=table.index)
    options = {"trusted": "checked", "id": "key"}
    before = run(table, **options)
    held = before.predictions["held_out"]
    table.loc[held, ["status", "checked"]] = table.replace({"no": "yes", "yes": "no"})
    after = run(table, **options)
    pd.testing.assert_frame_equal(after.predictions, before.predictions)


def test_a_trusted_sample_gives_the_binomial_interval_at_half_the_risk():
    table, truth = simulate(480, classes=tuple("abcd"), gap=1.5)
    report = run(table.assign(checked=truth[::2]), trusted="checked")
    tested = report.predictions[::2].query("held_out")
    misses = tested["predicted"] != truth[tested.index]
    exact = binomtest(int(misses.sum()), len(misses)).proportion_ci(0.975)
    assert list(report.summary["clean_error"].values()) == pytest.approx([misses.mean(), *exact])
    is_wrong = (table["status"] != truth)[::2]
    assert report.suspects["p_wrong"][is_wrong.index].eq(is_wrong).all()


def test_verifying_the_first_rows_gives_an_interval_with_a_caution(codes):
    table, truth = simulate()
    report = run(table.assign(checked=truth[:120]), trusted="checked")
    assert codes(report) == ["trusted_bunched"] and report.summary["audited"]


@pytest.mark.parametrize("parameters", [{"transition": "m.csv"}, {"trusted": "checked"}, {}])
def test_several_sources_answer_about_one_item(parameters, short_page):
    poor, truth = simulate(120, rate=0.3)
    poor["key"] = [f"{i:03d}" for i in range(120)]
    if "trusted" in parameters:
        poor["checked"] = truth[::2]
    table = pd.concat([poor.assign(who="Ann"), poor.assign(status=truth, who="bob")])
    Path("m.csv").write_text(
        "source,,no,yes\nann,no,.7,.3\nann,yes,.3,.7\nBob,no,1,0\nBob,yes,0,1\n"
    )
    report = run(table, source="who", id="key", **parameters)
    short_page(report)
    sides = report.predictions.groupby("id")["held_out"]
    assert list(sides.groups) == poor["key"].tolist() and (sides.nunique() == 1).all()
    assert report.summary["data"]["held_out_examples"] == 36
    assert set(report.suspects["source"][:10]) == {"Ann"}


@pytest.mark.parametrize("parameters", [{"flip_rate": 0.1}, {}])
def test_a_class_that_only_the_held_out_rows_show(parameters, codes):
    table, _ = simulate(47)
    table.loc[run(table).predictions["held_out"].idxmax(), "status"] = "None"
    report = run(table, **parameters)
    assert "gap_read_as_class" in codes(report)
    chances = report.predictions[["p_None", "p_no", "p_yes"]]
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-3)


@pytest.mark.parametrize(
    "matrix",
    [
        ",a,b,c\na,.5,.5,0\nb,.5,.5,0\nc,0,0,1\n",  # singular
        ",a,b\na,.7,.1\nb,.1,.7\nc,.2,.2\n",  # c stands for "unsure"
        ",a,b,c,d\na,.7,.1,.1,.1\nb,.1,.7,.1,.1\nc,.1,.1,.7,.1\nd,.1,.1,.1,.7\n",
    ],
)
def test_unusual_matrices_and_unlabelled_rows(matrix):
    Path("m.csv").write_text(matrix)
    table, _ = simulate(120, classes=("a", "b", "c"))
    table.loc[[0, 1], "status"] = ["", "NA"]
    report = run(table, transition="m.csv")
    report.write("out")
    assert written("suspects.csv").set_index("row")["p_wrong"][["2", "3"]].tolist() == ["", ""]
    assert len(report.to_check) == 118


def test_users_text_stays_text(short_page):
    classes = ("-1", "=1+1", "<b>$\\oops$</b>", "猫")
    table, _ = simulate(classes=classes)
    table["<i>key"] = ["007", "@SUM(A1)", "+5", "-x", *map(str, range(100, 336))]
    report = run(table.rename(columns={"b": "<i>b"}), id="<i>key")
    report.write("out")
    assert "<b>$\\oops$" in short_page(report)
    assert set(written("suspects.csv")["label"]) == {"-1", "'=1+1", *classes[2:]}
    assert written("predictions.csv")["id"][:4].tolist() == ["007", "'@SUM(A1)", "+5", "'-x"]


def test_a_spreadsheets_copy_gives_the_same_results():
    table, _ = simulate()
    clean = run(table)
    saved = table.iloc[:, ::-1].rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    Path("t.csv").write_text(saved, encoding="utf-16", newline="\r\n")
    messy = LabelReport("t.csv", "status")
    pd.testing.assert_frame_equal(messy.predictions, clean.predictions)
    assert messy.to_check["check code"].equals(clean.to_check["check code"])


@pytest.mark.parametrize(
    ("change", "parameters", "message"),
    [
        (lambda t: t.assign(status="x"), {}, "only one class"),
        (lambda t: t.assign(status=t["a"]), {}, "looks continuous"),
        (lambda t: t.assign(status=t.index), {}, "240 classes"),
        (lambda t: t.head(12), {}, "at least 20"),
        (lambda t: t[["status"]], {}, "no column to learn from"),
        (lambda t: t, {"flip_rate": 0.5}, "no information"),
        (lambda t: t, {"ignore": ["color"]}, 'Did you mean "colour"'),
        (lambda t: t, {"id": "status"}, "both label and id"),
        (lambda t: t, {"trusted": "colour"}, 'trusted column "colour" is no class'),
        (lambda t: t.assign(who=["a", ""] * 120), {"source": "who"}, "Row 3 .* no source"),
        (lambda t: t, {"predict": "m.csv"}, 'lacks the columns "a"'),
        (lambda t: t, {"transition": "m.csv"}, "Set source"),
        (lambda t: t, {"transition": "m.csv", "source": "colour"}, 'no matrix for source "blue"'),
        (lambda t: t, {"transition": "m.csv", "flip_rate": 0.1}, "only one"),
        (lambda t: t, {"checked": pd.Series(["no"])}, "a path or a DataFrame"),
    ],
)
def test_bad_inputs_are_refused_by_cause(change, parameters, message):
    Path("m.csv").write_text("source,,no,yes\nred,no,1,0\nred,yes,0,1\n")
    with pytest.raises(ValueError, match=message):
        run(change(simulate()[0]), **parameters)


def test_parameters_of_the_wrong_type():
    typed = {"label": 7, "ignore": "a, b", "flip_rate": "1e-1", "seed": 3.0, "id": None}
    expected = {"label": "7", "ignore": ["a", "b"], "flip_rate": 0.1, "seed": 3, "id": ""}
    assert LabelReport.check(typed | {"data": "t.csv"}).items() >= expected.items()
    assert LabelReport.check({"ignore": "['a', 'b c']"})["ignore"] == ["a", "b c"]
    for bad in ({"flip_rate": 15}, {"confidence": 95}, {"seed": -1}, {"label": "status"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            LabelReport(**bad)


@pytest.mark.parametrize("tool", [LabelReport, Evaluation, Labelling])
def test_a_tools_notebook_has_its_parameters(tool):
    in_notebook = read_run(chapter_paths()[tool.NAME]).parameters
    assert in_notebook.pop("out") == ""
    assert in_notebook == tool.check({})


def test_results_are_whole_and_never_replaced(monkeypatch):
    report = run(simulate(60)[0], budget=0)
    Path("out").mkdir()
    real = Path.rename

    def interrupted(path, target):
        if path.name == "summary.json":
            raise KeyboardInterrupt
        return real(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", interrupted)
        report.write("out")
    assert not list(Path("out").iterdir())

    report.write("out")
    Path("out/suspects.csv").write_text("my notes")
    with pytest.raises(ValueError, match="already exists"):
        report.write("out")
    assert Path("out/suspects.csv").read_text() == "my notes"
    assert sorted(path.name for path in Path("out").iterdir()) == FILES.split()


@pytest.mark.slow
@pytest.mark.usefixtures("own_kernel")
def test_plain_papermill_writes_to_out_beside_its_own_notebook():
    simulate(60)[0].rename(columns={"status": 7}).to_csv("t.csv", index=False)
    Path("out").mkdir()
    values = {"data": "t.csv", "label": "7", "ignore": "b,colour", "out": "out"}
    flags = [word for name, value in values.items() for word in ("-p", name, value)]
    command = [sys.executable, "-m", "papermill", chapter_paths()["your_data"], "out/report.ipynb"]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    written = sorted(path.name for path in Path("out").iterdir())
    assert written == [*FILES.split(), "to_check.html", "to_check.xlsx"]
