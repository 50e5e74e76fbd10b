"""Small generated problems, and the comparisons that the checks share."""

import math
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Thread
from typing import Any

import numpy as np
import optuna
import pandas as pd

from outsample.api import (
    Array,
    ColumnKind,
    Item,
    Loss,
    Part,
    Problem,
    Sample,
    Stopping,
    Task,
    Truth,
)
from outsample.api.column_kind import PLAIN_KINDS
from outsample.data.dataset import Dataset
from outsample.model.encoding import Encoding
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load import assemble
from outsample.stages.search.space import Suggestions
from outsample.stages.search.tpe import quiet_study

ROWS, HELD_OUT = 150, 40
SECONDS_PAST_DEADLINE = 5.0


class OverrunError(AssertionError):
    """The part is still running."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


@cache
def table() -> pd.DataFrame:
    """A column of each plain kind, with missing values."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=ROWS),
            "age": random.normal(size=ROWS),
            "colour": random.choice(["red", "green", "blue"], ROWS),
            "new": random.random(ROWS) < 0.5,
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=ROWS), "D"),
            "remark": [f"item {row} is {row % 7} out of ten" for row in range(ROWS)],
        }
    )
    return frame.assign(age=frame["age"].mask(frame.index % 10 == 3))


def invented(kind: ColumnKind, rows: int = ROWS) -> list[Item]:
    random = np.random.default_rng(0)
    return [kind.invent([], random) for _ in range(rows)]


def datasets(outcome: str, kind: str | None = None, loss: Loss | None = None) -> list[Dataset]:
    """For "class", two classes and three; for "number", a positive target; else the task's own.

    The first two have a column of the `kind` too.
    """
    tasks = [task for task in Registry().all(Task) if task.outcome == outcome]
    own_kind = None if kind in PLAIN_KINDS else kind
    needed = [
        t
        for t in tasks
        if t.spec_keys and (own_kind in t.column_kinds or (loss and loss.task == t.name))
    ]
    if needed or outcome not in ("class", "number"):
        tasks = needed or tasks
        return [dataset for task in tasks for dataset in own_datasets(task, loss)]
    frame = table()
    signal = frame["size"] + 2 * frame["new"] + np.random.default_rng(1).normal(0, 0.3, ROWS)
    targets = {
        "class": [signal > 1, pd.qcut(signal, 3, labels=["low", "mid", "high"])],
        "number": [np.exp(signal / 3)],
    }
    extra = {"date": ["day"], "text": ["remark"]}.get(str(kind), [])
    frame = frame[["size", "age", "colour", "new", *extra]]
    if (plugin := Registry().find(ColumnKind, str(kind))) and not plugin.on_request:
        frame = frame.assign(item=[item.written for item in invented(plugin)])
    return [
        assemble(frame, target, Spec(positive=True if target.dtype == bool else None), Registry())
        for target in targets[outcome]
    ]


def own_datasets(task: Task, loss: Loss | None = None) -> list[Dataset]:
    loss = loss or default_loss(task)
    spec = Spec(
        task=task.name, loss={"name": loss.name, **loss.settings}, **task.example_settings()
    )
    return [assemble(frame, target, spec, Registry()) for frame, target in task.examples(loss)]


def problem(
    dataset: Dataset, representation: str, loss: Loss | None, seconds: float = math.inf
) -> Problem:
    rows, task = dataset.rows, dataset.problem.task
    encoding = Encoding.fit(rows, dataset.problem.schema, Registry())
    sample = Sample(encoding.transform(rows.inputs, [representation])[representation], rows.truth)
    train, held_out = sample.take(np.arange(HELD_OUT, ROWS)), sample.take(np.arange(HELD_OUT))
    return Problem(train, held_out, loss, task.baseline(train.truth, loss), 0, Stopping(seconds))


def default_loss(task: Task) -> Loss:
    return Registry().get(Loss, task.default_loss)


def judges(loss: Loss, truth: Truth) -> bool:
    try:
        loss.check(truth)
    except ValueError:
        return False
    return not loss.reads and (loss.task is None or bool(truth.columns))


@contextmanager
def unchanged(*values: Any) -> Iterator[None]:
    before = [_contents(value) for value in values]
    yield
    require(before == [_contents(value) for value in values], "it changed what it was given")


def _contents(value: Any) -> Any:
    if isinstance(value, Sample):
        return _contents(value.features.matrix), _contents(value.truth)
    if isinstance(value, Truth):
        return _contents(value.values), _contents(value.weights)
    if isinstance(value, pd.DataFrame):
        return value.to_csv()
    return (
        value.tobytes()
        if isinstance(value, np.ndarray) and value.dtype != object
        else pickle.dumps(value)
    )


def prompt(work: Callable[[], object]) -> None:
    """Require that work whose deadline has passed soon returns. Other checks report its errors."""

    def attempt() -> None:
        try:
            work()
        except Exception:
            return

    thread = Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(SECONDS_PAST_DEADLINE)
    if thread.is_alive():
        raise OverrunError(f"it was still running {SECONDS_PAST_DEADLINE:g} s past its deadline")


def matches_differences(gradient: Array, differences: Array, tolerance: float) -> None:
    require(gradient.shape == differences.shape, f"its gradient's shape is {gradient.shape}")
    worst = np.abs(gradient - differences).max()
    require(
        worst <= tolerance * (np.abs(differences).max() + 1e-6),
        f"its gradient is off from finite differences by {worst:.3g}",
    )


def search_space(part: Part) -> None:
    study = quiet_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(10):
        suggestions = Suggestions(study.ask(), part.name, {})
        part.suggest(suggestions)
        part.configured(suggestions.values)
