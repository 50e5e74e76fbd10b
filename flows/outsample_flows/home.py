"""Where state lives."""

import os
from pathlib import Path

from filelock import FileLock


def home() -> Path:
    return Path(os.environ.get("OUTSAMPLE_HOME") or ".outsample").expanduser().absolute()


def lock(name: str) -> FileLock:
    """A lock among the runs that share this home."""
    (home() / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(home() / "locks" / name)


def external_tracking_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def tracking_uri() -> str:
    return external_tracking_uri() or f"sqlite:///{(home() / 'mlflow.db').as_posix()}"


def on_a_server() -> bool:
    """Whether tracking goes through a server, as opposed to straight to a database."""
    return not tracking_uri().startswith(("sqlite", "postgresql", "mysql", "mssql"))


def nothing_tracked() -> bool:
    """Whether opening the tracking store would create it."""
    return not external_tracking_uri() and not (home() / "mlflow.db").exists()
