"""The command line. Commands import what they need as they run, so that `--help` is quick."""

import typer

from outsample_flows.cli import (
    plugins,
    predict,
    prune,
    reproduce,
    resume,
    review,
    run,
    schedule,
    ui,
    versions,
)
from outsample_flows.cli.flags import EachFlagOnce

app = typer.Typer(
    help="Train a model for your own loss, and learn how wrong it will be on new data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    run.run,
    predict.predict,
    predict.explain,
    review.evaluate,
    review.decide,
    schedule.schedule,
    resume.resume,
    versions.versions,
    versions.promote,
    reproduce.reproduce,
    prune.prune,
    ui.ui,
):
    app.command(cls=EachFlagOnce)(command)
app.add_typer(plugins.app, name="plugins")
