"""Real packages, installed by pip."""

import json
import os
import subprocess
import sys

import pytest

from outsample import AutoRegressor


@pytest.fixture
def pip_install(tmp_path, monkeypatch):
    def install(folder):
        site, options = tmp_path / "site", ["-q", "--no-deps", "--no-build-isolation", "--no-index"]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, "-t", site, folder], check=True
        )
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    return install


def passes_its_own_tests(folder):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-c",
        os.devnull,
        "tests",
    ]
    return subprocess.run(command, cwd=folder).returncode == 0


def test_a_new_plugin_installs_is_listed_and_passes_its_tests(outsample, pip_install):
    outsample("plugins", "new", "my-learner")
    pip_install(outsample.folder / "my-learner")
    listing = json.loads(outsample("plugins", "--json").stdout)
    (part,) = [part for part in listing["parts"] if part["package"] == "my-learner"]
    assert (part["name"], part["version"]) == ("my-learner", "0.1.0")
    assert "gradients" in part["offers"]
    triple = {"hypothesis": "my-learner", "training_loss": "cost", "optimizer": "pso_local"}
    assert triple in listing["triples"]
    assert triple | {"optimizer": "adam"} not in listing["triples"]
    assert passes_its_own_tests(outsample.folder / "my-learner")
    assert "exists already" in outsample("plugins", "new", "my-learner", code=2).stderr


def test_each_part_of_the_example_combines_with_built_ins(root, outsample, pip_install, line):
    pip_install(root / "examples" / "third_party")
    assert passes_its_own_tests(root / "examples" / "third_party")
    assert "sum of a few slow waves" in outsample("plugins").stdout
    for hypothesis, loss, optimizer in [
        ("fourier", "huber", "adam"),
        ("lightgbm", "log_cosh", "own_procedure"),
        ("network", "squared_error", "rprop"),
        ("fourier", "log_cosh", "rprop"),
    ]:
        model = AutoRegressor(hypothesis=hypothesis, loss=loss, optimizer=optimizer, trials=1)
        assert model.fit(*line).score(*line) > 0.8
        triple = model.leaderboard_.loc[0, ["hypothesis", "training_loss", "optimizer"]]
        assert triple.tolist() == [hypothesis, loss, optimizer]


def test_the_check_command_names_what_is_broken(outsample, install):
    install("""
        class Wrong(Loss):
            name = "wrong"
            def values(self, predictions, truth): return (predictions - truth.values)[..., 0] ** 2
            def gradient(self, scores, truth): return scores - truth.values
        @hookimpl
        def outsample_losses(): return [Wrong()]
    """)
    assert "off from finite differences" in outsample("plugins", "check", "wrong", code=1).stdout
    assert outsample("plugins", "check", "huber").stdout.split() == ["ok", "loss", "huber"]
