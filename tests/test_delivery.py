import json
import shutil
import subprocess
import sys
import time
from base64 import b64decode, b64encode
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import COMMAND, events_in, free_port, line_count, running, wait_for
from receivers import Mosquitto, http_receiver

from dashcam_lpd.events import courier, outbox
from dashcam_lpd.events.courier import Courier
from dashcam_lpd.events.outbox import Outbox
from dashcam_lpd.events.receivers import Undelivered, open_receivers

SECRET = "hunter2"
QUEUE = Path("dashcam-lpd.queue")

# The command itself, but each vehicle's event goes out 250 times, with ids of its own, as filming them would take long.
_BUSY_GATE = """
import dataclasses, itertools
from dashcam_lpd import cli
from dashcam_lpd.events.publisher import Publisher
emit, numbers = Publisher.emit, itertools.count()
def many(self, event):
    for number in itertools.islice(numbers, 250):
        first = dataclasses.replace(event.vehicle.first, frame=number)
        emit(self, dataclasses.replace(event, vehicle=dataclasses.replace(event.vehicle, first=first)))
Publisher.emit = many
cli.main()
"""


def once_each(events):
    return list({event["id"]: event for event in events}.values())


def test_a_thousand_events_outlast_errors_a_broker_restart_and_sigkill(long_clip):
    Path("watch.txt").write_text("*")
    broker = Mosquitto()
    with http_receiver() as hook, ExitStack() as up, ExitStack() as listening:
        up.enter_context(broker.started())
        messages = listening.enter_context(broker.subscribed())
        errors = cycle([*[200] * 20, 500, *[204] * 20, 404, 302, *[200] * 20, None, 429])
        hook.status = lambda _: next(errors) if len(hook.events) < 300 else 503
        live = "live", long_clip, "--no-show", "--webhook", f"http://{hook.host}/x", "--mqtt", f"mqtt://{broker.host}"
        first = "--events", "made.jsonl", "--watch", "watch.txt", "--still-seconds", "3"
        with running(sys.executable, "-c", _BUSY_GATE, *live, *first) as process:
            wait_for(lambda: len(messages) > 100)
            up.close()
            wait_for(lambda: line_count("made.jsonl") == 1000)
            process.kill()
        assert max(len(once_each(event for _, event in messages)), len(hook.events)) < 1000
        up.enter_context(broker.started())
        hook.status = lambda _: next(errors)
        again = *COMMAND, *live, "--ignore", "top:100%"
        with running(*again):
            wait_for(lambda: len(hook.events) > 500)
        with running(*again) as process:
            made = events_in("made.jsonl")
            wait_for(lambda: hook.events[-1] == messages[-1][1] == made[-1])
            process.terminate()
            assert process.wait() == 0
        listening.close()
    assert len(once_each(made)) == 1000
    assert once_each(hook.events) == once_each(event for _, event in messages) == made
    assert len(hook.requests) > 1030
    assert {path for path, _ in hook.requests} == {"/x"}
    assert {topic for topic, _ in messages} == {"dashcam-lpd/events"}
    assert not QUEUE.exists()


def test_logins_are_sent_and_never_shown_or_stored(lpd, clip, monkeypatch):
    monkeypatch.setattr(courier, "_LAST_WAIT_S", 0.3)
    monkeypatch.setattr(courier, "_TROUBLE_S", 0)
    Path("users").touch(0o600)
    subprocess.run(["mosquitto_passwd", "-b", "users", "gate", f"{SECRET}@/"], check=True)
    broker = Mosquitto(f"password_file {Path.cwd()}/users")
    with http_receiver() as hook, broker.started(), broker.subscribed() as messages:
        hook.status = lambda _: 401
        webhook = f"http://gate:{SECRET}%40@{hook.host}/api/webhook/{SECRET}?key={SECRET}"
        track = "track", clip, "--embed-crops", "--webhook", webhook, "--mqtt"
        said = lpd(*track, f"mqtt://gate:not{SECRET}@{broker.host}/yard/gate").err
        assert "status 401" in said and "Not authorized" in said
        assert said.count(f"2 kept in {QUEUE} for the next run") == 2
        assert (SECRET.encode() in QUEUE.read_bytes(), QUEUE.stat().st_mode & 0o077) == (False, 0)
        hook.status = lambda _: 200
        monkeypatch.setattr(courier, "_LAST_WAIT_S", 30)
        said += lpd(*track, f"mqtt://gate:{SECRET}%40%2F@{broker.host}/yard/gate").err
        wait_for(lambda: len(messages) == 4)
    assert SECRET not in said
    assert hook.events[:2] == hook.events[2:], "a recording's events have the same ids each time"
    assert messages == [("yard/gate", event) for event in hook.events]
    path, headers = hook.requests[-1]
    assert path == f"/api/webhook/{SECRET}?key={SECRET}"
    assert headers["Authorization"] == f"Basic {b64encode(f'gate:{SECRET}@'.encode()).decode()}"
    assert headers["Content-Type"] == "application/json"
    assert cv2.imdecode(np.frombuffer(b64decode(hook.events[0]["plate_jpeg"]), np.uint8), 1).shape[1] > 40
    assert not list(Path().glob("*.csv"))


def test_a_receiver_that_never_answers_holds_up_neither_the_loop_nor_the_other(long_clip):
    Path("watch.txt").write_text("*")
    broker, hung = Mosquitto(), []
    with http_receiver() as hook, broker.started(), broker.subscribed() as messages:
        hook.status = lambda _: hung.append(1) or time.sleep(60)
        receivers = "--webhook", f"http://{hook.host}", "--mqtt", f"mqtt://{broker.host}"
        options = "--no-show", "--watch", "watch.txt", "--csv", "log.csv", "--status-seconds", "0.2"
        with running(*COMMAND, "live", long_clip, *receivers, *options) as process:
            wait_for(lambda: len(messages) == 2 and hung)
            rows = line_count("log.csv")
            wait_for(lambda: line_count("log.csv") > rows + 10)
            assert any("webhook: 2 waiting | mqtt: 0 waiting" in line for line in process.stderr)


@contextmanager
def delivering(events, webhook=None, mqtt=None):
    """A run that has these events. Gives its courier and what it says."""
    [receiver], said = open_receivers(webhook, mqtt), []
    with closing(Outbox(QUEUE, [receiver.kind])) as queue:
        for event in events:
            queue.put(json.dumps(event).encode())
        with closing(Courier(receiver, queue, said.append)) as own:
            yield own, said
            own.finish(time.monotonic(), is_hurried=False)
            assert not own.error


@pytest.fixture
def _impatient(monkeypatch):
    monkeypatch.setattr(courier, "_PLAIN_REFUSAL_S", 0.02)
    monkeypatch.setattr(courier, "_VAGUE_REFUSAL_S", 0.1)


@pytest.mark.usefixtures("_impatient")
@pytest.mark.parametrize("status", [400, 413, 500, None])
def test_an_event_that_is_always_refused_holds_up_no_other_and_is_not_lost(status, monkeypatch):
    events, bad = [{"id": number} for number in range(8)], {1, 2, 5}
    with http_receiver() as hook:
        hook.status = lambda event: status if event["id"] in bad else 200
        with delivering(events, f"http://{hook.host}") as (own, said):
            wait_for(lambda: own.health == "webhook: 0 waiting, 3 set aside")
        assert any("not the event 1 and 1 more" in line for line in said) and "3 kept in" in said[-1]
        bad.remove(2)
        with delivering([{"id": 8}], f"http://{hook.host}"):
            pass
        monkeypatch.setattr(courier, "_OFFER_EVERY_S", 0.05)
        asked = len(hook.requests)
        with delivering([], f"http://{hook.host}") as (own, _):
            wait_for(lambda: len(hook.requests) > asked + 2)
            bad.clear()
            wait_for(lambda: not own.refused)
    ids = [event["id"] for event in hook.events]
    assert (ids[:7], sorted(ids[7:]), QUEUE.exists()) == ([0, 3, 4, 6, 7, 8, 2], [1, 5], False)


@pytest.mark.usefixtures("_impatient")
@pytest.mark.parametrize(("status", "tried"), [(400, {0, 1, 2, 3}), (503, {0})])
def test_a_receiver_that_refuses_every_event_gets_them_in_order_once_it_is_mended(status, tried):
    events, asked = [{"id": number} for number in range(4)], []
    with http_receiver() as hook:
        hook.status = lambda event: asked.append(event["id"]) or (status if asked.count(0) < 8 else 200)
        with delivering(events, f"http://{hook.host}") as (own, _):
            wait_for(lambda: not own.waiting)
    assert (hook.events, set(asked[:-4])) == (events, tried)


@pytest.mark.usefixtures("_impatient")
@pytest.mark.parametrize("limit", ["max_packet_size 200", "message_size_limit 200"])
def test_an_event_that_is_too_large_for_the_broker_is_set_aside(limit):
    events, broker = [{"id": 0, "plate_jpeg": "A" * 999}, {"id": 1}], Mosquitto("allow_anonymous true", limit)
    with (
        broker.started(),
        broker.subscribed() as messages,
        delivering(events, mqtt=f"mqtt://{broker.host}") as (own, _),
    ):
        wait_for(lambda: messages and own.refused)
    assert ([event for _, event in messages], own.health) == (events[1:], "mqtt: 0 waiting, 1 set aside")


def test_a_topic_that_the_broker_refuses_is_not_taken_for_delivered():
    Path("rules").write_text("topic write allowed\n")
    broker = Mosquitto("allow_anonymous true", f"acl_file {Path.cwd()}/rules")
    with broker.started():
        with closing(open_receivers(None, f"mqtt://{broker.host}/allowed")[0]) as receiver:
            receiver.send(b"{}")
        with pytest.raises(Undelivered, match="Not authorized"):
            open_receivers(None, f"mqtt://{broker.host}/other")[0].send(b"{}")


@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket")  # paho leaves one to the collector if a handshake fails
def test_secure_receivers_need_a_certificate_that_is_trusted(monkeypatch):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub -keyout hub.key"
    subprocess.run([*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", "hub.pem"], capture_output=True)
    certificate = Path("hub.pem").absolute()
    broker = Mosquitto("allow_anonymous true", f"certfile {certificate}", f"keyfile {certificate.with_suffix('.key')}")
    with http_receiver(certificate) as hook, broker.started(), broker.subscribed() as messages:
        addresses = f"https://{hook.host}", f"mqtts://{broker.host}"
        for receiver in open_receivers(*addresses):
            with pytest.raises(Undelivered, match="certificate is not trusted"):
                receiver.send(b"1")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        for receiver in open_receivers(*addresses):
            receiver.send(b"2")
            receiver.close()
        assert (hook.events, wait_for(lambda: messages)) == ([2], [("dashcam-lpd/events", 2)])


def test_a_full_queue_loses_its_oldest_events_and_counts_them(monkeypatch):
    monkeypatch.setattr(outbox, "MAX_BYTES", 30)
    with closing(Outbox(QUEUE, ["webhook"])) as queue:
        for number in range(5):
            queue.put(b"event no %d" % number)
        assert queue.lost == 2
    with closing(Outbox(QUEUE, ["mqtt"])):
        pass
    with closing(Outbox(QUEUE, ["webhook"])) as queue:
        assert (queue.count("webhook"), queue.first("webhook").body) == (3, b"event no 2")
        queue.set_aside("webhook", 5)
        queue.put(b"event no 5")
        assert [queue.first("webhook", aside=aside).body for aside in (True, False)] == [b"event no 3", b"event no 4"]


def test_bad_addresses_and_queues_are_refused_without_their_secrets(lpd, refused, clip):
    host = f"127.0.0.1:{free_port()}"
    for option, address in [
        ("--webhook", f"{host}/{SECRET}"),
        ("--webhook", f"mqtt://a:{SECRET}@{host}"),
        ("--webhook", ""),
        ("--mqtt", f"mqtt://127.0.0.1:{SECRET}/x@{host}"),
        ("--mqtt", f"mqtt://{host}/{SECRET}@{host}"),
        ("--mqtt", f"mqtt://a:{SECRET}@127.0.0.1:99999"),
        ("--mqtt", f"mqtt://a:{SECRET}@{host}/gate/#"),
    ]:
        [line] = lpd("live", clip, "--no-show", option, address, status=1).err.splitlines()
        assert (option in line, SECRET in line) == (True, False)
    Path("notes.txt").write_text(notes := json.dumps(["mine"] * 100))
    shutil.copy(clip, "own.mp4")
    refused("as a queue of events", "live", clip, "--no-show", "--mqtt", f"mqtt://{host}", "--queue", "notes.txt")
    refused("a plain file", "live", clip, "--no-show", "--mqtt", f"mqtt://{host}", "--queue", "-")
    refused("it is the input", "live", "own.mp4", "--no-show", "--mqtt", f"mqtt://{host}", "--queue", "own.mp4")
    assert Path("notes.txt").read_text() == notes
