"""What sits between the browser and Streamlit: the token that finds an analyst's work, guards, and downloads."""

import mimetypes
import re
import runpy
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from upliftcore.ui.session.received import UploadMiddleware
from upliftcore.ui.session.store import STORE

COOKIE = "upliftcore"
DOWNLOAD = "download"
"""Names a download in the query of any page, so that its address holds under whatever path a proxy serves."""


def new_token() -> str:
    return STORE.id + secrets.token_hex(32)


def is_token(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[0-9a-f]{64,72}", value) is not None


class SessionMiddleware:
    """Gives each browser a token, in a cookie so that a shared link shares no data, and turns away other sites."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        origin = request.headers.get("origin")
        # Streamlit would answer a strange origin by asking a web service for this machine's public address, and would
        # trust a page on another local port, which is sent the same cookies.
        if origin is not None and urlsplit(origin).netloc != request.headers.get("host"):
            refusal = PlainTextResponse("Requests from other sites are refused.", 403)
            return await (refusal if scope["type"] == "http" else WebSocketClose(1008))(scope, receive, send)
        if scope["type"] == "http" and DOWNLOAD in request.query_params:
            return await _download(request)(scope, receive, send)

        async def with_token(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    secure = "; Secure" if request.headers.get("x-forwarded-proto", scope["scheme"]) == "https" else ""
                    headers.append("set-cookie", f"{COOKIE}={new_token()}; Path=/; HttpOnly; SameSite=Lax{secure}")
            await send(message)

        if is_token(request.cookies.get(COOKIE)):
            return await self.app(scope, receive, send)
        fresh = [header for header in scope["headers"] if header[0] not in (b"if-none-match", b"if-modified-since")]
        return await self.app({**scope, "headers": fresh}, receive, with_token)


def _download(request: HTTPConnection) -> Response:
    """Another browser's file gets the same answer as one that never was."""
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    found = STORE.download(request.cookies.get(COOKIE, ""), request.query_params[DOWNLOAD])
    if found is None:
        return PlainTextResponse("This browser has no such download. Click its button again.", 404, headers)
    headers["Content-Disposition"] = f"attachment; filename*=utf-8''{quote(found.name, safe='')}"
    return Response(found.data, 200, headers, mimetypes.guess_type(found.name)[0] or "application/octet-stream")


def middleware() -> list[Middleware]:
    MultiPartParser.spool_max_size = sys.maxsize  # or an upload of over 1 MB would pass through a file on disk
    return [Middleware(SessionMiddleware), Middleware(UploadMiddleware)]


def has_cookie() -> bool:
    """Whether the browser will show its token when it asks for a file."""
    return is_token(st.context.cookies.get(COOKIE))


def browser_token() -> str:
    """A browser that refuses the cookie gets a token that lasts as long as its connection."""
    return str(st.context.cookies[COOKIE] if has_cookie() else st.session_state.setdefault("token", new_token()))


def launch(options: Sequence[str]) -> None:
    """Run the dashboard. Streamlit applies the `.streamlit/config.toml` beside the script."""
    package = Path(__file__).resolve().parents[2]
    installed = package / "dashboard" / "app.py"
    sys.argv = ["streamlit", "run", str(installed if installed.exists() else package.parent / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")
