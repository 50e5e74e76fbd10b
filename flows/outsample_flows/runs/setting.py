"""What a run's result depends on: its data, its spec and the installed versions."""

import hashlib
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version

from outsample.data.dataset import Dataset
from outsample.registry import Registry
from outsample.spec import Spec

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "optuna")
SERVICES = ("mlflow", "prefect")
"""Recorded, though no prediction depends on them."""


def setting_digest(spec: Spec, dataset: Dataset) -> str:
    written = spec.model_dump(mode="json", exclude_defaults=True)
    return hashlib.sha256(json.dumps([written, dataset.fingerprint]).encode()).hexdigest()


def installed_versions(registry: Registry) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    versions |= {name: version(name) for name in (*LIBRARIES, *SERVICES)}
    return versions | {entry.package: entry.version for entry in registry}


def changed_versions(then: Mapping[str, str], registry: Registry) -> list[str]:
    now = installed_versions(registry)
    return [
        f"{name} was {was} and is {now.get(name, 'absent')}"
        for name, was in then.items()
        if now.get(name) != was and name not in SERVICES
    ]
