"""Failures to connect, in the words of Go's net, crypto/tls and net/http."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from wavegate.core import web
from wavegate.core.text import redact

_UNVERIFIED = "tls: failed to verify certificate: x509:"
_NOT_TLS = "tls: first record does not look like a TLS handshake"
_TIMEOUT = "i/o timeout"
# By text and not by type, as the drivers written in C give nothing else. The first match wins.
_WORDINGS = {
    "connection refused": "dial tcp {address}: connect: connection refused",
    "no route to host": "dial tcp {address}: connect: no route to host",
    "network is unreachable": "dial tcp {address}: connect: network is unreachable",
    "temporary failure in name resolution": "dial tcp: lookup {host}: no such host, or server misbehaving",
    "gaierror|name or service not known|no address associated|(resolve|translate) host|name not found": (
        "dial tcp: lookup {host}: no such host"
    ),
    "certificate (has expired|is not yet valid)": f"{_UNVERIFIED} certificate has expired or is not yet valid",
    "(hostname|ip address) mismatch|does not match host name|certificateerror": (
        f"{_UNVERIFIED} certificate is valid for another name, not {{host}}"
    ),
    "certificate verify failed": f"{_UNVERIFIED} certificate signed by unknown authority",
    "wrong version number|record layer failure": _NOT_TLS,
    "alert certificate required": "remote error: tls: certificate required",
    "alert bad certificate": "remote error: tls: bad certificate",
    "alert unknown ca": "remote error: tls: unknown certificate authority",
    "alert handshake failure": "remote error: tls: handshake failure",
    "alert protocol version": "remote error: tls: protocol version not supported",
    "alert internal error": "remote error: tls: internal error",
    "server does not support ssl": "tls error: server refused TLS connection",
    "connection reset": "read tcp {address}: read: connection reset by peer",
    "more than 10 redirects": "stopped after 10 redirects",
    "broken pipe": "write tcp {address}: write: broken pipe",
    # libpq has one text for both.
    "server closed the connection": "read tcp {address}: read: connection reset by peer, or unexpected EOF",
    "readtimeouterror|timeout reading|during query \\(timed out": f"read tcp {{address}}: {_TIMEOUT}",
    "timeouterror|timed out|timeout expired": f"dial tcp {{address}}: {_TIMEOUT}",
    "remotedisconnected|ssleoferror|closed by server": "EOF",
    "incompleteread|unexpected eof|lost connection to": "unexpected EOF",
}


def of_connection(error: BaseException, host: str, port: int) -> str:
    """Word a failure of the network or of TLS as Go does. Return nothing for any other error."""
    text = " ".join(f"{type(each).__name__} {each}" for each in _chain(error)).lower()
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    for pattern, wording in _WORDINGS.items():
        if re.search(pattern, text):
            return wording.format(host=host, address=address)
    return ""


def of_request(error: BaseException, method: str, url: str, *, has_timeout: bool = False) -> str:
    """Word a failed HTTP request as Go does, or return nothing. Go has other words for a timeout that the spec set."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return ""
    cause = of_connection(error, parts.hostname or "", port)
    if cause == _NOT_TLS:
        cause = "http: server gave HTTP response to HTTPS client"
    elif has_timeout and cause.endswith(_TIMEOUT):
        cause = "context deadline exceeded (Client.Timeout exceeded while awaiting headers)"
    return f'{method.capitalize()} "{redact(web.shown(url))}": {cause}' if cause else ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        yield error
        error = error.__cause__ or error.__context__
