"""The page's web server. The page can start motors, so only this machine's own page is answered."""

import asyncio
import base64
import socket
import sys
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Protocol

import cv2
import pydantic
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from goalie_core.field import Picture
from goalie_core.table import Pixel

_STATIC = Path(__file__).with_name("static")
_FILES = {
    "/": "index.html",
    "/page.css": "page.css",
    "/page.js": "page.js",
    "/field.js": "field.js",
    "/link.js": "link.js",
    "/driving.js": "driving.js",
}
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_MOST_VIEWERS = 8
_LARGEST_MESSAGE = 4096
_WIDEST_PICTURE = 800
_OLDEST_ORDER = 1.0  # seconds since the snapshot on which a person chose to move the rover


class Order(pydantic.BaseModel, allow_inf_nan=False):
    """One message from a browser."""

    do: Literal[
        "look", "arm", "stop", "drive", "release", "shoot", "corners", "accept", "ball", "marker"
    ]
    speed_fraction: float = pydantic.Field(0, ge=-1, le=1)
    pixels: list[Pixel] = pydantic.Field([], max_length=4)
    seen: float | None = None
    """The `time` of the snapshot that the page was showing."""

    @property
    def is_stale(self) -> bool:
        """A link that has stalled delivers old orders. A stop is never too old."""
        moves = self.do in ("arm", "drive", "release", "shoot")
        return moves and self.seen is not None and time.monotonic() - self.seen > _OLDEST_ORDER


class Source(Protocol):
    """Both methods are called from the server's thread. `viewer` names one open page."""

    def snapshot(self, viewer: str) -> dict[str, Any]: ...

    def obey(self, order: Order, viewer: str) -> None: ...


class PageServer:
    """A browser asks for each snapshot, so a slow one builds up no queue."""

    def __init__(self, source: Source, port: int) -> None:
        self._source, self._viewers = source, dict[str, web.WebSocketResponse]()
        self._closing = threading.Event()
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError:
            listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()
        print(f"The live page is at {self.address}", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Each page gets a last snapshot, and the source gets no more orders."""
        self._closing.set()
        self._thread.join(_OLDEST_ORDER)

    async def _serve(self, listener: socket.socket) -> None:
        app = web.Application(middlewares=[_own_page_only])
        app.add_routes(
            [web.get("/live", self._converse), *(web.get(path, _file) for path in _FILES)]
        )
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        while not self._closing.is_set():
            await asyncio.sleep(0.1)
        for viewer in list(self._viewers):
            with suppress(ConnectionError, KeyError):
                await self._show(viewer)

    async def _show(self, viewer: str) -> None:
        snapshot = self._source.snapshot(viewer) | {"time": time.monotonic()}
        await self._viewers[viewer].send_json(snapshot)

    async def _converse(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._viewers) >= _MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"at most {_MOST_VIEWERS} pages can be open")
        browser = web.WebSocketResponse(max_msg_size=_LARGEST_MESSAGE, heartbeat=10, compress=False)
        await browser.prepare(request)
        viewer = f"page {uuid.uuid4().hex[:8]}"
        self._viewers[viewer] = browser
        try:
            async for message in browser:
                order = Order.model_validate_json(
                    message.data if message.type == WSMsgType.TEXT else ""
                )
                if self._closing.is_set() or order.is_stale:
                    continue
                if order.do == "look":
                    await self._show(viewer)
                else:
                    self._source.obey(order, viewer)
        except (pydantic.ValidationError, ConnectionError):
            await browser.close()
        finally:
            del self._viewers[viewer]
        return browser


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The host name stops DNS rebinding, and the origin stops other sites' scripts.

    Any port will do, since an SSH tunnel may change it.
    """
    own = f"http://{request.host}"
    if request.url.host not in _LOOPBACK_NAMES or request.headers.get("Origin", own) != own:
        raise web.HTTPForbidden(text="goalie answers only its own page, at 127.0.0.1 or localhost")
    return await handler(request)


async def _file(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC / _FILES[request.path], headers=_HEADERS)


def data_url(picture: Picture, lossless: bool = False) -> str:
    fraction, kind = min(_WIDEST_PICTURE / picture.shape[1], 1), "png" if lossless else "jpeg"
    small = cv2.resize(picture, None, fx=fraction, fy=fraction, interpolation=cv2.INTER_AREA)
    encoded = cv2.imencode(f".{kind}", small, [] if lossless else [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return f"data:image/{kind};base64,{base64.b64encode(encoded.tobytes()).decode()}"
