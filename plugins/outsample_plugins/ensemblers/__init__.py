"""Ensemblers, which weigh the trials into one model."""

from outsample.api import Ensembler, hookimpl
from outsample_plugins.ensemblers.best import Best
from outsample_plugins.ensemblers.greedy import Greedy


@hookimpl
def outsample_ensemblers() -> list[Ensembler]:
    return [Greedy(), Best()]
