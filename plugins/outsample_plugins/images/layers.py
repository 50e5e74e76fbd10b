"""The layers of the networks that read images."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from outsample.api import Array, Arrays, Picture
from outsample_plugins.torch import pretrained, tensors
from outsample_plugins.torch.cache import BoundedCache


class ImageLoader:
    """Turns pictures into a batch of tensors from 0 to 1, distorted if it is given noise."""

    def __init__(self, size: int, distortion: float, mirror: bool) -> None:
        self.size, self._distortion, self._mirror = size, distortion, mirror
        self._cache = BoundedCache()

    def __call__(self, cells: list[Picture | None], noise: np.random.Generator | None) -> Tensor:
        size = self.size
        blank = np.full((size, size, 3), 128, np.uint8)
        pixels = self._cache.get(cells, lambda new: [p.pixels(size) if p else blank for p in new])
        images = torch.from_numpy(pixels).to(tensors.device()).permute(0, 3, 1, 2) / 255
        return images if noise is None else self._distorted(images, noise)

    def _distorted(self, images: Tensor, noise: np.random.Generator) -> Tensor:
        count, strength = len(images), self._distortion
        turn, zoom, light, gamma = strength * noise.uniform(-1, 1, (4, count))
        maps = strength * noise.uniform(-1, 1, (count, 2, 3)) * [0.07, 0.07, 0.15]
        cos, sin = np.exp(0.15 * zoom) * [np.cos(0.2 * turn), np.sin(0.2 * turn)]
        maps[:, :, :2] += np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        if self._mirror:
            maps[:, 0] *= noise.choice([-1, 1], (count, 1))
        with torch.autocast(images.device.type, enabled=False):
            grid = nn.functional.affine_grid(images.new_tensor(maps), list(images.shape), False)
            moved = nn.functional.grid_sample(images, grid, "bilinear", "border", False)
        # Blurred by a share of the local mean, and with a patch hidden.
        blur = images.new_tensor(noise.random(count) ** 2 * min(strength, 1))[:, None, None, None]
        moved = moved.lerp(nn.functional.avg_pool2d(moved, 3, 1, 1, count_include_pad=False), blur)
        places = np.linspace(0, 1, images.shape[-1])
        rows, columns = (
            np.abs(places - noise.random((2, count, 1)))
            < noise.uniform(0, 0.18, (2, count, 1)) * strength
        )
        hidden = torch.as_tensor(
            rows[:, None, :, None] & columns[:, None, None], device=images.device
        )
        moved = torch.where(hidden, moved.roll(1, 0).mean((2, 3), keepdim=True), moved)
        gain, power = images.new_tensor(np.exp([0.3 * light, 0.25 * gamma]))[..., None, None, None]
        return torch.clamp(gain * moved**power, 0, 1)


class Convolutions(nn.Module):
    def __init__(self, loader: ImageLoader, channels: int, columns: int, outputs: int) -> None:
        super().__init__()
        self._loader, below = loader, 6
        layers: list[nn.Module] = []
        for above in (channels, 2 * channels, 4 * channels):
            for inputs in (below, above):
                layers += [
                    nn.Conv2d(inputs, above, 3, 1, 1, bias=False),
                    nn.BatchNorm2d(above),
                    nn.ReLU(),
                ]
            layers.append(nn.MaxPool2d(2))
            below = above
        self.body = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout(0.3))
        self.head = nn.Linear(4 * below * columns, outputs)

    def forward(self, matrix: Array, noise: np.random.Generator | None) -> Any:
        images = self._loader(matrix.ravel().tolist(), noise)
        spread, mean = torch.std_mean(images, (1, 2, 3), keepdim=True)
        # At its own contrast a dark image shows its shapes, and as it is, that it is dark.
        both = torch.cat([(images - mean) / (spread + 0.02), 2 * images - 1], dim=1)
        seen = self.body(both.contiguous(memory_format=torch.channels_last))
        return self.head(seen.reshape(len(matrix), -1))


class Transferred(nn.Module):
    def __init__(self, loader: ImageLoader, frozen: bool, design: Arrays) -> None:
        super().__init__()
        self._loader, self._frozen, self._cache = loader, frozen, BoundedCache()
        self._colours = design["colours"][..., None, None]
        self.body = pretrained.body(design).eval().requires_grad_(not frozen)
        with torch.no_grad():
            width = self._pooled(torch.zeros(1, 3, loader.size, loader.size)).shape[1]
        self.head = nn.Linear(width * int(design["columns"]), len(design["offset"]))

    def _pooled(self, images: Tensor) -> Tensor:
        mean, spread = images.new_tensor(self._colours)
        images = ((images - mean) / spread).contiguous(memory_format=torch.channels_last)
        states = self.body(pixel_values=images).last_hidden_state
        pooled = states.mean((2, 3) if states.ndim == 4 else 1).float()
        return nn.functional.layer_norm(pooled, pooled.shape[1:])

    def _once(self, cells: list[Picture | None]) -> Array:
        self.body.eval()
        with tensors.full_precision():  # training and prediction share these
            return self._pooled(self._loader(cells, None)).cpu().numpy()

    def forward(self, matrix: Array, noise: np.random.Generator | None) -> Any:
        cells = matrix.ravel().tolist()
        if self._frozen:
            seen = torch.from_numpy(self._cache.get(cells, self._once)).to(tensors.device())
        else:
            seen = self._pooled(self._loader(cells, noise))
        return self.head(seen.reshape(len(matrix), -1))
