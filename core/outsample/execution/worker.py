"""A worker process: reads jobs from standard input, and writes their results to standard output."""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

from outsample.execution.executor import JobError

STARTED = "started"


def _listen(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)  # the driver is gone, even if it was killed: do not outlive it


def _preload(libraries: Iterable[str]) -> None:
    for library in libraries:
        with suppress(Exception):  # the part that needs it meets the error, and can explain it
            import_module(library)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a plugin prints or reads must not touch the driver's channel.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    shared: dict[str, Any] = {}

    def reply(message: object) -> None:
        replies.write(pickle.dumps(message))
        replies.flush()

    # While the driver reads the data, and not once the first job has come.
    gc.disable()  # collecting would add a fifth to the imports' time
    _preload(sys.argv[1:])
    gc.freeze()
    gc.enable()
    while True:
        kept, new, packed = inbox.get()
        shared = {key: shared[key] for key in kept} | new
        try:
            job = pickle.loads(packed)
            _preload(job.libraries)
            reply(STARTED)
            reply(job(shared))
        except BaseException as error:
            reply(JobError.of(error))


if __name__ == "__main__":
    main()
