"""Sentence embeddings. The tests that need the extra run in .ci/lowest, which installs it."""

import pickle
import sys

import pandas as pd
import pytest

from lpc_helpers import LabelReport, NoisyLabelClassifier, load_model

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
