"""The manual's Python examples run as they are written.

A page's blocks run in order, as one script. A block below a comment `<!-- not run: why -->` is only
compiled.
"""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(<!-- not run: .*? -->\n)?```python\n(.*?)```", re.DOTALL)
PAGES = {
    page.relative_to(ROOT).as_posix(): blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if (blocks := BLOCK.findall(page.read_text(encoding="utf-8")))
}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.filterwarnings("ignore:Some regimes", "ignore::optuna.exceptions.ExperimentalWarning")
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, request):
    for _, code in PAGES[page]:
        compile(code, page, "exec")
    script = "\n".join(code for not_run, code in PAGES[page] if not not_run)
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text(script, encoding="utf-8")
    Path("examples").mkdir()
    for table in (ROOT / "examples").glob("*.csv"):
        shutil.copy(table, "examples")
    if "outsample_flows" in script:  # Prefect and MLflow keep state for the life of a process
        # Prefect waits only 20 s for its temporary server, and a busy machine needs more.
        monkeypatch.setenv("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "200")
        monkeypatch.setenv("PREFECT_SERVER_REGISTER_BLOCKS_ON_START", "false")
        monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
        request.getfixturevalue("prefect_database_in")(tmp_path / "prefect")
        request.getfixturevalue("with_store")(tmp_path)
        subprocess.run([sys.executable, "page.py"], check=True, timeout=400)
    else:
        runpy.run_path("page.py", run_name="__main__")
