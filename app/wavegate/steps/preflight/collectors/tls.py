"""A collector's `tls` settings."""

import contextlib
import os
import ssl
from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.tls import trusting
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import Permission, values_of
from wavegate.steps.preflight.model.builtin_kinds import GET_SECRET
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.runtime.collector import CollectionError, CollectorContext

_KEYS = ("cacert", "clientCert", "clientKey")


class TlsSettings(NamedTuple):
    pems: tuple[str, ...] = ("", "", "")
    """The CA, the client's certificate and its key: each as PEM, or as a path."""
    verify: bool = True
    secret: tuple[str, str] | None = None
    """The namespace and name of a Secret that holds them instead."""


def read(node: Node) -> TlsSettings | None:
    if node.is_null:
        return None
    notice_unknown_keys(node, (*_KEYS, "secret", "skipVerify"))
    # A template leaves the name empty when its values give none.
    name, namespace = (node["secret"][key].text().strip() for key in ("name", "namespace"))
    notice_unknown_keys(node["secret"], ("name", "namespace"))
    return TlsSettings(
        pems=tuple(node[key].text() for key in _KEYS),
        verify=not node["skipVerify"].boolean(),
        secret=(namespace, name) if name else None,
    )


def permissions(settings: TlsSettings | None) -> tuple[Permission, ...]:
    return (GET_SECRET.within(settings.secret[0]).named(settings.secret[1]),) if settings and settings.secret else ()


@contextlib.contextmanager
def as_files(context: CollectorContext, settings: TlsSettings) -> Iterator[list[str]]:
    """Paths for libraries that take nothing else. The files are in memory, as no folder may be writable."""
    pems = settings.pems
    if settings.secret:
        values = values_of(
            context.client.get(GET_SECRET, settings.secret[0] or context.namespace, settings.secret[1]), encoded=True
        )
        pems = tuple(values.get(key, b"").decode(errors="replace") for key in _KEYS)
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(_in_memory(pem)) if "-----BEGIN" in pem else pem.strip() for pem in pems]


def ssl_context(context: CollectorContext, settings: TlsSettings) -> ssl.SSLContext:
    with as_files(context, settings) as (authority, certificate, key):
        try:
            made = trusting(authority, verify=settings.verify)
            if certificate:
                made.load_cert_chain(certificate, key or None, password="")
        except OSError as error:
            raise CollectionError(f"its tls settings cannot be used: {error.strerror}") from error
    return made


@contextlib.contextmanager
def _in_memory(pem: str) -> Iterator[str]:
    if not hasattr(os, "memfd_create"):
        import tempfile

        with tempfile.NamedTemporaryFile("w") as named:
            print(pem, file=named, flush=True)
            yield named.name
        return
    with open(os.memfd_create("pem"), "w") as file:
        # libpq refuses a key that others could read.
        os.fchmod(file.fileno(), 0o600)
        print(pem, file=file, flush=True)
        yield f"/proc/self/fd/{file.fileno()}"
