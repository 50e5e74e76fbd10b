"""The plugin API: all that a plugin package may import. Built-ins use nothing else."""

from outsample.api.arrays import Array, Arrays, namespace
from outsample.api.encoder import Encoder, Features
from outsample.api.finding import Finding
from outsample.api.hooks import API_VERSION, hookimpl
from outsample.api.hypothesis import HypothesisClass, Shape, Start
from outsample.api.link import Link
from outsample.api.loss import Loss
from outsample.api.optimizer import Objective, Offer, Optimizer
from outsample.api.parametric import Parametric, Pullback, RiskObjective
from outsample.api.part import Part, Trial
from outsample.api.problem import Problem, Sample, Stopping
from outsample.api.scikit import ScikitLearnClass
from outsample.api.source import Source
from outsample.api.task import Calibration, Claim, Task
from outsample.api.truth import Cases, Label, Truth
from outsample.errors import InputError, SourceUnavailableError, figure, listed, nearest
from outsample.spec.data import DataSpec

__all__ = [
    "API_VERSION",
    "Array",
    "Arrays",
    "Calibration",
    "Cases",
    "Claim",
    "DataSpec",
    "Encoder",
    "Features",
    "Finding",
    "HypothesisClass",
    "InputError",
    "Label",
    "Link",
    "Loss",
    "Objective",
    "Offer",
    "Optimizer",
    "Parametric",
    "Part",
    "Problem",
    "Pullback",
    "RiskObjective",
    "Sample",
    "ScikitLearnClass",
    "Shape",
    "Source",
    "SourceUnavailableError",
    "Start",
    "Stopping",
    "Task",
    "Trial",
    "Truth",
    "figure",
    "hookimpl",
    "listed",
    "namespace",
    "nearest",
]
