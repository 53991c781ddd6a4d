"""What a receiver of events is, and the addresses that name one."""

import ssl
from collections.abc import Collection
from typing import Protocol
from urllib.parse import SplitResult, urlsplit

from ..base.errors import UserError, needing_extra

TIMEOUT_S = 10.0


class Undelivered(Exception):
    """Its message holds no secret."""


class Refused(Undelivered):
    """The receiver is there, and may take another event. A plain refusal says that the fault is this one's."""

    def __init__(self, message: str, *, is_plain: bool) -> None:
        super().__init__(message)
        self.is_plain = is_plain


class Receiver(Protocol):
    kind: str
    name: str
    """Safe to show."""

    def send(self, body: bytes) -> None:
        """Returns once the other side has taken it, or raises `Undelivered`."""

    def close(self) -> None: ...


def open_receivers(webhook: str | None, mqtt: str | None) -> list[Receiver]:
    """Nothing is connected to yet."""
    receivers: list[Receiver] = []
    if webhook is not None:
        address = _parsed("--webhook", webhook, ("http", "https"), "https://host/path")
        with needing_extra("--webhook", "deliver"):
            from .webhook import Webhook
        receivers.append(Webhook(address))
    if mqtt is not None:
        address = _parsed("--mqtt", mqtt, ("mqtt", "mqtts"), "mqtt://host:1883/topic")
        with needing_extra("--mqtt", "deliver"):
            from .mqtt import Broker
        receivers.append(Broker(address))
    return receivers


def host_of(address: SplitResult) -> str:
    """With its port. Nothing else is shown, as a webhook's path is often its only secret."""
    return address.netloc.rpartition("@")[2]


def _parsed(option: str, text: str, schemes: Collection[str], example: str) -> SplitResult:
    try:
        address = urlsplit(text.strip())
        # An @ further on may follow a password with a / in it, whose start would then be shown as the port.
        is_cut = ":" in address.netloc and "@" not in address.netloc and "@" in address.path + address.query
        if address.scheme in schemes and address.hostname and address.port != 0 and not is_cut and "#" not in text:
            address.hostname.encode("idna")
            return address
    except ValueError:
        pass
    raise UserError(
        f"{option} takes an address such as {example}; it can hold no #, and a password's punctuation needs % escapes"
    )


def cause_of(error: BaseException) -> str:
    """In the words of the system's own error, which the client's may wrap."""
    while not isinstance(error, OSError) and (inner := error.__cause__ or error.__context__):
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); SSL_CERT_FILE can name one to trust"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return (isinstance(error, OSError) and error.strerror) or "the connection failed"
