"""A pretrained transformer, fine-tuned on the text columns."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from outsample.api import Array, Arrays, Problem
from outsample_plugins.torch import pretrained
from outsample_plugins.torch.transfer import Transfer


class Transformer(Transfer):
    name = "transformer"
    bias = "A network that has learned the language needs little more to learn the answer."
    takes = "texts"
    column_kind = "text"
    example = "transformer:model=distilbert/distilroberta-base"
    batch = 32
    epochs = 3

    tokens: PositiveInt = 128
    """Read from each row, whose text columns are joined."""

    @property
    def step_scale(self) -> float:
        return 0.005

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"model": pretrained.toy_text_model(scratch)})

    def design(self, problem: Problem) -> Arrays:
        return super().design(problem) | pretrained.design(self.folder(), self.tokens)

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.text.layers import TextLayers

        return TextLayers(design)

    def lengths(self, matrix: Array) -> Array:
        return np.array([sum(len(cell or "") for cell in row) for row in matrix])
