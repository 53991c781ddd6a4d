"""Logging in to a stream, and checking whose it is."""

import os
import re
import socket
import ssl
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from ...base.errors import UserError
from ...files.tables import read_text

PASSWORD_VARIABLE = "DASHCAM_LPD_PASSWORD"

_PLACEHOLDER = "{password}"
_USER_ALONE = re.compile(r"\w+://[^/?#:]+(?=@)")
_TLS_PORTS = {"https": 443, "rtsps": 322}
_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem", "/etc/ssl/ca-bundle.pem")
_HANDSHAKE_S = 3


@dataclass(frozen=True)
class Access:
    password: str | None = field(default=None, repr=False)
    """Given for this source, unlike one in the environment."""
    trusted: Path | None = None
    """Certificates that take the place of the system's authorities."""
    verify: bool = True

    @classmethod
    def load(cls, password_file: Path | None, trusted: Path | None, verify: bool) -> "Access":
        password = read_text(password_file).rstrip("\r\n") if password_file else None
        if password is not None and len(password.splitlines()) != 1:
            raise UserError(f"{password_file}: a password file holds the password alone, on one line")
        if trusted and not verify:
            raise UserError("--trust checks the certificate and --no-verify does not; use one of them")
        if trusted:
            try:
                ssl.create_default_context(cafile=trusted)
            except ssl.SSLError:
                raise UserError(f"{trusted}: not a certificate in PEM form, with a BEGIN CERTIFICATE line") from None
        return cls(password, trusted, verify)

    def with_password(self, address: str) -> str:
        """The password goes where the address says {password}, or else after a user name that has none."""
        password = quote(self.password or os.environ.get(PASSWORD_VARIABLE, ""), safe="", errors="surrogateescape")
        if _PLACEHOLDER in address:
            if not password:
                raise UserError(f"the address asks for a password; set {PASSWORD_VARIABLE} or use --password-file")
            return address.replace(_PLACEHOLDER, password)
        if password and (user := _USER_ALONE.match(address)):
            return f"{user[0]}:{password}{address[user.end() :]}"
        if self.password:
            raise UserError("--password-file needs an address with a user and no password: rtsp://admin@camera/main")
        return address

    def tls_options(self, address: str) -> dict[str, str]:
        """For FFmpeg, which passes them on through redirects."""
        options = {"tls_verify": str(int(self.verify))}
        if authorities := self._authorities():
            options["ca_file"] = authorities
        if name := self._pinned_name(address):
            options["verifyhost"] = name
        return options

    def certificate_problem(self, address: str) -> str | None:
        """Why the server is not trusted, if that is so. FFmpeg itself says only that there was an I/O error."""
        try:
            if self.verify:
                self._handshake(address, check_name=not self._pinned_name(address))
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            way_out = "name the camera's certificate with --trust FILE, or skip the check with --no-verify"
            return f"its certificate is not trusted ({cause}); {way_out}"
        except (OSError, ValueError):
            return None
        if self.trusted and sys.platform == "win32":  # FFmpeg's Schannel back end takes no file
            return "Windows may not trust its certificate; install it as a trusted root, or use --no-verify"
        return None

    def _authorities(self) -> str | None:
        if self.trusted:
            return str(self.trusted)
        if sys.platform != "linux":  # there, FFmpeg asks the system
            return None
        # PyAV's GnuTLS looks only in Red Hat's place, and so trusts nobody on other distributions.
        bundles = filter(None, [ssl.get_default_verify_paths().cafile, *_BUNDLES])
        return next((bundle for bundle in bundles if Path(bundle).is_file()), None)

    def _pinned_name(self, address: str) -> str | None:
        """A camera's own certificate seldom names its address. If it is the very one trusted, its own name will do."""
        if not self.trusted:
            return None
        with suppress(OSError, ValueError):
            fields, encoded = self._handshake(address, check_name=False)
            if "".join(ssl.DER_cert_to_PEM_cert(encoded).split()) in "".join(self.trusted.read_text("latin-1").split()):
                names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
                names += [name for part in fields["subject"] for kind, name in part if kind == "commonName"]
                return next(iter(names), None)
        return None

    def _handshake(self, address: str, check_name: bool) -> tuple[Any, bytes]:
        """The server's verified certificate, as fields and as bytes. No login is sent."""
        parts = urlsplit(address)
        if parts.scheme not in _TLS_PORTS or not parts.hostname:
            raise ValueError("not a TLS address")
        context = ssl.create_default_context(cafile=self._authorities())
        context.check_hostname = check_name
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN  # and no stricter about its form than FFmpeg is
        with (
            socket.create_connection((parts.hostname, parts.port or _TLS_PORTS[parts.scheme]), _HANDSHAKE_S) as plain,
            context.wrap_socket(plain, server_hostname=parts.hostname) as secure,
        ):
            return secure.getpeercert(), secure.getpeercert(binary_form=True) or b""
