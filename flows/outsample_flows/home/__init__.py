"""The home, where state lives: its paths, the names in it, and what follows when it moves."""

import os
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

DATABASE = "mlflow.db"


def home() -> Path:
    return Path(os.environ.get("OUTSAMPLE_HOME") or ".outsample").expanduser().absolute()


def lock(name: str, of: Path | None = None) -> FileLock:
    """A lock among the runs that share this home, or the one given."""
    (folder := (of or home()) / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(folder / name)


def same_folder(one: Path, other: Path) -> bool:
    """Whether both exist and are one, through whatever links and mounts."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def sqlite_url(database: Path, scheme: str = "sqlite") -> str:
    return f"{scheme}:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def external_tracking_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def tracking_uri() -> str:
    return external_tracking_uri() or sqlite_url(home() / DATABASE)


def home_of_store() -> Path | None:
    """The home whose database is the tracking store. MLFLOW_TRACKING_URI may name one too."""
    if not tracking_uri().startswith("sqlite:///"):
        return None
    database = Path(unquote(tracking_uri().removeprefix("sqlite:///").partition("?")[0])).absolute()
    a_home = database.parent == home() or (database.parent / "locks" / "mlflow").exists()
    return database.parent if a_home and database.name == DATABASE else None


def home_of_files() -> Path:
    """The home that holds new runs' files, unless a tracking server does."""
    return home_of_store() or home()


def on_a_server() -> bool:
    """Whether tracking goes through a server, as opposed to straight to a database."""
    return not tracking_uri().startswith(("sqlite", "postgresql", "mysql", "mssql"))


def nothing_tracked() -> bool:
    """Whether opening the tracking store would create it."""
    return not external_tracking_uri() and not (home() / DATABASE).exists()
