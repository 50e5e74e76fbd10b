"""What each stage did, in words for its task's log."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from outsample.data.dataset import Dataset
from outsample.errors import figure
from outsample.pipeline import Prepared
from outsample.stages.evaluate import Evaluation
from outsample.stages.fit import Fit
from outsample.stages.search import SearchResult


def stage_log(name: str, value: Any) -> list[str]:
    """A line for each entry, from the value that the stage gave."""
    return LOGS[name](value) if name in LOGS else []


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _by_kind(kinds: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())


def _load(dataset: Dataset) -> list[str]:
    inputs = dataset.problem.schema.given
    size = f"{_counted(dataset.size, 'row')} and {_counted(dataset.table.shape[1], 'column')}"
    kinds = _by_kind(Counter(column.kind for column in inputs)) or "none"
    return [f"Loaded {size}. Inputs: {kinds}.", *dataset.notes]


def _split(prepared: Prepared) -> list[str]:
    sides = prepared.split
    development = _counted(len(sides.train.rows), "development row")
    folds, test = _counted(len(sides.train.folds), "fold"), _counted(len(sides.test), "test row")
    purged = f" Purged {_counted(sides.purged, 'row')} between them." * bool(sides.purged)
    return [f"Split into {development} in {folds}, and {test}.{purged}"]


def _search(searched: SearchResult) -> list[str]:
    trials = searched.trials
    complete = (trial for trial in trials if trial.state == "complete")
    best = min(complete, key=lambda trial: trial.validation_loss or 0.0)
    return [
        f"Ran {_counted(len(trials), 'trial')}: {_by_kind(Counter(t.state for t in trials))}."
        + " The user stopped the search." * searched.stopped,
        f"The best validation loss is {figure(best.validation_loss or 0.0)}, "
        f"of trial {best.number}: {best.config.triple}.",
    ]


def _members(fitted: Fit) -> str:
    shares = ", ".join(f"{name} {weight:.0%}" for name, weight in fitted.model.shares.items())
    return f"{_counted(len(fitted.model.members), 'member')}: {shares}"


def _fit(fitted: Fit) -> list[str]:
    trials = f"trial{'s' * (len(fitted.weights) != 1)} {', '.join(map(str, fitted.weights))}"
    return [
        f"The model has {_members(fitted)}, from {trials}. "
        f"Its validation loss is {figure(fitted.validation_loss)}.",
        *fitted.remarks,
    ]


def _evaluate(evaluated: tuple[Evaluation, object]) -> list[str]:
    measured = evaluated[0]
    low, high = map(figure, measured.test_interval)
    findings = [f"Finding, {each.kind}: {each.message}" for each in measured.findings]
    return [
        f"The test loss is {figure(measured.test_loss)} ({low} to {high}), and the baseline's "
        f"{figure(measured.baseline_loss)}.",
        measured.in_words,
        *(findings or ["No findings."]),
    ]


def _refit(fitted: Fit) -> list[str]:
    return [f"Trained again with the test rows too. It has {_members(fitted)}.", *fitted.remarks]


LOGS: dict[str, Callable[[Any], list[str]]] = {
    "load": _load,
    "split": _split,
    "search": _search,
    "fit": _fit,
    "evaluate": _evaluate,
    "refit": _refit,
}
