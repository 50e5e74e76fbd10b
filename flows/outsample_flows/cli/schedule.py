"""`outsample schedule`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from outsample.errors import InputError, SourceUnavailableError
from outsample.spec import Spec
from outsample_flows.cli.errors import command, installed_parts, say
from outsample_flows.cli.ui import Port, standing_prefect_server


def schedule(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC", help="A spec in a .toml file.")],
    cron: Annotated[str, typer.Option(help='When to run, such as "0 2 * * *".')],
    timezone: Annotated[str, typer.Option(help="Such as Europe/Paris.")] = "UTC",
    keep: Annotated[
        int | None, typer.Option(min=1, help="After each run, prune all but this many.")
    ] = None,
    port: Port = None,
) -> None:
    """Train on a schedule, for as long as this command runs."""
    with command() as output:
        spec = Spec.from_toml(spec_file)
        try:
            ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f'No time zone "{timezone}". Write one like Europe/Paris.') from None
        from outsample_flows.home.naming import run_name
        from outsample_flows.orchestration.server import PrefectService
        from outsample_flows.orchestration.settings import external_api

        name = run_name(spec)
        with PrefectService() if external_api() else standing_prefect_server(port) as prefect:
            times = _next_times(cron, timezone)
            _check_data(spec)
            prefect.start()
            import asyncio

            from prefect.settings import get_current_settings

            from outsample_flows.outages import without_credentials
            from outsample_flows.scheduling import deploy
            from outsample_flows.tracking.store import open_store

            open_store()
            with prefect.in_use(set()):
                runner, deployment = deploy(spec_file.absolute(), name, cron, timezone, keep)
                ui = without_credentials(get_current_settings().ui_url or "")
                lines = [
                    f'Scheduled "{name}". Next runs ({timezone}):',
                    *(f"  {time:%a %Y-%m-%d %H:%M:%S}" for time in times),
                    f"Prefect: {ui}/deployments/deployment/{deployment}",
                    *filter(None, [prefect.how_to_log_in]),
                    "MLflow:  outsample ui",
                    "Runs happen only while this command does. Press Ctrl-C to stop.",
                ]
                print("\n".join(lines), file=output, flush=True)
                asyncio.run(runner.start())


def _next_times(cron: str, timezone: str) -> list[datetime]:
    import asyncio

    from prefect.server.schemas.schedules import CronSchedule

    try:
        if times := asyncio.run(CronSchedule(cron=cron, timezone=timezone).get_dates(3)):
            return [time.astimezone(ZoneInfo(timezone)) for time in times]
    except ValueError:
        pass
    raise InputError(
        f'The cron expression "{cron}" names no time. Give the minute, hour, day of the month, '
        'month and day of the week, as in "0 2 * * *".'
    )


def _check_data(spec: Spec) -> None:
    from outsample.pipeline import prepare
    from outsample_flows.prediction.models import usual_task

    try:
        prepare(spec, installed_parts(), usual_task=usual_task(spec))
    except SourceUnavailableError as error:
        say(f"The data could not be checked, and each run will try again. {error}")
