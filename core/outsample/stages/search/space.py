"""The search space, as Optuna sees it: the class, its training loss, its optimizer, and theirs.

A categorical parameter cannot change its choices within a study, so each is named under the choices
before it: `hypothesis`, `linear.training_loss`, `linear.log_loss.optimizer`, `linear.penalty`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import optuna

from outsample.api import Part
from outsample.training.trials import TrialRecord
from outsample.training.triples import Triple

P = TypeVar("P", bound=Part)
FAILURES_TO_DROP = 3


@dataclass(frozen=True)
class Candidate:
    origin: Triple
    """As the user allowed it: its parts' settings are the ones that they fixed."""
    triple: Triple
    """With the parameters to try, which may lie outside the search space."""

    @property
    def class_name(self) -> str:
        """The class, with the parameters that the user fixed."""
        return str(self.origin.hypothesis)

    def params(self, tuned: bool) -> dict[str, Any]:
        """As Optuna's parameters. If it is to be `tuned`, only those that choose its parts."""
        params = {name: choice(self.origin) for name, choice in _choices(lambda: self.origin)}
        for scope, _, part in () if tuned else self.scopes():
            params |= {f"{scope}.{key}": value for key, value in _within_space(part).items()}
        return params

    def scopes(self) -> list[tuple[str, Part, Part]]:
        """For the class and the optimizer: its parameters' prefix, its origin, and itself."""
        origin, triple = self.origin, self.triple
        return [
            (self.class_name, origin.hypothesis, triple.hypothesis),
            (f"{self.class_name}.{origin.optimizer}", origin.optimizer, triple.optimizer),
        ]

    def suggested(self, trial: optuna.Trial, tuned: bool) -> "Candidate":
        """With its searched parameters drawn from the trial if `tuned`, and else only recorded."""
        parts: list[Any] = []
        for scope, origin, part in self.scopes():
            fixed = origin.settings
            if not tuned:
                inside = _within_space(part)
                fixed = {key: value for key, value in part if key not in inside} | fixed
            suggestions = Suggestions(trial, scope, fixed)
            part.suggest(suggestions)
            parts.append(part.configured(suggestions.values) if tuned else part)
        return Candidate(self.origin, Triple(parts[0], self.triple.loss, parts[1]))


class SearchSpace:
    """The triples that the user allowed, less those that keep failing."""

    def __init__(self, triples: Sequence[Triple]) -> None:
        self.allowed, self.usable = tuple(triples), list(triples)
        self._failures: Counter[str] = Counter()
        self._worked: set[str] = set()

    def suggest(self, trial: optuna.Trial) -> Triple:
        options = list(self.allowed)
        for name, choice in _choices(lambda: options[0]):
            chosen = trial.suggest_categorical(name, list(dict.fromkeys(map(choice, options))))
            options[:] = [triple for triple in options if choice(triple) == chosen]
        return options[0]

    def candidate(self, triple: Triple) -> Candidate:
        """For a trial from before an interruption."""
        return Candidate(next(each for each in self.allowed if each.allows(triple)), triple)

    def observe(self, candidate: Candidate, record: TrialRecord) -> None:
        """Drop a triple that keeps failing; and its class too, if that has never worked."""
        class_name, origin = candidate.class_name, candidate.origin
        if record.state == "complete":
            self._worked.add(class_name)
        if record.validation_loss is not None:
            del self._failures[class_name], self._failures[str(origin)]
        if record.state != "failed":
            return
        hung = record.reason.startswith("timed out")  # too dear to repeat
        self._failures.update({class_name: 1, str(origin): FAILURES_TO_DROP if hung else 1})
        if self._failures[class_name] >= FAILURES_TO_DROP and class_name not in self._worked:
            self.usable = [each for each in self.usable if str(each.hypothesis) != class_name]
        elif self._failures[str(origin)] >= FAILURES_TO_DROP:
            self.usable = [each for each in self.usable if each is not origin]


def _choices(so_far: Callable[[], Triple]) -> Iterator[tuple[str, Callable[[Triple], str]]]:
    """Each parameter that chooses a part, with a triple's value for it."""

    def loss(triple: Triple) -> str:
        return str(triple.loss or triple.names[1])

    yield "hypothesis", lambda triple: str(triple.hypothesis)
    yield f"{so_far().hypothesis}.training_loss", loss
    yield f"{so_far().hypothesis}.{loss(so_far())}.optimizer", lambda triple: str(triple.optimizer)


class Suggestions:
    """One part's view of an Optuna trial: its names are its own, and fixed ones stay fixed."""

    def __init__(self, trial: optuna.Trial, scope: str, fixed: dict[str, Any]) -> None:
        self._trial, self._scope, self._fixed = trial, scope, fixed
        self.values: dict[str, Any] = {}

    def _take(self, suggest: Any, name: str, *domain: Any, **options: Any) -> Any:
        if name in self._fixed:
            return self._fixed[name]
        self.values[name] = suggest(f"{self._scope}.{name}", *domain, **options)
        return self.values[name]

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> float:
        return float(self._take(self._trial.suggest_float, name, low, high, log=log))

    def suggest_int(self, name: str, low: int, high: int, *, log: bool = False) -> int:
        return int(self._take(self._trial.suggest_int, name, low, high, log=log))

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        return self._take(self._trial.suggest_categorical, name, choices)


class _SpaceProbe:
    """Notes which of a part's present values its own search space contains."""

    def __init__(self, part: Part) -> None:
        self._values = dict(part)
        self.contained: dict[str, Any] = {}

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> Any:
        value = self._values[name]
        if value is not None and low <= value <= high:
            self.contained[name] = value
        return value

    suggest_int = suggest_float

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        if self._values[name] in choices:
            self.contained[name] = self._values[name]
        return self._values[name]


def _within_space(part: Part) -> dict[str, Any]:
    probe = _SpaceProbe(part)
    with suppress(Exception):  # it raises again when the trial is suggested, and fails that trial
        part.suggest(probe)
    return probe.contained
