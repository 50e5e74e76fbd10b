"""The task's calibration of out-of-fold predictions, unless it is only one fold's own bias."""

import numpy as np

from outsample.api import Array, Calibration
from outsample.data.dataset import TrainingSet

MATERIAL = 0.02  # as a share of the loss


def calibration_of(predictions: Array, development: TrainingSet) -> Calibration:
    """The predictions are for the first folds, or for all.

    A fold that holds out a whole region is off by what its model could not know, which the refit
    does know. So where folds may differ, a large correction must carry from some to the others.
    """
    task, loss = development.problem.task, development.problem.loss
    truth = development.held_out_truth.take(slice(len(predictions)))
    calibration = task.calibrate(predictions, truth, loss)
    sizes = [len(fold.held_out) for fold in development.folds]
    fold = np.repeat(np.arange(len(sizes)), sizes)[: len(predictions)]
    if not (development.folds_differ and calibration and fold.any()):
        return calibration
    plain = float(loss.risk(predictions, truth))
    if loss.risk(task.adjust(predictions, calibration), truth) > plain - MATERIAL * abs(plain):
        return calibration
    carried = predictions.copy()
    for own in (fold == each for each in np.unique(fold)):
        theirs = task.calibrate(predictions[~own], truth.take(np.flatnonzero(~own)), loss)
        carried[own] = task.adjust(predictions[own], theirs)
    return calibration if loss.risk(carried, truth) < plain else {}
