import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from cameras import PASSWORD, mjpeg_server, needs_mediamtx, rtsp_camera
from helpers import free_port

from dashcam_lpd import UserError
from dashcam_lpd.commands.live.access import PASSWORD_VARIABLE, Access
from dashcam_lpd.commands.live.sources import Stream

pytestmark = pytest.mark.filterwarnings("error::av.UnusedOptionWarning")
BRIEFLY = "--no-show", "--seconds", "0.3"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, hosts=None):
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
        command += f" -keyout {name}.key -out {name}.pem"
        if hosts:
            command += f" -CA authority.pem -CAkey authority.key -addext subjectAltName={hosts}"
            command += " -addext basicConstraints=CA:FALSE"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return folder / f"{name}.pem"

    return {
        "authority": make("authority"),
        "own": make("own"),
        "signed": make("signed", "DNS:localhost,IP:127.0.0.1"),
        "misnamed": make("misnamed", "DNS:other.test"),
    }


@pytest.fixture(params=["https", pytest.param("rtsps", marks=needs_mediamtx)])
def camera(request, clip, certificates, monkeypatch):
    """Serves with the named certificate, on a system that trusts the test's authority."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["authority"]))

    @contextmanager
    def serve(name):
        if request.param == "https":
            with mjpeg_server(clip, certificate=certificates[name]) as address:
                yield address
        else:
            with rtsp_camera(free_port(), clip, certificates[name]) as (_, address):
                yield address

    return serve


def gives_a_picture(address, **access):
    with closing(Stream(address, Access(**access)).frames()) as frames:
        return next(frames)(0, 0.0, None).size == (640, 360)


def test_a_properly_signed_certificate_is_accepted_by_name_and_by_number(camera, certificates, monkeypatch):
    with camera("signed") as address:
        assert gives_a_picture(address)
        assert gives_a_picture(address.replace("127.0.0.1", "localhost"))
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(UserError, match="unable to get local issuer"):
            gives_a_picture(address)
        assert gives_a_picture(address, trusted=certificates["authority"])


def test_a_certificate_for_another_host_is_refused_unless_it_is_the_very_one_trusted(camera, certificates):
    with camera("misnamed") as address:
        for host, cause in (("127.0.0.1", "IP address mismatch"), ("localhost", "Hostname mismatch")):
            for trusted in (None, certificates["authority"]):
                with pytest.raises(UserError, match=cause):
                    gives_a_picture(address.replace("127.0.0.1", host), trusted=trusted)
        assert gives_a_picture(address, trusted=certificates["misnamed"])


def test_a_self_signed_certificate_is_refused_until_it_is_trusted(lpd, refused, camera, certificates):
    with camera("own") as address:
        said = lpd("live", address, *BRIEFLY, status=1).err
        assert ("self-signed" in said, "--trust FILE" in said, PASSWORD in said) == (True, True, False)
        refused("not trusted", "live", address, *BRIEFLY, "--trust", certificates["authority"])
        assert "wrote live.csv" in lpd("live", address, *BRIEFLY, "--trust", certificates["own"]).err
        assert "wrote live-2.csv" in lpd("live", address, *BRIEFLY, "--no-verify").err


@pytest.mark.parametrize("first", [None, "signed"])
def test_the_server_that_a_redirect_leads_to_is_checked_too(clip, certificates, first):
    with (
        mjpeg_server(clip, certificate=certificates.get(first)) as start,
        mjpeg_server(clip, certificate=certificates["signed"]) as good,
        mjpeg_server(clip, certificate=certificates["own"]) as bad,
    ):
        assert gives_a_picture(f"{start}/to/{good}/", trusted=certificates["authority"])
        with pytest.raises(UserError, match="certificate of any server that it redirects to"):
            gives_a_picture(f"{start}/to/{bad}/", trusted=certificates["authority"])


def test_a_password_comes_from_the_environment_or_a_file(lpd, refused, clip, monkeypatch):
    password = "p@ss: w/ö?r#d%41+"
    Path("secret.txt").write_bytes(f"{password}\r\n".encode("utf-8-sig"))
    with mjpeg_server(clip, password=password) as address:
        address = address.replace(f":{PASSWORD}", "")
        refused("login was refused", "live", address, *BRIEFLY)
        monkeypatch.setenv(PASSWORD_VARIABLE, password)
        assert gives_a_picture(address)
        monkeypatch.setenv(PASSWORD_VARIABLE, "outdated")
        said = lpd("live", address, *BRIEFLY, "--password-file", "secret.txt").err
    assert "ss" not in said + Path("live.csv").read_text()


def test_a_password_goes_only_where_the_address_has_a_place_for_it(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "a&b")
    assert Access().with_password("http://cam/v.cgi?pwd={password}") == "http://cam/v.cgi?pwd=a%26b"
    for address in ("rtsp://cam/main", "rtsp://admin:own@cam/main", "http://cam/v?to=a@b"):
        assert Access().with_password(address) == address


def test_unusable_passwords_and_certificates_are_explained(refused, certificates):
    live = "live", f"rtsps://127.0.0.1:{free_port()}/cam", "--no-show"
    Path("one.txt").write_text("secret\n")
    Path("two.txt").write_text("admin\nsecret\n")
    refused("no such file", *live, "--password-file", "none.txt")
    refused("on one line", *live, "--password-file", "two.txt")
    refused("a user and no password", *live, "--password-file", "one.txt")
    refused("it is the input", *live, "--password-file", "one.txt", "--csv", "one.txt")
    refused("not a certificate", *live, "--trust", "one.txt")
    refused("use one of them", *live, "--trust", certificates["own"], "--no-verify")
    refused(PASSWORD_VARIABLE, "live", live[1] + "?p={password}", "--no-show")
