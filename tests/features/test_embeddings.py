"""Sentence embeddings. The tests that need the extra run in .ci/lowest, which installs it."""

import json
import pickle
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from lpc_helpers import ColumnWarning, LabelReport, NoisyLabelClassifier, load_model

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ANIMALS = "dog cat horse sheep cow pig goat rabbit mouse lion tiger bear wolf fox deer"
FRUIT = "apple pear plum peach cherry grape lemon mango banana melon orange lime fig apricot papaya"
TABLE = pd.DataFrame(
    [
        (f"look at this {word}", kind)
        for kind, words in {"animal": ANIMALS, "fruit": FRUIT}.items()
        for word in words.split()
    ],
    columns=["text", "kind"],
)


@pytest.fixture
def library():
    return pytest.importorskip("sentence_transformers", reason="needs the embeddings extra")


def test_words_that_were_never_seen_are_known_by_their_meaning(library, tmp_path):
    words = ("elephant", "donkey", "raspberry", "pineapple")
    new = pd.DataFrame({"text": [f"look at this {word}" for word in words]})
    library.SentenceTransformer(MODEL).save(str(tmp_path))
    for name in (MODEL, tmp_path):
        model = NoisyLabelClassifier(None, random_state=0, embeddings=name)
        stored = pickle.dumps(model.fit(TABLE[["text"]], TABLE["kind"]))
        assert b"torch" not in stored
        assert pickle.loads(stored).predict(new).tolist() == ["animal"] * 2 + ["fruit"] * 2


def test_the_report_takes_embeddings(library, tmp_path):
    LabelReport(TABLE, "kind", embeddings=MODEL).write(tmp_path)
    model = load_model(tmp_path, embeddings=MODEL)
    assert model.predict(["look at this donkey", "look at this raspberry"]).tolist() == [
        "animal",
        "fruit",
    ]


def test_a_folder_with_no_model_is_refused(library, tmp_path):
    with pytest.raises(ValueError, match="could not be loaded"):
        NoisyLabelClassifier(embeddings=tmp_path).fit(TABLE[["text"]], TABLE["kind"])


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match=r"\.\[embeddings\]"):
        NoisyLabelClassifier(embeddings="any").fit(TABLE[["text"]], TABLE["kind"])


def test_embeddings_with_no_text_are_refused():
    with pytest.raises(ValueError, match="no column holds free text"):
        NoisyLabelClassifier(embeddings=MODEL).fit(pd.DataFrame({"x": [0.5, 1]}), [0, 1])


def test_texts_that_are_too_long_for_the_model_are_counted_and_named(library):
    table = TABLE.copy()
    table.loc[[3, 7], "text"] += " and then some more" * 100
    with pytest.warns(ColumnWarning, match="missed the end of 2 .* in row 3"):
        NoisyLabelClassifier(None, embeddings=MODEL).fit(table[["text"]], table["kind"])
    assert "in row 5" in " ".join(LabelReport(table, "kind", embeddings=MODEL).summary["cautions"])


def test_no_code_in_a_models_folder_is_run(library, tmp_path):
    ran = tmp_path / "ran"
    (tmp_path / "own.py").write_text(f"open({str(ran)!r}, 'w')\nclass Module: pass\n")
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(ValueError, match="could not be loaded"):
        NoisyLabelClassifier(embeddings=tmp_path).fit(TABLE[["text"]], TABLE["kind"])
    assert not ran.exists()


def test_a_library_that_would_run_such_code_is_refused(monkeypatch):
    old = SimpleNamespace(SentenceTransformer=None, __version__="5.7.0")
    monkeypatch.setitem(sys.modules, "sentence_transformers", old)
    with pytest.raises(ImportError, match="may run code"):
        NoisyLabelClassifier(embeddings="any").fit(TABLE[["text"]], TABLE["kind"])
