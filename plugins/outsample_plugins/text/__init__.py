"""Free text as an input: its encoders, and the transformer."""

from outsample.api import Encoder, HypothesisClass, hookimpl
from outsample_plugins.text.cells import Texts
from outsample_plugins.text.embeddings import Embeddings
from outsample_plugins.text.ngrams import NGrams
from outsample_plugins.text.transformer import Transformer


@hookimpl
def outsample_encoders() -> list[Encoder]:
    return [NGrams(), Embeddings(), Texts()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [Transformer()]
