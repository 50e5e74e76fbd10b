"""What becomes of the runs that were interrupted."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from outsample.data.dataset import Dataset
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.home.moved_data import LOCATIONS
from outsample_flows.journal import Journal
from outsample_flows.outages import why, without_credentials
from outsample_flows.results.result import Result
from outsample_flows.runs.repair import repair, restore_headers
from outsample_flows.runs.setting import changed_versions, installed_versions, setting_digest


def pin_setting(journal: Journal, spec: Spec, dataset: Dataset, registry: Registry) -> None:
    """Note what a run began with. Raises InputError if it is resumed with something else."""
    header, setting = journal.header, setting_digest(spec, dataset)
    if header.fingerprint is None:
        versions = installed_versions(registry)
        # The memory here may have chosen it, and another machine must draw the same sample.
        pinned = header.spec | ({"max_rows": spec.max_rows} if spec.max_rows else {})
        journal.note(
            spec=pinned, fingerprint=dataset.fingerprint, setting=setting, versions=versions
        )
        return
    if header.fingerprint != dataset.fingerprint:
        reread = f", or is read otherwise than by Outsample {spec.as_of}" * bool(spec.as_of)
        raise InputError(
            f'The data has changed since the run of "{header.name}" began{reread}, so its trials '
            f"no longer hold. Restore {'that' if reread else 'the data'}, or start again with "
            "`outsample run`."
        )
    if changes := changed_versions(header.libraries, registry):
        raise InputError(
            f'Since the run of "{header.name}" began, {", and ".join(changes)}. Restore those '
            "versions, or start again with `outsample run`."
        )
    if header.setting != setting:  # its data has moved
        journal.note(setting=setting)


def resumable(name: str, spec: Spec, dataset: Dataset) -> Journal | None:
    """That of an interrupted run with this spec and data, wherever the data lay. Enter it."""
    restore_headers()
    written = _but_locations(spec.model_dump(mode="json", exclude_defaults=True))
    for journal in Journal.interrupted(name):
        with ExitStack() as leaving:  # any other is left for `settle_earlier`
            header = leaving.enter_context(journal).header
            same = (_but_locations(header.spec), header.fingerprint) == (
                written,
                dataset.fingerprint,
            )
            if same and not changed_versions(header.versions, Registry()):
                repair(journal)
                leaving.pop_all()
                return journal
    return None


def _but_locations(spec: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in spec.items() if key not in LOCATIONS}


def settle(journal: Journal) -> Result | None:
    """Hand MLflow all that an interrupted run had finished, and end it there and in Prefect."""
    from outsample_flows.orchestration.events import announce, close_flow_run
    from outsample_flows.runs.outbox import Outbox
    from outsample_flows.tracking.recorder import Recorder

    close_flow_run(journal.header.flow_run_id)
    with Recorder(journal, "outsample resume") as recorder:
        if journal.has_outcome:
            announce(result := Outbox(journal).deliver(recorder, None))
            return result
        if recorder.client.get_run(recorder.run_id).info.status != "RUNNING":
            journal.note(closed=recorder.send_trials())
        else:
            journal.note(closed=recorder.end("KILLED", "Its process was killed."))
    return None


def settle_earlier(current: Journal) -> None:
    """Only the newest of a name is kept for `resume`, and only while its data may be unchanged."""
    now = current.header
    restore_headers()
    for age, journal in enumerate(Journal.interrupted(now.name)):
        with _telling_of_errors(journal), journal:
            if not journal.header.closed:
                repair(journal)
                settle(journal)
            then = journal.header
            outdated = then.spec == now.spec and then.fingerprint != now.fingerprint
            if then.closed and (age or outdated):
                journal.discard()


@contextmanager
def _telling_of_errors(journal: Journal) -> Iterator[None]:
    """An old run's fault must not fail the new one."""
    try:
        yield
    except Exception as error:
        message = "The interrupted run in %s is kept, but cannot be closed: %s."
        reason = without_credentials(why(error))
        logging.getLogger("outsample").warning(message, journal.folder, reason)
