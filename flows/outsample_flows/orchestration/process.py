"""The private Prefect server's process. It takes its order on standard input, and ends with it."""

import gc
import json
import os
import socket
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

Order = Future[tuple[socket.socket, dict[str, Any]]]
OF_A_RUN = ("/flows", "/flow_runs", "/task_runs", "/logs", "/artifacts", "/events")


def _listen(order: Order) -> None:
    try:
        given = json.loads(sys.stdin.readline())
        os.dup2(os.open(given["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 2)
        listener = socket.create_server(("127.0.0.1", given["port"]))
        print(listener.getsockname()[1], flush=True)
        os.dup2(2, 1)
        order.set_result((listener, given))
        sys.stdin.read()
    finally:
        os._exit(0)


def main() -> None:
    gc.disable()  # starting makes little garbage, and looking for it takes a fifth of the time
    os.chdir(Path(__file__).parent)  # Prefect reads .env and prefect.toml in the working folder
    order: Order = Future()
    threading.Thread(target=_listen, args=(order,), daemon=True).start()
    import uvicorn

    if not Path(os.environ["PREFECT_HOME"]).is_dir():
        order.result()  # importing Prefect makes the folder, and bad input must leave none
    from prefect.server.api import server

    listener, given = order.result()
    # FastAPI builds each router as a request first passes it, which is slow.
    routers = sorted(server.API_ROUTERS, key=lambda router: router.prefix not in OF_A_RUN)
    server.API_ROUTERS = tuple(routers)  # type: ignore[assignment]
    app: Any = server.create_app(ephemeral=not given["scheduling"])
    if given["relinking"]:
        from outsample_flows.home.rewriting import Rewriting, relinking

        app = Rewriting(app, "/api/artifacts/.*", relinking("mlflow", Path(given["relinking"])))
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    main()
