"""Clustering: the task, its classes, its loss, its check and its charts."""

from outsample.api import Check, HypothesisClass, Loss, Task, hookimpl
from outsample_plugins.clustering.check import NoClusters
from outsample_plugins.clustering.hypotheses import GaussianMixture, KMeans
from outsample_plugins.clustering.loss import DescriptionLength
from outsample_plugins.clustering.task import Clustering


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Clustering()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [GaussianMixture(), KMeans()]


@hookimpl
def outsample_losses() -> list[Loss]:
    return [DescriptionLength()]


@hookimpl
def outsample_checks() -> list[Check]:
    return [NoClusters()]
