"""A run's report: one HTML file that needs no network."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from outsample.errors import figure
from outsample.execution import Executor
from outsample.execution.inline import InlineExecutor
from outsample.report import charts
from outsample.report.job import SECONDS_TO_HANG, DrawingJob

if TYPE_CHECKING:  # the worker that draws imports this package, and has no use for the stages
    from outsample.pipeline import Run


def render(run: "Run", name: str) -> str:
    """The page. Whatever came from the data is escaped, in the text and in the plots."""
    return begin(run, name, InlineExecutor())()


def preload(executor: Executor) -> None:
    """Have a worker import Matplotlib now, so that `begin` need not wait for that."""
    executor.submit(DrawingJob(), SECONDS_TO_HANG)


def begin(run: "Run", name: str, executor: Executor) -> Callable[[], str]:
    """A worker draws the charts, while the caller goes on. Call the result for the page."""
    measured, fitted, diagnostics = run.evaluation, run.fitted, run.diagnostics
    evidence, trials = measured.evidence, run.search.trials
    task, test, loss = fitted.model.problem.task, evidence.test, evidence.loss.name
    optional = {
        "the complexity slider": diagnostics.complexity,
        "the learning curve": diagnostics.learning,
        "permutation importance": diagnostics.importance,
    }
    on_test_rows = [
        *task.charts(test.predictions, test.truth, fitted.loss),
        *charts.worst_mistakes(run.split.test, evidence, fitted),
        *charts.importance(diagnostics.importance, loss),
        *charts.over_time(evidence),
        *charts.by_group(evidence),
    ]
    in_the_search = [
        *charts.learning(diagnostics.learning, loss),
        *charts.trials(trials, fitted.weights, evidence),
    ]
    complexity = charts.complexity(diagnostics.complexity, loss) if diagnostics.complexity else None
    job = DrawingJob((*on_test_rows, *in_the_search), complexity)
    drawing = executor.submit(job, SECONDS_TO_HANG)

    def page() -> str:
        # A worker may be lost, or be allowed too little memory.
        pictures = iter(job({}) if drawing.exception() else drawing.result())
        sections = {
            title: [(chart, next(pictures)) for chart in shown]
            for title, shown in (("On the test rows", on_test_rows), ("The search", in_the_search))
        }
        templates = Environment(
            loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
        )
        templates.filters["figure"] = figure
        return templates.get_template("page.html").render(
            name=name,
            notes=[*run.dataset.notes, *run.remarks, *measured.remarks],
            failures=[*measured.failures, *diagnostics.failures],
            curve=diagnostics.complexity,
            measured=measured,
            problem=run.split.train.problem,
            in_words=measured.in_words,
            roles={role: column.name for role, column in test.roles.items()},
            complexity=complexity,
            complexity_picture=next(pictures, None),
            sections=sections,
            members=sorted(
                ((fitted.weights[t.number], t) for t in trials if t.number in fitted.weights),
                key=lambda pair: -pair[0],
            ),
            skipped=[title for title, made in optional.items() if not made],
        )

    return page
