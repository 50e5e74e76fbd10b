"""Encoders: from parsed columns to features."""

from outsample.api import Encoder, hookimpl
from outsample_plugins.encoders.booleans import Booleans
from outsample_plugins.encoders.categories import Categories
from outsample_plugins.encoders.cells import Lists, Pictures, Texts
from outsample_plugins.encoders.dates import Dates
from outsample_plugins.encoders.embeddings import Embeddings
from outsample_plugins.encoders.gradients import GradientHistograms
from outsample_plugins.encoders.ngrams import NGrams
from outsample_plugins.encoders.numbers import Numbers


@hookimpl
def outsample_encoders() -> list[Encoder]:
    return [
        Numbers(),
        Booleans(),
        Categories(),
        Dates(),
        NGrams(),
        Embeddings(),
        GradientHistograms(),
        Pictures(),
        Texts(),
        Lists(),
    ]
