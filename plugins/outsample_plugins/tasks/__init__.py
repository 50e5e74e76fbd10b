"""Tasks: what a target and a prediction are."""

from outsample.api import Task, hookimpl
from outsample_plugins.tasks.classification import Classification
from outsample_plugins.tasks.regression import Regression


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Classification(), Regression()]
