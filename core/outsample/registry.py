"""Finds the installed parts, and turns `name:key=value` into one."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar, cast

import pluggy

from outsample.api import (
    API_VERSION,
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
    hooks,
)
from outsample.errors import InputError, nearest
from outsample.spec.run import RunSpec
from outsample.spec.section import PartName

KINDS: tuple[type[Part], ...] = (
    HypothesisClass,
    Loss,
    Optimizer,
    Task,
    Encoder,
    Source,
    Labeler,
    Check,
    Splitter,
    Ensembler,
    ColumnKind,
    BarReader,
)
KIND_OF_SETTING: dict[str, type[Part]] = {
    "hypothesis": HypothesisClass,
    "optimizer": Optimizer,
    "loss": Loss,
    "training_loss": Loss,
    "encoder": Encoder,
    "task": Task,
    "labeler": Labeler,
    "cv": Splitter,
    "ensembler": Ensembler,
}
"""For each key of a spec that names parts."""
NAME = re.compile(r"[\w-]+")
BUILT_IN = "outsample"
LOCAL = ""  # the package of a part that was given as an object
P = TypeVar("P", bound=Part)


@dataclass(frozen=True)
class Entry:
    part: Part
    package: str
    version: str

    @property
    def third_party(self) -> bool:
        return self.package not in (BUILT_IN, LOCAL)


class Registry:
    """Every part that installed packages offer through the `outsample` entry-point group.

    A plugin that cannot load is left out and named in `skipped`.

    >>> Registry().get(Loss, "quantile:q=0.9").q
    0.9
    """

    def __init__(self) -> None:
        self.skipped: list[str] = []
        self._entries: dict[tuple[str, str], Entry] = {}
        # pluggy's own loader lets one broken import stop all the others.
        for point in sorted(entry_points(group="outsample"), key=_built_ins_first):
            package, version = _distribution(point)
            try:
                parts = _discover(point)
            except (Exception, SystemExit) as error:
                self.skipped.append(
                    f'Skipped the plugin "{point.name}" of {package} {version}: '
                    f"{type(error).__name__}: {error}"
                )
                continue
            for part in parts:
                self._add(Entry(part, package, version))
        for key, entry in self._entries.items():
            self._entries[key] = replace(entry, part=self.completed(entry.part))

    def completed(self, part: P) -> P:
        """The part as runs use it: a loss gets what the tasks of its outcome add."""
        if not isinstance(loss := part, Loss):
            return part
        for task in (entry.part for entry in self if isinstance(entry.part, Task)):
            if task.overrides(Task, "complete") and task.outcome == loss.outcome:
                return cast(P, task.complete(loss))
        return part

    def _add(self, entry: Entry) -> None:
        part = entry.part
        first = self._entries.setdefault((part.kind, part.name), entry)
        if first is not entry:
            raise InputError(
                f'Both {first.package} and {entry.package} offer a {part.kind} named "{part.name}".'
                " Uninstall one, or rename its part."
            )

    def including(self, parts: Iterable[Part]) -> "Registry":
        """A copy that also knows these objects by their names, though no package offers them."""
        wider = copy(self)
        wider._entries = dict(self._entries)
        for part in parts:
            if not NAME.fullmatch(name := getattr(part, "name", "")):
                raise InputError(f"{type(part).__name__} needs a name of letters, digits or _.")
            entry = Entry(wider.completed(part), LOCAL, "")
            known = wider._entries.setdefault((part.kind, name), entry)
            # A task may have completed each, in a subclass of the same name.
            if type(known.part).__name__ != type(entry.part).__name__:
                raise InputError(
                    f"{type(part).__name__} and {type(known.part).__name__} are both named "
                    f'"{name}". Give yours a name of its own.'
                )
        return wider

    def formerly(self, release: str | None = None) -> "Registry":
        """A copy whose parts act as they did in that release, or before any parameter was added."""
        former = copy(self)
        former._entries = self._entries | {
            key: replace(entry, part=entry.part.configured(values))
            for key, entry in self._entries.items()
            if (values := entry.part.former_values(release))
        }
        return former

    def of_run(self, spec: RunSpec) -> "Registry":
        """With the parts as they were when the run began."""
        release = spec.as_of or spec.defaults_of
        return self.formerly(release) if release else self

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def entry(self, part: Part) -> Entry:
        return self._entries[part.kind, part.name]

    def find(self, kind: type[P], name: str) -> P | None:
        entry = self._entries.get((kind.kind, name))
        return cast(P, entry.part) if entry else None

    def all(self, kind: type[P]) -> list[P]:
        """The parts of one kind that can run here, built-ins first."""
        parts = [entry.part for entry in self if entry.part.kind == kind.kind]
        return [cast(P, part) for part in parts if not part.install_command]

    def get(self, kind: type[P], written: PartName) -> P:
        """The part that a user named, with their parameters set."""
        name, parameters = parse_part(written)
        part = self.find(kind, name)
        if part is None:
            known = [entry.part.name for entry in self if entry.part.kind == kind.kind]
            message = f'No {kind.kind} named "{name}". {nearest(name, known)}'
            raise InputError("\n".join([message, *self.skipped]))
        if command := part.install_command:
            raise InputError(f'The {kind.kind} "{name}" needs a library. Install it: {command}')
        return part.configured(parameters)


def parse_part(written: PartName) -> tuple[str, dict[str, Any]]:
    """A part's name and its parameters, as yet unvalidated.

    >>> parse_part("cost:fn=10,fp=1")
    ('cost', {'fn': '10', 'fp': '1'})
    """
    if isinstance(written, dict):
        parameters = dict(written)
        return str(parameters.pop("name", "")), parameters
    name, _, rest = written.partition(":")
    pairs = [pair.partition("=") for pair in rest.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f'Cannot read "{written}". Write it as name:key=value,key=value.')
    keys = [key.strip() for key, _, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f'"{written}" sets "{repeated[0]}" more than once. It takes one value.')
    return name.strip(), {key.strip(): value.strip() for key, _, value in pairs}


def _distribution(point: EntryPoint) -> tuple[str, str]:
    return (point.dist.name, point.dist.version) if point.dist else (point.name, "")


def _built_ins_first(point: EntryPoint) -> tuple[bool, str, str]:
    package = _distribution(point)[0]
    return package != BUILT_IN, package, point.name


def _discover(point: EntryPoint) -> list[Part]:
    plugin = point.load()
    if (wanted := getattr(plugin, "OUTSAMPLE_API", 1)) != API_VERSION:
        raise ImportError(f"it wants plugin API {wanted}, and this Outsample has {API_VERSION}")
    plugins = pluggy.PluginManager("outsample")
    plugins.add_hookspecs(hooks)
    plugins.register(plugin, point.name)
    plugins.check_pending()
    found: list[Part] = []
    for kind in KINDS:
        for parts in getattr(plugins.hook, kind.hook)():
            for part in parts:
                if not isinstance(part, kind):
                    raise TypeError(f"{kind.hook} gave {part!r}, not a {kind.__name__} instance")
                if not NAME.fullmatch(getattr(part, "name", "")) or part.summary is None:
                    raise TypeError(f"{type(part).__name__} needs a name of letters, digits or _")
                found.append(part)
    if not found:
        raise ImportError("it offers no part. Is each hook marked with @hookimpl?")
    return found
