from types import SimpleNamespace

import pytest

from outsample import Spec, load_model
from outsample.execution import executor_for
from outsample.report import Run, render
from outsample.stages.evaluate import Inquiry, evaluate
from outsample.stages.fit import fit
from outsample.stages.load import load
from outsample.stages.search import search
from outsample.stages.split import split
from outsample.training.budget import Clock


@pytest.fixture
def learn(registry, tmp_path):
    """The five stages and the report, on a path or a frame. The model is saved and loaded."""

    def learn(data, report=True, **settings):
        if hasattr(data, "to_parquet"):
            data.to_parquet(data := tmp_path / "table.parquet")
        settings = {"trials": 1, "workers": 0, "no_report": not report, **settings}
        spec = Spec.of({"data": data, **settings})
        dataset, clock = load(spec, registry), Clock(spec.seconds)
        sides = split(dataset, spec)
        with executor_for(spec) as executor:
            searched = search(sides.train, spec, registry, executor, clock)
            fitted = fit(searched, spec)
        measured = evaluate(fitted, sides, Inquiry(searched, spec, registry, clock, dataset))
        assert not measured.failures
        fitted.model.save(tmp_path / "model")
        return SimpleNamespace(
            **vars(measured),
            kinds={finding.kind for finding in measured.findings},
            model=load_model(tmp_path / "model"),
            page=report and render(Run("run", sides, searched.trials, fitted, measured, [])),
            sides=sides,
            trials=searched.trials,
        )

    return learn
