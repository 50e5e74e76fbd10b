"""The plugin API: all that a plugin package may import. Built-ins use nothing else."""

from outsample.api.arrays import Array, Arrays, as_numbers, draw, namespace, padded
from outsample.api.bar_reader import BarReader, Lookback
from outsample.api.boosting import Booster, LossDerivatives
from outsample.api.chart import Chart, Grid, Marks, Panel
from outsample.api.check import Assessment, Check, Evidence, Observed, Scored
from outsample.api.column_kind import ColumnKind
from outsample.api.data_spec import DataSpec
from outsample.api.derived import Derivation, Derived
from outsample.api.encoder import Encoder, Features
from outsample.api.ensembler import Ensembler, Scorer, weighted_mean
from outsample.api.family import Family
from outsample.api.finding import Finding
from outsample.api.grouped_loss import GroupedLoss
from outsample.api.histogram import Histogram
from outsample.api.hooks import API_VERSION, hookimpl
from outsample.api.hypothesis import Capacity, HypothesisClass, Shape, Start
from outsample.api.items import IMAGE_ENDINGS, ArrayItem, Item, Picture
from outsample.api.labeler import Bars, Labeler, Labels
from outsample.api.link import Link
from outsample.api.loss import Loss
from outsample.api.optimizer import Objective, Offer, Optimizer
from outsample.api.parametric import Parametric, Pullback, RiskObjective
from outsample.api.part import Part, Trial
from outsample.api.problem import Problem, Sample, Stopping
from outsample.api.scikit import ScikitLearnClass
from outsample.api.segment import Segment
from outsample.api.source import Source, Table
from outsample.api.splitter import SplitRows, Splitter
from outsample.api.task import Calibration, Claim, Queries, Reduction, Side, Task
from outsample.api.truth import Cases, Label, Truth
from outsample.errors import InputError, RowsError, SourceUnavailableError, figure, listed, nearest

__all__ = [
    "API_VERSION",
    "IMAGE_ENDINGS",
    "Array",
    "ArrayItem",
    "Arrays",
    "Assessment",
    "BarReader",
    "Bars",
    "Booster",
    "Calibration",
    "Capacity",
    "Cases",
    "Chart",
    "Check",
    "Claim",
    "ColumnKind",
    "DataSpec",
    "Derivation",
    "Derived",
    "Encoder",
    "Ensembler",
    "Evidence",
    "Family",
    "Features",
    "Finding",
    "Grid",
    "GroupedLoss",
    "Histogram",
    "HypothesisClass",
    "InputError",
    "Item",
    "Label",
    "Labeler",
    "Labels",
    "Link",
    "Lookback",
    "Loss",
    "LossDerivatives",
    "Marks",
    "Objective",
    "Observed",
    "Offer",
    "Optimizer",
    "Panel",
    "Parametric",
    "Part",
    "Picture",
    "Problem",
    "Pullback",
    "Queries",
    "Reduction",
    "RiskObjective",
    "RowsError",
    "Sample",
    "ScikitLearnClass",
    "Scored",
    "Scorer",
    "Segment",
    "Shape",
    "Side",
    "Source",
    "SourceUnavailableError",
    "SplitRows",
    "Splitter",
    "Start",
    "Stopping",
    "Table",
    "Task",
    "Trial",
    "Truth",
    "as_numbers",
    "draw",
    "figure",
    "hookimpl",
    "listed",
    "namespace",
    "nearest",
    "padded",
    "weighted_mean",
]
