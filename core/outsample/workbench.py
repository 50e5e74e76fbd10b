"""Development rows, encoded once for each representation, with the executor that trains on them."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from outsample.api import Features, Sample
from outsample.dataset import Development, Fold, draw
from outsample.encoding import Encoding
from outsample.errors import InputError
from outsample.execution import Executor, JobError
from outsample.jobs import Encoded, FoldJob
from outsample.trials import FoldFit, Plan

MOST_CELLS = 50_000_000  # in one representation; beyond it, large tables train on a sample


class Workbench:
    def __init__(
        self, development: Development, encoding: Encoding, executor: Executor, timeout: float
    ) -> None:
        self.development, self.encoding, self.executor = development, encoding, executor
        self._timeout = timeout

    def submit(
        self,
        plan: Plan,
        fold: int | None,
        seconds: float = math.inf,
        left: float = math.inf,
        steps: int | None = None,
        replay: Sequence[float] = (),
    ) -> Future[FoldFit]:
        """Train on one fold, or on all rows, in about `seconds` and within `left` from now."""
        finish_by = time.time() + left
        representation = plan.triple.hypothesis.representation
        key = f"{representation} of {len(self.development.rows)} rows"
        if key not in self.executor.shared:
            try:
                self.executor.share(key, self._encode(representation))
            except InputError as error:
                failed: Future[FoldFit] = Future()
                failed.set_exception(JobError(str(error)))
                return failed
        task = self.development.question.task
        job = FoldJob(plan, task, key, fold, seconds, finish_by, steps, replay)
        return self.executor.submit(job, min(self._timeout, 2 * seconds + 1))

    def _encode(self, representation: str) -> Encoded:
        rows, folds = self.development.rows, self.development.folds
        origins = np.arange(len(rows))
        if folds and len(held_out := self.development.held_out) < len(rows):
            matrix = self._features(origins[:100], representation).matrix
            most = max(len(held_out), int(MOST_CELLS / (matrix.size / matrix.shape[0])))
            origins = np.union1d(held_out, draw(np.setdiff1d(origins, held_out), most))
            folds = tuple(
                Fold(
                    np.flatnonzero(np.isin(origins, fold.train)),
                    np.searchsorted(origins, fold.held_out),
                )
                for fold in folds
            )
        sample = Sample(self._features(origins, representation), rows.truth.take(origins))
        return Encoded(sample, folds, origins)

    def _features(self, positions: np.ndarray, representation: str) -> Features:
        inputs = self.development.rows.inputs.iloc[positions]
        return self.encoding.transform(inputs, [representation])[representation]
