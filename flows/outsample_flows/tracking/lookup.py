"""Finds a version's files in a home's own registry, without the seconds of importing MLflow.

It reads the registry's own tables at each call and keeps nothing, so no answer is stale.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from outsample_flows.home import DATABASE, home_of_store
from outsample_flows.results.candidate import CANDIDATE, Candidate
from outsample_flows.tracking.recorded import PACKAGED
from outsample_flows.tracking.tags import CHAMPION

VERSION = """
SELECT coalesce(storage_location, source), tag.value
FROM model_versions AS it JOIN model_version_tags AS tag USING (workspace, name, version)
WHERE workspace = 'default' AND name = :name AND tag.key = :tag
AND current_stage != 'Deleted_Internal' AND version = coalesce(:number, (
    SELECT version FROM registered_model_aliases
    WHERE workspace = it.workspace AND name = it.name AND alias = :alias
))
"""


def name_and_version(reference: str) -> tuple[str, str]:
    """Of NAME, meaning its champion, or of models:/NAME/NUMBER, @ALIAS, /latest or /STAGE."""
    name, _, which = reference.removeprefix("models:/").replace("@", "/@").partition("/")
    return name, which.strip("/") or f"@{CHAMPION}"


def is_registered(reference: str) -> bool:
    """Whether it names a version, as opposed to a place."""
    return ":/" not in reference or reference.startswith("models:/")


def local_folder(reference: str) -> Path | None:
    """That of our model. None wherever there is doubt, and MLflow must be asked."""
    own = home_of_store()
    if own is None or not is_registered(reference) or os.environ.get("MLFLOW_WORKSPACE"):
        return None
    name, which = name_and_version(reference)
    wanted = {
        "name": name,
        "number": which if which.isdecimal() else None,
        "alias": which[1:] if which.startswith("@") else None,
        "tag": CANDIDATE,
    }
    try:
        # Opened to read only, SQLite would leave its log's files behind. Neither mode creates it.
        with closing(sqlite3.connect(f"{(own / DATABASE).as_uri()}?mode=rw", uri=True)) as registry:
            location, candidate = registry.execute(VERSION, wanted).fetchone() or ("", "")
    except (sqlite3.Error, UnicodeError):
        return None
    # After a move or a copy of the home, the registry still names the former place.
    if not (location or "").startswith(here := f"{(own / 'artifacts').as_uri()}/"):
        return None
    if Candidate.model_validate_json(candidate).unaccepted():  # only MLflow may have the findings
        return None
    return own / "artifacts" / location.removeprefix(here) / PACKAGED
