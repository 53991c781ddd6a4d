"""Servers on loopback for the live benchmarks. They need mediamtx and mosquitto on the PATH."""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def _running(log: Path, *command: object) -> Iterator[None]:
    with log.open("a") as file, subprocess.Popen(list(map(str, command)), stdout=file, stderr=file) as process:
        try:
            yield
        finally:
            process.kill()


def _wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("a server did not start")
        time.sleep(0.1)


@contextmanager
def rtsp_cameras(clip: Path, count: int, apart_s: float) -> Iterator[list[str]]:
    """Each loops the clip, from another point in it."""
    port, log = _free_port(), Path("rtsp.log")
    log.write_text("")
    Path("rtsp.yml").write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\nrtmp: no\nhls: no\nwebrtc: no\nsrt: no\n"
        "paths:\n  all_others:\n"
    )
    addresses = [f"rtsp://127.0.0.1:{port}/{number}" for number in range(count)]
    with ExitStack() as stack:
        stack.enter_context(_running(log, "mediamtx", "rtsp.yml"))
        _wait_for(lambda: f"127.0.0.1:{port}" in log.read_text())
        for number, address in enumerate(addresses):
            turned = Path(f"camera{number}.txt")
            turned.write_text(f"file '{clip}'\ninpoint {number * apart_s}\n" + f"file '{clip}'\n" * 1000)
            source = "-re", "-f", "concat", "-safe", 0, "-i", turned
            output = "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", address
            stack.enter_context(_running(log, "ffmpeg", "-nostdin", "-v", "error", *source, *output))
        _wait_for(lambda: log.read_text().count("is publishing") >= count)
        yield addresses


class _Accepting(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Silent."""


@contextmanager
def receivers() -> Iterator[list[str]]:
    """Gives the options that deliver to them."""
    port = _free_port()
    with _running(Path("mqtt.log"), "mosquitto", "-p", port), HTTPServer(("127.0.0.1", 0), _Accepting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield ["--mqtt", f"mqtt://127.0.0.1:{port}", "--webhook", f"http://127.0.0.1:{server.server_port}"]
        server.shutdown()
