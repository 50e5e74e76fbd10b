"""The one typed description of a run, for the command line, TOML, Prefect and the estimators.

A field's description is its flag's help. A field with no description is for specs only.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from outsample.errors import InputError, refusal
from outsample.spec.data import DataSpec, anchored
from outsample.spec.estimates import EstimatesSpec
from outsample.spec.past import PastSpec
from outsample.spec.run import RunSpec
from outsample.spec.search import SearchSpec


class Spec(RunSpec, EstimatesSpec, PastSpec, SearchSpec, DataSpec):
    """Everything that a user can say about a run. Keys are the flags' names.

    >>> Spec.of({"data": "homes.csv", "target": "price", "test-size": 0.3}).test_size
    0.3
    """

    @classmethod
    def of(cls, values: Mapping[str, Any], subject: str = "the settings") -> Self:
        """Validate settings. Raises InputError for a wrong key or value."""
        try:
            return cls(**{key.replace("-", "_"): value for key, value in values.items()})
        except ValidationError as error:
            raise refusal(error, cls, subject) from None

    @classmethod
    def from_toml(cls, path: str | Path, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read a spec file. Paths in it are relative to the file."""
        path = Path(path)
        try:
            written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the spec {path}: {error}.") from None
        for key in ("data", "test", "images"):
            if isinstance(written.get(key), str):
                written[key] = anchored(written[key], path.parent)
        return cls.of({**written, **(overrides or {})}, path.name)
