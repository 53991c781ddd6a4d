"""Posting events to an HTTP receiver."""

import ssl
from base64 import b64encode
from urllib.parse import SplitResult, unquote_to_bytes

import urllib3

from ..base.release import VERSION
from .receivers import TIMEOUT_S, Refused, Undelivered, cause_of, host_of

_MOST_READ = 1 << 16
_TRY_LATER, _BAD_EVENT = (408, 429, 502, 503, 504), (400, 409, 413, 415, 422)


class Webhook:
    kind = "webhook"

    def __init__(self, address: SplitResult) -> None:
        self.name = f"the webhook at {host_of(address)}"
        self._url = address._replace(netloc=host_of(address)).geturl()
        headers = {"Content-Type": "application/json", "User-Agent": f"dashcam-lpd/{VERSION}"}
        if address.username is not None:
            login = unquote_to_bytes(f"{address.username}:{address.password or ''}")
            headers["Authorization"] = f"Basic {b64encode(login).decode()}"
        trust = ssl.create_default_context() if address.scheme == "https" else None
        self._pool = urllib3.PoolManager(1, headers, retries=False, timeout=TIMEOUT_S, ssl_context=trust)

    def send(self, body: bytes) -> None:
        """A redirect is not followed: it could take the event to another host, or turn it into a GET."""
        try:
            response = self._pool.request("POST", self._url, body=body, redirect=False, preload_content=False)
            if len(response.read(_MOST_READ, decode_content=False)) == _MOST_READ:
                response.close()
            response.release_conn()
        except urllib3.exceptions.ProtocolError:  # as from a receiver that crashes on the event, or finds it too long
            raise Refused("it closed the connection", is_plain=False) from None
        except urllib3.exceptions.HTTPError as error:  # its own text may hold the address
            raise Undelivered(cause_of(error)) from None
        answer = f"it answers with status {response.status}"
        if response.status in _TRY_LATER:
            raise Undelivered(answer)
        if not 200 <= response.status < 300:
            raise Refused(answer, is_plain=response.status in _BAD_EVENT)

    def close(self) -> None:
        self._pool.clear()
