"""Encodes free text."""

import unicodedata

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, Encoder, Features

BUCKETS = 2**20
MOST_NGRAMS = 50_000
TOPICS = 48
COMMON_WORDS = 48
ROWS_FOR_TOPICS = 4000
MOST_CHARACTERS = 2000  # read from each cell
CHARACTERS_FOR_SUBWORDS = 600_000  # in a column; more would take seconds to cut up
IDF = "rarity"  # its key in stored models


class NGrams(Encoder):
    """Free text: TF-IDF of hashed n-grams, or their main directions where features are dense."""

    name = "ngrams"
    column_kind = "text"
    alike = ("codes", "scaled", "piecewise")
    width = 101

    def fit(self, columns: pd.DataFrame) -> Arrays:
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

        state: Arrays = {}
        for position, name in enumerate(columns):
            texts, which = _texts(columns[name])
            subwords = np.array(_lengths(texts)[which].sum() <= CHARACTERS_FOR_SUBWORDS)
            counts = _counts(texts, subwords)[which]
            rows_with = np.bincount(counts.indices, minlength=BUCKETS)
            common = np.argsort(-rows_with, kind="stable")[:MOST_NGRAMS]
            kept = common[: max(1, np.sum(rows_with[common] > 1))]
            idf = TfidfTransformer().fit(counts[:, kept].astype(np.float64)).idf_.astype(np.float32)
            sample = _weighted(counts[:: 1 + len(which) // ROWS_FOR_TOPICS], kept, idf)
            topics = randomized_svd(sample, min(TOPICS, *sample.shape), n_iter=2, random_state=0)[2]
            learned = {"subwords": subwords, "kept": kept, IDF: idf, "topics": topics.T}
            state |= {f"{key}{position}": value for key, value in learned.items()}
        return state

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        blocks = []
        for position, name in enumerate(columns):
            texts, which = _texts(columns[name])
            counts = _counts(texts, state[f"subwords{position}"])
            weighted = _weighted(counts, state[f"kept{position}"], state[f"{IDF}{position}"])
            made = [np.log1p(_lengths(texts)[:, None], dtype=np.float32) / 4]
            if representation == "wide":
                made.append(3 * weighted)
            else:
                made.append(4 * (weighted @ state[f"topics{position}"]))
                made.append(4 * weighted[:, :COMMON_WORDS].toarray())
            blocks += [block[which] for block in made]
        return Features.joined([Features(block.astype(np.float32)) for block in blocks])


def _texts(column: pd.Series) -> tuple[list[str], Array]:
    """The distinct texts, and which of them each row has."""
    which, cells = pd.factorize(column, use_na_sentinel=False)
    texts = (text[:MOST_CHARACTERS] if isinstance(text, str) else "" for text in cells.tolist())
    return [" ".join(unicodedata.normalize("NFKC", text).split()) for text in texts], which


def _lengths(texts: list[str]) -> Array:
    return np.array([len(text) for text in texts])


def _counts(texts: list[str], subwords: Array) -> Array:
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import HashingVectorizer

    def hashed(texts: list[str], analyzer: str, sizes: tuple[int, int]) -> Array:
        return HashingVectorizer(
            analyzer=analyzer,
            ngram_range=sizes,
            n_features=BUCKETS,
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
        ).transform(texts)

    counts = hashed(texts, "word", (1, 2))
    if not subwords:
        return counts
    # A text's pieces are those of its words, so each distinct word is cut up once.
    words, places = [text.split() for text in texts], {"": 0}
    found = [places.setdefault(word, len(places)) for each in words for word in each]
    ends = np.cumsum([0, *map(len, words)])
    uses = csr_matrix((np.ones(len(found), np.float32), found, ends), (len(texts), len(places)))
    return counts + (uses @ hashed(list(places), "char_wb", (3, 4))).sorted_indices()


def _weighted(counts: Array, kept: Array, idf: Array) -> Array:
    from sklearn.feature_extraction.text import TfidfTransformer

    tfidf = TfidfTransformer(sublinear_tf=True)
    tfidf.idf_ = idf  # all that fitting learns, and a model stores arrays alone
    return tfidf.transform(counts[:, kept], copy=False)
