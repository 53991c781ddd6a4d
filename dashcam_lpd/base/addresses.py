"""Keeping a stream's password out of everything that is written or shown."""

import re

_AMBIGUOUS = re.compile(r"(\b[a-z][a-z0-9+]*:/{1,2}+)\S*[?/]\S*=\S*@\S*", re.IGNORECASE)  # is that @ in a login?
_USER = re.compile(r"(\b[a-z][a-z0-9+]*:/{1,2}).*@", re.IGNORECASE)  # greedy, as a password may hold any character
_QUERY = re.compile(r"(\b[a-z][a-z0-9+]*:/{1,2}\S*?)\?\S*", re.IGNORECASE)
_IN_PATH = re.compile(r"((?:pass(?:wd|word)?|pwd|token|key|auth|secret)=)\S*", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """Text with the login and the query cut from any address in it. Some cameras take a password in the path, too."""
    if not re.search(r"\b(rtsps?|rtmps?|mqtts?|https?|ftp|srt|tcp|tls):/", text, re.IGNORECASE):
        return text
    text = _AMBIGUOUS.sub(r"\1***", text)
    return _IN_PATH.sub(r"\1***", _QUERY.sub(r"\1", _USER.sub(r"\1", text)))
