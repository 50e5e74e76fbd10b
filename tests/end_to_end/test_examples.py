import re
import subprocess
import sys

import pytest


@pytest.fixture
def example(root, tmp_path):
    def run(name, *arguments):
        command = [sys.executable, root / "examples" / f"{name}.py", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    return run


def figures(output, label):
    return [float(figure) for figure in re.findall(rf"{label} +(\d\.\d+)", output)]


def test_six_days(example, outsample_with_databases):
    outsample = outsample_with_databases
    assert example("six_days").splitlines()[:5] == [
        "train_loss: 2/6",
        "test_loss: 3/6",
        "gap: 1/6",
        "after up: up",
        "after down: down",
    ]
    (run,) = outsample.mlflow.search_runs(["1"], "metrics.test_loss > 0")
    assert run.data.metrics["gap"] == pytest.approx(1 / 6)


def test_xor(example):
    output = example("xor")
    assert len(plain := figures(output, "log loss")[:-2]) == 9
    assert min(plain) > 0.69
    assert figures(output, "accuracy")[-2:] == [1, 1]


def test_penguin_network(example):
    assert len(accuracies := figures(example("penguin_network", "--seeds", "1"), "accuracy")) == 4
    assert min(accuracies) > 0.93


def test_loans(example):
    constant, zero_one, cost = figures(example("loans", "--trials", "4"), "")
    assert cost < min(0.75 * zero_one, 0.95 * constant)
