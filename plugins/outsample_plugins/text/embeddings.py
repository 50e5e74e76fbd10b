"""Encodes free text with a frozen, pretrained network."""

import math
import weakref
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from outsample.api import Array, Arrays, Encoder, Features, InputError
from outsample_plugins.torch import pretrained, tensors
from outsample_plugins.torch.cache import BoundedCache

EXAMPLE = "embeddings:model=sentence-transformers/all-MiniLM-L6-v2"
DIRECTIONS = 48  # given to trees, which are slow on hundreds of features
ROWS_FOR_DIRECTIONS = 1000
BATCH = 32


class Embedder:
    """A loaded network, with the embeddings that it has already computed."""

    def __init__(self, state: Arrays) -> None:
        import torch

        with torch.random.fork_rng():
            self._network = tensors.restored(pretrained.body(state), state)
        self._tokenizer, self._cache = pretrained.tokenizer(state), BoundedCache()

    def __call__(self, columns: pd.DataFrame) -> Array:
        """(rows, columns, width), of unit length."""
        texts = columns.astype(object).to_numpy(object, na_value="").ravel().tolist()
        return self._cache.get(texts, self._embedded).reshape(*columns.shape, -1)

    def _embedded(self, texts: list[str]) -> Array:
        import torch

        order = np.argsort([len(text) for text in texts])  # so that a batch needs little padding
        with torch.no_grad(), tensors.full_precision():
            blocks = [
                pretrained.embedded(self._network, self._tokenizer, [texts[at] for at in block])
                for block in np.array_split(order, math.ceil(len(order) / BATCH))
            ]
        return torch.nn.functional.normalize(torch.cat(blocks)).cpu().numpy()[np.argsort(order)]


_embedders: dict[int, Embedder] = {}


def _embedder(state: Arrays) -> Embedder:
    """The one for this state. It lasts as long as the state does."""
    if (key := id(state["config"])) not in _embedders:
        _embedders[key] = Embedder(state)
        weakref.finalize(state["config"], _embedders.pop, key, None)
    return _embedders[key]


class Embeddings(Encoder):
    """Free text: sentence embeddings, beside the n-grams. It is used once `model` is set."""

    name = "embeddings"
    column_kind = "text"
    requires = pretrained.LIBRARIES

    model: str = ""
    """A name on Hugging Face, which is then downloaded, or a folder."""
    tokens: PositiveInt = 256
    """Read from each cell."""

    @property
    def active(self) -> bool:
        return bool(self.model)

    def prepare(self) -> None:
        import torch

        folder = pretrained.folder_of(self.model, EXAMPLE)
        try:
            design = pretrained.design(folder, self.tokens)
            with torch.random.fork_rng():
                pretrained.embedded(pretrained.body(design), pretrained.tokenizer(design), ["a"])
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f'The model "{self.model}" cannot embed text: {reason}') from None

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"model": pretrained.toy_text_model(scratch)})

    def fit(self, columns: pd.DataFrame) -> Arrays:
        folder = pretrained.folder_of(self.model, EXAMPLE)
        state = pretrained.design(folder, self.tokens)
        state |= tensors.as_arrays(pretrained.trained_weights(folder))
        sample = _embedder(state)(columns[:: 1 + len(columns) // ROWS_FOR_DIRECTIONS])
        mean = sample.mean(axis=0)
        centred = (sample - mean).reshape(-1, mean.shape[1])
        directions = np.linalg.svd(centred, full_matrices=False)[2][:DIRECTIONS].T
        # As long as the n-grams' vector, whichever the model, so that one penalty suits both.
        gain = np.float32(5 / max(np.linalg.norm(centred, axis=1).mean(), 1e-3))
        return state | {"mean": mean, "directions": directions, "gain": np.array(gain)}

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        vectors = state["gain"] * (_embedder(state)(columns) - state["mean"])
        vectors = vectors @ state["directions"] if representation == "codes" else vectors
        return Features(vectors.reshape(len(columns), -1))
