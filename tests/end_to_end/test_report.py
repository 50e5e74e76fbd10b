"""A run whose rows are not independent: its summary, its record, and its report in a browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from outsample_flows.tracking.markdown import escaped

pytestmark = pytest.mark.xdist_group("report")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, inline_in):
    outsample, random = inline_in(tmp_path_factory.mktemp("report")), np.random.default_rng(0)
    who, x = np.arange(600) // 15, random.normal(size=600)
    y = x + 2 * random.normal(size=40)[who] + random.normal(size=600)
    frame = pd.DataFrame({"<script>": x, "patient": who, "y": y})
    frame.to_csv(outsample.folder / "scores.csv", index=False)
    quick = ["--target", "y", "--trials", 2, "--workers", 0, "--hypothesis", "decision_tree"]
    done = outsample("run", "scores.csv", *quick)
    (run,) = outsample.mlflow.search_runs(["1"], "metrics.test_loss > 0")
    return outsample, done.stdout, run


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")) and os.environ.get("CI") != "true":
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def link(trained):
    """The first that `outsample ui` prints, while it serves."""
    with trained[0].start("ui") as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def test_the_summary_leads_with_the_entity_and_mlflow_has_both_figures(trained):
    outsample, summary, run = trained
    first = " ".join(summary.strip().split("\n\n")[0].split())
    assert re.match(
        r'Warning, dependence: Rows are tied together by "patient".*--group patient', first
    )
    metrics = run.data.metrics
    assert metrics["dependence.split_loss"] > 1.5 * metrics["dependence.random_loss"]
    assert metrics["corrected_loss"] >= metrics["validation_loss"]
    stored = Path(outsample.mlflow.download_artifacts(run.info.run_id, "result.json"))
    (finding, *_) = json.loads(stored.read_text())["findings"]
    assert finding["figures"]["split_loss"] == pytest.approx(metrics["dependence.split_loss"])


def test_the_report_is_one_small_file_where_the_summary_says(trained):
    page = Path(re.search(r"Report: (.+)", trained[1])[1]).read_text(encoding="utf-8")
    assert len(page.encode()) < 2_000_000
    assert not re.search(r"(src|href)=\"(?!#|data:)|url\((?!#)|@import", page)
    assert page.count("<script>") == 1
    assert "&lt;script&gt;</th>" in page
    assert "Skipped" not in page


def test_the_slider_moves_inside_the_mlflow_ui(trained, link, browser):
    run = trained[2]
    address, token = re.match(r"(.*)/\?token=(\w+)", link).groups()
    page = browser.new_page(viewport={"width": 1500, "height": 1200})
    page.set_default_timeout(90_000)
    page.route(lambda url: not url.startswith((address, "blob:")), lambda r: r.abort())
    page.goto(f"{address}/#/experiments/1/runs/{run.info.run_id}/artifacts/report.html")
    page.get_by_label("Token").fill(token)  # a link from Prefect has none
    page.get_by_label("Token").press("Enter")
    report = page.frame_locator("iframe").first
    slider, reading = report.locator("#slider"), report.locator(".reading:visible b")
    losses = []
    slider.press("Home")
    for _ in range(report.locator(".reading").count()):
        losses.append([float(text) for text in reading.all_inner_texts()[1:]])
        slider.press("ArrowRight")
    slider.press("Home")
    dimmed = report.locator("#point-3-0").evaluate("part => part.style.opacity")
    page.close()
    training, held_out = np.array(losses).T
    assert (np.diff(training) <= 0).all()
    assert held_out.min() < min(held_out[0], held_out[-1])
    assert float(dimmed) < 0.5


def test_a_name_opens_on_its_runs_and_a_run_leads_to_its_trials_by_gap(trained, link, browser):
    outsample, _, run = trained
    odd = "<b>x</b> [a](b) *c* :smile: @d www.e.test http://f.test"
    shown = f"{run.data.tags['mlflow.note.content']}\n\n{escaped(odd)}"
    outsample.mlflow.set_tag(run.info.run_id, "mlflow.note.content", shown)
    with browser.new_context() as context:
        address = link.partition("#")[0]
        context.set_default_timeout(90_000)
        context.route(lambda url: not url.startswith("http://127.0.0.1"), lambda r: r.abort())
        page = context.new_page()
        page.set_viewport_size({"width": 1500, "height": 1200})
        for place in (link, f"{address}#/experiments/1"):
            page.goto(place)
            page.get_by_text("1 matching run").wait_for()
            for column in ("test_loss", "gap"):
                page.locator(f".ag-cell[col-id*='{column}']").first.wait_for()
        page.get_by_role("link", name=run.info.run_name).click()
        page.get_by_text(odd, exact=True).wait_for(state="attached")
        trials = page.get_by_role("link", name="Trials by gap").get_attribute("href")
        page.goto(address + trials)
        page.get_by_text("2 matching runs").wait_for()
        gaps = page.locator(".ag-cell[col-id*='gap']").all_inner_texts()
    assert float(gaps[0]) > float(gaps[1])


def test_the_finance_example_finds_no_skill_in_a_random_walk_once_purged(root, tmp_path):
    close = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 1500).cumsum())
    bars = pd.DataFrame({"Date": pd.bdate_range("2010-01-01", periods=1500), "Close": close})
    bars.to_csv(tmp_path / "bars.csv", index=False)
    script, quick = root / "examples" / "triple_barrier.py", ["--trials", "1", "--workers", "0"]
    output = subprocess.check_output(
        [sys.executable, script, tmp_path / "bars.csv", *quick], text=True
    )
    at_random, purged = output.split("Split by time")
    assert "no_signal" not in at_random
    assert "no_signal" in purged
    assert "Labels overlap" in purged
