"""The entry point. Each package below lists its own parts, and imports no large library."""

from outsample_plugins.checks import outsample_checks
from outsample_plugins.encoders import outsample_encoders
from outsample_plugins.hypotheses import outsample_hypothesis_classes
from outsample_plugins.labelers import outsample_labelers
from outsample_plugins.losses import outsample_losses
from outsample_plugins.optimizers import outsample_optimizers
from outsample_plugins.sources import outsample_sources
from outsample_plugins.tasks import outsample_tasks

OUTSAMPLE_API = 1

__all__ = [
    "outsample_checks",
    "outsample_encoders",
    "outsample_hypothesis_classes",
    "outsample_labelers",
    "outsample_losses",
    "outsample_optimizers",
    "outsample_sources",
    "outsample_tasks",
]
