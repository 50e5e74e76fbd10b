import pickle

import numpy as np
import pandas as pd
import pytest
import torch

from outsample import InputError
from outsample.api import Family, Loss
from outsample.testing import check_part
from outsample_plugins.amortized.solver import Solver

NEAREST = """
class Nearest(Family):
    "The nearest point of a box."
    name = "nearest"
    parameters = variables = 3
    bounds = ([-1, -1, 0], 1)
    rate = 0.01

    def objective(self, solutions, parameters):
        return 1 + ((solutions - parameters) ** 2).sum(-1)

@hookimpl
def outsample_losses():
    return [Nearest()]
"""
SMALL = {
    "hypothesis": "solution_network:hidden=32,layers=1",
    "optimizer": "adamw:epochs=15,batch=32",
}


@pytest.fixture
def registry(install):
    from outsample.registry import Registry

    install(NEAREST)
    return Registry()


@pytest.fixture
def problems():
    wanted = np.random.default_rng(0).normal(size=(700, 3))
    return pd.DataFrame(wanted).add_prefix("p").assign(solved=wanted.clip([-1, -1, 0], 1).tolist())


@pytest.mark.parametrize("training_loss", ["nearest", "solution_error"])
def test_a_users_family_is_learned_from_its_objective_or_from_examples(
    learn, problems, training_loss
):
    run = learn(
        problems, target="solved", loss="nearest:steps=2", training_loss=training_loss, **SMALL
    )
    assert run.metrics["objective_gap"] < 0.1 * run.baseline_metrics["objective_gap"]
    assert "<h3>What the guess is worth</h3>" in run.page
    solutions = np.array(run.model.predict(100 * problems[["p2", "p1", "p0"]]).tolist())
    assert np.all((solutions >= [-1, -1, 0]) & (solutions <= 1))


def test_either_a_family_or_solved_examples_will_do(learn, problems):
    for run in (
        learn(problems.drop(columns="solved"), report=False, loss="nearest", **SMALL),
        learn(problems, task="optimization", target="solved", **SMALL),
    ):
        assert run.test_loss < 0.8 * run.baseline_loss
        assert run.model.predict(problems[:1])[0] == pytest.approx(problems["solved"][0], abs=0.4)


@pytest.mark.parametrize("name", ["quadratic_program", "double_well"])
def test_written_slopes_are_the_objectives(registry, name):
    family, random = registry.get(Loss, name), np.random.default_rng(0)
    at = (
        torch.tensor(random.normal(size=(4, family.variables))),
        torch.tensor(family.sample(4, random)),
    )
    assert torch.allclose(family.slopes(*at), Solver.slopes(family, *at))


def test_a_family_gets_the_solver_in_checks_and_in_workers(registry):
    family = registry.get(Loss, "nearest:steps=3")
    assert pickle.loads(pickle.dumps(family)) == family
    assert registry.completed(family) is family
    assert family.summary == "The nearest point of a box."
    check_part(type(family).__bases__[0]())  # as its author would make it


def test_problems_that_do_not_suit_the_family_are_refused(learn, problems):
    with pytest.raises(InputError, match="has 50 parameters, but there are 3"):
        learn(problems, loss="quadratic_program")
    with pytest.raises(InputError, match="Name a family of problems with --loss"):
        learn(problems, task="optimization")
    with pytest.raises(InputError, match='"p1" has no value in row 3'):
        learn(problems.assign(p1=problems["p1"].mask(problems.index == 2)), loss="nearest")


def test_a_family_that_is_in_no_package_gets_the_solver(registry):
    class Local(Family):
        name = "local"

        def objective(self, solutions, parameters):
            return solutions.sum(-1)

    assert registry.including([Local()]).get(Loss, "local").differentiable
