"""How every command behaves: its exit codes, and no library's chatter."""

import atexit
import errno
import gc
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from json import dumps, loads
from typing import TYPE_CHECKING, TextIO

import typer
from pydantic import BaseModel

from outsample.errors import InputError, SearchError
from outsample_flows.outages import Outage, why, without_credentials

if TYPE_CHECKING:
    from outsample.registry import Registry

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
QUIET = {
    "DASK_LOGGING__DISTRIBUTED": "critical",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


@contextmanager
def command() -> Iterator[TextIO]:
    """Gives the real standard output. Whatever else is printed goes to standard error."""
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    warnings.simplefilter("ignore")
    logging.lastResort = logging.NullHandler()
    logging.getLogger("outsample").handlers = [logging.StreamHandler()]
    atexit.register(gc.freeze)  # collecting the libraries' objects would slow the exit
    output = sys.stdout
    try:
        with redirect_stdout(sys.stderr):
            yield output
    except (InputError, SearchError, Outage) as error:
        say(str(error))
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    except OSError as error:
        if error.errno in NO_ROOM:
            say(f"Cannot write: {error.strerror}. What was stored is whole. Make room, and resume.")
        elif error.errno in (errno.EACCES, errno.EROFS):
            say(f"Cannot use {error.filename}: {error.strerror}.")
        else:
            raise
        raise typer.Exit(1) from None
    except Exception as error:
        if not type(error).__module__.startswith("mlflow."):
            raise
        say(without_credentials(f"Cannot use MLflow: {why(error)}."))
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        say("Stopped.")
        raise typer.Exit(130) from None


@contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage, yet looking for it slows them by a fifth."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def show_text(result: str | BaseModel, output: TextIO) -> None:
    """A record is shown as JSON."""
    # A name may have characters that the output's encoding lacks, as in a pipe on Windows.
    text = result if isinstance(result, str) else dumps(loads(result.model_dump_json()))
    encoding = output.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=output, flush=True)


def installed_parts() -> "Registry":
    from outsample.registry import Registry

    registry = Registry()
    for message in registry.skipped:
        say(message)
    return registry
