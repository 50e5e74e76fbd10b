"""The five stages in their order: load, split, search, fit, evaluate.

The flow, the estimators, `resume` and `reproduce` all call `prepare` and then `train`. They are
apart so that bad input is refused before any server is needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Protocol, TypeVar

from outsample.api import Check
from outsample.data.dataset import Dataset, Split, taken
from outsample.data.parsing.names import match
from outsample.execution import Executor, executor_for
from outsample.model import Model
from outsample.model.record import TrainingRecord
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import Evaluation, evaluate, rows_to_predict
from outsample.stages.evaluate.blocking import unaccepted
from outsample.stages.evaluate.diagnostics import Diagnostics, diagnose
from outsample.stages.evaluate.segments import as_spelled
from outsample.stages.fit import Fit, fit, refit
from outsample.stages.load import load
from outsample.stages.search import Resumed, SearchResult, replay, search
from outsample.stages.search.events import Listener
from outsample.stages.search.parts import SearchParts
from outsample.stages.search.recorded import RecordedMember
from outsample.stages.split import split
from outsample.training.budget import Budget
from outsample.training.runner import FoldRunner
from outsample.training.validation import ValidationPlan

T = TypeVar("T")


class Stage(Protocol):
    """Runs one stage's work under its name. The flow makes a Prefect task of each."""

    def __call__(self, name: str, work: Callable[[], T]) -> T: ...


def directly(name: str, work: Callable[[], T]) -> T:
    return work()


@dataclass(frozen=True)
class Prepared:
    spec: Spec
    dataset: Dataset
    split: Split
    parts: SearchParts


@dataclass(frozen=True)
class Run(Prepared):
    search: SearchResult
    fitted: Fit
    """As it was measured."""
    evaluation: Evaluation
    diagnostics: Diagnostics
    model: Model
    """The one that ships: with `refit`, it has been trained again on the test rows too."""
    remarks: tuple[str, ...]
    """A sentence for the classes that were left out, and for each refit that failed."""


def run(spec: Spec, examples: Dataset | None = None) -> Run:
    """Train and measure a model, with no server and no record."""
    registry = Registry().of_run(spec)
    with executor_for(spec, registry) as executor:
        prepared = prepare(spec, registry, examples=examples)
        return train(prepared, registry, executor, Budget(spec.seconds))


def prepare(
    spec: Spec,
    registry: Registry,
    *,
    usual_task: str | None = None,
    examples: Dataset | None = None,
    seals: bool = True,
    recorded: bool = False,
    stage: Stage = directly,
) -> Prepared:
    """Load and split. Raises InputError for all that can be known to be wrong without training.

    `examples` are rows in memory, in place of the spec's data. Unless it `seals`, no row is kept
    for the test. Where the memory here chose a sample, the spec that is handed on has its
    `max_rows`; so one that was `recorded` reads the same rows on any machine.
    """
    dataset = examples or stage("load", lambda: load(spec, registry, usual_task, recorded))
    pinned = spec.model_copy(update={"max_rows": dataset.max_rows})

    def splitting() -> Prepared:
        sides = split(dataset, ValidationPlan.of(dataset, spec, registry, seals), spec)
        return Prepared(pinned, dataset, sides, SearchParts.of(sides.train, spec, registry))

    return stage("split", splitting)


def train(
    prepared: Prepared,
    registry: Registry,
    executor: Executor,
    budget: Budget,
    *,
    resumed: Resumed | None = None,
    recorded: Sequence[RecordedMember] = (),
    listeners: Sequence[Listener] = (),
    stop: Event | None = None,
    stage: Stage = directly,
) -> Run:
    """Search, fit and evaluate. With `recorded` members, their model is built again instead."""
    spec, dataset, sides, parts = prepared.spec, prepared.dataset, prepared.split, prepared.parts
    development = sides.train  # search and fit are never handed the test rows
    rows, columns = development.rows.inputs.shape
    to_predict, report = rows_to_predict(sides, budget.seconds), not spec.no_report
    budget.reserve_evaluation(rows, columns, to_predict, report, bool(sides.test), executor.cores)

    def searching() -> SearchResult:
        if recorded:
            return replay(recorded, development, spec, registry, executor)
        return search(
            development, parts, spec, registry, executor, budget,
            resumed=resumed, listeners=listeners, stop=stop,
        )  # fmt: skip

    def fitting() -> Fit:
        return fit(searched, development, parts.ensembler, spec, executor, budget, recorded)

    def evaluating() -> tuple[Evaluation, Diagnostics]:
        names = filter(None, (match(given, list(dataset.table)) for given in spec.drop))
        dropped = {name: taken(dataset.table[name], dataset.positions) for name in names}
        checks, trials = registry.all(Check), searched.trials
        measured = evaluate(
            fitted, sides, checks, trials, dropped, budget.seconds, dataset.groupings, spec.coverage
        )
        measured = replace(measured, segments=as_spelled(measured.segments, dataset))
        budget.release("checks")
        if spec.no_report:
            return measured, Diagnostics()
        runner = FoldRunner(development, searched.encoding, executor, None, (), budget.clock)
        pace, last = measured.rows_per_second, not spec.refits
        if budget.rows_to_compare:
            budget.reserve("comparison", budget.rows_to_compare / pace)
        said = measured.evidence.test.predictions
        return measured, diagnose(fitted, sides.test, said, trials, pace, runner, budget, last)

    searched = stage("search", searching)
    shipped = fitted = stage("fit", fitting)
    evaluation, diagnostics = stage("evaluate", evaluating)
    if spec.refits and len(sides.test):
        shipped = stage(
            "refit",
            lambda: refit(
                fitted, searched, development, dataset.rows, spec, registry, executor, budget
            ),
        )
    trained = dataset.rows if shipped.model.refitted else development.rows
    model = replace(
        shipped.model,
        findings=unaccepted(evaluation.findings, spec.accept),
        training=None if dataset.reduction else TrainingRecord.of(dataset, trained, spec),
        history=dataset.reduction.history if dataset.reduction else None,
    )
    return Run(
        spec,
        dataset,
        sides,
        parts,
        searched,
        fitted,
        evaluation,
        diagnostics,
        model,
        (*parts.remarks, *shipped.remarks),
    )
