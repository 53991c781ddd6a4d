"""Serving the app on loopback, at a port that the system chooses."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from ..base.errors import UserError
from ..base.interrupts import uninterrupted
from . import routes
from .desk import Desk
from .finding import routes as finding
from .gate import HOST, Gate
from .sharing import routes as sharing


@contextmanager
def serving(path: Path | None, output: Path | None) -> Iterator[str]:
    """Gives the address. At the end the work is stopped, and all that is half made is removed."""
    with socket.create_server((HOST, 0)) as listener, closing(Desk(output)) as desk:
        # asyncio sets this only on sockets of its own. Without it, an answer's last bytes can wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if path:
            desk.open(path.absolute())
        site = Starlette(routes=[*routes.ROUTES, *finding.ROUTES, *sharing.ROUTES])
        site.state.desk, gate = desk, Gate(site, listener.getsockname()[1])
        # The log would hold the secret, and there is no proxy whose headers could be believed.
        quiet = {"access_log": False, "proxy_headers": False, "server_header": False, "log_level": "error"}
        server = uvicorn.Server(uvicorn.Config(gate, lifespan="off", ws="none", timeout_graceful_shutdown=2, **quiet))  # type: ignore[arg-type]
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield gate.address
        finally:
            with uninterrupted():
                server.should_exit = True
                thread.join()
    if desk.storage.trouble:
        raise UserError(f"the last edits could not be saved in {desk.storage.output}. {desk.storage.trouble}")
