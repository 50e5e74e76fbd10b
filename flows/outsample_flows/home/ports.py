"""The ports on which a home's two UIs were last served, which is where links to them lead."""

import os
from pathlib import Path
from typing import Literal

from outsample_flows.home import home, tracking_uri

UI = Literal["mlflow", "prefect"]
FIRST_PORT: dict[UI, int] = {"mlflow": 5000, "prefect": 4200}


def note_port(ui: UI, port: int) -> None:
    (folder := home() / "ports").mkdir(parents=True, exist_ok=True)
    (folder / ui).write_text(f"{port}\n")


def local_address(ui: UI, of: Path | None = None) -> str:
    """That of this home's UI, or of the given home's."""
    try:
        port = int(((of or home()) / "ports" / ui).read_text())
    except (OSError, ValueError):
        port = FIRST_PORT[ui]
    return f"http://127.0.0.1:{port}"


def mlflow_elsewhere() -> str | None:
    """Where a browser finds MLflow's UI, unless that is wherever `outsample ui` serves it."""
    server = uri if (uri := tracking_uri()).startswith(("http://", "https://")) else ""
    return (os.environ.get("OUTSAMPLE_MLFLOW_UI_URL") or server).rstrip("/") or None
