"""Types of columns, numbers, dates, classes and matrices, against values worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from lpc_helpers.features.columns import type_columns
from lpc_helpers.features.dates import as_seconds
from lpc_helpers.tables import Table, class_names, read_classes, read_matrices
from lpc_helpers.tools.columns import read_features


def table_of(decimal=".", **columns):
    return Table("t.csv", pd.DataFrame(columns, dtype=object).rename(lambda i: i + 2), "", decimal)


def values(table):
    """The column x as numbers. A date is its day since 1970."""
    x = read_features(table, type_columns(table.cells, len(table.cells))).values["x"]
    return list(as_seconds(x) // 86_400 if x.dtype.kind == "M" else x)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["15%", "2.5 %"], [0.15, 0.025]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["3 kg", "4,5 kg"], [3, 4.5]),
        (["1e-3", "2.5E+2", ".5", "7-"], [0.001, 250, 0.5, -7]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
        (["950", *(f"{k},100" for k in range(1, 11))], [950, *range(1100, 11000, 1000)]),
        (["1970-01-02", "1970-02-01T10:00:00Z"], [1, 31]),
        (["13/01/1970", "01/02/1970"], [12, 31]),
        (["01/13/70", "02/01/70 9:30 PM"], [12, 31]),
        (["2 January 1970", "Feb 1, 1970"], [1, 31]),
    ],
)
def test_numbers_and_dates(cells, expected):
    assert values(table_of(x=cells)) == pytest.approx(expected)


def test_a_doubtful_column_follows_the_others():
    assert values(table_of(None, x=["1.234", "2.000"], y=["0,5", "1"])) == [1234, 2000]
    assert values(table_of(None, x=["1.234", "2.000"], y=["0.5", "1"])) == [1.234, 2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (table_of(x=["12", "1,234"]), '"x" is ambiguous: "1,234" in row 3'),
        (table_of(None, x=["1.234", "5"]), '"x" is ambiguous: "1.234" in row 2'),
        (table_of(x=["1.5", "2,5"]), '"1.5" in row 2 and "2,5" in row 3'),
    ],
)
def test_ambiguous_numbers_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        values(table)


def test_a_stray_word_is_missing_and_reported():
    table = table_of(x=[*"1212121212", "about 3", "inf"] + ["4"] * 10)
    reading = read_features(table, type_columns(table.cells, 22))
    X, (note,) = reading.values, reading.cautions
    assert X.index[X["x"].isna()].tolist() == [12, 13]
    assert '"about 3" in row 12' in note


def test_what_is_left_out():
    n = 25_000
    table = table_of(
        text=[f"remark {i}" for i in range(n)],
        counter=[str(i) for i in range(n)],
        customer_id=[str(i * i) for i in range(n)],
        same=["a"] * n,
        blank=[""] * n,
        day=["01/02/2024", "03/04/2024"] * (n // 2),
        postcode=["01234", "99999"] * (n // 2),
        image=[f"photos/my cat {i}.JPG" for i in range(n)],
        scan=[f"C:\\scans\\{i}.pdf" for i in range(n)],
        link=[f"https://shop{i}.example/offers.html" for i in range(n)],
        paid=[str(i * i) for i in range(n)],
    )
    kinds = {column.name: column.kind for column in type_columns(table.cells, n)}
    assert kinds == dict.fromkeys(table.cells, "left out") | {
        "text": "text",
        "link": "text",
        "postcode": "category",
        "paid": "number",
    }


def test_types_from_some_rows_apply_to_others():
    columns = type_columns(table_of(x=["1", "2"], y=["A", "b"]).cells, 2)
    X = read_features(table_of(Y=["a ", "7"], X=["0,5", "word"]), columns).values
    np.testing.assert_array_equal(X["x"], [0.5, np.nan])
    assert X["y"].tolist() == ["a", "7"]


def test_spellings_of_a_class_are_merged():
    cells = pd.Series(["YES", "Yes", "Yes", "yes.", "1", "1.0", "-1", "01", "None", "", "?"])
    names, notes = class_names(cells)
    expected = ["Yes"] * 4 + ["1", "1", "-1", "01", "None", None, None]
    assert read_classes(cells, names).tolist() == expected
    assert len(notes) == 2


NAMES = {"no": "No", "yes": "Yes"}
EXPECTED = pd.DataFrame([[0.9, 0.4], [0.1, 0.6]], ["No", "Yes"], ["No", "Yes"])


@pytest.mark.parametrize(
    "content",
    [
        "observed,no,yes\nno,0.9,0.4\nyes,0.1,0.6\n",
        ",YES,no\nno,40%,90%\nyes,60%,10%\n",
        "Noise;;\n;no;yes\nyes;0,100;0,600\nno;0,900;0,400\n",
    ],
)
def test_one_matrix(content, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    pd.testing.assert_frame_equal(read_matrices(tmp_path / "t.csv", NAMES)[None], EXPECTED)


def test_a_matrix_for_each_source(tmp_path):
    (tmp_path / "each").mkdir()
    EXPECTED.to_csv(tmp_path / "each" / "Ann.csv")
    (tmp_path / "each" / "bob.csv").write_text(",no,yes\nno,1,0\nyes,0,1\n")
    (tmp_path / "all.csv").write_text(
        "who,observed,no,yes\nAnn,no,.9,.4\nbob,no,1,0\nAnn,yes,.1,.6\nbob,yes,0,1\n"
    )
    for path in ("each", "all.csv"):
        found = read_matrices(tmp_path / path, NAMES, "who")
        pd.testing.assert_frame_equal(found["ann"], EXPECTED)
        np.testing.assert_array_equal(found["bob"], np.eye(2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",no,yes\nno,.9,.1\nyes,.4,.6\n", "transposed"),
        (",no,yes\nno,90,40\nyes,10,60\n", "percent"),
        (",no,yes\nno,.9,\nyes,.1,.6\n", "row 2 .* not a probability"),
        (".9,.4\n.1,.6\n", "true labels across the top"),
    ],
)
def test_bad_matrices(content, message, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_matrices(tmp_path / "t.csv", NAMES)
