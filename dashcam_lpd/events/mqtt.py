"""Publishing events to an MQTT broker."""

import queue
import ssl
from urllib.parse import SplitResult, unquote

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ..base.errors import UserError
from .receivers import TIMEOUT_S, Refused, Undelivered, cause_of, host_of

TOPIC = "dashcam-lpd/events"

_CLOSED = "it closed the connection"
_BAD_EVENT = (_CLOSED, "it answers 'Payload format invalid'")  # a broker hangs up on a message that is too large


class Broker:
    """All events go to one topic, as MQTT keeps order only within one. Only from version 5 does it admit a refusal."""

    kind = "mqtt"

    def __init__(self, address: SplitResult) -> None:
        self.name, self._address = f"the MQTT broker at {host_of(address)}", address
        self._topic = unquote(address.path.removeprefix("/")) or TOPIC
        if set(self._topic) & set("+#\0") or address.query or len(self._topic) > 1000:
            raise UserError("--mqtt ends in the topic to publish to, which cannot hold +, # or ?")
        self._client: Client | None = None
        self._answers: queue.SimpleQueue[ReasonCode | None] = queue.SimpleQueue()

    def send(self, body: bytes) -> None:
        try:
            client = self._client if self._client and self._client.is_connected() else self._connect()
            client.publish(self._topic, body, qos=1)
            if refusal := self._refusal():
                raise Refused(refusal, is_plain=refusal in _BAD_EVENT)
        except (OSError, Undelivered) as error:
            self.close()
            raise (Undelivered(cause_of(error)) if isinstance(error, OSError) else error) from None

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.disconnect()
            client.loop_stop()

    def _connect(self) -> Client:
        """A new client each time, so that only the outbox ever sends an event again."""
        self.close()
        address, is_secure = self._address, self._address.scheme == "mqtts"
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False)
        answers = self._answers = queue.SimpleQueue()
        client.on_connect = client.on_publish = lambda _client, _data, _about, reason, _properties: answers.put(reason)
        client.on_disconnect = lambda *_: answers.put(None)
        if address.username is not None:
            client.username_pw_set(unquote(address.username), address.password and unquote(address.password))
        if is_secure:
            client.tls_set_context(ssl.create_default_context())
        client.connect(str(address.hostname), address.port or (8883 if is_secure else 1883))
        client.loop_start()
        self._client = client
        if refusal := self._refusal():
            raise Undelivered(refusal)
        return client

    def _refusal(self) -> str:
        """Waits for the broker's answer. Empty if it agrees."""
        try:
            reason = self._answers.get(timeout=TIMEOUT_S)
        except queue.Empty:
            raise TimeoutError from None
        if reason is None:
            return _CLOSED
        return f"it answers '{reason}'" if reason.is_failure else ""
