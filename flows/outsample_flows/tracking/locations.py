"""Keeps MLflow's absolute paths true for the files that lie in a home.

A run's files are in HOME/artifacts/EXPERIMENT/RUN/artifacts. A home's own database has all its
files in that home. With a database that homes share, each has the files of the runs that it made.
A tracking server keeps its files itself.
"""

import os
import re
import shutil
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import exists, func, insert, literal, select, update
from sqlalchemy.orm import Session

from outsample.atomic import atomic_path
from outsample_flows.home import home, home_of_files, home_of_store, lock, on_a_server, same_folder
from outsample_flows.tracking.private import (
    EXPERIMENTS,
    LOGGED_MODELS,
    RUNS,
    TAGS,
    VERSIONS,
    forget_locations,
    transaction,
)
from outsample_flows.tracking.tags import HOME, JOURNAL

IN_A_HOME = re.compile(
    r"(file:.*)/(artifacts/(?:[0-9a-f]{32}|(?P<by_mlflow>\d+))(?:/[0-9a-f]{32}/artifacts)?)"
)
PATHS = (
    EXPERIMENTS.c.artifact_location,
    RUNS.c.artifact_uri,
    LOGGED_MODELS.c.artifact_location,
    VERSIONS.c.source,
    VERSIONS.c.storage_location,
)
IS_PARENT = RUNS.c.run_uuid.in_(select(TAGS.c.run_uuid).where(TAGS.c.key == JOURNAL))


def _elsewhere(uri: str | None) -> tuple[Path, Path] | None:
    """For the URI of an experiment's or a run's files in another home: it, and the path in it."""
    if on_a_server() or not (match := IN_A_HOME.fullmatch(uri or "")):
        return None
    if match["by_mlflow"] and not home_of_store():  # a shared database's own root is no home
        return None
    other = Path(local_file_uri_to_path(match[1]))
    return None if same_folder(other, home_of_files()) else (other, Path(match[2]))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - another user's folder must not raise


def in_another_home(run: Run) -> bool:
    found = _elsewhere(run.info.artifact_uri)
    return found is not None and _exists(Path(*found))


def keep_files_here(client: MlflowClient, run: Run) -> None:
    """For a run with no files yet, in an experiment that another home began."""
    if (found := _elsewhere(run.info.artifact_uri)) and not in_another_home(run):
        with transaction(client) as session:
            _repoint(session, run.info.artifact_uri, home_of_files() / found[1])


def follow_move(client: MlflowClient) -> None:
    """If the home was moved or copied, tell the database where its files are. Not for a server."""
    forget_locations()
    if own := home_of_store():
        with transaction(client) as session:
            locations = session.scalars(select(EXPERIMENTS.c.artifact_location)).all()
        for uri in locations:
            if found := _elsewhere(uri):  # only then must the home be writable
                former, folder = found
                with lock("mlflow", own), transaction(client) as session:
                    _fetch_stray_models(session, uri, former / folder, own / folder)
                    _note_home(session, uri, former)
                    _repoint(session, uri, own / folder)
    else:
        with transaction(client) as session:
            for uri in session.scalars(select(RUNS.c.artifact_uri).where(IS_PARENT)).all():
                found = _elsewhere(uri)
                if found and _exists(home() / found[1]) and not _exists(Path(*found)):
                    _note_home(session, uri, found[0])
                    _repoint(session, uri, home() / found[1])


def _fetch_stray_models(session: Session, uri: str, former: Path, here: Path) -> None:
    """Release 0.3.0 went on storing models at a home's former place."""
    runs = select(VERSIONS.c.run_id).where(VERSIONS.c.source.startswith(uri, autoescape=True))
    for run in filter(None, session.scalars(runs).all()):
        model = Path(run, "artifacts", "model")
        if not (here / model).exists() and _exists(former / model):
            with atomic_path(here / run) as draft:
                shutil.copytree(former / run, draft)


def _note_home(session: Session, uri: str, former: Path) -> None:
    """The runs of 0.3.0 have no other record of it than the paths that are about to change."""
    noted = exists().where(TAGS.c.run_uuid == RUNS.c.run_uuid, TAGS.c.key == HOME)
    tags = select(RUNS.c.run_uuid, literal(HOME), literal(str(former))).where(
        RUNS.c.artifact_uri.startswith(uri, autoescape=True), IS_PARENT, ~noted
    )
    session.execute(insert(TAGS).from_select(["run_uuid", "key", "value"], tags))


def _repoint(session: Session, uri: str, folder: Path) -> None:
    for column in PATHS:
        below = (column == uri) | column.startswith(f"{uri}/", autoescape=True)
        moved = func.replace(column, uri, folder.as_uri())
        session.execute(update(column.table).where(below).values({column: moved}))
    forget_locations()
