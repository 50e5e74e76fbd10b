"""Changes what a home's two UIs answer, as they answer.

A link from one to the other is stored when its run begins, and either may be started on any port
after that.
"""

import re
from collections.abc import Callable
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outsample_flows.home.ports import UI, local_address

Rewrite = Callable[[bytes], bytes]
ADDRESS_IN_A_LINK: dict[UI, bytes] = {
    "mlflow": rb"http://127\.0\.0\.1:\d+/(?=#/experiments/\d+/runs/[0-9a-f]{32})",
    # Earlier releases wrote /flow-runs/, which is lost on the way to the page for logging in.
    "prefect": rb"http://127\.0\.0\.1:\d+/(?:flow-)?(?=runs/flow-run/)",
}


def relinking(to: UI, home: Path) -> Rewrite:
    """Points the links to that UI's runs at the port where it was last served."""
    return lambda body: re.sub(ADDRESS_IN_A_LINK[to], f"{local_address(to, home)}/".encode(), body)


class Rewriting:
    """Rewrites the replies for the `paths` that match a pattern."""

    def __init__(self, app: ASGIApp, paths: str, rewrite: Rewrite) -> None:
        self._app, self._paths, self._rewrite = app, paths, rewrite

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not re.fullmatch(self._paths, scope["path"]):
            await self._app(scope, receive, send)
            return
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        for header in ("accept-encoding", "if-none-match", "if-modified-since"):
            del MutableHeaders(scope=scope)[header]  # so that the reply has its text
        await self._app(scope, receive, keep)
        start, *parts = messages
        body = b"".join(part.get("body", b"") for part in parts)
        if (rewritten := self._rewrite(body)) != body:
            MutableHeaders(scope=start)["content-length"] = str(len(rewritten))
        await send(start)
        await send({"type": "http.response.body", "body": rewritten})
