"""Reads what an earlier release stored of a part, under the names that the part has now.

It goes by `Part.renamed` and by no format number, so what is already current passes unchanged.
"""

import io
import pickle
import re
import sys
from collections.abc import Mapping
from typing import Any

from outsample.api import (
    HypothesisClass,
    Part,
)
from outsample.registry import KIND_OF_SETTING, Registry
from outsample.spec.section import PartName

PARAMETER = re.compile(r"(?<=[:,])(\s*)(\w+)(?=\s*=)")


def migrated(kind: type[Part], stored: PartName, registry: Registry) -> PartName:
    """The part in the same notation. One that is not installed is left as it is.

    >>> migrated(HypothesisClass, "knn:k=3", Registry())
    'knn:n_neighbors=3'
    """
    name = stored.partition(":")[0].strip() if isinstance(stored, str) else str(stored.get("name"))
    if (part := registry.find(kind, name)) is None:
        return stored
    if isinstance(stored, str):
        return PARAMETER.sub(lambda found: found[1] + part.name_now(found[2]), stored)
    return {part.name_now(key): value for key, value in stored.items()}


def migrated_spec(stored: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """A spec as JSON, with each part in it migrated."""
    spec = dict(stored)
    for key, kind in KIND_OF_SETTING.items():
        if isinstance(named := spec.get(key), list | tuple):
            spec[key] = [migrated(kind, each, registry) for each in named]
        elif named:
            spec[key] = migrated(kind, named, registry)
    return spec


def unpickled_state(hypothesis: HypothesisClass, pickled: bytes) -> Any:
    """A fold's fitted state, which a journal may have kept since before its class moved.

    A class whose module has gone is looked for beside the hypothesis class and its bases.
    """

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            try:
                return super().find_class(module, name)
            except ModuleNotFoundError:
                for base in type(hypothesis).__mro__:
                    if found := getattr(sys.modules.get(base.__module__), name, None):
                        return found
                raise

    return Unpickler(io.BytesIO(pickled)).load()
