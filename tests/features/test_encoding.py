"""The fast encoders against plain ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from lpc_helpers.features import dense, text
from lpc_helpers.features.encoder import TableEncoder

TEXTS = ["A cat, a CAT;  the\tcat's hat", "", " ", "ΟΔΟΣ İz 猫が好き a\0b a\0c", "x", "\ud83d hat"]


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (text.count_words, {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2)}),
        (text.count_runs, {"analyzer": "char_wb", "ngram_range": (1, 4)}),
    ],
)
def test_n_grams_equal_scikit_learns(count, options):
    ours, theirs = text.Tfidf(count), TfidfVectorizer(sublinear_tf=True, **options).fit(TEXTS)
    fitted = ours.fit_transform(TEXTS)
    order = [ours.vocabulary_[term] for term in theirs.get_feature_names_out()]
    assert len(order) == fitted.shape[1]
    for texts, found in [
        (TEXTS, fitted),
        *((new, ours.transform(new)) for new in (["the new cat", "zz"], [""])),
    ]:
        np.testing.assert_allclose(
            found[:, order].toarray(), theirs.transform(texts).toarray(), atol=1e-6
        )
    assert len(ours.vocabulary_) == len(order)


def test_texts_in_batches_are_coded_as_all_at_once(monkeypatch):
    coder, texts = text.NGrams(), pd.Series(TEXTS, dtype=object)
    whole = coder.fit_transform(texts)
    monkeypatch.setattr(text, "BATCH_CHARACTERS", 20)
    np.testing.assert_array_equal(coder.transform(texts).toarray(), whole.toarray())


def test_columns_in_parts_are_standardised_as_one_matrix(monkeypatch):
    monkeypatch.setattr(dense, "PART_ENTRIES", 50)
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    X = np.column_stack([a, np.ones(50), np.append(np.nan, b[1:]), 1 - 2 * a])
    encoder = TableEncoder()
    found = encoder.encode(encoder.read(X, fit=True), fit=True).dense

    kept = pd.DataFrame(X[:, [0, 2]]).fillna(np.median(b[1:]))
    capped = 4 * np.arcsinh((kept - kept.mean()) / kept.std(ddof=0) / 4)
    np.testing.assert_allclose(found, np.column_stack([capped, np.isnan(X[:, 2])]))
