"""Whether Prefect's settings name a server: its variables, `.env`, a TOML file or a profile."""

import os
import sys
from pathlib import Path

from outsample.errors import InputError


def external_api() -> str | None:
    if "PREFECT_API_URL" in os.environ:  # it overrides all else, even when empty
        return os.environ["PREFECT_API_URL"] or None
    if not _configured():
        return None
    try:
        from prefect.settings import Settings

        return Settings().api.url or None
    except ValueError as error:
        raise InputError(f"Cannot read Prefect's settings: {error}") from None


def _configured() -> bool:
    """Whether Prefect has anything to read. Asking it takes a second, and makes ~/.prefect."""
    variables = {name.upper() for name in os.environ}
    folder = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    return (
        bool(variables & {"PREFECT_API_URL", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"})
        or any(map(os.path.exists, [Path("prefect.toml"), folder / "profiles.toml"]))
        or any(map(_mentions_prefect, [Path(".env"), Path("pyproject.toml")]))
    )


def _mentions_prefect(path: Path) -> bool:
    return path.is_fifo() or (path.is_file() and b"prefect" in path.read_bytes().lower())


def change_settings(**variables: str) -> None:
    """For this process and its children. Prefect reads its variables as it is imported."""
    os.environ.update(variables)
    if "prefect.context" in sys.modules:
        from prefect.context import refresh_global_settings_context

        refresh_global_settings_context()
