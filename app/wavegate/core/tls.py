"""Makes the SSLContext with which a client verifies its server."""

import os
import ssl


def trusting(authority: str | None = None, *, verify: bool = True) -> ssl.SSLContext:
    """Verify servers against a CA file, or a folder of them, or else against the system's."""
    # Not create_default_context: from Python 3.13 it rejects cluster CAs that kubectl accepts.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    elif not authority:
        tls.load_default_certs()
    elif os.path.isdir(authority):
        for name in os.listdir(authority):
            if name.endswith((".crt", ".pem")):
                tls.load_verify_locations(os.path.join(authority, name))
    else:
        tls.load_verify_locations(authority)
    return tls
