"""Optimizers, for every domain. Each knows an objective, and no hypothesis class."""

from outsample.api import Optimizer, hookimpl
from outsample_plugins.optimizers.cma_es import CMAES
from outsample_plugins.optimizers.descent import Adam, AdamW, GradientDescent, Momentum
from outsample_plugins.optimizers.direct import ClosedForm, Exhaustive, OwnProcedure
from outsample_plugins.optimizers.lbfgs import LBFGS
from outsample_plugins.optimizers.shampoo import Shampoo
from outsample_plugins.optimizers.swarms import BinarySwarm, GlobalSwarm, LocalSwarm


@hookimpl
def outsample_optimizers() -> list[Optimizer]:
    return [
        OwnProcedure(),
        ClosedForm(),
        Exhaustive(),
        LBFGS(),
        AdamW(),
        Shampoo(),
        Adam(),
        Momentum(),
        GradientDescent(),
        CMAES(),
        GlobalSwarm(),
        LocalSwarm(),
        BinarySwarm(),
    ]
