"""Writes a run's report among its artifacts, and keeps a copy where the user can open it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from outsample import report
from outsample.atomic import atomic_file
from outsample.execution import Executor, JobError
from outsample.pipeline import Run
from outsample_flows.home import home
from outsample_flows.home.naming import folder_name
from outsample_flows.results.result import Result
from outsample_flows.tracking.description import REPORT

COPIES = 10  # for each name; MLflow has every run's


def begin_report(run: Run, name: str, run_id: str, executor: Executor) -> Callable[[], str]:
    """What to give `keep_report`, which meets any error."""
    contents = report.Contents.of_run(run, name, {"Run": run_id})
    try:
        return report.begin(contents, executor)
    except Exception:
        return partial(report.render, contents)


def keep_report(
    begun: Callable[[], str], name: str, run_id: str, artifacts: Path
) -> tuple[str | None, list[str]]:
    """The copy's path; or a remark, since no fault of a report may cost the model."""
    try:
        page = begun().encode(errors="replace")
    except Exception as error:
        return None, [f"There is no report: {JobError.of(error)}"]
    (artifacts / REPORT).write_bytes(page)
    try:
        return str(keep_copy(page, reports_folder(name) / f"{run_id}.html")), []
    except OSError as error:
        where = reports_folder(name)
        return None, [f"The report is in MLflow only. Cannot write to {where}: {error.strerror}."]


def reports_folder(name: str) -> Path:
    return home() / "reports" / folder_name(name)


def keep_copy(page: bytes, copy: Path) -> Path:
    """In place of the oldest in its folder, if that is full."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    copies = sorted(copy.parent.glob("*.html"), key=lambda path: path.stat().st_mtime)
    for older in copies[: 1 - COPIES]:
        older.unlink(missing_ok=True)
    copy.write_bytes(page)
    return copy


def add_standing(artifact: Path, result: Result) -> None:
    """Write the version and the verdict into the report, and into this home's copy of it."""
    fate = "Promoted" if result.promoted else "Not promoted"
    facts = {"Version": result.model_uri.rpartition("/")[2]}
    facts["Promotion"] = f"{fate} when it was registered. {result.promotion.reason}"
    page = report.with_standing(artifact.read_text("utf-8"), facts).encode(errors="replace")
    with atomic_file(artifact) as file:
        file.write(page)
    if result.report and Path(result.report).exists():
        with suppress(OSError):
            Path(result.report).write_bytes(page)
