"""Encoders of numbers, booleans, categories and dates. Their order is the features'."""

from outsample.api import Encoder, hookimpl
from outsample_plugins.encoders.booleans import Booleans
from outsample_plugins.encoders.categories import Categories
from outsample_plugins.encoders.dates import Dates
from outsample_plugins.encoders.monotone import Decreasing, Increasing
from outsample_plugins.encoders.numbers import Numbers


@hookimpl
def outsample_encoders() -> list[Encoder]:
    return [
        Numbers(),
        Booleans(),
        Categories(),
        Dates(),
        Increasing(),
        Decreasing(),
    ]
