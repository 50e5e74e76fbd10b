"""Tasks: what a target and a prediction are."""

from outsample.api import Task, hookimpl
from outsample_plugins.tasks.classification import Classification
from outsample_plugins.tasks.clustering import Clustering
from outsample_plugins.tasks.hull import Hull
from outsample_plugins.tasks.optimization import Optimization
from outsample_plugins.tasks.regression import Regression
from outsample_plugins.tasks.tour import Tour


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Classification(), Regression(), Clustering(), Tour(), Hull(), Optimization()]
