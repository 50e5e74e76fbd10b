"""The one typed description of a run, for the command line, TOML, Prefect and the estimators.

A field's description is its flag's help. A field with no description is for specs only.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from outsample.errors import InputError, refusal
from outsample.spec.data import TableSpec, anchored
from outsample.spec.estimates import EstimatesSpec
from outsample.spec.forecast import NOT_WITH_A_HORIZON, ForecastSpec
from outsample.spec.past import PastSpec
from outsample.spec.run import RunSpec
from outsample.spec.search import SearchSpec


class Spec(RunSpec, EstimatesSpec, ForecastSpec, PastSpec, SearchSpec, TableSpec):
    """Everything that a user can say about a run. Keys are the flags' names.

    >>> Spec.of({"data": "homes.csv", "target": "price", "test-size": 0.3}).test_size
    0.3
    """

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        lagging, inline = self.lag or self.labeler or self.horizon, self.workers == 0
        needless: dict[str, object] = {
            "lags": not lagging and "needs --lag or --labeler",
            "windows": not lagging and "needs --lag or --labeler",
            "embargo": not (self.label_end or self.labeler) and "needs --label-end or --labeler",
            "folds": self.cv and "has no effect beside --cv",
            "tuning": self.sampler and "has no effect beside --sampler",
            "test_size": self.test and "has no effect beside --test",
            "workers": self.cluster and "has no effect beside --cluster",
            "job_timeout": inline and "needs worker processes, and --workers is 0",
            "worker_memory": inline and "needs worker processes, and --workers is 0",
        }
        if self.horizon:
            needless |= dict.fromkeys(NOT_WITH_A_HORIZON, "does not go with --horizon")
        else:
            needless |= dict.fromkeys(("known", "holidays", "absent_is_zero"), "needs --horizon")
        if self.horizon and not self.time:
            raise ValueError("--horizon needs --time, the column that puts the rows in order.")
        if len(self.series) > 1 and not self.horizon:
            raise ValueError("Only --horizon takes several --series columns. Join them into one.")
        for key, reason in needless.items():
            if reason and self.sets(key):
                raise ValueError(f"--{key.replace('_', '-')} {reason}. Leave it out.")
        return self

    @property
    def refits(self) -> bool:
        """A forecast is of no use without the latest rows."""
        return self.refit or self.horizon is not None

    def sets(self, key: str) -> bool:
        """Whether the user asked for other than the default, so that it may not be ignored."""
        return not self.as_of and getattr(self, key) != type(self).model_fields[key].default

    @classmethod
    def of(cls, values: Mapping[str, Any], subject: str = "the settings") -> Self:
        """Validate settings. Raises InputError for a wrong key or value."""
        try:
            return cls(**_keyed(values, subject))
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
        return cls.of({**_keyed(written, path.name), **(overrides or {})}, path.name)


def _keyed(values: Mapping[str, Any], subject: str) -> dict[str, Any]:
    for key in values:
        if "-" in key and (twin := key.replace("-", "_")) in values:
            raise InputError(f'Both "{key}" and "{twin}" are in {subject}. Keep one.')
    return {key.replace("-", "_"): value for key, value in values.items()}
