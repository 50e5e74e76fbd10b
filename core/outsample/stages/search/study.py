"""The Optuna study: suggests each trial's parameters, and learns which were useful."""

from collections.abc import Sequence
from typing import Any, TypeVar

import optuna
from optuna.samplers import RandomSampler
from optuna.trial import TrialState

from outsample.api import Part
from outsample.stages.search.sampler import TPEByClass, quiet_study
from outsample.stages.search.starts import Candidate
from outsample.training.trials import TrialRecord
from outsample.training.triples import Triple

P = TypeVar("P", bound=Part)
ROLES = ("hypothesis", "loss", "optimizer")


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


class Study:
    def __init__(self, triples: Sequence[Triple], seed: int, at_random: bool) -> None:
        self._study = quiet_study(RandomSampler(seed) if at_random else TPEByClass(seed))
        self._choices = {
            role: list(dict.fromkeys(str(getattr(triple, role)) for triple in triples))
            for role in ROLES
        }
        self._open: dict[int, optuna.Trial] = {}

    def ask(self, number: int, candidate: Candidate, tune: bool) -> Triple:
        """The candidate's triple, with its searched parameters drawn afresh if `tune`."""
        origin, base = candidate.origin, candidate.triple
        scopes = str(origin.hypothesis), f"{origin.hypothesis}.{origin.optimizer}"
        enqueued: dict[str, Any] = {role: str(getattr(origin, role)) for role in ROLES}
        if not tune:
            for scope, part in zip(scopes, (base.hypothesis, base.optimizer), strict=True):
                enqueued |= {f"{scope}.{k}": v for k, v in _within_space(part).items()}
        self._study.enqueue_trial(enqueued)
        self._open[number] = trial = self._study.ask()
        for role, choices in self._choices.items():
            trial.suggest_categorical(role, choices)

        def drawn(scope: str, fixed: Part, part: P) -> P:
            known = fixed.settings
            if not tune:
                known = {k: v for k, v in part if f"{scope}.{k}" not in enqueued} | known
            suggestions = Suggestions(trial, scope, known)
            part.suggest(suggestions)
            return part.configured(suggestions.values) if tune else part

        return Triple(
            drawn(scopes[0], origin.hypothesis, base.hypothesis),
            base.loss,
            drawn(scopes[1], origin.optimizer, base.optimizer),
        )

    def tell(self, record: TrialRecord, useful: bool) -> None:
        """The latest useful trials rank first: ranked by loss, it would copy one that it has."""
        if (trial := self._open.pop(record.number, None)) is None:
            return  # its search space raised before it was asked for
        if record.validation_loss is None:
            self._study.tell(trial, state=TrialState.FAIL)
        else:
            self._study.tell(trial, -record.number if useful else 1)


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
    part.suggest(probe)
    return probe.contained
