"""Imports a library that needs OpenMP's runtime, and says how to install that."""

from importlib import import_module
from typing import Any

from outsample.api import InputError

OPENMP = {
    "libomp": "brew install libomp",
    "libgomp": "apt-get install libgomp1, or dnf install libgomp",
}


def imported(module: str, library: str | None = None) -> Any:
    """Raises InputError if it needs OpenMP's runtime, which its package does not bring."""
    try:
        return import_module(module)
    except Exception as error:
        if not (runtime := next((name for name in OPENMP if name in str(error)), None)):
            raise
        name, command = library or module, OPENMP[runtime]
        message = f"{name} needs the OpenMP library {runtime}. Install it: {command}"
        raise InputError(message) from None
