"""TrainingSet rows, encoded once for each representation, with the executor that trains on them."""

import math
import time
import uuid
from collections.abc import Collection, Sequence
from concurrent.futures import Future

import numpy as np

from outsample.api import Features, Sample
from outsample.data.dataset import Fold, TrainingSet, draw
from outsample.data.time.levels import Levels
from outsample.errors import InputError
from outsample.execution import Executor, JobError
from outsample.model.encoding import Encoding
from outsample.training.jobs import Encoded, FoldJob
from outsample.training.trials import FoldFit, TrialConfig

UNTIMED_JOB = 600.0  # seconds, after which a job with no deadline is taken to hang
BLOCK_CELLS = 1_000_000
SMALL_SAMPLE = 60_000  # rows; plans that train on no more share an encoding of just that many
MOST_CELLS = 32_000_000  # in one representation; beyond it, large tables train on a sample


class FoldRunner:
    def __init__(
        self,
        development: TrainingSet,
        encoding: Encoding,
        executor: Executor,
        timeout: float | None,
        reloaded: Collection[str] = (),
    ) -> None:
        """Each trial of a class named in `reloaded` proves that it can be saved and loaded."""
        self.development, self.encoding, self.executor = development, encoding, executor
        self._timeout, self._reloaded = timeout, reloaded
        self._key = uuid.uuid4().hex  # an executor may serve other rows too
        self.seconds_to_encode = 0.0
        """For one row, in the slowest representation so far."""

    def on(self, executor: Executor) -> "FoldRunner":
        """The same rows, with no timeout and nothing encoded again, on another executor."""
        other = FoldRunner(self.development, self.encoding, executor, math.inf)
        other._key = self._key
        executor.shared.update(self.executor.shared)
        return other

    def submit(
        self,
        config: TrialConfig,
        fold: int | None,
        seconds: float = math.inf,
        left: float = math.inf,
        steps: int | None = None,
        replay: Sequence[float] = (),
        rows_to_score: int = 0,
    ) -> Future[FoldFit]:
        """Train on one fold, or on all rows, in about `seconds` and within `left` from now."""
        finish_by = time.time() + left
        representation = config.triple.hypothesis.representation
        rows = len(self.development.rows)
        most = min(rows, SMALL_SAMPLE) if config.rows and config.rows <= SMALL_SAMPLE else rows
        key = f"{representation} of {self._key}, for {most} rows"
        if key not in self.executor.shared:
            try:
                self.executor.share(key, self._encode(representation, most))
            except InputError as error:
                failed: Future[FoldFit] = Future()
                failed.set_exception(JobError(str(error)))
                return failed
        task = self.development.problem.task
        job = FoldJob(
            config,
            task,
            key,
            fold,
            seconds,
            finish_by,
            steps,
            replay,
            rows_to_score,
            keeps_state=fold in (None, self.development.shipped_fold),
            reloads=fold == 0 and config.triple.hypothesis.name in self._reloaded,
        )
        timeout = self._timeout or (UNTIMED_JOB if seconds == math.inf and not replay else math.inf)
        return self.executor.submit(job, min(timeout, 2 * seconds + 1))

    def _encode(self, representation: str, most: int) -> Encoded:
        """The held-out rows, and at most `most` others."""
        rows, folds = self.development.rows, self.development.folds
        matrix = self._features(np.arange(min(100, len(rows))), representation).matrix
        width = max(1, matrix.size // matrix.shape[0])
        kept = np.zeros(len(rows), bool)
        for fold in folds:
            kept[fold.held_out] = True
        kept[draw(np.flatnonzero(~kept), min(most, MOST_CELLS // width))] = True
        origins, place = np.flatnonzero(kept), np.cumsum(kept) - 1
        folds = tuple(Fold(place[f.train[kept[f.train]]], place[f.held_out]) for f in folds)
        # Blocks keep the encoders' temporary arrays small.
        blocks = np.array_split(origins, min(len(origins), 1 + len(origins) * width // BLOCK_CELLS))
        began = time.monotonic()
        features = Features.stacked([self._features(block, representation) for block in blocks])
        pace = (time.monotonic() - began) / len(origins)
        self.seconds_to_encode = max(self.seconds_to_encode, pace)
        levels = Levels.of(self.development.problem.schema, rows.inputs).take(origins)
        return Encoded(Sample(features, rows.truth.take(origins)), folds, origins, levels)

    def _features(self, positions: np.ndarray, representation: str) -> Features:
        inputs = self.development.rows.inputs.iloc[positions]
        return self.encoding.transform(inputs, [representation])[representation]
