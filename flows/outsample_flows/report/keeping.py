"""Writes a run's report among its artifacts, and keeps a copy where the user can open it."""

from pathlib import Path

from outsample.execution import JobError
from outsample_flows.home import home
from outsample_flows.report import Run, render

REPORT = "report.html"
COPIES = 10  # for each name; MLflow has every run's


def keep_report(run: Run, run_id: str, artifacts: Path) -> tuple[str | None, list[str]]:
    """The copy's path; or a remark, since a plugin's faulty chart must not cost the model."""
    try:
        page = render(run)
    except Exception as error:
        return None, [f"There is no report: {JobError.of(error)}"]
    folder = home() / "reports" / run.name
    folder.mkdir(parents=True, exist_ok=True)
    for older in sorted(folder.glob("*.html"), key=lambda path: path.stat().st_mtime)[: 1 - COPIES]:
        older.unlink(missing_ok=True)
    for path in (artifacts / REPORT, copy := folder / f"{run_id}.html"):
        path.write_text(page, encoding="utf-8", errors="replace")
    return str(copy), []
