"""The web server: one page and its questions, for this machine only.

Every address begins with a secret, since other accounts on the machine can reach the port too.
It serves no file and takes no path; a file reaches it as an upload. A user's mistake is an
ordinary answer with an `error`, which the page shows.
"""

from __future__ import annotations

import json
import logging
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

try:
    import uvicorn
    from starlette.applications import Starlette
except ImportError:
    raise ImportError(
        'the explorer needs Starlette and uvicorn: pip install ".[explore]"'
    ) from None

from anyio import to_thread
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from depnet.drawing import pages
from eda.explorer.files import copies
from eda.explorer.notes import MISTAKES, for_the_page, kept_notes
from eda.explorer.run_view import Configuration
from eda.explorer.session import Session
from eda.explorer.shelf import ClosedFileError, RefusedError, Shelf
from eda.reports.page import CHARTS

HOST = "127.0.0.1"
MAX_UPLOAD_BYTES = 256 * 2**20


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    if not 0 <= port < 2**16:
        raise ValueError(f"a port is from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise OSError(f"cannot listen on port {port} ({reason}); choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


@contextmanager
def shown_in_browser(address: str) -> Iterator[None]:
    """Through a private file, since any account can read the browser's command line."""
    with TemporaryDirectory() as folder:
        page = Path(folder, "depnet-explorer.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield


def serve(session: Session, listener: socket.socket, secret: str) -> None:
    """Until Ctrl-C."""
    application = _application(session, secret)
    config = uvicorn.Config(
        application, log_level="critical", lifespan="off", timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])


def _application(session: Session, secret: str) -> Starlette:
    own = (files(__package__) / "static").iterdir()
    # The others only define things, and explorer.js starts the page.
    assets = sorted(own, key=lambda asset: (asset.name == "explorer.js", asset.name))
    page = pages.page("depnet explorer", session.start, [*CHARTS, *assets])

    async def index(request: Request) -> Response:
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY", "Cache-Control": "no-store"})

    async def ask(request: Request) -> Response:
        query = await request.json()
        return await _answer(lambda: session.questions[request.path_params["question"]](query))

    async def run(request: Request) -> Response:
        return StreamingResponse(_frames(await request.json()), media_type="application/x-ndjson")

    async def upload(request: Request) -> Response:
        if int(request.headers["content-length"]) > MAX_UPLOAD_BYTES:
            return _json({"error": "the file is too large to upload; name it in the command."})
        content = await request.body()
        return await _answer(lambda: _open_upload(session.shelf, request.query_params, content))

    routes = [
        Route("/", index),
        Route("/api/run", run, methods=["POST"]),
        Route("/api/open", upload, methods=["POST"]),
        Route("/api/{question}", ask, methods=["POST"]),
    ]
    # Another site could reach this port through its own domain name, or by a form or a script.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    guard = Middleware(_own_page_only, secret)
    return Starlette(routes=[Mount(f"/{secret}", routes=routes)], middleware=[hosts, guard])


def _own_page_only(app: ASGIApp, secret: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        own = f"http://{headers['host']}"
        given = scope["path"].removeprefix("/").partition("/")[0]
        is_own = secrets.compare_digest(ascii(given), ascii(secret))
        refusal = PlainTextResponse("Open the whole address that “depnet explore” printed.", 403)
        await (app if is_own and headers.get("origin", own) == own else refusal)(
            scope, receive, send
        )

    return guarded


async def _answer(work: Callable[[], Any]) -> Response:
    """Work in a thread, so that a slow question does not hold up a quick one."""

    def respond() -> Response:
        with kept_notes() as notes:
            answer = work()
        if isinstance(answer, bytes):
            return Response(answer, media_type="application/octet-stream")
        return _json({"answer": answer, "notes": list(map(for_the_page, notes))})

    try:  # out here, so that work which Ctrl-C abandons fails in silence
        return await to_thread.run_sync(respond, abandon_on_cancel=True)
    except Exception as error:
        return _json(_failure(error))


def _frames(query: dict[str, Any]) -> Iterator[str]:
    """A line of JSON for each. The run ends when the page stops listening."""
    try:
        for frame in Configuration(**query).frames():
            yield pages.as_json(frame) + "\n"
    except Exception as error:
        yield pages.as_json(_failure(error)) + "\n"


def _open_upload(shelf: Shelf, query: Mapping[str, str], content: bytes) -> dict[str, Any]:
    take = shelf.with_earlier if query["purpose"] == "earlier" else shelf.drop
    return take(query["source"], copies(json.loads(query["files"]), content))


def _failure(error: Exception) -> dict[str, Any]:
    if isinstance(error, ClosedFileError):
        return {"error": str(error), "closed": error.key}
    if isinstance(error, MISTAKES):
        source = error.source if isinstance(error, RefusedError) else None
        return {"error": for_the_page(str(error)), "source": source}
    logging.getLogger("depnet").error("depnet: the explorer failed", exc_info=error)
    return {"error": f"depnet failed with {error!r}; the terminal has the details."}


def _json(content: dict[str, Any]) -> Response:
    return Response(pages.as_json(content), media_type="application/json")
