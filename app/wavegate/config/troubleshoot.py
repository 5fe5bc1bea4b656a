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

NO_EFFECT: dict[Option[Any], str] = {
    switch("interactive", ""): "there is no terminal UI",
    switch("auto-update", ""): "wavegate never updates itself",
    switch(
        "collect-without-permissions", ""
    ): "a check that lacks a permission always fails, and the others always run",
    switch("disable-compression", ""): "responses are never compressed",
    text("v", "", short="-v"): "use --debug",
    text("cache-dir", ""): "nothing is cached",
    **{text(name, ""): "nothing is profiled" for name in ("cpuprofile", "memprofile")},
    **{
        text(name, ""): "there are no host collectors"
        for name in ("selector", "collector-image", "collector-pullpolicy")
    },
}
OPTIONS: tuple[Option[Any], ...] = (OUTPUT_FILE, NO_URI, *CONNECTION, *NO_EFFECT)


def prefix_for(command: str) -> str:
    """Give the further prefix under which this command reads its variables, if it has one."""
    return "PREFLIGHT_" if command == "preflight" else ""
