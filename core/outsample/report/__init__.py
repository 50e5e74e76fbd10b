"""A model's report: one HTML file that needs no network."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from outsample.api import Chart
from outsample.errors import figure
from outsample.execution import Executor
from outsample.execution.inline import InlineExecutor
from outsample.report import charts, tables
from outsample.report.job import SECONDS_TO_HANG, DrawingJob

if TYPE_CHECKING:  # the worker that draws imports this package, and has no use for the stages
    from outsample.assessment import Assessed
    from outsample.data.dataset import Rows
    from outsample.model import Model
    from outsample.pipeline import Run
    from outsample.stages.evaluate.diagnostics import Diagnostics
    from outsample.stages.evaluate.measurement import Measurement

MOST_TRIALS = 25
STANDING = re.compile("<!--standing-->.*?<!--/standing-->", re.DOTALL)


def _as_parsed(name: str, levels: Iterable[str]) -> list[str]:
    return list(levels)


@dataclass(frozen=True)
class Contents:
    """What a report is made from. Only a training run's has a `run`."""

    name: str
    facts: Mapping[str, str]
    """Which data and run it is of, by the heading of each."""
    model: "Model"
    measured: "Measurement"
    rows: "Rows"
    notes: Sequence[str]
    diagnostics: "Diagnostics"
    run: "Run | None" = None
    spelled: tables.Spelled = _as_parsed
    date: str = field(default_factory=lambda: time.strftime("%Y-%m-%d %H:%M %Z"))

    @staticmethod
    def of_run(run: "Run", name: str, facts: Mapping[str, str] = {}) -> "Contents":
        measured, dataset = run.evaluation, run.dataset
        notes = [*dataset.notes, *run.remarks, *measured.remarks]
        facts = {**_data(run), **facts}
        test, model = run.split.test, run.fitted.model
        return Contents(
            name, facts, model, measured, test, notes, run.diagnostics, run, dataset.spelled
        )

    @staticmethod
    def of_assessed(done: "Assessed", name: str, facts: Mapping[str, str] = {}) -> "Contents":
        facts = {**facts, **_data(done)}
        given = done.model, done.measured, done.rows, done.notes, done.diagnostics
        return Contents(name, facts, *given, spelled=done.dataset.spelled)


def _data(source: "Run | Assessed") -> dict[str, str]:
    where = " and ".join(filter(None, [source.spec.data, source.spec.test])) or "a table in memory"
    dataset = source.dataset
    return {"Data": f"{where}: {dataset.size:,} rows, fingerprint {dataset.fingerprint[:16]}"}


def render(contents: Contents) -> str:
    """The page. Whatever came from the data is escaped, in the text and in the plots."""
    return begin(contents, InlineExecutor())()


def preload(executor: Executor) -> None:
    """Have a worker import Matplotlib now, so that `begin` need not wait for that."""
    executor.submit(DrawingJob(), SECONDS_TO_HANG)


def with_standing(page: str, facts: Mapping[str, str]) -> str:
    """The page, with what is known only once its model is registered: its version and verdict."""
    standing: Any = _templates().get_template("parts.html").module
    return STANDING.sub(lambda _: str(standing.standing(facts)), page, count=1)


def begin(contents: Contents, executor: Executor) -> Callable[[], str]:
    """A worker draws the charts, while the caller goes on. Call the result for the page."""
    evidence, diagnostics, run = contents.measured.evidence, contents.diagnostics, contents.run
    sections, curve = _charts(contents), diagnostics.complexity
    drawn = [
        chart
        for shown in sections.values()
        for chart in shown
        if chart.grid is None and tables.bars_of(chart) is None
    ]
    complexity = charts.complexity(curve, evidence.loss.name) if curve else None
    drawing = executor.submit(job := DrawingJob(drawn, complexity), SECONDS_TO_HANG)

    def page() -> str:
        # A worker may be lost, or be allowed too little memory.
        pictures = job({}) if drawing.exception() else drawing.result()
        problem, rows = contents.model.problem, contents.rows
        described = run.split.train.rows if run else rows
        return (
            _templates()
            .get_template("page.html")
            .render(
                **vars(contents),
                problem=problem,
                evidence=evidence,
                decision=problem.task.decision_rule(evidence.shipped_loss),
                roles={role: column.name for role, column in evidence.test.roles.items()},
                columns=tables.columns(
                    problem,
                    run.model.history if run and problem.schema.series else described.inputs,
                    contents.spelled,
                ),
                comparable=_comparable(contents),
                groups=tables.segment_tables(contents.measured.segments),
                examples=[
                    tables.explained(each, rows, evidence, problem.schema.sources, contents.spelled)
                    for each in diagnostics.examples
                ],
                sections=sections,
                pictures=dict(zip(map(id, [*drawn, complexity]), pictures, strict=False)),
                complexity=complexity,
                trials=_trials(run) if run else [],
                skipped=_skipped(contents),
            )
        )

    return page


def _charts(contents: Contents) -> dict[str, list[Chart]]:
    evidence, diagnostics, run = contents.measured.evidence, contents.diagnostics, contents.run
    problem, test, loss = contents.model.problem, evidence.test, evidence.loss.name
    searched = run.search.trials if run else ()
    return {
        "test": [
            *_history_charts(run),
            *problem.task.charts(test.predictions, test.truth, evidence.shipped_loss),
            *charts.worst_mistakes(contents.rows, evidence, problem),
            *(charts.over_time(run.evaluation.evidence) if run else ()),
            *charts.by_group(evidence),
        ],
        "inputs": [
            *charts.importance(diagnostics.importance, loss),
            *charts.effects(diagnostics.effects, evidence, contents.spelled),
        ],
        "search": [
            *charts.learning(diagnostics.learning, loss),
            *(charts.trials(searched, run.fitted.weights, run.evaluation.evidence) if run else ()),
        ],
    }


def _history_charts(run: "Run | None") -> list[Chart]:
    if run is None or (model := run.model).history is None:
        return []
    evidence = run.evaluation.evidence
    test, loss = evidence.test, evidence.shipped_loss
    task = model.problem.task
    return task.history_charts(model.history, test.predictions, test.truth, loss, model.predictions)


def _trials(run: "Run") -> list[dict[str, Any]]:
    """Those in the model, and then the best of the rest."""
    rows: list[dict[str, Any]] = [
        trial.row()
        | {"weight": run.fitted.weights.get(trial.number, 0.0)}
        | {"bias": trial.config.triple.hypothesis.bias}
        for trial in run.search.trials
    ]
    rows.sort(
        key=lambda row: (
            -row["weight"],
            row["state"],
            row["gap"] is None,
            row["validation_loss"] or 0,
        )
    )
    return rows[: max(MOST_TRIALS, len(run.fitted.weights))]


def _comparable(contents: Contents) -> bool:
    """Whether some input has values or bands to compare, as a text or an image has not."""
    problem, inputs = contents.model.problem, contents.rows.inputs
    kinds = {column.kind for column in problem.schema.columns if column.name in inputs}
    return problem.task.explainable and bool(kinds & {"number", "boolean", "date", "category"})


def _skipped(contents: Contents) -> list[str]:
    diagnostics, model = contents.diagnostics, contents.model
    tabular = (
        model.problem.schema.given and not contents.rows.inputs.select_dtypes(exclude=object).empty
    )
    made: dict[str, object] = {}
    if contents.run:
        made = {"the complexity slider": diagnostics.complexity}
        made["the learning curve"] = diagnostics.learning
    if tabular:
        made["permutation importance"] = diagnostics.importance
    if tabular and model.background is not None and len(model.problem.schema.sources) > 1:
        made |= {"effect curves": diagnostics.effects} if _comparable(contents) else {}
        made["explained rows"] = diagnostics.examples
    return [title for title, shown in made.items() if not shown]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"figure": figure, "bars": tables.bars_of, "shades": tables.shades}
    templates.filters["identity"] = id
    return templates
