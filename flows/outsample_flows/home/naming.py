"""The name that a run's experiment and model share."""

import hashlib
import re
import shlex

from outsample.api import Source
from outsample.errors import InputError
from outsample.spec import Spec
from outsample.spec.secrets import MOVED, REFERENCE

PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.I)
RESERVED = re.compile(r"[/\\:@?#%\x00-\x1f]")  # these mean something in a model URI
LONGEST = 200
LONGEST_FOLDER = 100  # bytes
NOT_FOR_A_FOLDER = re.compile(r'[<>"|*]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.I)
"""What Windows refuses. A home may be copied there."""


def run_name(spec: Spec) -> str:
    if spec.name is None:
        # One reference stands for every secret in that place, so it would name many models.
        if MOVED in data_stem(spec) and not spec.as_of:
            raise InputError(
                f"The name of the data in {spec.data} may be a secret, so it is concealed and "
                "cannot name the model. Give --name."
            )
        name = RESERVED.sub("_", data_stem(spec)).strip()[:LONGEST]
        return re.sub(r"^\.(\.+|$)", "", name).strip() or "table"
    name = spec.name
    fits = 0 < len(name.strip(". ").strip()) <= len(name) <= LONGEST
    if RESERVED.search(name) or not fits or name.startswith(".."):  # MLflow takes that for a path
        raise InputError(
            f'The name "{name}" must have 1 to {LONGEST} characters, none of / \\ : @ ? # %, '
            'and no ".." at its start.'
        )
    return name


def folder_name(name: str) -> str:
    """The name itself where every file system takes it, or else one that is as distinct."""
    safe = NOT_FOR_A_FOLDER.sub("_", name).encode()[:LONGEST_FOLDER].decode(errors="ignore")
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def promote_command(name: str, version: str | int) -> str:
    return f"outsample promote {shlex.quote(name)} {version}"


def data_stem(spec: Spec) -> str:
    """What to call the data: its file's or its folder's name, with no ending."""
    location = re.sub(r"[/\\][^/\\]*\*.*", "", spec.data or "")
    name = PACKED.sub("", Source.file_name(location))
    return REFERENCE.sub(r"\1", name.rpartition(".")[0] or name).replace("*", "")
