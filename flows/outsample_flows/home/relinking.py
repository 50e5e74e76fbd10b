"""Points the links between a home's two UIs at the ports that are in use when they are read.

A link is stored when its run begins, and either UI may be started on any port after that.
"""

import re
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outsample_flows.home.ports import UI, local_address

ADDRESS_IN_A_LINK: dict[UI, bytes] = {
    "mlflow": rb"http://127\.0\.0\.1:\d+(?=/#/experiments/\d+/runs/[0-9a-f]{32})",
    "prefect": rb"http://127\.0\.0\.1:\d+(?=/(?:flow-)?runs/flow-run/)",
}


class Relinking:
    """Changes the links `to` the other UI, in the replies to the `paths` that match."""

    def __init__(self, app: ASGIApp, paths: str, to: UI, home: Path) -> None:
        self._app, self._paths, self._to, self._home = app, paths, to, home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not re.fullmatch(self._paths, scope["path"]):
            await self._app(scope, receive, send)
            return
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        del MutableHeaders(scope=scope)["accept-encoding"]  # a compressed link cannot be found
        await self._app(scope, receive, keep)
        start, *parts = messages
        body = b"".join(part.get("body", b"") for part in parts)
        address = local_address(self._to, self._home).encode()
        if (relinked := re.sub(ADDRESS_IN_A_LINK[self._to], address, body)) != body:
            MutableHeaders(scope=start)["content-length"] = str(len(relinked))
        await send(start)
        await send({"type": "http.response.body", "body": relinked})
