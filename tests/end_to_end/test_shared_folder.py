"""Runs that meet in one folder, and runs that end badly."""

import json


def test_two_runs_at_once_both_succeed_and_a_name_keeps_its_target(outsample, inline_in, root):
    data = root / "examples" / "penguins.csv"
    arguments = "run", data, "--target", "species", "--trials", 2, "--workers", 1, "--json"
    processes = [outsample.start(*arguments) for _ in range(2)]
    outputs = [process.communicate(timeout=400) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    uris = {json.loads(out)["model_uri"] for out, _ in outputs}
    assert uris == {"models:/penguins/1", "models:/penguins/2"}

    refused = inline_in(outsample.folder)("run", data, "--target", "island", "--trials", 1, code=2)
    assert 'is for classification of "species"' in refused.stderr


def test_a_run_whose_every_trial_fails_is_failed_and_shows_why(inline_in, tmp_path, root, install):
    outsample = inline_in(tmp_path)
    install("""
        class Broken(HypothesisClass):
            name, bias = "broken", "None."
            def fit(self, problem): raise KeyError("no such luck")
            def predict(self, state, features): ...
        @hookimpl
        def outsample_hypothesis_classes(): return [Broken()]
    """)
    data = root / "examples" / "penguins.csv"
    done = outsample("run", data, "--target", "species", "--hypothesis", "broken", code=1)
    assert "No trial succeeded" in done.stderr
    assert "no such luck" in done.stderr
    runs = outsample.mlflow.search_runs(["1"])
    assert {run.info.status for run in runs} == {"FAILED"}
    assert all("no such luck" in run.data.tags["reason"] for run in runs)
    assert not outsample.mlflow.search_registered_models()


def test_a_spec_with_flags_over_it_gives_a_readable_summary(inline_in, tmp_path, penguins):
    outsample = inline_in(tmp_path)
    (outsample.folder / "specs").mkdir()
    penguins.to_parquet(outsample.folder / "specs" / "birds.parquet")
    (outsample.folder / "specs" / "mass.toml").write_text(
        'data = "birds.parquet"\ntarget = "body_mass_g"\ntrials = 50\ndrop = "year"\nrefit = true\n'
    )
    done = outsample("run", "specs/mass.toml", "--trials", 3, "--loss", "absolute_error")
    assert "Task: regression" in done.stderr
    for words in (
        "off by",
        "absolute_error",
        "3 trials",
        "test rows too",
        "outsample predict birds",
    ):
        assert words in done.stdout
