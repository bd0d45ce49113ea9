"""Free text as features: n-grams of words and characters, and optional sentence embeddings."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_union

from .columns import TEXT, VECTOR, Column
from .reading import Reading
from .spelling import cite, quote

# Beyond this much text, the vocabulary comes from a sample and the rest is coded in batches.
BATCH_CHARACTERS = 3_000_000
TOKEN = re.compile(r"\w+|[^\w\s]")
RUN_LENGTHS = (1, 2, 3, 4)
EMBEDDED = " (embedding)"
INSTALL = 'In a clone, run: pip install ".[embeddings]"'


Vocabulary = dict[str, int]


class Tfidf(TransformerMixin, BaseEstimator):
    """The result of scikit-learn's sublinear ``TfidfVectorizer``, in a third of its time.

    ``count`` takes the texts and a vocabulary, which a ``defaultdict`` lets it extend.
    """

    def __init__(self, count: Callable[[Any, Vocabulary], sparse.csr_matrix]) -> None:
        self.count = count

    def fit_transform(self, texts: Any, y: Any = None) -> sparse.csr_matrix:
        counts = self.count(texts, vocabulary := _growing())
        self.vocabulary_, self.weights_ = dict(vocabulary), TfidfTransformer(sublinear_tf=True)
        return self.weights_.fit(counts).transform(counts, copy=False)

    def fit(self, texts: Any, y: Any = None) -> "Tfidf":
        self.fit_transform(texts)
        return self

    def transform(self, texts: Any) -> sparse.csr_matrix:
        return self.weights_.transform(self.count(texts, self.vocabulary_), copy=False)


class NGrams:
    """TF-IDF of words, pairs of words, and runs of one to four characters.

    The characters carry misspelt and inflected words, and scripts that use no spaces.
    """

    def fit_transform(self, texts: pd.Series) -> sparse.csr_matrix:
        self.vectoriser_ = make_union(Tfidf(count_words), Tfidf(count_runs))
        if (batches := _batches(texts)) == 1:
            return self.vectoriser_.fit_transform(texts)
        self.vectoriser_.fit(texts[texts != ""].iloc[::batches])
        return self.transform(texts)

    def transform(self, texts: pd.Series) -> sparse.csr_matrix:
        # These grow in place. Stacking the batches would hold every entry twice.
        values, columns, sizes = array("f"), array("i"), [np.zeros(1, int)]
        for batch in np.array_split(texts.to_numpy(), min(_batches(texts), len(texts))):
            part = self.vectoriser_.transform(batch)
            values.frombytes(part.data.tobytes())
            columns.frombytes(part.indices.astype(np.intc).tobytes())
            sizes.append(part.getnnz(axis=1))
        entries = np.asarray(values), np.asarray(columns), np.concatenate(sizes).cumsum()
        return sparse.csr_matrix(entries, (len(texts), part.shape[1]))


def with_embeddings(reading: Reading, model: str | None) -> Reading:
    """Add a column of vectors for each column of text, from a sentence-transformers model.

    Texts that are too long for it are named in the cautions of ``reading`` itself.
    """
    if not model:
        return reading
    values, columns = [reading.values], list(reading.columns)
    for column, (_, texts) in zip(reading.columns, reading.values.items(), strict=True):
        if column.kind == TEXT:
            codes, distinct = pd.factorize(texts)
            vectors = _load(str(model)).encode(list(distinct), normalize_embeddings=True)
            reading.cautions += _cut_texts(_load(str(model)), texts)
            name = column.name + EMBEDDED
            values.append(pd.Series(list(vectors[codes]), texts.index, name=name))
            columns.append(Column(name, VECTOR, vectors.shape[1]))
    if len(values) == 1:
        raise ValueError("embeddings was given, but no column holds free text. Leave it out.")
    return Reading(pd.concat(values, axis=1), columns, reading.notes, reading.cautions)


def _cut_texts(model: Any, texts: pd.Series) -> list[str]:
    """A caution if some texts are longer than the model reads."""
    if not np.isfinite(limit := model.max_seq_length or np.inf):
        return []
    tokens = model.tokenizer(texts.tolist(), truncation=True, max_length=limit + 1)["input_ids"]
    if not (is_cut := np.array([len(each) > limit for each in tokens])).any():
        return []
    return [
        f"The embeddings model reads {limit} tokens, so it missed the end of {is_cut.sum():,} of "
        f"the texts in column {quote(texts.name)}. The first is {cite(texts, is_cut)}. The n-grams "
        "cover the whole text."
    ]


@cache
def _load(model: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer, __version__
    except ImportError:
        raise ImportError(f"embeddings needs an extra. {INSTALL}") from None
    if int(__version__.split(".")[0]) < 6:
        raise ImportError(
            f"sentence-transformers {__version__} may run code from a model's folder. {INSTALL}"
        )
    try:
        return SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"The embeddings model {model!r} could not be loaded. Give the name of a "
            "sentence-transformers model on the Hugging Face hub, or a folder that holds one."
        ) from error


def count_words(texts: Any, vocabulary: Vocabulary) -> sparse.csr_matrix:
    """Words, marks, and pairs of them."""
    split = (TOKEN.findall(text.lower()) for text in texts)
    return _count((chain(words, map(" ".join, pairwise(words))) for words in split), vocabulary)


def count_runs(texts: Any, vocabulary: Vocabulary) -> sparse.csr_matrix:
    """Runs of characters. None crosses a space, so each distinct word is taken apart once."""
    uses = _count((text.lower().split() for text in texts), words := _growing())
    runs = (
        [word[at : at + size] for size in RUN_LENGTHS for at in range(len(word) - size + 1)]
        for word in map(" {} ".format, words)
    )
    counts = uses @ _count(runs, vocabulary)
    counts.sort_indices()  # so that sums round as they do in a saved model
    return counts


def _growing() -> Vocabulary:
    return defaultdict(itertools.count().__next__)


def _count(rows: Iterable[Iterable[str]], vocabulary: Vocabulary) -> sparse.csr_matrix:
    columns, ends, is_fixed = array("i"), [0], not isinstance(vocabulary, defaultdict)
    for row in rows:
        known = filter(vocabulary.__contains__, row) if is_fixed else row
        columns.extend(map(vocabulary.__getitem__, known))
        ends.append(len(columns))
    ones, shape = np.ones(len(columns), np.float32), (len(ends) - 1, len(vocabulary))
    counts = sparse.csr_matrix((ones, columns, ends), shape)
    counts.sum_duplicates()
    return counts


def _batches(texts: pd.Series) -> int:
    return 1 + sum(map(len, texts)) // BATCH_CHARACTERS
