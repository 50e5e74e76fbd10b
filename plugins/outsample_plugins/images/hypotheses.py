"""Networks that read images."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import Arrays, Problem, Shape, Start, Trial
from outsample_plugins.torch import pretrained
from outsample_plugins.torch.neural import Neural
from outsample_plugins.torch.transfer import Transfer


class ImageNetwork(Neural):
    takes = "pictures"
    column_kind = "image"

    size: int = Field(default=40, ge=8, le=1024)
    """Images are stretched to a square of so many pixels a side."""
    distortion: float = Field(default=1.4, ge=0, le=3)
    """How far training images are turned, scaled, shifted, blurred, patched and relit."""
    mirror: bool = False
    """Also train on mirror images, which is wrong where left and right differ."""

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("distortion", 0.5, 2.0)
        trial.suggest_categorical("mirror", [False, True])

    def loader(self) -> Any:
        from outsample_plugins.images.layers import ImageLoader

        return ImageLoader(self.size, self.distortion, self.mirror)


class ConvNet(ImageNetwork):
    name = "convnet"
    bias = "An image is told by small patterns, which mean the same wherever they are."
    batch = 32
    weight_decay = 0.2

    channels: PositiveInt = 16
    """In the first of three stages. Each later one has twice as many."""

    def starts(self, shape: Shape) -> Sequence[Start]:
        (first,) = super().starts(shape)
        mirrored = replace(first, parameters={"mirror": True, "distortion": 1.0}, worth=30)
        return [first, replace(first, parameters={"channels": 24}, worth=60), mirrored]

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"size": 8, "channels": 4})

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.images.layers import Convolutions

        return Convolutions(
            self.loader(), self.channels, int(design["columns"]), len(design["offset"])
        )


class Backbone(ImageNetwork, Transfer):
    name = "backbone"
    bias = "What a network has learned from millions of other images tells these apart too."
    example = "backbone:model=microsoft/resnet-18"
    batch = 32
    epochs = 15

    frozen: bool = False
    """Train only the last layer. Each image then passes through the rest once, undistorted."""
    size: int = Field(default=224, ge=8, le=1024)

    @property
    def step_scale(self) -> float:
        return 0.3 if self.frozen else 0.03

    def miniature(self, scratch: Path) -> Self:
        import torch

        with pretrained.quietly() as library, torch.random.fork_rng():
            torch.manual_seed(0)
            config = library.ResNetConfig(
                embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic"
            )
            library.ResNetModel(config).save_pretrained(scratch)
        return self.configured({"model": str(scratch), "size": 16})

    def design(self, problem: Problem) -> Arrays:
        folder = self.folder()
        path = folder / "preprocessor_config.json"
        said = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        colours = [np.broadcast_to(said.get(key, 0.5), 3) for key in ("image_mean", "image_std")]
        return super().design(problem) | pretrained.design(folder) | {"colours": np.array(colours)}

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.images.layers import Transferred

        return Transferred(self.loader(), self.frozen, design)
