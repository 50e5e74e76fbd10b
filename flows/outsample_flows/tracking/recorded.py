"""The files in which a run records what it began with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outsample.migration import migrated_spec
from outsample.registry import Registry
from outsample.spec import Spec

SPEC, VERSIONS = "spec.json", "versions.json"
PACKAGED = Path("data", "model")
"""Where an MLflow model holds ours."""
PARAMS: dict[str, Any] = {"reasons": 0, "explain": False, "label": ""}
"""What its `predict` takes as `params`, with the defaults."""


def recorded_spec(written: Mapping[str, Any]) -> Spec:
    """From a run's spec.json. It has every key, so those that it lacks tell its release."""
    if "as_of" in written:  # 0.4.0 wrote a default as an empty list, and none is written "none"
        written = {key: value for key, value in written.items() if value != []}
    earlier = {"as_of": "0.3", "defaults_of": "0.5"}
    return Spec.of({**earlier, **migrated_spec(written, Registry())}, "the run's spec")
