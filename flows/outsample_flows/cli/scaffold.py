"""Writes a new plugin package from the template."""

import keyword
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from outsample.api import API_VERSION, HypothesisClass
from outsample.errors import InputError
from outsample.registry import Registry


def write_plugin(name: str, folder: Path, registry: Registry) -> None:
    module = name.replace("-", "_").lower()
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?", name) or keyword.iskeyword(module):
        raise InputError(f'"{name}" cannot name a package. Use letters, digits, "-" and "_".')
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another name.")
    if find_spec(module) or registry.find(HypothesisClass, name):
        raise InputError(f'A module or a hypothesis class is named "{name}". Choose another name.')
    fields = {"name": name, "module": module, "api": API_VERSION}
    for template, path in {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "module.py": f"src/{module}/__init__.py",
        "test_contract.py": f"tests/test_{module}.py",
    }.items():
        text = (files(__package__) / "template" / f"{template}.in").read_text(encoding="utf-8")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(Template(text).substitute(fields), encoding="utf-8")
