"""Each check can fail."""

import pickle
import time

import numpy as np
import pytest

from outsample.api import Features
from outsample.testing import check_part, examples, violations
from outsample_plugins.encoders.numbers import Numbers
from outsample_plugins.hypotheses.linear import Linear
from outsample_plugins.losses.residuals import SquaredError
from outsample_plugins.optimizers.swarms import GlobalSwarm
from outsample_plugins.sources.parquet import Parquet
from outsample_plugins.tasks.regression import Regression


def noise():
    return np.random.default_rng().normal()


def spoil(array):
    array += 1


def skewed(self, *arguments):
    raw, pullback = Linear.backward(self, *arguments)
    return raw, lambda slopes: 2 * pullback(slopes)


def pickled(self, state, folder):
    (folder / "state").write_bytes(pickle.dumps(state))


def deaf(self, objective):
    for _ in range(100):
        objective.values(objective.start[None])
    return objective.start


BROKEN = [
    ("gradients", SquaredError, "gradient", lambda _, s, t: s - t.values),
    ("shapes", SquaredError, "values", lambda _, p, t: (p - t.values) ** 2),
    ("repeatability", SquaredError, "values", lambda _, p, t: p[..., 0] + noise()),
    ("inputs unchanged", SquaredError, "values", lambda _, p, t: spoil(p) or p[..., 0]),
    ("gradients", Linear, "backward", skewed),
    ("shapes", Linear, "predict", lambda _, s, f: np.zeros(len(f.matrix))),
    ("repeatability", Linear, "expand", lambda _, matrix: matrix + np.float32(noise())),
    ("save and load", Linear, "load", lambda h, f: Linear.load(h, f) | {"scale": 7}),
    ("save and load", Linear, "save", pickled),
    ("inputs unchanged", Linear, "expand", lambda _, matrix: spoil(matrix) or matrix),
    ("search space", Linear, "suggest", lambda _, trial: trial.suggest_int("absent", 1, 2)),
    ("deadline", GlobalSwarm, "minimize", deaf),
    ("shapes", GlobalSwarm, "minimize", lambda _, o: o.start[1:]),
    ("repeatability", GlobalSwarm, "minimize", lambda _, o: o.start + noise()),
    ("inputs unchanged", GlobalSwarm, "minimize", lambda _, o: spoil(o.start) or o.start),
    ("shapes", Numbers, "transform", lambda _, s, c, r: Features(c.to_numpy(np.float32))),
    ("save and load", Numbers, "fit", lambda e, c: Numbers.fit(e, c) | {"code": np.array([print])}),
    ("shapes", Regression, "strata", lambda _, truth: np.zeros(1)),
    ("acceptance", Parquet, "accepts", lambda _, data: True),
]


@pytest.mark.parametrize(("check", "base", "method", "replacement"), BROKEN)
def test_a_broken_part_fails_its_check(check, base, method, replacement):
    part = type("Broken", (base,), {method: replacement, "__module__": __name__})()
    assert check in [violation.partition(":")[0] for violation in violations(part)]


def test_a_class_that_ignores_its_deadline_fails(monkeypatch):
    class Sleepy(Linear):
        def train(self, problem, optimizer):
            time.sleep(5)

    monkeypatch.setattr(examples, "SECONDS_PAST_DEADLINE", 0.1)
    with pytest.raises(AssertionError, match="deadline: it was still running"):
        check_part(Sleepy())


def test_a_part_whose_library_is_absent_is_skipped():
    class Extra(Linear):
        requires = ("absent_library",)

    with pytest.raises(Exception, match="pip install absent_library") as raised:
        check_part(Extra())
    assert raised.typename == "SkipTest"
