"""MLflow's UI, for those who have its token: first in the link, and from then on in a cookie."""

import logging
import secrets
import socket
from functools import partial

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outsample_flows.home import home, home_of_files, home_of_store, tracking_uri
from outsample_flows.home.rewriting import Rewriting, relinking
from outsample_flows.tracking.preferences import with_preferences
from outsample_flows.tracking.private import server_app
from outsample_flows.tracking.store import open_store

REPLIES_WITH_RUNS = r"/graphql|/ajax-api/[\d.]+/mlflow/runs/(get|search)"
# The form keeps the address's fragment, which says what run a link was to.
LOG_IN = """<!doctype html>
<title>Outsample</title>
<body style="font-family: sans-serif; max-width: 36em; margin: 4em auto">
<p>Open the link that <code>outsample ui</code> printed, or paste its token here.</p>
<form><input name="token" type="password" aria-label="Token" autofocus> <button>Open</button></form>
"""


class TokenRequired:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"outsample-{port}"  # a host's ports share their cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Lax"
                headers.append("Set-Cookie", cookie)
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        # A browser also sends the cookie for a page that another user serves on another port.
        own_page = request.headers.get("origin") in (None, f"http://{request.headers.get('host')}")
        if self._is_token(request.query_params.get("token")):
            await self._app(scope, receive, send_with_cookie)
        elif self._is_token(request.headers.get("authorization", "").partition(" ")[2]) or (
            own_page and self._is_token(request.cookies.get(self._cookie))
        ):
            await self._app(scope, receive, send)
        else:
            await HTMLResponse(LOG_IN, 403)(scope, receive, send)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())


def ui_server(listener: socket.socket, token: str, own_prefect: bool) -> uvicorn.Server:
    """It runs in this process, so the token is in no command line, variable or file."""
    client = open_store()
    mlflow = server_app(tracking_uri(), (home_of_files() / "artifacts").as_uri())
    mlflow = Rewriting(mlflow, "/", partial(with_preferences, client))
    if own_prefect and home_of_store():  # in a shared database, other homes have other servers
        mlflow = Rewriting(mlflow, REPLIES_WITH_RUNS, relinking("prefect", home()))
    app = TokenRequired(mlflow, token, listener.getsockname()[1])
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # it would hold the token
        lifespan="off",  # its start-up tasks are for MLflow's assistant and jobs
        ws="none",
        timeout_graceful_shutdown=2,
    )
    home().mkdir(parents=True, exist_ok=True)
    errors = logging.FileHandler(home() / "ui.log", "w", "utf-8")
    logging.basicConfig(handlers=[errors], level=logging.ERROR, force=True)
    return uvicorn.Server(config)
