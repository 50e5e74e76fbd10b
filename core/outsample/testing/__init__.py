"""The contracts as runnable checks, for `outsample plugins check` and for a plugin's own tests.

>>> from outsample.api import Loss
>>> check_part(Registry().get(Loss, "huber"))
"""

import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest import SkipTest

from outsample.api import (
    BarReader,
    Check,
    ColumnKind,
    Encoder,
    Ensembler,
    HypothesisClass,
    Labeler,
    Loss,
    Optimizer,
    Part,
    Source,
    Splitter,
    Task,
)
from outsample.registry import Registry
from outsample.testing import (
    bar_readers,
    checks,
    column_kinds,
    encoders,
    ensemblers,
    hypotheses,
    labelers,
    losses,
    optimizers,
    sources,
    splitters,
    tasks,
)
from outsample.testing.examples import OverrunError, search_space

__all__ = ["check_part", "parts_of", "violations"]

CHECKS: dict[str, Mapping[str, Callable[[Any], None]]] = {
    HypothesisClass.kind: hypotheses.CHECKS,
    Loss.kind: losses.CHECKS,
    Optimizer.kind: optimizers.CHECKS,
    Encoder.kind: encoders.CHECKS,
    Task.kind: tasks.CHECKS,
    Source.kind: sources.CHECKS,
    Labeler.kind: labelers.CHECKS,
    ColumnKind.kind: column_kinds.CHECKS,
    BarReader.kind: bar_readers.CHECKS,
    Check.kind: checks.CHECKS,
    Splitter.kind: splitters.CHECKS,
    Ensembler.kind: ensemblers.CHECKS,
}


def violations(part: Part) -> list[str]:
    """Each way in which the part breaks its contract, as "check: what went wrong"."""
    with tempfile.TemporaryDirectory() as scratch:
        return _violations(Registry().completed(part).miniature(Path(scratch)))


def _violations(part: Part) -> list[str]:
    found: list[str] = []
    for name, check in {**CHECKS[part.kind], "search space": search_space}.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                check(part)
        except OverrunError as error:
            return [*found, f"{name}: {error}"]  # the other checks would hang too
        except AssertionError as error:
            found.append(f"{name}: {error}")
        except Exception as error:
            found.append(f"{name}: raised {type(error).__name__}: {error}")
    return found


def check_part(part: Part) -> None:
    """Fail the calling test if the part breaks its contract; skip it if a library is absent."""
    if part.install_command:
        raise SkipTest(f"{part.name} needs: {part.install_command}")
    if found := violations(part):
        raise AssertionError("\n".join([f"The {part.kind} {part.name} fails:", *found]))


def parts_of(package: str) -> list[Part]:
    """The parts that an installed package offers. Raises LookupError if there are none."""
    registry = Registry()
    if parts := [entry.part for entry in registry if entry.package == package]:
        return parts
    raise LookupError("\n".join([f'No installed part comes from "{package}".', *registry.skipped]))
