"""Errors on held-out groups of images, beside logistic regression on gradient histograms."""

import argparse
from pathlib import Path

import numpy as np
from command import trained
from PIL import Image
from skimage.feature import hog
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsample import Spec, pipeline
from outsample.registry import Registry

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", help="with the columns path, label and track")
parser.add_argument("images", type=Path)
parser.add_argument("folder", help="for the run")
arguments, flags = parser.parse_known_args()
settings = {"target": "label", "group": "track", "images": str(arguments.images.absolute())}
result, _ = trained(
    arguments.folder, arguments.table, *(f"--{k}={v}" for k, v in settings.items()), *flags
)
print(f"ours: {1 - result['metrics']['accuracy']:.2%} wrong of {result['test_rows']}")

spec = Spec(data=arguments.table, **settings)
sides = pipeline.prepare(spec, Registry()).split
for cell in (4, 5, 6):
    train, test = (
        (
            [
                hog(Image.open(p.source).convert("L"), 9, (cell, cell), (2, 2))
                for p in rows.inputs["path"]
            ],
            rows.truth.values.argmax(axis=1),
        )
        for rows in (sides.train.rows, sides.test)
    )
    rule = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)).fit(
        np.array(train[0]), train[1]
    )
    print(f"baseline, cells of {cell} pixels: {1 - rule.score(*test):.2%} wrong")
