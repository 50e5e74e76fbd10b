"""A model as a folder: a versioned JSON manifest, and each member in its library's own format."""

import errno
import json
from collections.abc import Iterable
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from outsample.api import (
    BarReader,
    Calibration,
    ColumnKind,
    Encoder,
    Finding,
    Histogram,
    HypothesisClass,
    Labeler,
    Link,
    Loss,
    Part,
    Task,
)
from outsample.api.arrays import load_arrays, save_arrays
from outsample.atomic import atomic_path
from outsample.data.dataset import ProblemSpec
from outsample.data.schema import Schema
from outsample.errors import DamagedModelError, InputError, SearchError
from outsample.migration import migrated
from outsample.model import estimator, probe
from outsample.model.encoding import Encoding, FittedEncoder
from outsample.model.ensemble import Ensemble, Member, NamedLoss
from outsample.model.estimator import GivenEstimator, UntrustedTypesError
from outsample.model.record import TrainingRecord
from outsample.registry import LOCAL, P, Registry
from outsample.storable import same_predictions

# 2 had the parameters' former names, which `Part.renamed` gives. 3 had no booster with counts,
# crosses or neighbours. 4 had no constraints, threshold, background or record of its training.
# 5 had no forecaster's history.
FORMAT = 6
MANIFEST, BACKGROUND, TRAINING = "manifest.json", "background.parquet", "training.npz"
HISTORY = "history.parquet"


class StoredPart(BaseModel):
    name: str
    package: str
    version: str
    parameters: dict[str, Any]


class StoredMember(BaseModel):
    hypothesis: StoredPart
    link: Link
    weight: float
    calibration: Calibration


class Manifest(BaseModel):
    format: int
    target: str
    table: Schema
    task: StoredPart
    loss: str
    decision: StoredPart | None
    """The loss, if it has a decision rule of its own."""
    column_kinds: list[StoredPart] = []
    bar_reader: StoredPart | None = None
    """An earlier manifest has neither of these, and needs only built-in ones."""
    encoders: list[StoredPart]
    members: list[StoredMember]
    calibration: Calibration
    refitted: bool
    profile: tuple[Histogram, ...] = ()
    findings: tuple[Finding, ...]
    probe_predictions: list[list[float]]


def save(model: Ensemble, folder: str | Path) -> list[str]:
    """Write the folder whole, and load it back, or else write nothing.

    Only an earlier model is ever replaced. Returns the arguments that `load` needs besides.
    """
    folder = Path(folder).resolve()
    if folder.exists() and not _replaceable(folder):
        raise InputError(f"{folder} holds other files. Save the model to a new or empty folder.")
    with atomic_path(folder) as draft:
        draft.mkdir(parents=True)
        try:
            _write(model, draft)
            needs = _load_back(model, draft)
        except (InputError, PydanticSerializationError) as error:
            why = str(error).replace(f" in {draft}", "")
            raise SearchError(f"Nothing was saved, since it would not load again. {why}") from None
    return needs


def _load_back(model: Ensemble, folder: Path) -> list[str]:
    registry, trusted = Registry(), list[str]()
    needed = {(part.kind, part.name): part for part in parts_needed(model)}.values()
    parts = [part for part in needed if _origin(part, registry)[0] == LOCAL]
    while True:
        try:
            load(folder, parts, trusted)
            break
        except UntrustedTypesError as error:
            if error.types == trusted:
                raise
            trusted = error.types
    objects = ", ".join(f"{type(part).__name__}()" for part in parts)
    return [f"parts=[{objects}]"] * bool(parts) + [f"trusted={trusted!r}"] * bool(trusted)


def _origin(part: Part, registry: Registry) -> tuple[str, str]:
    """Its package, and that package's version."""
    if isinstance(part, GivenEstimator):
        return estimator.PACKAGE, version(estimator.PACKAGE)
    if registry.find(type(part), part.name) is None:
        return LOCAL, ""
    return registry.entry(part).package, registry.entry(part).version


def _replaceable(folder: Path) -> bool:
    ours = {MANIFEST, "probe.parquet", "encoders", "members"}
    held = {path.name for path in folder.iterdir()} if folder.is_dir() else None
    return held is not None and (not held or held - {BACKGROUND, TRAINING, HISTORY} == ours)


def parts_needed(model: Ensemble) -> list[Part]:
    """The parts that must be installed for the model to predict."""
    loss = model.problem.loss
    return [
        model.problem.task,
        *model.problem.schema.parts,
        *([] if isinstance(loss, NamedLoss) else [loss]),
        *(fitted.encoder for fitted in model.encoding.encoders),
        *(member.hypothesis for member in model.members),
    ]


def _write(model: Ensemble, folder: Path) -> None:
    registry, problem = Registry(), model.problem

    def stored(part: Part) -> StoredPart:
        package, release = _origin(part, registry)
        # Defaults are stored too, since a later release may change them.
        parameters = part.model_dump(mode="json")
        return StoredPart(name=part.name, package=package, version=release, parameters=parameters)

    (folder / "encoders").mkdir()
    for number, fitted in enumerate(model.encoding.encoders):
        save_arrays(fitted.state, folder / "encoders" / f"{number}.npz")
    for number, member in enumerate(model.members):
        (folder / "members" / str(number)).mkdir(parents=True)
        member.hypothesis.save(member.state, folder / "members" / str(number))
    # Through Python, which opens any folder whatever its name's encoding.
    (folder / "probe.parquet").write_bytes(probe.written(model.probe).to_parquet())
    if model.background is not None:
        (folder / BACKGROUND).write_bytes(probe.written(model.background).to_parquet())
    if model.history is not None:
        (folder / HISTORY).write_bytes(model.history.to_parquet())
    if model.training:
        model.training.save(folder / TRAINING)
    readers = problem.schema.parts
    manifest = Manifest(
        format=FORMAT,
        target=problem.target,
        table=problem.schema,
        task=stored(problem.task),
        loss=str(problem.loss),
        decision=stored(problem.loss) if problem.loss in parts_needed(model) else None,
        column_kinds=[stored(part) for part in readers if isinstance(part, ColumnKind)],
        bar_reader=next((stored(part) for part in readers if isinstance(part, BarReader)), None),
        encoders=[stored(fitted.encoder) for fitted in model.encoding.encoders],
        members=[
            StoredMember(
                hypothesis=stored(member.hypothesis),
                link=member.link,
                weight=member.weight,
                calibration=member.calibration,
            )
            for member in model.members
        ],
        calibration=model.calibration,
        refitted=model.refitted,
        profile=model.profile,
        findings=model.findings,
        probe_predictions=model.predictions(model.probe).tolist(),
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")


def load(folder: str | Path, parts: Iterable[Part] = (), trusted: Iterable[str] = ()) -> Ensemble:
    folder = Path(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"No model in {folder}: it has no {MANIFEST}.")
    registry, manifest = Registry().including(parts), None
    try:
        manifest = _manifest(folder)
        model = _read(manifest, folder, registry.formerly(), tuple(trusted))
        same = same_predictions(model.predictions(model.probe), manifest.probe_predictions)
    except InputError:
        raise
    except Exception as error:
        if lack := _lack(error, manifest, registry):
            raise InputError(f"The model in {folder} needs more than is here: {lack}") from error
        raise DamagedModelError(f"The model in {folder} is damaged: {error}") from error
    if not same:
        raise InputError(
            f"The model in {folder} no longer predicts what it did when it was saved. Restore its "
            "files and the library versions that it was trained with, or train it again."
        )
    return model


def _manifest(folder: Path) -> Manifest:
    written = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if written["format"] > FORMAT:
        raise InputError(
            f"The model in {folder} has format {written['format']}, and this Outsample reads "
            f"up to {FORMAT}. Upgrade Outsample."
        )
    if written["format"] == 1:  # its parts' later parameters come from `Part.formerly`
        written["findings"] = []
        if (past := written["table"].get("past")) and written["target"] in past["lagged"]:
            past["required"] = [written["target"]]
    return Manifest.model_validate(written)


def _lack(error: Exception, manifest: Manifest | None, registry: Registry) -> str | None:
    """What this machine lacks, where that and not the files may be why a model did not load."""
    refused = isinstance(error, OSError) and error.errno not in (None, errno.ENOENT)
    if refused or isinstance(error, ImportError | MemoryError):
        return str(error) or type(error).__name__
    installed = {entry.package: entry.version for entry in registry if entry.third_party}
    for part in [*manifest.encoders, *(m.hypothesis for m in manifest.members)] if manifest else []:
        if installed.get(part.package, part.version) != part.version:
            return f"it was trained with version {part.version} of {part.package}. {error}"
    return None


def _read(
    manifest: Manifest, folder: Path, registry: Registry, trusted: tuple[str, ...]
) -> Ensemble:
    def installed(kind: type[P], stored: StoredPart) -> P:
        if registry.find(kind, stored.name) is None:
            trained = f"it was trained with version {stored.version}"
            fix = f"Install the package {stored.package} ({trained})."
            if stored.package == LOCAL:
                fix = "It is in no package, so pass one in Python: load_model(folder, parts=[...])."
            message = f'The model needs the {kind.kind} "{stored.name}". {fix}'
            raise InputError("\n".join([message, *registry.skipped]))
        return registry.get(
            kind, migrated(kind, {"name": stored.name, **stored.parameters}, registry)
        )

    def column_kind(name: str) -> ColumnKind:
        stored = next((part for part in manifest.column_kinds if part.name == name), None)
        return installed(ColumnKind, stored) if stored else registry.get(ColumnKind, name)

    def bar_reader() -> BarReader:
        if manifest.bar_reader:
            return installed(BarReader, manifest.bar_reader)
        return registry.get(BarReader, Labeler.bar_reader)

    schema = manifest.table.with_parts(column_kind, bar_reader)
    encoders = []
    for number, stored in enumerate(manifest.encoders):
        encoder = installed(Encoder, stored)
        state = load_arrays(folder / "encoders" / f"{number}.npz")
        encoders.append(FittedEncoder(encoder, schema.names(encoder.column_kind), state))
    members = []
    for number, member in enumerate(manifest.members):
        hypothesis: HypothesisClass
        if member.hypothesis.package == estimator.PACKAGE:
            label, outcome = (member.hypothesis.parameters[key] for key in ("label", "outcome"))
            hypothesis = GivenEstimator(label=label, outcome=outcome, allowed=trusted)
        else:
            hypothesis = installed(HypothesisClass, member.hypothesis)
        state = hypothesis.load(folder / "members" / str(number))
        members.append(Member(hypothesis, member.link, member.weight, member.calibration, state))
    loss: Loss = NamedLoss(written=manifest.loss)
    if manifest.decision:
        loss = installed(Loss, manifest.decision)
    return Ensemble(
        ProblemSpec(manifest.target, schema, installed(Task, manifest.task), loss),
        Encoding(tuple(encoders)),
        tuple(members),
        manifest.calibration,
        _rows(folder / "probe.parquet", schema),
        manifest.refitted,
        manifest.profile,
        manifest.findings,
        _rows(folder / BACKGROUND, schema) if (folder / BACKGROUND).exists() else None,
        TrainingRecord.load(folder / TRAINING) if (folder / TRAINING).exists() else None,
        _history(folder / HISTORY, schema),
    )


def _history(path: Path, schema: Schema) -> pd.DataFrame | None:
    if schema.series is None or not path.exists():  # a model that was only measured has none
        return None
    return pd.read_parquet(BytesIO(path.read_bytes()))


def _rows(path: Path, schema: Schema) -> pd.DataFrame:
    return probe.restored(pd.read_parquet(BytesIO(path.read_bytes())), schema)
