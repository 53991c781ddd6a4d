"""Real servers on loopback that stand in for network cameras."""

import os
import shutil
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import pytest
from helpers import decode, is_listening, running, wait_for

PASSWORD = "hunter2"
needs_mediamtx = pytest.mark.skipif(
    not shutil.which("mediamtx") and not os.environ.get("CI"), reason="mediamtx is not on PATH"
)


@contextmanager
def mjpeg_server(clip, frames=10_000, stall=False, *, decodable=10_000, certificate=None, password=None):
    """Parts after the first `decodable` of a connection are not pictures. /to/ADDRESS redirects."""
    jpeg = cv2.imencode(".jpg", decode(clip, "bgr24")[0])[1].tobytes()
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, *header):
            self.send_response(status)
            self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            if "missing" in self.path:
                return self.send_error(404)
            if self.path.startswith("/to/"):
                return self.answer(302, "Location", self.path[4:])
            login = f"Basic {b64encode(f'admin:{password}'.encode()).decode()}"
            if password and self.headers["Authorization"] != login:
                return self.answer(401, "WWW-Authenticate", 'Basic realm="camera"')
            self.answer(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
            with suppress(OSError):
                for number in range(frames):
                    part = jpeg if number < decodable else b"\xff\xd8" + b"not a picture" * 400
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(part), part)
                    )
                    if closing.wait(0.05):
                        break
            return closing.wait(60 * stall)

        def log_message(self, *_):
            """Silent, as it would print the address."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that rejects the certificate hangs up
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http{'s' * bool(certificate)}://admin:{PASSWORD}@127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


@contextmanager
def rtsp_camera(port, clip, certificate=None):
    listener = f"rtspAddress: 127.0.0.1:{port}\n"
    if certificate:
        listener = (
            f"rtspsAddress: 127.0.0.1:{port}\nrtspEncryption: strict\n"
            f"rtspServerCert: {certificate}\nrtspServerKey: {certificate.with_suffix('.key')}\n"
        )
    Path("server.yml").write_text(
        f"{listener}rtspTransports: [tcp]\nrtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths:\n  cam:\n"
        f"authInternalUsers:\n- user: admin\n  pass: {PASSWORD}\n"
        f"  permissions: [{{action: publish}}, {{action: read}}]\n"
    )
    address = f"rtsp{'s' * bool(certificate)}://admin:{PASSWORD}@127.0.0.1:{port}/cam"
    publisher = ["ffmpeg", "-nostdin", "-v", "error", "-re", "-stream_loop", "-1", "-i", clip, "-an", "-c", "copy"]
    with Path("server.log").open("w") as log, running("mediamtx", "server.yml", stdout=log, stderr=log) as server:
        wait_for(lambda: is_listening(port))
        with running(*publisher, "-f", "rtsp", "-rtsp_transport", "tcp", address, stderr=log):
            wait_for(lambda: "publishing" in Path("server.log").read_text())
            yield server, address
