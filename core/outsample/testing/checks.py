"""The checks of a check: it must be quiet on clean runs, and leave its evidence alone."""

from functools import cache

from outsample import pipeline
from outsample.api import Check, Evidence, Finding
from outsample.execution.inline import InlineExecutor
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.testing.examples import datasets, require, unchanged
from outsample.training.budget import Budget


@cache
def _clean_runs(outcomes: tuple[str, ...] | None) -> list[Evidence]:
    registry, runs = Registry(), []
    for dataset in (
        each for outcome in outcomes or ("class", "number") for each in datasets(outcome)
    ):
        usual = dataset.problem.task.outcome in ("class", "number")
        spec = Spec(trials=1 if usual else 6, hypothesis=("linear",) * usual, no_report=True)
        prepared = pipeline.prepare(spec, registry, examples=dataset)
        run = pipeline.train(prepared, registry, InlineExecutor(), Budget(None))
        runs.append(run.evaluation.evidence)
    return runs


def quiet(part: Check) -> None:
    for evidence in _clean_runs(part.outcomes):
        rows = evidence.development
        with unchanged(rows.inputs, rows.truth, evidence.test.inputs, evidence.test.predictions):
            findings = [*part.examine(evidence), *part.assess(evidence)]
            findings += part.watch(evidence.profile, rows.inputs)
        require(all(isinstance(f, Finding) for f in findings), "it gave something but a Finding")
        require(not findings, f"it raises an alarm on clean data: {findings[:1]}")


def no_rows(part: Check) -> None:
    evidence = _clean_runs(part.outcomes)[0]
    require(not part.watch(evidence.profile, evidence.test.inputs[:0]), "it doubts an empty batch")


CHECKS = {"quiet on clean data": quiet, "no rows": no_rows}
