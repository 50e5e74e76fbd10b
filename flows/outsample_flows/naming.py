"""The name that a run's experiment and model share."""

import re

from outsample.errors import InputError
from outsample.spec import Spec

RESERVED = re.compile(r"[/\\:@?#%\x00-\x1f]")  # these mean something in a model URI


def run_name(spec: Spec) -> str:
    if spec.name is None:
        return RESERVED.sub("_", spec.stem).strip()[:200] or "table"
    if RESERVED.search(spec.name) or not 0 < len(spec.name.strip(". ")) <= len(spec.name) <= 200:
        raise InputError(
            f'The name "{spec.name}" must have 1 to 200 characters, and none of / \\ : @ ? # %.'
        )
    return spec.name
