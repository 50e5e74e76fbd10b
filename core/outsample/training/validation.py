"""The validation plan. It alone reads what a class's being `costly` means for a run."""

from dataclasses import dataclass

from outsample.api import HypothesisClass, SplitRows, Splitter
from outsample.data.dataset import Dataset, shape_of
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.training.budget import TRIAL_SHARE
from outsample.training.searchable import misfit


@dataclass(frozen=True)
class ValidationPlan:
    """How rows are held out."""

    splitters: tuple[Splitter, ...]
    """The one that the user named, or else all that are installed."""
    named: bool
    costly: bool
    """Whether a class will be searched whose fits are too dear to repeat on several folds."""
    seals: bool
    """Whether there are test rows. The estimators use every row."""

    @staticmethod
    def of(
        dataset: Dataset, spec: Spec, registry: Registry, seals: bool = True
    ) -> "ValidationPlan":
        problem, named = (
            dataset.problem,
            [registry.get(HypothesisClass, n) for n in spec.hypothesis],
        )
        costly = any(
            each.costly
            and not (misfit(each, problem) or each.unsuited(shape_of(problem, dataset.rows)))
            for each in named or registry.all(HypothesisClass)
        )
        splitters = [registry.get(Splitter, spec.cv)] if spec.cv else registry.all(Splitter)
        return ValidationPlan(tuple(splitters), bool(spec.cv), costly, seals)

    def splitter_for(self, rows: SplitRows) -> Splitter:
        for splitter in self.splitters:
            if self.named or splitter.suits(rows):
                return splitter
        raise InputError("No installed splitter suits these rows. Name one with --cv.")


@dataclass(frozen=True)
class FitLimits:
    """What one fit of a class may use."""

    subsamples: bool
    """Whether it may be fitted on a sample of the rows, to save time or to draw a curve.
    One that may not gets every core."""
    budget_share: float

    @staticmethod
    def of(hypothesis: HypothesisClass, averaged: bool = True) -> "FitLimits":
        """Where trials are not `averaged`, one long fit is worth more than two short ones."""
        if hypothesis.costly:
            return FitLimits(False, TRIAL_SHARE if averaged else 1.0)
        return FitLimits(True, TRIAL_SHARE)
