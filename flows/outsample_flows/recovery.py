"""What becomes of the runs that were interrupted."""

from contextlib import suppress

from outsample.dataset import Dataset
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.journal import Journal
from outsample_flows.result import Result
from outsample_flows.setting import changed_versions, installed_versions, setting_digest


def pin_setting(journal: Journal, spec: Spec, dataset: Dataset, registry: Registry) -> None:
    """Note what a run began with. Raises InputError if it is resumed with something else."""
    header = journal.header
    if header.fingerprint is None:
        setting, versions = setting_digest(spec, dataset), installed_versions(registry)
        journal.note(fingerprint=dataset.fingerprint, setting=setting, versions=versions)
        return
    if header.fingerprint != dataset.fingerprint:
        raise InputError(
            f'The data has changed since the run of "{header.name}" began, so its trials no longer '
            "hold. Restore the data, or start again with `outsample run`."
        )
    # Our own upgrades are covered by the journal's format.
    others = {name: was for name, was in header.versions.items() if name != "outsample"}
    if changes := changed_versions(others, registry):
        raise InputError(
            f'Since the run of "{header.name}" began, {", and ".join(changes)}. Restore those '
            "versions, or start again with `outsample run`."
        )


def settle(journal: Journal) -> Result | None:
    """Hand MLflow all that an interrupted run had finished, and end it there and in Prefect."""
    from outsample_flows.notices import announce, close_flow_run
    from outsample_flows.outbox import Outbox
    from outsample_flows.tracking.recorder import Recorder

    close_flow_run(journal.header.flow_run_id)
    with Recorder(journal) as recorder:
        if journal.has_outcome:
            announce(result := Outbox(journal).deliver(recorder, None))
            return result
        if recorder.client.get_run(recorder.run_id).info.status != "RUNNING":
            journal.note(closed=recorder.children.flush())
        else:
            journal.note(closed=recorder.end("KILLED", "Its process was killed."))
    return None


def settle_earlier(current: Journal) -> None:
    """Only the newest of a name is kept for `resume`, and only while its data may be unchanged."""
    now = current.header
    for age, journal in enumerate(Journal.interrupted(now.name)):
        with suppress(Exception), journal:  # an old run's fault must not fail the new one
            if not journal.header.closed:
                settle(journal)
            then = journal.header
            outdated = then.spec == now.spec and then.fingerprint != now.fingerprint
            if then.closed and (age or outdated):
                journal.discard()
