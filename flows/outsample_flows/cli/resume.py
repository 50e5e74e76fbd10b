"""`outsample resume`."""

from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outsample.errors import InputError
from outsample.spec import Spec
from outsample_flows.cli.errors import command, installed_parts, say
from outsample_flows.cli.run import Json

if TYPE_CHECKING:
    from outsample_flows.journal import Journal
    from outsample_flows.orchestration.server import PrefectService
    from outsample_flows.results.result import Result


def resume(
    name: Annotated[str, typer.Argument(help="The run's name.")],
    budget: Annotated[
        float | None, typer.Option(help="Seconds to spend from now. Default: what was left.")
    ] = None,
    json: Json = False,
) -> None:
    """Continue a run that was killed, or deliver one that MLflow was away for."""
    with command() as output:
        Spec.of({"budget": budget}, "the flags")
        from outsample_flows.orchestration.server import prefect_service

        with prefect_service() as prefect:
            from outsample_flows.cli.training import show
            from outsample_flows.journal import Journal
            from outsample_flows.runs.repair import restore_headers

            for folder in restore_headers():
                say(f"The run in {folder} cannot be resumed: its run.json is damaged.")
            if journal := next(Journal.interrupted(name), None):
                with journal:
                    show(_continued(journal, budget, prefect), json, output)
            elif Journal.alive(name):
                raise InputError(f'The run of "{name}" is still going on.')
            else:
                show(_finished(name, budget), json, output)


def _continued(journal: "Journal", budget: float | None, prefect: "PrefectService") -> "Result":
    from outsample.pipeline import prepare
    from outsample_flows.cli.training import train_in_terminal
    from outsample_flows.orchestration.stopwatch import Stopwatch
    from outsample_flows.prediction.models import usual_task
    from outsample_flows.runs.recovery import pin_setting, settle
    from outsample_flows.runs.repair import repair

    repair(journal)
    header = journal.header
    spec = Spec.of(header.spec, "the journal")
    registry, stopwatch = installed_parts().of_run(spec), Stopwatch()
    try:
        with chdir(header.directory if Path(header.directory).is_dir() else "."):
            task, read = usual_task(spec), header.fingerprint is not None
            prepared = prepare(spec, registry, usual_task=task, recorded=read, stage=stopwatch)
        pin_setting(journal, prepared.spec, prepared.dataset, registry)
    except InputError:
        if not journal.has_outcome:
            raise
        prefect.start()
        with prefect.in_use(set()):
            result = settle(journal)  # a finished model needs no data to be delivered
        assert result is not None
        return result
    trials = journal.stored_trials()
    if budget is not None:
        spent = trials[-1].ended if trials else 0.0
        journal.note(budget=spent + budget, searched=False)
    say(f"Resuming after {len(trials)} trial{'s' * (len(trials) != 1)}.")
    return train_in_terminal(prepared, registry, stopwatch.spans, journal, prefect)


def _finished(name: str, budget: float | None) -> "Result":
    """A kill can come just after the end, and whoever resumes then still wants the result."""
    from outsample_flows.home import nothing_tracked

    if nothing_tracked():
        raise InputError(f'No run of "{name}" to resume here. Start with `outsample run`.')
    from outsample_flows.runs.outbox import delivered_result
    from outsample_flows.tracking.store import open_store

    result = delivered_result(open_store(), name)
    if result is None or budget is not None:
        raise InputError(f'"{name}" has no unfinished run. Start another with `outsample run`.')
    say(f'The last run of "{name}" had finished. This is its result.')
    return result
