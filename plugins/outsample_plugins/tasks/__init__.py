"""Classification and regression, and the base classes that tasks of several domains share."""

from outsample.api import Task, hookimpl
from outsample_plugins.tasks.classification import Classification
from outsample_plugins.tasks.regression import Regression


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Classification(), Regression()]
