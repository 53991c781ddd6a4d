"""Real servers on loopback that events are delivered to."""

import json
import shutil
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from helpers import free_port, is_listening, running, wait_for

_MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


@contextmanager
def http_receiver(certificate=None):
    """It answers with `status(event)`, or hangs up if that is None, and keeps the events that it accepts."""
    seen = SimpleNamespace(events=[], requests=[], status=lambda _: 200)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append((self.path, dict(self.headers)))
            if (status := seen.status(event)) is None:
                self.close_connection = True
                return
            if status < 300:
                seen.events.append(event)
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            """Silent, as it would print the address."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that is killed hangs up
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        seen.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()


class Mosquitto:
    """A broker that can be stopped and started, and that keeps what its one subscriber has yet to collect."""

    def __init__(self, *settings):
        self.port, self.plain_port = free_port(), free_port()
        self.host = f"127.0.0.1:{self.port}"
        Path("mosquitto.conf").write_text(
            "\n".join(
                [
                    "per_listener_settings true\nuser root\nmax_queued_messages 0\nset_tcp_nodelay true",
                    f"persistence true\npersistence_location {Path.cwd()}/",
                    f"listener {self.plain_port} 127.0.0.1\nallow_anonymous true",
                    f"listener {self.port} 127.0.0.1",
                    *(settings or ["allow_anonymous true"]),
                    "",
                ]
            )
        )

    @contextmanager
    def started(self):
        with (
            Path("broker.log").open("a") as log,
            running(_MOSQUITTO, "-c", "mosquitto.conf", stderr=log) as own,
        ):
            wait_for(lambda: is_listening(self.port) and is_listening(self.plain_port))
            yield
            own.terminate()
            own.wait()

    @contextmanager
    def subscribed(self):
        """Gives a list that grows with each message's topic and event, through restarts of the broker."""
        from paho.mqtt.client import CallbackAPIVersion, Client

        messages, is_ready = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, "subscriber", clean_session=False)
        client.on_message = lambda _client, _data, got: messages.append((got.topic, json.loads(got.payload)))
        client.on_subscribe = lambda *_: is_ready.set()
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", self.plain_port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            assert is_ready.wait(60)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()
