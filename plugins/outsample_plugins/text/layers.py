"""The layers of the network that reads text."""

from typing import Any

import numpy as np
from torch import nn

from outsample.api import Array, Arrays
from outsample_plugins.torch import pretrained


class TextLayers(nn.Module):
    def __init__(self, design: Arrays) -> None:
        super().__init__()
        self._tokenizer = pretrained.tokenizer(design)
        self.body = pretrained.body(design)
        # The words' own vectors are about half of the weights, and few rows would teach each.
        self.body.get_input_embeddings().requires_grad_(False)
        self.head = nn.Linear(self.body.config.hidden_size, len(design["offset"]))

    def forward(self, matrix: Array, noise: np.random.Generator | None) -> Any:
        texts = ["\n".join(filter(None, row)) for row in matrix]
        return self.head(pretrained.embedded(self.body, self._tokenizer, texts))
