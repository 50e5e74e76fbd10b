"""How the time is planned, on the costs that the classes state. Nothing here is trained."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from outsample import Spec, pipeline
from outsample.data.dataset import Fold
from outsample.stages.load import assemble
from outsample.stages.search.ensemble import RunningEnsemble
from outsample.stages.search.study import SearchStudy
from outsample.training.trials import TrialRecord


def study_of(line, registry, rows, cores):
    spec = Spec()
    prepared = pipeline.prepare(spec, registry, examples=assemble(*line, spec, registry))
    shape = replace(prepared.split.train.shape, rows=rows, columns={"number": 30})
    train = replace(prepared.split.train, folds=(Fold(np.arange(100), np.arange(100, 120)),))
    vars(train)["shape"] = replace(shape, distinct=[5000] * 30)
    return SearchStudy(train, prepared.parts, spec, timed=True, cores=cores)


def asked_until_idle(study, allowance, first=0, shares=None, most=40):
    ensemble, configs = RunningEnsemble(None, None, shares or {}), []
    while len(configs) < most and (trial := study.ask(first + len(configs), allowance, ensemble)):
        configs.append(trial.config)
    return configs


def test_samples_choose_the_long_fit_which_gets_every_row_and_core(line, registry):
    study = study_of(line, registry, 3_000_000, cores=2)
    screened = asked_until_idle(study, 30)
    assert 3 <= len(screened) < 20
    assert {(config.rows, config.threads) for config in screened} == {(screened[0].rows, 1)}
    assert screened[0].rows < 100_000
    assert sum(bool(getattr(c.triple.hypothesis, "neighbors", 0)) for c in screened) in (1, 2)
    for config in screened:
        seconds = study.costs.seconds(config.triple, config.rows)
        study.tell(TrialRecord(config, "complete", "", seconds, 0, 1, 1), 1, True)
    winner = next(config for config in screened if config.triple.names[0] == "lightgbm")
    (long,) = asked_until_idle(study, 30, len(screened), {winner.number: 1.0}, most=1)
    assert (long.triple, long.threads) == (winner.triple, 2)
    assert (long.rows or 3_000_000) > 10 * winner.rows


def test_more_cores_mean_more_threads_and_rows_for_a_long_table(line, registry):
    studies = [study_of(line, registry, 20_000_000, cores) for cores in (1, 2, 8, 32)]
    triple = asked_until_idle(studies[0], 30, most=1)[0].triple
    sizes = [study.costs.size(triple, 30) for study in studies]
    assert [size.threads for size in sizes] == [1, 2, 8, 32]
    rows = [size.rows or 20_000_000 for size in sizes]
    assert rows == sorted(set(rows))


@pytest.mark.parametrize(("rows", "allowance"), [(20_000, 30), (300_000, 2000)])
def test_with_time_to_spare_32_trials_run_side_by_side_on_every_row(
    line, registry, rows, allowance
):
    configs = asked_until_idle(study_of(line, registry, rows, 32), allowance, most=32)
    assert len(configs) == 32
    assert {config.threads for config in configs} == {1}
    assert sum(config.rows is None for config in configs) > 24


@pytest.mark.parametrize(
    ("rows", "settings", "folds", "held_out", "refit"),
    [
        (30_000, {"budget": 1.5}, 1, 3000, False),
        (30_000, {"budget": 60}, 1, 6000, True),
        (30_000, {"trials": 5}, 2, 6000, True),
        (30_000, {"budget": 1.5, "defaults_of": "0.5"}, 2, 6000, True),
        (30_000, {"budget": 1.5, "cv": 3}, 3, 10_000, True),
        (1000, {"budget": 1.5}, 2, 200, True),
        (80, {"budget": 30, "cv": "holdout"}, 1, 16, False),
        (1000, {"budget": 60}, 5, 200, True),
    ],
)
def test_a_short_budget_spends_less_on_validation(registry, rows, settings, folds, held_out, refit):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3)), columns=list("abc"))
    spec = Spec(**settings)
    examples = assemble(X, (X["a"] * X["b"]).rename("y"), spec, registry)
    train = pipeline.prepare(
        spec, registry.of_run(spec), examples=examples, seals=False
    ).split.train
    assert (len(train.folds), len(train.folds[0].held_out), train.refit) == (folds, held_out, refit)
