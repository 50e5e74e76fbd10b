"""Draws polygons into a folder for each class, and learns to tell them apart.

Further arguments go to `outsample run`, as in `--budget 120`.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from outsample_flows.cli import app

random = np.random.default_rng(0)
for name, sides in {"triangle": 3, "square": 4, "pentagon": 5}.items():
    Path("shapes", name).mkdir(parents=True, exist_ok=True)
    for number in range(300):
        image = Image.fromarray(random.integers(90, size=(48, 48, 3), dtype=np.uint8))
        circle = *random.uniform(18, 30, 2), random.uniform(10, 17)
        colour = tuple(random.integers(120, 256, 3).tolist())
        ImageDraw.Draw(image).regular_polygon(circle, sides, random.uniform(0, 360), colour)
        image.save(f"shapes/{name}/{number}.png")
app(["run", "shapes", *(sys.argv[1:] or ["--budget", "30"])])
