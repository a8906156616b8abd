"""Dropping Streamlit's copy of an upload, which it would keep for as long as the tab is open.

It has no public call for that. So the request that brought the file is repeated as a DELETE, which is what a browser
sends when the cross beside a file is clicked.
"""

import asyncio
from collections import deque
from collections.abc import Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LATEST: deque[tuple[str, Callable[[], object]]] = deque(maxlen=1000)


class UploadMiddleware:
    """Notes how to take back each upload."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "PUT":
            request, loop = {**scope, "method": "DELETE"}, asyncio.get_running_loop()
            _LATEST.append((scope["path"], lambda: asyncio.run_coroutine_threadsafe(self._ask(request), loop)))
        await self.app(scope, receive, send)

    async def _ask(self, request: Scope) -> None:
        async def no_body() -> Message:
            return {"type": "http.request"}

        async def ignore(_: Message) -> None:
            pass

        await self.app(dict(request), no_body, ignore)


def release(file_id: str) -> None:
    """Have Streamlit forget an uploaded file."""
    for path, delete in list(_LATEST):
        if path.endswith(f"/{file_id}"):
            delete()
