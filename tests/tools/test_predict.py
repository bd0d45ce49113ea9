"""A model is saved, travels, and labels files as people bring them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from lpc_helpers import ColumnWarning, LabelReport, NoisyLabelClassifier, load_model
from lpc_helpers.classifiers.saved import archive
from lpc_helpers.features import text
from lpc_helpers.features.columns import type_columns
from lpc_helpers.features.reading import read_columns
from lpc_helpers.run.cli import main
from lpc_helpers.tools import Labelling, drift

FILES = Path(__file__).parents[1] / "released" / "fixtures" / "a9019b7"
# Saved in format 1, with the probabilities that the fitted estimator gave. Never rewrite these.
MODEL_1, ROWS_1 = FILES / "model_format_1.lpc", FILES / "model_format_1.csv"
WORDS = "my parcel bill came late twice broken wrong please help refund today"


def simulate(n, seed):
    """A column of every type, gaps, and a category with more values than the dense block takes."""
    rng = np.random.default_rng(seed)
    shops = [f"shop {first}{second}" for first in "abcdef" for second in "abcdef"]
    table = pd.DataFrame(
        {
            "ticket": [f"{number:04}" for number in range(n)],
            "amount": rng.normal(50, 10, n).round(2),
            "age": pd.Series(rng.integers(18, 80, n)).mask(rng.random(n) < 0.2),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
            "channel": rng.choice(["Mail", "Phone", "Web"], n),
            "shop": rng.permutation(np.resize(rng.permutation(shops), n)),
            "message": [" ".join(rng.choice(WORDS.split(), 5)) for _ in range(n)],
            "place": [str(each) for each in rng.normal(size=(n, 3)).round(2).tolist()],
        }
    )
    others = np.where(table["message"].str.contains("bill"), "billing", "=other")
    return table.assign(status=np.where(table["amount"] > 55, "large", others))


def saved(X, y, **parameters):
    """A fitted estimator, and the model that its file holds."""
    model = NoisyLabelClassifier(random_state=0, **parameters).fit(X, y)
    model.save("model.lpc")
    return model, load_model(".", **parameters)


def label(data=ROWS_1, model=MODEL_1, **parameters):
    if isinstance(data, pd.DataFrame):
        data.to_csv("new.csv", index=False)
        data = "new.csv"
    return Labelling(model, data, **parameters)


def rows_1():
    return pd.read_csv(ROWS_1, dtype={"ticket": str})


def assert_as_in_format_1(found):
    expected = rows_1().filter(regex="^p_")
    np.testing.assert_allclose(found.predictions[expected.columns], expected, atol=1e-4)
    assert found.summary["drift"] == []


FORMS = {
    "every type": lambda t: t.drop(columns=["ticket", "status"]),
    "texts": lambda t: t["message"].tolist(),
    "categoricals": lambda t: t[["channel", "shop"]].astype("category"),
    "numbered columns": lambda t: t[["age", "amount"]].set_axis([7, 3], axis=1),
    "array with gaps": lambda t: t[["age", "amount"]].to_numpy(),
    "narrow sparse": lambda t: sparse.csr_array(t[["amount"]].to_numpy()),
    "wide sparse": lambda t: sparse.random_array((len(t), 300), density=0.1, rng=len(t)).tocsr(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_estimator_predicts_as_it_did(form):
    table, new = simulate(80, 0), FORMS[form](simulate(30, 1))
    model, loaded = saved(FORMS[form](table), pd.factorize(table["status"])[0])
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-6)
    assert loaded.predict(new).tolist() == model.predict(new).tolist()
    assert "never measured" in repr(loaded) and "never measured" in loaded._repr_html_()


def test_columns_are_found_by_name_and_a_wrong_shape_is_refused():
    table = simulate(80, 0)
    with pytest.warns(ColumnWarning, match="ticket"):
        model, loaded = saved(table[["ticket", "amount", "age"]], table["status"])
    expected = model.predict(table[["ticket", "amount", "age"]]).tolist()
    assert loaded.predict(table[["age", "message", "amount"]]).tolist() == expected
    with pytest.raises(ValueError, match="2 columns, and the model was fitted to 3"):
        loaded.predict(np.zeros((4, 2)))


def test_a_users_own_estimator_cannot_be_saved():
    model = NoisyLabelClassifier(estimator=LogisticRegression(), random_state=0)
    with pytest.raises(ValueError, match="Only the built-in models"):
        model.fit(np.arange(40.0)[:, None], np.arange(40) // 20).save("model.lpc")
    assert not list(Path().iterdir())


def test_a_file_of_one_column_of_texts_is_not_split_at_their_punctuation():
    table = simulate(60, 0)
    model, _ = saved(table[["message"]], table["status"])
    new = pd.DataFrame(
        {"message": ["my bill; twice; wrong", "late, broken | help", "refund; today"]}
    )
    chances = label(new, ".").predictions.filter(regex="^p_")
    np.testing.assert_allclose(chances, model.predict_proba(new), atol=1e-4)


def test_the_command_gives_what_the_report_would_with_its_error(short_page):
    first = simulate(120, 0)
    first.assign(gold=first["status"][::2]).to_csv("first.csv", index=False)
    simulate(40, 1).assign(channel="<b>Fax</b>").to_csv("new.csv", index=False)
    report = LabelReport("first.csv", "status", id="ticket", trusted="gold", predict="new.csv")
    report.write("r")
    assert main(["predict", "-p", "model", "r", "-p", "data", "new.csv", "--out", "p"]) == 0
    assert Path("p/predictions.csv").read_bytes() == Path("r/predictions.csv").read_bytes()
    summary = json.loads(Path("p/summary.json").read_text())
    assert [(each["column"], each["severe"]) for each in summary["drift"]] == [("channel", True)]
    assert summary["cautions"][0] in report.summary["cautions"]
    assert summary["model"]["error"].items() >= report.summary["clean_error"].items()
    page = short_page(label("new.csv", "r"))
    assert "<b>fax" in page and "of the held-out rows of first.csv" in page


@pytest.mark.parametrize(
    "write",
    [
        lambda t: t.iloc[:, ::-1].rename(columns=str.upper).to_csv("new", index=False),
        lambda t: t.drop(columns="status").assign(extra=1).to_csv("new", sep="\t", index=False),
        lambda t: t.to_csv("new", sep=";", decimal=",", index=False, encoding="utf-16"),
        lambda t: t.assign(channel=t["channel"].str.upper()).to_parquet("new"),
        lambda t: t.to_excel("new.xlsx", index=False),
    ],
)
def test_another_form_of_the_file_gives_the_same(write):
    write(rows_1())
    assert_as_in_format_1(found := label(next(Path().iterdir())))
    assert found.predictions["id"].iloc[7] == "0007"


def test_close_calls_are_flagged_and_named_by_id_and_blank_rows_too(short_page):
    rows, found = rows_1(), label(n_unsure=3)
    ordered = np.sort(rows.filter(regex="^p_"), axis=1)
    margins = ordered[:, -1] - ordered[:, -2]
    closest = rows["ticket"][np.argsort(margins)[:3]].tolist()
    assert [each["id"] for each in found.summary["least_sure"]] == closest
    assert found.predictions["close_call"].tolist() == (margins <= 0.2).tolist()
    assert closest[0] in short_page(found) and "never measured" in short_page(found)
    (caution,) = label(pd.concat([rows, pd.DataFrame({"ticket": ["x"]})])).summary["cautions"]
    assert f"blind guess in 1 row, such as row {len(rows) + 2}" in caution


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: label(rows_1().drop(columns="age")), 'no column "age"'),
        (lambda: label(rows_1().drop(columns=["age", "shop"])), 'lacks the columns "age", "shop"'),
        (lambda: label(id="key"), 'no column "key"'),
        (lambda: label(model="."), "holds no model.lpc"),
        (lambda: label(model="absent"), "no file 'absent'"),
        (lambda: label(model=""), "without model"),
        (lambda: label(data=""), "without data"),
        (lambda: label(n_unsure=2.5), "whole number"),
        (lambda: label(embeddings="any"), "uses no embeddings"),
        (lambda: label(model=ROWS_1), "not a saved model"),
        (lambda: label(model=FILES / "evaluate_sheet.xlsx"), "not a saved model"),
    ],
)
def test_a_wrong_request_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def with_member(name, change):
    with zipfile.ZipFile(MODEL_1) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return packed.getvalue()


def repacked(change):
    """A file whose digest is right, though its contents are not."""
    document = archive.unpack(io.BytesIO(MODEL_1.read_bytes()), "")
    change(document, next(each for each in document["learners"] if each["kind"] == "forest"))
    return archive.pack(document)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a saved model"),
        (lambda: MODEL_1.read_bytes()[:-500], "cut short"),
        (lambda: (old := MODEL_1.read_bytes())[:900] + bytes(9) + old[909:], "cannot be unpacked"),
        (lambda: with_member("lpc-model-version", lambda _: b"3"), "format 3.*Upgrade"),
        (lambda: with_member("model.json", lambda b: b.replace(b"large", b"small")), "changed"),
        (lambda: repacked(lambda d, _: d.pop("offsets")), "do not fit"),
        (lambda: repacked(lambda d, _: d["learners"].pop()), "do not fit"),
        (lambda: repacked(lambda d, _: d["columns"][0].update(name="status")), "disagree"),
        (lambda: repacked(lambda d, _: d["profiles"][0].update(percentiles=[])), "do not fit"),
        (lambda: repacked(lambda d, _: d["learnt_classes"].pop()), "no probability"),
        (lambda: repacked(lambda d, _: d.update(offsets=np.array([None] * 3))), "other than num"),
        (lambda: repacked(lambda _, f: f.update(steps=f["steps"] * [[1], [-1]])), "tree points"),
        (lambda: repacked(lambda _, f: f.update(features=f["features"] + 999)), "tree points"),
    ],
)
def test_a_bad_model_file_is_refused_with_the_cause(content, message):
    Path("bad.lpc").write_bytes(content())
    with pytest.raises(ValueError, match=f"bad.lpc .*{message}"):
        label(model="bad.lpc")


def test_a_huge_model_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="too large"):
        label()


def test_only_the_embeddings_that_the_user_names_are_loaded(monkeypatch):
    loaded = []

    class CountsLetters:
        max_seq_length = None

        def __init__(self, name):
            loaded.append(name)
            self.letters = "tm" if name == "another" else "le"

        def encode(self, texts, **_):
            return np.array([[each.count(c) / 10 for c in self.letters] for each in texts])

    monkeypatch.setattr(text, "_load", CountsLetters)
    table = simulate(60, 0)
    model, _ = saved(table[["message"]], table["status"], embeddings="someone/letters")
    LabelReport(table, "status", embeddings="someone/letters").write("report")
    loaded.clear()
    for folder in ("report", "."):
        with pytest.raises(ValueError, match="needs the embeddings model 'someone/letters'"):
            label(table, folder)
        with pytest.raises(ValueError, match="gives other vectors"):
            label(table, folder, embeddings="another")
        chances = load_model(folder, embeddings="copy").predict_proba(table)
    assert set(loaded) == {"another", "copy"}
    np.testing.assert_allclose(chances, model.predict_proba(table[["message"]]), atol=1e-6)


@pytest.fixture(scope="module")
def changes_in():
    first = simulate(600, 0).drop(columns=["ticket", "status"])
    known = read_columns(first, type_columns(first, len(first)))
    profiles = drift.profile_columns(known)

    def changes(table):
        new = read_columns(table[first.columns].reset_index(drop=True), known.columns)
        return {each["column"]: each["change"] for each in drift.find_drift(profiles, new)}

    return changes


@pytest.mark.parametrize(
    ("column", "change", "expected"),
    [
        ("amount", lambda c: c + 6, None),
        ("amount", lambda c: c * 100, drift.RESCALED),
        ("amount", lambda c: c / 100, drift.RESCALED),
        ("age", lambda c: c * np.nan, drift.EMPTY),
        ("channel", lambda c: c.str[0], drift.MOSTLY_NEW),
        ("message", lambda c: c.str[::-1], drift.FOREIGN),
        ("place", lambda c: c.map(lambda v: np.add(json.loads(v), 50)), drift.RESCALED),
        ("opened", lambda c: c + pd.Timedelta(days=2000), None),
    ],
)
def test_a_change_is_named_in_its_column_alone(changes_in, column, change, expected):
    new = simulate(300, 1)
    found = changes_in(new.assign(**{column: change(new[column])}))
    assert found == ({column: expected} if expected else {})


def test_fresh_samples_seldom_raise_an_alarm_however_small_or_repeated(changes_in):
    samples = [simulate(n, seed) for n in (1, 3, 10, 200) for seed in range(1, 11)]
    samples += [pd.concat([simulate(25, seed)] * 8) for seed in range(1, 6)]
    assert sum(bool(changes_in(sample)) for sample in samples) <= 1
