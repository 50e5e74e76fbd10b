"""Recognises folders in which a log says which files hold the table's rows."""

from fnmatch import fnmatch
from posixpath import basename, dirname, join
from typing import Any

from outsample.api import InputError

LOGS = {
    ("_delta_log", "*"): "Delta Lake",
    ("metadata", "*.metadata.json*"): "Iceberg",
    (".hoodie", "*"): "Hudi",
    ("snapshot", "LATEST"): "Paimon",
    ("_spark_metadata", "*"): "Spark streaming",
}
"""A folder in the table's own, and a file in that."""


def refuse_versioned(system: Any, root: str, paths: list[str], location: str) -> None:
    """Raise InputError if files found under `root` are of such a table: it keeps deleted rows."""
    folders = {root}
    while "=" in basename(root) or basename(root) == "data":  # a part of the table was named
        folders.add(root := dirname(root))
    for folder in {dirname(path) for path in paths}:
        while folder not in folders and len(folder) > len(root):
            folders.add(folder)
            folder = dirname(folder)
    # A partition holds no log, and there may be thousands to ask a server about.
    for folder in sorted(folder for folder in folders if "=" not in basename(folder)):
        for (log, pattern), kind in LOGS.items():
            if system.isdir(place := join(folder, log)) and (
                pattern == "*"
                or any(fnmatch(basename(p), pattern) for p in system.ls(place, False))
            ):
                raise InputError(
                    f'{location} has files of the {kind} table "{basename(folder)}", and only its '
                    "log says which of their rows are current. Export the table to Parquet or "
                    "CSV, or read it from a database with --query."
                )
