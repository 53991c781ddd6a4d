"""The app as a user starts it, and a way to ask its server what the page would."""

import json
import os
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from helpers import COMMAND, running, wait_for

FULL = 3
_STRICT = {"PYTHONWARNINGS": "error", "PYTHONDONTWRITEBYTECODE": "1"}  # a full disk would leave bytecode cut short
OUTPUT = Path("home/Documents/Dashcam")


def make_card(*clips):
    """Copies of these, an hour apart."""
    (folder := Path("CARD/DCIM/Movie")).mkdir(parents=True)
    return [Path(shutil.copy(clip, folder / f"2024_0501_{10 + n}0000_F.MP4")) for n, clip in enumerate(clips)]


def own_home():
    home = Path("home").absolute()
    home.mkdir(exist_ok=True)
    return {"HOME": str(home), "XDG_CACHE_HOME": str(home / ".cache"), "XDG_CONFIG_HOME": str(home / ".config")}


class Client:
    def __init__(self, address, process=None):
        self.address, self.process, self.parts = address, process, urlsplit(address)

    def request(self, path, body=None, **headers):
        """A path with no leading slash is under the secret."""
        connection = HTTPConnection(self.parts.netloc)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        whole = path if path.startswith("/") else self.parts.path + path
        connection.request("GET" if body is None else "POST", whole, data, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def ask(self, path, body=None, status=200):
        response = self.request(path, body)
        assert response.status == status, response.content
        return json.loads(response.content)

    def refusal(self, path, body=None):
        return self.ask(path, body, 400)["trouble"]

    def attend(self, chosen=(), paused=False):
        self.ask("cards/1/attend", {"chosen": list(chosen), "watched": [], "paused": paused})

    def listings(self):
        return {listing["clip"]: listing for listing in self.ask("state")["listings"]}

    def finished(self):
        wait_for(lambda: not self.ask("state")["headway"], 180)
        return self.listings()

    def errand(self, path, body):
        """Starts one, and gives its state once it is over."""
        number = self.ask(path, body)
        return wait_for(lambda: not (own := self.ask("state")["errands"][number])["doing"] and own, 180)

    @contextmanager
    def full_disk(self):
        """No file can be written, by the server or by a worker that it starts."""
        process = psutil.Process(self.process.pid)
        _, most = before = process.rlimit(resource.RLIMIT_FSIZE)
        process.rlimit(resource.RLIMIT_FSIZE, (16, most))
        yield
        process.rlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def started(*arguments, **environment):
    """It must end cleanly on Ctrl-C, with its workers, and have printed no more than its greeting."""
    command = [*COMMAND, "app", *([] if "BROWSER" in environment else ["--no-browser"]), *arguments]
    environment = os.environ | own_home() | _STRICT | environment
    two_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))  # so that clips must wait their turn
    with running("taskset", "-c", two_cores, *command, stdout=subprocess.PIPE, env=environment) as process:
        address = process.stdout.readline().strip()
        assert address, process.stderr.read()
        yield Client(address, process)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]
        assert (process.returncode, said.count("\n")) == (0, 1), said
