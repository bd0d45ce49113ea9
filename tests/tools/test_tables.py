"""The report on tables of text, on raters' columns, and on files that are easy to misread."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import LabelReport, NoisyLabelClassifier
from lpc_helpers.run.cli import main
from lpc_helpers.tables import read_table

FILES = Path(__file__).parents[1] / "tables" / "files"
TRUTH = np.array(["bad", "good"])[np.arange(200) % 2]


def flipped(rate, seed):
    return np.where(np.random.default_rng(seed).random(200) < rate, TRUTH[::-1], TRUTH)


def reviews():
    rng, filler = np.random.default_rng(0), ["the", "food", "was", "room", "and", "staff", "so"]
    words = {"bad": "awful", "good": "lovely"}
    texts = [" ".join([*rng.choice(filler, 6), words[name]]) for name in TRUTH]
    return pd.DataFrame(
        {"text": texts, "label": rng.random(200).round(6), "status": flipped(0.1, 1)}
    )


def numbers():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"a": 4 * (TRUTH == "good") + rng.normal(size=200), "b": rng.normal(size=200)}
    ).round(4)


def run(table, label="status", **parameters):
    table.to_csv("t.csv", index=False)
    return LabelReport("t.csv", label, n_jobs=1, **parameters)


def test_text_is_learnt_and_suspects_show_their_content_and_another_class():
    table = reviews()
    report = run(table)
    report.write("out")
    assert (report.predictions["predicted"] == TRUTH).mean() >= 0.95
    assert run(table[::-1]).suspects["p_wrong"].tolist() == report.suspects["p_wrong"].tolist()
    suspects = pd.read_csv("out/suspects.csv", index_col="row")
    assert (suspects["likeliest_other"] != suspects["label"]).all()
    own = suspects.sort_index()[["text", "label (in the table)"]]
    assert own.to_numpy().tolist() == table[["text", "label"]].to_numpy().tolist()
    assert (table["status"] != TRUTH).iloc[suspects.index[:10] - 2].all()


def test_the_report_and_the_estimator_treat_a_table_alike():
    table = reviews().assign(
        day=pd.date_range("2024-01-01", periods=200), v=[*numbers().to_numpy()]
    )
    table["size"] = ["?", *map(str, numbers()["b"][1:])]
    table.to_parquet("t.parquet")
    report = LabelReport("t.parquet", "status")
    model = NoisyLabelClassifier(random_state=0).fit(table.drop(columns="status"), table["status"])
    kinds = {"text": "text", "label": "number", "day": "date", "v": "vector", "size": "number"}
    assert report.summary["data"]["columns"] == kinds | {"status": "label"}
    assert model.columns_["kind"].to_dict() == kinds


def test_csv_xlsx_parquet_and_a_dataframe_give_the_same_results():
    table = numbers().assign(
        day=pd.date_range("2024-01-01", periods=200, freq="7h"), line=range(200)
    )
    table = table.assign(flag=table["b"] > 1, status=1 * (flipped(0.1, 1) == "good"))
    expected = run(table, flip_rate=0.1)
    table.to_excel("t.xlsx", index=False)
    table.to_parquet("t.parquet")
    for data in ("t.xlsx", "t.parquet", table):
        found = LabelReport(data, "status", flip_rate=0.1, n_jobs=1)
        for column in ("row", "p_wrong", "check code"):
            assert found.suspects[column].equals(expected.suspects[column])


@pytest.mark.parametrize(
    ("name", "column", "first", "caution"),
    [
        ("three_decimals", "v", [73.447, 85.439], None),
        ("million", "v", [242401, 5.6e6], None),
        ("pct_mixed", "v", [0.78, 0.86], '"v" mixes "86%" in row 3 with "78"'),
        ("dob2", "x", [0.81, -0.2], '"v" has years of two digits'),
        ("mixed_units_dates", "revenue", [2.3e6, 558528], '"born" has years of two digits'),
    ],
)
def test_awkward_columns_are_right_or_named(name, column, first, caution):
    report = LabelReport(FILES / f"{name}.csv", "status", n_jobs=1)
    values = report.model.read(read_table(FILES / f"{name}.csv")).values
    assert values[column].head(2).tolist() == pytest.approx(first)
    assert "left out" not in report.summary["data"]["columns"].values()
    cautions = report.summary["cautions"]
    assert caution in " ".join(cautions) if caution else not cautions


def test_decimal_settles_an_ambiguous_column():
    table = pd.DataFrame({"x": [f"{1 + i % 7},234" for i in range(200)], "status": TRUTH})
    with pytest.raises(ValueError, match="Set decimal"):
        run(table)
    report = run(table, decimal=",")
    assert report.model.read(read_table("t.csv")).values["x"].max() == 7.234


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (lambda t: t, None),
        (lambda t: t.head(1), None),
        (lambda t: t.assign(a=None, b=None, key=1), '"a", "b", most cells are empty'),
        (lambda t: t * 100, '"a", "b", the values are on another scale'),
        (lambda t: t.assign(b=t["b"] / 100), 'In "b", the values are on another scale'),
    ],
)
def test_a_second_file_unlike_the_first_is_named(change, caution):
    change(numbers()[100:]).to_csv("new.csv", index=False)
    report = run(numbers().assign(status=TRUTH)[:100], predict="new.csv")
    assert [caution in text for text in report.summary["cautions"]] == ([True] if caution else [])


def test_other_raters_are_noticed_and_can_be_sources():
    rates = {"rater1": 0.1, "rater2": 0.1, "rater3": 0.4}
    table = numbers().assign(
        **{n: flipped(rate, i + 1) for i, (n, rate) in enumerate(rates.items())}
    )
    table.loc[0, "rater2"] = None
    (caution,) = run(table, "rater1").summary["cautions"]
    report = run(table, re.search(r'label to "(.*?)"', caution)[1])
    report.write("out")
    assert [column.name for column in report.model.columns] == ["a", "b"]
    found = pd.read_csv("out/sources.csv", index_col="source")["error"].to_dict()
    assert found == pytest.approx({name: (table[name] != TRUTH).mean() for name in rates}, abs=0.05)
    assert len(pd.read_csv("out/predictions.csv")) == 200
    suspects = pd.read_csv("out/suspects.csv").pivot(index="row", columns="source", values="label")
    assert suspects.fillna("").to_numpy().tolist() == table[[*rates]].fillna("").to_numpy().tolist()


def test_a_hostile_file_name_and_markup_still_give_a_whole_report():
    try:
        name = Path(os.fsdecode(b"~$caf\xe9.csv"))
        name.write_bytes((FILES / "markup.csv").read_bytes())
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only valid names")
    label = pd.read_csv(FILES / "markup.csv").columns[-1]
    pairs = [
        "-p",
        "data",
        str(name),
        "-p",
        "label",
        label,
        *["-p", "id", "key", "-p", "source", "who"],
    ]
    assert main(["your_data", *pairs, "--out", "~$out"]) == 0
    page = Path("~$out/report.html").read_text(encoding="utf-8")
    assert "id=zz>" not in page and "id=zz&gt;" in page
    assert "mathjax_ignore" in Path("~$out/report.ipynb").read_text(encoding="utf-8")
