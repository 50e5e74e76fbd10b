"""Turns a service that does not answer into one short message."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

SECONDS_TO_ANSWER = 6


class Outage(RuntimeError):
    """MLflow or Prefect cannot be used now. The message says which, and why."""


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def why(error: BaseException) -> str:
    """The first line of the deepest cause. Clients wrap it in several layers of their own."""
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")


@contextmanager
def reaching(service: str, address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"Cannot use {service} at {address}: {why(error)}."
        raise Outage(without_credentials(message)) from None


def promptly(call: Callable[[], object]) -> None:
    """Clients retry for minutes, and a host that drops packets never refuses."""
    outcome: Future[object] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(SECONDS_TO_ANSWER)
    if not outcome.done():
        raise TimeoutError(f"no answer within {SECONDS_TO_ANSWER} s")
    outcome.result()
