"""What the `preflight` command has because troubleshoot.sh's has it."""

from collections.abc import Sequence

from wavegate.cli.options import Option, switch
from wavegate.core.results import Level, Result
from wavegate.core.text import one_line

VARIABLE_PREFIX = "PREFLIGHT_"

OUTPUT_FILE = Option("output", "write the results to this file", metavar="FILE", short="-o")
NO_URI = switch("no-uri", "never follow spec.uri, which is the default")

SERVER = Option("server", "as in kubectl", metavar="URL", short="-s")
TOKEN = Option("token", "as in kubectl")
CLUSTER = Option("cluster", "as in kubectl", metavar="NAME")
USER = Option("user", "as in kubectl", metavar="NAME")
AUTHORITY = Option("certificate-authority", "as in kubectl", metavar="FILE")
CLIENT_CERTIFICATE = Option("client-certificate", "as in kubectl", metavar="FILE")
CLIENT_KEY = Option("client-key", "as in kubectl", metavar="FILE")
INSECURE = switch("insecure-skip-tls-verify", "as in kubectl")
SERVER_NAME = Option("tls-server-name", "as in kubectl", metavar="NAME")
AS_USER = Option("as", "as in kubectl", metavar="USER")
AS_UID = Option("as-uid", "as in kubectl", metavar="UID")
AS_GROUPS = Option("as-group", "as in kubectl", (), metavar="GROUP", repeats=True)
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

_NO_EFFECT = {
    switch("interactive", ""): "there is no terminal UI",
    switch("auto-update", ""): "wavegate never updates itself",
    switch(
        "collect-without-permissions", ""
    ): "a check that lacks a permission always fails, and the others always run",
    switch("debug", ""): "there is one level of logging",
    switch("disable-compression", ""): "responses are never compressed",
    Option("v", "", short="-v"): "there is one level of logging",
    Option("cache-dir", ""): "nothing is cached",
    **{Option(name, ""): "nothing is profiled" for name in ("cpuprofile", "memprofile")},
    **{
        Option(name, ""): "there are no host collectors"
        for name in ("selector", "collector-image", "collector-pullpolicy")
    },
}
OPTIONS = (OUTPUT_FILE, NO_URI, *CONNECTION, *_NO_EFFECT)


def notices(given: Sequence[str]) -> list[str]:
    """For those of the named options that mean nothing here."""
    return [f"{option.flag} has no effect: {reason}" for option, reason in _NO_EFFECT.items() if option.name in given]


def human(results: Sequence[Result], spec_name: str) -> str:
    """troubleshoot's layout to the letter, as scripts search it."""
    lines = [""]
    for result in results:
        colon = "" if result.level is Level.PASS else ":"
        lines += [
            f"   --- {result.level.upper()}{colon} {one_line(result.title)}",
            f"      --- {one_line(result.message)}",
        ]
        lines += ["      --- Strict: true"] * result.strict
    word, ending = ("FAIL", "FAILED") if any(each.level is Level.FAIL for each in results) else ("PASS", "PASS")
    return "\n".join([*lines, f"--- {word}   {one_line(spec_name)}", ending, ""])
