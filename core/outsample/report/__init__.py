"""A run's report: one HTML file that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass

from outsample.data.dataset import Split
from outsample.errors import figure
from outsample.report import charts
from outsample.stages.evaluate import Evaluation
from outsample.stages.fit import Fit
from outsample.training.trials import TrialRecord


@dataclass(frozen=True)
class Run:
    name: str
    split: Split
    trials: Sequence[TrialRecord]
    fitted: Fit
    measured: Evaluation
    """From an `evaluate` that was given an inquiry."""
    notes: list[str]


def render(run: Run) -> str:
    """The page. Whatever came from the data is escaped, in the text and in the plots."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from outsample.report.drawing import svg

    measured, fitted, evidence = run.measured, run.fitted, run.measured.evidence
    assert evidence is not None
    task, test, loss = fitted.model.problem.task, evidence.test, evidence.loss.name
    optional = {
        "the complexity slider": measured.complexity,
        "the learning curve": measured.learning,
        "permutation importance": measured.importance,
    }
    on_test_rows = [
        *task.charts(test.predictions, test.truth, fitted.loss),
        *charts.worst_pictures(run.split.test, evidence, fitted),
        *charts.importance(measured.importance, loss),
        *charts.over_time(evidence),
        *charts.by_group(evidence),
    ]
    in_the_search = [
        *charts.learning(measured.learning, loss),
        *charts.trials(run.trials, fitted.weights, evidence),
    ]
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"figure": figure, "svg": svg}
    return templates.get_template("page.html").render(
        run=run,
        measured=measured,
        problem=run.split.train.problem,
        in_words=measured.in_words,
        roles={role: column.name for role, column in test.roles.items()},
        dial=charts.complexity(measured.complexity, loss) if measured.complexity else None,
        sections={"On the test rows": on_test_rows, "The search": in_the_search},
        members=sorted(
            ((fitted.weights[t.number], t) for t in run.trials if t.number in fitted.weights),
            key=lambda pair: -pair[0],
        ),
        skipped=[name for name, made in optional.items() if not made],
    )
