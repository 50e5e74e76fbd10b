"""Writes a run's report among its artifacts, and keeps a copy where the user can open it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from outsample import report
from outsample.execution import Executor, JobError
from outsample.pipeline import Run
from outsample_flows.home import home
from outsample_flows.home.naming import folder_name

REPORT = "report.html"
COPIES = 10  # for each name; MLflow has every run's


def begin_report(run: Run, name: str, executor: Executor) -> Callable[[], str]:
    """What to give `keep_report`, which meets any error."""
    try:
        return report.begin(run, name, executor)
    except Exception:
        return partial(report.render, run, name)


def keep_report(
    begun: Callable[[], str], name: str, run_id: str, artifacts: Path
) -> tuple[str | None, list[str]]:
    """The copy's path; or a remark, since no fault of a report may cost the model."""
    try:
        page = begun().encode(errors="replace")
    except Exception as error:
        return None, [f"There is no report: {JobError.of(error)}"]
    (artifacts / REPORT).write_bytes(page)
    folder = home() / "reports" / folder_name(name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        copies = sorted(folder.glob("*.html"), key=lambda path: path.stat().st_mtime)
        for older in copies[: 1 - COPIES]:
            older.unlink(missing_ok=True)
        (copy := folder / f"{run_id}.html").write_bytes(page)
    except OSError as error:
        return None, [f"The report is in MLflow only. Cannot write to {folder}: {error.strerror}."]
    return str(copy), []
