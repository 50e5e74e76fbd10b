"""The checks of a kind of column, on the items that it invents."""

import pickle

import numpy as np
import pandas as pd

from outsample.api import ColumnKind, Item
from outsample.api.column_kind import PLAIN_KINDS
from outsample.data.parsing import items
from outsample.testing.examples import invented, require, table

ITEMS = 8


def declarations(part: ColumnKind) -> None:
    require(part.name not in PLAIN_KINDS, f'"{part.name}" is the name of a plain kind')
    require(getattr(part, "holds", ""), "it does not say what it `holds`")
    require(all(each == each.lower() for each in part.endings), "an ending is not in lower case")
    require(not part.endings or part.overrides(ColumnKind, "open"), "it has endings but no `open`")


def invention(part: ColumnKind) -> None:
    made = invented(part, ITEMS)
    require(all(isinstance(item, Item) for item in made), "it invents what is not an Item")
    require(all(0 <= item.digest < 2**64 for item in made), "a digest is not 64 unsigned bits")
    require(made == invented(part, ITEMS), "one seed gave two sets of items")
    require(len(set(made)) > 1, "all its items have one digest")
    require(made == pickle.loads(pickle.dumps(made)), "its items cannot be sent to a worker")
    like = part.invent(made, np.random.default_rng(1))
    require(like not in made, "it invents a copy of a known item, which the model would store")


def round_trip(part: ColumnKind) -> None:
    """A model stores its probe rows as text, and a server's clients send text."""
    made = invented(part, ITEMS)
    texts = [item.written for item in made]
    require(all(map(part.recognizes, texts)), "it does not recognize what its items write")
    require(list(map(part.parse, texts)) == made, "an item changes once written and parsed")


def recognition(part: ColumnKind) -> None:
    """Every kind is asked about every column of text, so it must decline what is not its own."""
    others = table().astype("str").assign(path="folder/file" + "".join(part.endings[:1]))
    for _, values in others.items():
        require(not items.kind_of(values, [part]), f'it takes "{values[0]}" for its own')
    items.kind_of(pd.Series([[1.0], {"a": 1}]), [part])  # a cell need not be text


def thumbnails(part: ColumnKind) -> None:
    if part.overrides(ColumnKind, "thumbnail"):
        pixels = part.thumbnail(invented(part, 1)[0], 12)
        require(
            pixels.shape == (12, 12, 3) and pixels.dtype == np.uint8, "not (size, size, 3) bytes"
        )


CHECKS = {
    "declarations": declarations,
    "invention": invention,
    "round trip": round_trip,
    "recognition": recognition,
    "thumbnails": thumbnails,
}
