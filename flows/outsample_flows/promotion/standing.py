"""Keeps what a version and its run say of promotion true, as the champion changes.

The verdict of the day stays in the run's `result.json`, and its figures in the run's metrics.
"""

import re

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from outsample_flows.results.result import Verdict
from outsample_flows.tracking.markdown import escaped
from outsample_flows.tracking.store import find_run, log
from outsample_flows.tracking.tags import DESCRIPTION, STANDING, VERDICT, VERSION
from outsample_flows.tracking.versions import CROWNED, verdict_of

STANDINGS = {
    "champion": "is the champion",
    "former champion": "is a former champion",
    "not promoted": "was not promoted",
}
OUR_LINE = re.compile(rf"^(\*\*)?Version \d+ ({'|'.join(STANDINGS.values())})\..*", re.MULTILINE)


def state(client: MlflowClient, version: ModelVersion, verdict: Verdict) -> None:
    """Say it in their tags and descriptions. What users have added to a description stays."""
    name, number, before = version.name, str(version.version), verdict_of(version)
    former = "former champion" if CROWNED in version.tags else "not promoted"
    standing = "champion" if verdict.promoted else former
    headline, reason = f"Version {number} {STANDINGS[standing]}.", escaped(verdict.reason)
    run = find_run(client, version.run_id)
    # A version that was copied to another name has the same run.
    if run and client.get_experiment(run.info.experiment_id).name == name:
        tags = {
            VERSION: number,
            STANDING: standing,
            "promoted": verdict.promoted,
            "promotion": verdict.reason,
            DESCRIPTION: _with(f"**{headline}** {reason}", run.data.tags.get(DESCRIPTION, "")),
        }
        figures = {k: v for k, v in verdict.figures.items() if k not in run.data.metrics}
        log(client, run.info.run_id, metrics=figures, tags=tags)
    written = version.description or ""
    if before and not OUR_LINE.search(written):  # earlier releases wrote the reason alone
        written = written.replace(before.reason, "")
    client.update_model_version(name, number, _with(f"{headline} {reason}", written))
    if verdict != before:  # last, since it tells a later call that the rest was done
        client.set_model_version_tag(name, number, VERDICT, verdict.model_dump_json())


def _with(line: str, description: str) -> str:
    if OUR_LINE.search(description):
        return OUR_LINE.sub(lambda _: line, description, count=1)
    links, _, rest = description.partition("\n\n")
    parts = (links, line, rest) if links.startswith("[") else (line, description)
    return "\n\n".join(parts).strip()


def retire(client: MlflowClient, version: ModelVersion, champion: ModelVersion) -> None:
    """Have a former champion say that it is one, unless it does. `champion` is the present one."""
    verdict = verdict_of(version)
    if verdict and CROWNED in version.tags and (verdict.promoted or not _is_retired(version)):
        how = champion.tags.get(CROWNED, "outside Outsample")
        reason = f"Version {champion.version} took over {how}."
        state(client, version, Verdict(promoted=False, reason=reason))


def _is_retired(version: ModelVersion) -> bool:
    return STANDINGS["former champion"] in (version.description or "")
