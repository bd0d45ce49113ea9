"""What users stored with a release opens, whole, and its documented commands still run."""

import json
import lzma
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from lpc_helpers import Audit, Evaluation, LabelReport, load_model
from lpc_helpers.report.chapters import chapter_paths
from lpc_helpers.run.cli import main
from lpc_helpers.run.finished import read_run

FIRST, SECOND = (Path(__file__).parent / "fixtures" / name for name in ("3a27dbf", "a9019b7"))
PARAMETERS = json.loads((FIRST / "parameters.json").read_text())
TABLE = pd.read_csv(SECOND / "table.csv", dtype=str)
REPORT = {"label": "queue", "id": "ticket", "ignore": "rule,truth"}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unpickle(release):
    return pickle.loads(lzma.decompress((release / "pickles.xz").read_bytes()))


@pytest.mark.parametrize("file", PARAMETERS)
def test_a_notebook_keeps_its_name_and_parameters(file):
    (path,) = (path for path in chapter_paths().values() if path.name == file)
    assert read_run(path).parameters.items() >= PARAMETERS[file].items()


@pytest.mark.parametrize("release", [FIRST, SECOND], ids=lambda path: path.name)
def test_pickled_estimators_predict_the_same_and_results_are_whole(release):
    stored = unpickle(release)
    for model, X, expected in stored["estimators"]:
        for each in (model, pickle.loads(pickle.dumps(model))):
            found = (getattr(each, "predict_proba", None) or each.decision_function)(X)
            np.testing.assert_allclose(found, expected, atol=1e-9)
            assert set(each.predict(X)) <= set(model.classes_)
        assert repr(clone(model)) == repr(model)
    for result, fields in stored["results"]:
        assert [name for name in fields if not hasattr(result, name)] == []


def test_an_old_pickle_opens_in_a_program_that_imported_nothing():
    script = "import lzma, pickle, sys; pickle.load(lzma.open(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", script, FIRST / "pickles.xz"], check=True)


def test_a_pickled_estimator_can_be_saved_or_says_why_not():
    model, X, expected = unpickle(SECOND)["estimators"][0]
    model.save("model.lpc")
    np.testing.assert_allclose(load_model("model.lpc").predict_proba(X), expected, atol=1e-6)
    with pytest.raises(ValueError, match="first release"):
        unpickle(FIRST)["estimators"][0][0].save("model.lpc")


def test_the_flags_and_the_columns_of_the_first_release():
    shutil.copy(FIRST / "table.csv", ".")
    Path("more.yaml").write_text("source: who\ntrusted: checked\n")
    flags = "-p data table.csv -p label status -p id key -f more.yaml --out out --overwrite"
    assert main(["your_data", *flags.split(), "--scheduler", "unused"]) == 0
    for name in ("suspects.csv", "predictions.csv"):
        then, now = (
            pd.read_csv(folder / name, dtype=str, index_col="row").sort_index()
            for folder in (FIRST, Path("out"))
        )
        assert list(now)[: then.shape[1]] == list(then)
        given = then.columns.intersection(["id", "label", "source", "verified"])
        pd.testing.assert_frame_equal(now[given], then[given])
    then, now = (json.loads((f / "summary.json").read_text()) for f in (FIRST, Path("out")))
    assert now["data"]["columns"] == then["data"]["columns"]
    assert read_run("out").parameters["source"] == "who"


def test_a_saved_model_labels_as_it_did():
    arguments = ["-p", "model", str(SECOND), "-p", "data", str(SECOND / "next.csv"), "--out", "p"]
    assert main(["predict", *arguments]) == 0
    then, now = (pd.read_csv(folder / "predictions.csv") for folder in (SECOND, Path("p")))
    pd.testing.assert_frame_equal(now[list(then)], then, atol=1.1e-4)
    then, now = (
        json.loads(path.read_text())
        for path in (SECOND / "predict_summary.json", Path("p/summary.json"))
    )
    for field in ("predicted", "drift", "close_calls"):
        assert now[field] == then[field]
    assert now["model"].items() >= then["model"].items()


def test_a_saved_model_of_every_type_of_column_predicts_as_it_did_and_after_saving_again():
    rows, model = SECOND / "model_format_1.csv", load_model(SECOND / "model_format_1.lpc")
    model.save("again.lpc")
    expected = pd.read_csv(rows).filter(regex="^p_")
    for each in (model, load_model("again.lpc")):
        found = pd.DataFrame(each.predict_proba(rows), columns=each.classes_).add_prefix("p_")
        np.testing.assert_allclose(found[expected.columns], expected, atol=1e-6)


def test_a_saved_audit_gives_the_same_intervals_and_draws_the_same_rows():
    audit, ends = Audit.load(SECOND / "audit.parquet"), ["estimate", "lower", "upper"]
    then = pd.read_csv(SECOND / "audit_summary.csv")
    np.testing.assert_allclose(audit.summary()[ends], then[ends], atol=1e-4)
    assert audit.next(20).tolist() == pd.read_csv(SECOND / "audit_next.csv")["row"].tolist()


@pytest.mark.parametrize("name", ["evaluate", "aimed"])
def test_a_sheet_of_evaluate_gives_the_same_intervals_and_goes_on(name):
    def run(checked):
        return Evaluation(TABLE, "queue,rule", ignore="truth", checked=checked)

    found, then = run(SECOND / f"{name}_sheet.xlsx"), (SECOND / f"{name}_summary.json").read_text()
    for guess, error in json.loads(then)["errors"].items():
        assert found.summary["errors"][guess] == pytest.approx(error, abs=1e-4)
    assert found.to_check["note"].dropna().tolist() == ["asked twice"]
    checks = run(found.to_check.assign(verdict=TABLE["truth"])).summary["checks"]
    assert (checks["drawn"], checks["skipped"]) == (120, 0)


def test_a_sheet_and_suspects_of_your_data_keep_every_verdict():
    files = [SECOND / "your_data_sheet.xlsx", SECOND / "suspects.csv"]
    rows = {*pd.read_excel(files[0])["row"], *pd.read_csv(files[1]).dropna(subset="verdict")["row"]}
    report = LabelReport(SECOND / "table.csv", checked=files, **REPORT)
    verified = report.mended.query("mend == 'verified'")
    assert set(verified["row"]) == rows and verified["queue"].eq(verified["truth"]).all()
    assert (report.summary["checks"]["drawn"], report.summary["cautions"]) == (60, [])
    share = report.summary["wrong_label_share"]
    then = json.loads((SECOND / "your_data_summary.json").read_text())["wrong_label_share"]
    assert share["lower"] < then["estimate"] < share["upper"]

    # Once carried over, the sample survives sorting.
    again = LabelReport(TABLE[::-1], checked=report.to_check, **REPORT)
    assert again.summary["wrong_label_share"] == share


def test_on_a_changed_table_an_old_sheets_verdicts_are_kept_but_are_no_sample():
    table = TABLE.sort_values("amount")
    report = LabelReport(table, checked=SECOND / "your_data_sheet.xlsx", **REPORT)
    verified = report.mended.query("mend == 'verified'")
    assert len(verified) == 60 and verified["queue"].eq(verified["truth"]).all()
    assert report.summary["wrong_label_share"] is None
    assert "old_sample_outdated" in str(report.summary["messages"])
