"""Wraps a model's folder as an MLflow pyfunc model."""

import json
import warnings
from collections.abc import Iterator
from importlib.metadata import distribution, distributions
from pathlib import Path

import mlflow.pyfunc
import numpy as np
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from outsample.model import Model
from outsample.model.storage import parts_needed
from outsample.registry import Registry
from outsample_flows.tracking.private import without_package_scan
from outsample_flows.tracking.recorded import PACKAGED, PARAMS

LIBRARIES = ("mlflow", "numpy", "pandas", "pyarrow", "scipy", "scikit-learn", "skops")


def package(model: Model, registry: Registry, scratch: Path) -> Path:
    """Write the MLflow model under `scratch`, and return its folder."""
    model.save(scratch / PACKAGED.name)
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # it asks for an example
        without_package_scan(),
    ):
        mlflow.pyfunc.save_model(
            str(scratch / "packaged"),
            loader_module="outsample_flows.pyfunc",
            data_path=str(scratch / PACKAGED.name),
            signature=_signature(model),
            pip_requirements=_requirements(model, registry),
        )
    return scratch / "packaged"


def _signature(model: Model) -> ModelSignature:
    """Inputs are named but untyped: MLflow's casts refuse missing values that the model takes."""
    schema = model.problem.schema
    if series := schema.series:  # a request holds newer history, the planned future, or both
        keys = [*series.keys, series.columns[0].name]
        given = [ColSpec(AnyType(), name, required=name in keys) for name in series.names]
        return ModelSignature(Schema(list(given)))
    names = schema.needed
    inputs = [ColSpec(AnyType(), name) for name in names]
    repeated = dict.fromkeys(
        name for name in (schema.id, *schema.keys) if name and name not in names
    )
    inputs += [ColSpec(AnyType(), name, required=False) for name in repeated]
    types = {"f": "double", "i": "long", "b": "boolean"}
    answers = model.predict_table(model.example())
    outputs = [
        ColSpec(AnyType() if kind == np.object_ else types.get(kind.kind, "string"), name)
        for name, kind in answers.dtypes.items()
    ]
    kinds = {int: "long", bool: "boolean", str: "string"}
    params = [ParamSpec(name, kinds[type(default)], default) for name, default in PARAMS.items()]
    return ModelSignature(Schema(list(inputs)), Schema(list(outputs)), ParamSchema(params))


def _requirements(model: Model, registry: Registry) -> list[str]:
    parts = parts_needed(model)
    packages = {"outsample", *LIBRARIES, *(registry.entry(part).package for part in parts)}
    modules = {name.partition(".")[0] for part in parts for name in part.requires}
    return sorted({_pinned(name) for name in (*packages, *_providers(modules))})


def _providers(modules: set[str]) -> Iterator[str]:
    """As `packages_distributions` finds them, which takes 0.3 s to parse every file's path."""
    starts = [f"\n{module}{end}" for module in modules for end in ("\n", "/", ".py,")]
    for installed in distributions() if modules else ():
        listed = f"\n{installed.read_text('top_level.txt') or installed.read_text('RECORD')}\n"
        if any(start in listed for start in starts):
            yield installed.name


def _pinned(name: str) -> str:
    """By its origin if it came from no index, where its name may be a stranger's."""
    installed = distribution(name)
    if not (written := installed.read_text("direct_url.json")):
        # A label such as +cpu names a build that the usual index lacks.
        return f"{installed.name}=={installed.version.partition('+')[0]}"
    origin = json.loads(written)
    if control := origin.get("vcs_info"):
        return f"{installed.name} @ {control['vcs']}+{origin['url']}@{control['commit_id']}"
    return f"{installed.name} @ {origin['url']}"
