from types import SimpleNamespace

import pytest

from outsample import Spec, load_model, pipeline
from outsample.report import Contents, render


@pytest.fixture
def learn(registry, tmp_path):
    """The five stages and the report, on a path or a frame. The model is saved and loaded."""

    def learn(data, report=True, **settings):
        if hasattr(data, "to_parquet"):
            data.to_parquet(data := tmp_path / "table.parquet")
        settings = {"trials": 1, "workers": 0, "no_report": not report, **settings}
        run = pipeline.run(Spec.of({"data": data, **settings}))
        assert not run.evaluation.failures
        assert not run.diagnostics.failures
        run.model.save(tmp_path / "model")
        return SimpleNamespace(
            **vars(run.evaluation) | vars(run.diagnostics),
            test=run.evaluation.evidence.test,
            kinds={finding.kind for finding in run.evaluation.findings},
            model=load_model(tmp_path / "model"),
            page=report and render(Contents.of_run(run, "run")),
            sides=run.split,
            trials=run.search.trials,
        )

    return learn
