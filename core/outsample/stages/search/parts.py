"""What a search is made of, found by name before any time is spent."""

import json
import warnings
from contextlib import suppress
from dataclasses import dataclass
from inspect import isabstract, signature
from types import ModuleType
from typing import Any

import optuna
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from outsample.api import Ensembler, Task
from outsample.data.dataset import TrainingSet
from outsample.errors import InputError, nearest
from outsample.registry import Registry, parse_part
from outsample.spec import Spec
from outsample.spec.section import PartName
from outsample.training.searchable import searchable
from outsample.training.triples import Triple


@dataclass(frozen=True)
class SearchParts:
    triples: tuple[Triple, ...]
    ensembler: Ensembler
    sampler: BaseSampler | None = None
    """None stands for ours, as for the pruner. A search works on a copy of each."""
    pruner: BasePruner | None = None
    remarks: tuple[str, ...] = ()
    """What was left out, in sentences for the user."""

    @staticmethod
    def of(development: TrainingSet, spec: Spec, registry: Registry) -> "SearchParts":
        """Raises InputError for a name or a combination that cannot work."""
        triples, remarks = searchable(development, spec, registry)
        return SearchParts(
            tuple(triples),
            _ensembler(development.problem.task, spec, registry),
            _optuna(optuna.samplers, BaseSampler, spec.sampler, spec.seed),
            _optuna(optuna.pruners, BasePruner, spec.pruner, spec.seed),
            tuple(remarks),
        )


def _ensembler(task: Task, spec: Spec, registry: Registry) -> Ensembler:
    named = [registry.get(Ensembler, spec.ensembler)] if spec.ensembler else registry.all(Ensembler)
    for ensembler in named:
        if task.blendable or not ensembler.averages:
            return ensembler
    raise InputError(
        f'The ensembler "{named[0].name}" averages trials, and the answers of {task.name} cannot '
        "be averaged. Leave out --ensembler."
    )


def _optuna(module: ModuleType, base: type, written: PartName | None, seed: int) -> Any:
    """Optuna's class of that name, in lower case and less its ending: "tpe" for TPESampler."""
    if written is None:
        return None
    kind = base.__name__.removeprefix("Base").lower()
    classes = {
        name.lower().removesuffix(kind): found
        for name in module.__all__
        if isinstance(found := getattr(module, name), type)
        and issubclass(found, base)
        and not isabstract(found)
    }
    name, given = parse_part(written)
    if (found := classes.get(name.lower().removesuffix(kind))) is None:
        raise InputError(f'No {kind} named "{name}". {nearest(name, classes)}')
    usual = {"seed": seed, "warn_independent_sampling": False}
    usual = {key: value for key, value in usual.items() if key in signature(found).parameters}
    try:
        with warnings.catch_warnings(action="ignore"):
            return found(**usual | {key: _typed(value) for key, value in given.items()})
    except (TypeError, ValueError, ImportError) as error:
        raise InputError(f'Cannot set up the {kind} "{name}": {error}') from None


def _typed(value: Any) -> Any:
    with suppress(TypeError, ValueError, AttributeError):
        return json.loads(value.lower())
    return value
