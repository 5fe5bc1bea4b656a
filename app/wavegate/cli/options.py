"""Every setting, once. Its flag, its variable and its config key all follow from its name."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from wavegate.core.scalars import parse_boolean, parse_duration, parse_time
from wavegate.core.text import suggestion
from wavegate.kube.resources import NAMESPACE_PATTERN


class Option(NamedTuple):
    name: str
    help: str
    default: Any = ""
    parse: Callable[[str], Any] = str
    metavar: str = ""
    bare: str = ""
    """What the flag means with no value. Such a flag takes a value only after an equals sign."""
    repeats: bool = False
    positional: bool = False
    short: str = ""
    bash_variable: str = ""
    """The bash approver's name for it."""

    @property
    def flag(self) -> str:
        return f"--{self.name}"

    def variable(self, prefix: str = "WAVEGATE_") -> str:
        return prefix + self.name.upper().replace("-", "_")

    @property
    def key(self) -> str:
        first, *rest = self.name.split("-")
        return first + "".join(word.title() for word in rest)


def switch(name: str, description: str) -> Option:
    return Option(name, description, False, parse_boolean, bare="true")


def duration(name: str, description: str, default: float) -> Option:
    return Option(name, description, default, parse_duration, "DURATION")


def _choice(name: str, description: str, *choices: str) -> Option:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text!r} is not one of {', '.join(choices)}{suggestion(text, choices)}")
        return text.lower()

    return Option(name, description, choices[0], parse, "|".join(choices))


def _parse_namespace(text: str) -> str:
    if not re.fullmatch(NAMESPACE_PATTERN, text):
        raise ValueError(f"{text!r} is not a namespace's name")
    return text


def _parse_timeout(text: str) -> float:
    if not (seconds := parse_duration(text)):
        raise ValueError("must be more than zero")
    return seconds


def _parse_step(text: str) -> str:
    if text.lower() in ("checked", "unchecked"):
        return text.lower()
    try:
        return "checked" if parse_boolean(text) else "off"
    except ValueError:
        raise ValueError(f"{text!r} is not true, false or unchecked") from None


NAMESPACE = Option(
    "namespace",
    "the namespace to work in (default: the pod's or the context's)",
    parse=_parse_namespace,
    short="-n",
    bash_variable="NAMESPACE",
)
KUBECONFIG = Option("kubeconfig", "default: $KUBECONFIG, else the pod's account, else ~/.kube/config", metavar="FILE")
CONTEXT = Option("context", "the kubeconfig context to use", metavar="NAME")
SERVICE_ACCOUNT_DIR = Option(
    "service-account-dir",
    "where a pod's token, ca.crt and namespace are",
    "/var/run/secrets/kubernetes.io/serviceaccount",
    metavar="DIR",
)
TIMEOUT = Option("timeout", "the deadline, as 90s, 5m or plain seconds (default: 15m)", 900, _parse_timeout, "DURATION")
RETRY_FOR = duration("retry-for", "how long to retry an API server that does not answer (default: 2m)", 120)
DRY_RUN = switch("dry-run", "decide as usual, but write nothing")
FAIL_ON_WARN = switch("fail-on-warn", "stop at a warning, with exit 4")

FORMAT = _choice("format", "how results are written to stdout", "human", "json", "yaml")
LOG_FORMAT = _choice("log-format", "how logs are written to stderr", "text", "json")
TERMINATION_LOG = Option("termination-log", "gets the verdict, if it exists", "/dev/termination-log", metavar="FILE")

CONFIG = Option("config", "run the steps in this file", metavar="FILE")
PREFLIGHTS = Option(
    "preflights", "specs to run first (default: /preflights, if it exists)", (), metavar="PATH", repeats=True
)

SPECS = Option(
    "specs",
    "a file, a folder, - for stdin, a URL, secret/NAMESPACE/NAME[/KEY] or configmap/NAMESPACE/NAME[/KEY]",
    (),
    metavar="SPEC",
    repeats=True,
    positional=True,
)
LOAD_CLUSTER_SPECS = switch(
    "load-cluster-specs", "also run the namespace's Secrets and ConfigMaps labelled as preflights"
)
FOLLOW_URI = switch("follow-uri", "replace a spec with the one at its spec.uri")
VALUES = Option("values", "values for a v1beta3 spec that is a template", (), metavar="FILE", repeats=True)
SET = Option("set", "one such value", (), metavar="KEY=VALUE", repeats=True)
SINCE = duration("since", "how far back logs collectors read", 0)
SINCE_TIME = Option("since-time", "the time from which logs collectors read", parse=parse_time, metavar="RFC3339")
ALLOW_WARNINGS = switch("allow-warnings", "exit 0, not 4, when there are only warnings")

SUBSCRIPTIONS = Option(
    "subscriptions",
    "NAME, NAMESPACE/NAME, or NAMESPACE/ for all there (default: every pinned Manual one in the namespace)",
    (),
    metavar="SUBSCRIPTION",
    repeats=True,
    positional=True,
    bash_variable="SUBSCRIPTION",
)
EXPECT = Option("expect", "the pin that git has: wait for it, then act at once", (), metavar="[NAME=]CSV", repeats=True)
SETTLE = duration("settle", "without --expect, how long a Subscription may be stale (default: 5s)", 5)._replace(
    bash_variable="SLEEP"
)
GRACE = duration("grace", "how long a state that may pass is borne before it is refused (default: 90s)", 90)
STEP = Option(
    "step",
    "approve the versions on the way to the pin; with --step=unchecked, even if the channel does not list the pin",
    "off",
    _parse_step,
    bare="true",
)
ALLOW_UNPINNED = switch("allow-unpinned", "approve what is on offer for a named Subscription with no startingCSV")
AUTOMATIC_NEIGHBOURS = _choice(
    "automatic-neighbours", "whether a plan may also move an Automatic Subscription", "allow", "refuse"
)
MAJOR = _choice("major", "what to do when the major version changes", "warn", "refuse")
REQUIRE_VERIFIED = switch("require-verified", "refuse if the role cannot read CSVs, rather than warn")

OUTPUT = (FORMAT, LOG_FORMAT, TERMINATION_LOG)
"""For the whole run."""
COMMON = (NAMESPACE, KUBECONFIG, CONTEXT, SERVICE_ACCOUNT_DIR, TIMEOUT, RETRY_FOR, DRY_RUN, FAIL_ON_WARN)
"""For the whole run, or for one step."""
APPROVE = (
    SUBSCRIPTIONS,
    EXPECT,
    SETTLE,
    GRACE,
    STEP,
    ALLOW_UNPINNED,
    AUTOMATIC_NEIGHBOURS,
    MAJOR,
    REQUIRE_VERIFIED,
)
PREFLIGHT = (SPECS, ALLOW_WARNINGS, LOAD_CLUSTER_SPECS, FOLLOW_URI, VALUES, SET, SINCE, SINCE_TIME)
