"""A run's report: one HTML file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from outsample.errors import figure
from outsample.pipeline import Run
from outsample.report import charts
from outsample.report.drawing import svg


def render(run: Run, name: str) -> str:
    """The page. Whatever came from the data is escaped, in the text and in the plots."""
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
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"figure": figure, "svg": svg}
    return templates.get_template("page.html").render(
        name=name,
        notes=[*run.dataset.notes, *run.remarks, *measured.remarks],
        failures=[*measured.failures, *diagnostics.failures],
        curve=diagnostics.complexity,
        measured=measured,
        problem=run.split.train.problem,
        in_words=measured.in_words,
        roles={role: column.name for role, column in test.roles.items()},
        complexity=charts.complexity(diagnostics.complexity, loss)
        if diagnostics.complexity
        else None,
        sections={"On the test rows": on_test_rows, "The search": in_the_search},
        members=sorted(
            ((fitted.weights[t.number], t) for t in trials if t.number in fitted.weights),
            key=lambda pair: -pair[0],
        ),
        skipped=[title for title, made in optional.items() if not made],
    )
