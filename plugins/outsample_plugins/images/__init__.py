"""Images as inputs: their columns, the source of image folders, encoders and networks."""

from outsample.api import ColumnKind, Encoder, HypothesisClass, Source, hookimpl
from outsample_plugins.images.encoders import GradientHistograms, Pictures
from outsample_plugins.images.hypotheses import Backbone, ConvNet
from outsample_plugins.images.kind import ImageKind
from outsample_plugins.images.source import Images


@hookimpl
def outsample_column_kinds() -> list[ColumnKind]:
    return [ImageKind()]


@hookimpl
def outsample_sources() -> list[Source]:
    return [Images()]


@hookimpl
def outsample_encoders() -> list[Encoder]:
    return [GradientHistograms(), Pictures()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [ConvNet(), Backbone()]
