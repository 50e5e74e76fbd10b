"""The command line. Commands import what they need as they run, so that `--help` is quick."""

import typer

from outsample_flows.cli import (
    plugins,
    predict,
    prune,
    reproduce,
    resume,
    run,
    schedule,
    ui,
    versions,
)

app = typer.Typer(
    help="Train a model for your own loss, and learn how wrong it will be on new data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(predict.predict)
app.command()(schedule.schedule)
app.command()(resume.resume)
app.command()(versions.versions)
app.command()(versions.promote)
app.command()(reproduce.reproduce)
app.command()(prune.prune)
app.command()(ui.ui)
app.add_typer(plugins.app, name="plugins")
