"""Serving only whoever has the address, and no other site that is open in their browser."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "This is dashcam-lpd. Open the whole address that it printed when it started."


class Gate:
    """The secret is in the path, and not in a cookie, which a browser would send to every port of this computer."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, (f"{HOST}:{port}", f"localhost:{port}")
        self._root = f"/{secrets.token_urlsafe(24)}"
        self.address = f"http://{HOST}:{port}{self._root}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app if self._admits(scope) else PlainTextResponse(_REFUSAL, 403)
        await app({**scope, "root_path": self._root}, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host, root = headers.get("host"), "/".join(scope["path"].split("/")[:2])
        is_ours = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        return is_ours and secrets.compare_digest(root.encode(errors="replace"), self._root.encode())
