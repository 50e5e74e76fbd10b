"""Development rows, encoded once for each representation, with the executor that trains on them."""

import math
import time
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from outsample.api import Array, Features, Sample, draw
from outsample.data.dataset import TrainingSet
from outsample.data.levels import Levels
from outsample.errors import InputError
from outsample.execution import Executor, JobError
from outsample.execution.inline import InlineExecutor
from outsample.model.encoding import Encoding, FittedEncoder
from outsample.training.budget import Clock
from outsample.training.jobs import Encoded, FoldJob
from outsample.training.trials import FoldFit, TrialConfig

UNTIMED_JOB = 600.0  # seconds, after which a job with no deadline is taken to hang
SEEN_ROWS = 500  # training rows on which a fold's training loss is measured
BLOCK_CELLS = 3_000_000
SMALL_SAMPLE = 60_000  # rows; trials that train on no more share an encoding of just that many
MOST_CELLS = 32_000_000  # in one representation; beyond it, large tables train on a sample


@dataclass(frozen=True)
class FoldRunner:
    """The encoded rows stay with the executor, for any later runner."""

    development: TrainingSet
    encoding: Encoding
    executor: Executor
    timeout: float | None
    reloaded: Collection[str] = ()
    """The classes whose every trial must prove that it can be saved and loaded."""
    clock: Clock = time.monotonic
    _constants: dict[object, Array] = field(default_factory=dict, init=False)
    _alike: dict[object, Features] = field(default_factory=dict, init=False)

    @property
    def _key(self) -> str:
        return f"{self.development.key} by {id(self.encoding)}"

    @property
    def seconds_to_encode(self) -> float:
        """For one row, in the slowest representation so far."""
        ours = (encoded for key, encoded in self.executor.shared.items() if self._key in key)
        return max((encoded.seconds_per_row for encoded in ours), default=0.0)

    def inline(self) -> "FoldRunner":
        """In this process, with no timeout and nothing encoded again."""
        executor = InlineExecutor()
        executor.shared.update(self.executor.shared)
        return replace(self, executor=executor, timeout=math.inf)

    def share(self, config: TrialConfig) -> str:
        """The key of the trial's encoded rows, which are made on first use. Raises InputError."""
        representation, rows = config.triple.hypothesis.representation, len(self.development.rows)
        most = min(rows, SMALL_SAMPLE) if config.rows and config.rows <= SMALL_SAMPLE else rows
        key = f"{representation} of {self._key}, for {most} rows"
        if key not in self.executor.shared:
            self.executor.share(key, self._encode(representation, most))
        return key

    def submit(
        self,
        config: TrialConfig,
        fold: int | None,
        seconds: float = math.inf,
        left: float = math.inf,
        steps: int | None = None,
        replay: Sequence[float] = (),
        rows_to_predict: int = 0,
    ) -> Future[FoldFit]:
        """Train on one fold, or on all rows, in about `seconds` and within `left` from now."""
        finish_by = time.time() + left
        try:
            key = self.share(config)
            constant = self._constant(key, config, fold)
        except (InputError, JobError) as error:
            failed: Future[FoldFit] = Future()
            failed.set_exception(JobError(str(error)))
            return failed
        job = FoldJob(
            config,
            constant,
            min(SEEN_ROWS, self.development.problem.task.sample // 4),
            key,
            fold,
            seconds,
            finish_by,
            steps,
            replay,
            rows_to_predict,
            keeps_state=fold in (None, self.development.shipped_fold),
            reloads=fold == 0 and config.triple.hypothesis.name in self.reloaded,
            clock=self.clock,
        )
        timeout = self.timeout or (UNTIMED_JOB if seconds == math.inf and not replay else math.inf)
        return self.executor.submit(job, min(timeout, 2 * seconds + 1))

    def _constant(self, key: str, config: TrialConfig, fold: int | None) -> Array:
        encoded: Encoded = self.executor.shared[key]
        triple, levels = config.triple, encoded.levels
        known = key, fold, repr(triple.loss), config.rows and (config.rows, config.seed)
        if known not in self._constants:
            truth = levels.differenced(encoded.sample, triple.link).truth
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._constants[known] = self.development.problem.task.baseline(
                        truth.take(encoded.rows(config, fold)), levels.judging(triple.loss)
                    )
            except Exception as error:
                raise JobError.of(error) from error
        return self._constants[known]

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
        places = tuple((place[f.train[kept[f.train]]], place[f.held_out]) for f in folds)
        began, parts = self.clock(), []
        for at, fitted in enumerate(self.encoding.encoders):
            for offer in fitted.offers(representation):
                key = at, offer, len(origins)
                parts.append(self._alike.get(key) or self._in_blocks(fitted, offer, origins))
                if offer in fitted.encoder.alike:
                    self._alike[key] = parts[-1]
        features, pace = Features.joined(parts), (self.clock() - began) / len(origins)
        levels = Levels.of(self.development.problem, rows.inputs).take(origins)
        return Encoded(Sample(features, rows.truth.take(origins)), places, origins, levels, pace)

    def _in_blocks(self, fitted: FittedEncoder, offer: str, rows: Array) -> Features:
        """Blocks keep the encoder's temporary arrays small."""
        columns = self.development.rows.inputs[fitted.columns]
        encode = partial(fitted.encoder.transform, fitted.state)
        width = encode(columns.iloc[:1], offer).matrix.size
        blocks = np.array_split(rows, min(len(rows), 1 + len(rows) * width // BLOCK_CELLS))
        return Features.stacked([encode(columns.iloc[block], offer) for block in blocks])

    def _features(self, positions: np.ndarray, representation: str) -> Features:
        inputs = self.development.rows.inputs.iloc[positions]
        return self.encoding.transform(inputs, [representation])[representation]
