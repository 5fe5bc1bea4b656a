"""The flags that the `preflight` command has because troubleshoot.sh's has them."""

from typing import Any

from wavegate.config.options import Option, switch, text, texts

OUTPUT_FILE = text("output", "write the results to this file", metavar="FILE", short="-o")
NO_URI = switch("no-uri", "never follow spec.uri, which is the default")

SERVER = text("server", "as in kubectl", metavar="URL", short="-s")
TOKEN = text("token", "as in kubectl")
CLUSTER = text("cluster", "as in kubectl", metavar="NAME")
USER = text("user", "as in kubectl", metavar="NAME")
AUTHORITY = text("certificate-authority", "as in kubectl", metavar="FILE")
CLIENT_CERTIFICATE = text("client-certificate", "as in kubectl", metavar="FILE")
CLIENT_KEY = text("client-key", "as in kubectl", metavar="FILE")
INSECURE = switch("insecure-skip-tls-verify", "as in kubectl")
SERVER_NAME = text("tls-server-name", "as in kubectl", metavar="NAME")
AS_USER = text("as", "as in kubectl", metavar="USER")
AS_UID = text("as-uid", "as in kubectl", metavar="UID")
AS_GROUPS = texts("as-group", "as in kubectl", metavar="GROUP")
CONNECTION = (
    SERVER,
    TOKEN,
    CLUSTER,
    USER,
    AUTHORITY,
    CLIENT_CERTIFICATE,
    CLIENT_KEY,
    INSECURE,
    SERVER_NAME,
    AS_USER,
    AS_UID,
    AS_GROUPS,
)

_INTERACTIVE = switch("interactive", "")
"""Its hook Jobs pass --interactive=false. wavegate is never interactive."""

OPTIONS: tuple[Option[Any], ...] = (OUTPUT_FILE, NO_URI, *CONNECTION, _INTERACTIVE)


def prefix_for(command: str) -> str:
    """Give the further prefix under which this command reads its variables, if it has one."""
    return "PREFLIGHT_" if command == "preflight" else ""
