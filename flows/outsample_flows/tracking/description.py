"""A parent run's description: its links, where its version stands, and its summary.

The links come first, since the UI shows only the first lines until it is asked for more.
"""

import re
from itertools import accumulate

from mlflow import MlflowClient
from mlflow.entities import Run

from outsample_flows.results.result import Result
from outsample_flows.results.summary import summary
from outsample_flows.tracking import pages
from outsample_flows.tracking.markdown import blocks, escaped
from outsample_flows.tracking.store import log
from outsample_flows.tracking.tags import (
    DESCRIPTION,
    FLOW_RUN,
    FLOW_RUN_URL,
    JOURNAL,
    NO_JOURNAL,
    VERSION,
)

REPORT = "report.html"
LONGEST_SUMMARY = 3500  # the links and the standing must fit in the tag too


def describe(client: MlflowClient, run: Run, result: Result, version: str, report: bool) -> None:
    """Promotion puts the version's standing after the links, and keeps that true."""
    links = {"Report": pages.run_page(run.info, REPORT)} if report else {}
    links[f"Version {version}"] = pages.version_page(result.name, version)
    text = "\n\n".join([_links(run, links), *_summary(result)])
    log(client, run.info.run_id, tags={DESCRIPTION: text, VERSION: version})


def describe_unfinished(client: MlflowClient, run_id: str, words: str) -> None:
    """Unless it has a version, and so its summary."""
    if VERSION not in (run := client.get_run(run_id)).data.tags:
        text = f"{_links(run, {})}\n\n{escaped(words[:1000])}"
        log(client, run_id, tags={DESCRIPTION: text})


def link_to_prefect(client: MlflowClient, run_id: str, flow_run: str, url: str) -> None:
    """A run that is resumed links to its newest flow run."""
    tags = {FLOW_RUN: flow_run, FLOW_RUN_URL: url} if url else {FLOW_RUN: flow_run}
    run = client.get_run(run_id)
    run.data.tags.update(tags)
    if VERSION not in run.data.tags:
        tags[DESCRIPTION] = f"{_links(run, {})}\n\nIt has not finished."
    elif url and (text := run.data.tags.get(DESCRIPTION)):
        tags[DESCRIPTION] = re.sub(r"(?<=\[Prefect run\]\()[^)]*", lambda _: url, text)
    log(client, run_id, tags=tags)


def _links(run: Run, first: dict[str, str]) -> str:
    searched = run.data.tags.get(JOURNAL, NO_JOURNAL) != NO_JOURNAL
    links = first | {
        "Trials by gap": pages.trials_page(run.info) if searched else None,
        "All runs": pages.runs_page(run.info.experiment_id),
        "Prefect run": run.data.tags.get(FLOW_RUN_URL),
    }
    return " · ".join(f"[{words}]({link})" for words, link in links.items() if link)


def _summary(result: Result) -> list[str]:
    """The terminal's, without what holds only there and then: a path, the verdict, what is next."""
    text = summary(result.model_copy(update={"report": None})).rsplit("\nSaved as ", 1)[0]
    whole = blocks(text)
    room = sum(total <= LONGEST_SUMMARY for total in accumulate(map(len, whole)))
    return whole if room == len(whole) else [*whole[:room], "The rest is in `result.json`."]
