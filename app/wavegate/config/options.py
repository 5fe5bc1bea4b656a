"""What a setting is, and those that commands share. Its flag, its variable and its config key follow from its name."""

import re
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from wavegate.core.scalars import parse_boolean, parse_duration
from wavegate.core.text import suggestion
from wavegate.core.wording import key_of, variable_of
from wavegate.kube.resources import NAMESPACE_PATTERN
from wavegate.rules.severities import Override, parse_override

T = TypeVar("T")

Texts = tuple[str, ...]


class Option(NamedTuple, Generic[T]):
    """One setting, whose value has the type T. For one that repeats, that is a tuple of what `parse` returns."""

    name: str
    help: str
    default: T
    parse: Callable[[str], Any] = str
    metavar: str = ""
    bare: str = ""
    """What the flag means with no value. Such a flag takes a value only after an equals sign."""
    repeats: bool = False
    positional: bool = False
    short: str = ""
    bash_variable: str = ""
    """The bash approver's name for it."""
    pairs: bool = False
    """Whether the config file may give its KEY=VALUE texts as a mapping."""
    commas: bool = False
    """Whether one flag may give several values, as a variable always may."""
    adds_up: bool = False
    """Whether every source's values count, the strongest last, and not only the strongest's."""
    is_path: bool = False
    """Whether it names files that a hook must have mounted."""
    aliases: tuple[str, ...] = ()
    """Further names for its flag and its key."""

    @property
    def flag(self) -> str:
        return f"--{self.name}"

    @property
    def flags(self) -> list[str]:
        long = [f"--{name}" for name in (*self.aliases, self.name)]
        return [self.short, *long] if self.short else long

    def variable(self, prefix: str = "WAVEGATE_") -> str:
        return variable_of(self.name, prefix)

    @property
    def keys(self) -> list[str]:
        return [key_of(name) for name in (*self.aliases, self.name)]


def text(name: str, description: str, default: str = "", **details: Any) -> Option[str]:
    return Option(name, description, default, **details)


def texts(name: str, description: str, **details: Any) -> Option[Texts]:
    return Option(name, description, (), repeats=True, **details)


def switch(name: str, description: str, *, default: bool = False) -> Option[bool]:
    return Option(name, description, default, parse_boolean, bare="true")


def duration(name: str, description: str, default: float) -> Option[float]:
    return Option(name, description, default, parse_duration, "DURATION")


def choice(name: str, description: str, *choices: str) -> Option[str]:
    def parse(word: str) -> str:
        if word.lower() not in choices:
            raise ValueError(f"{word!r} is not one of {', '.join(choices)}{suggestion(word, choices)}")
        return word.lower()

    return Option(name, description, choices[0], parse, "|".join(choices))


def _parse_namespace(word: str) -> str:
    if not re.fullmatch(NAMESPACE_PATTERN, word):
        raise ValueError(f"{word!r} is not a namespace's name")
    return word


def _parse_timeout(word: str) -> float:
    if not (seconds := parse_duration(word)):
        raise ValueError("must be more than zero")
    return seconds


NAMESPACE = text(
    "namespace",
    "the namespace to work in (default: the pod's or the context's)",
    parse=_parse_namespace,
    short="-n",
    bash_variable="NAMESPACE",
)
KUBECONFIG = text(
    "kubeconfig",
    "the kubeconfig to use (default: $KUBECONFIG, else the pod's ServiceAccount, else ~/.kube/config)",
    metavar="FILE",
)
CONTEXT = text("context", "the kubeconfig context to use", metavar="NAME")
SERVICE_ACCOUNT_DIR = text(
    "service-account-dir",
    "the folder with the pod's token, ca.crt and namespace files (default: where the kubelet mounts them)",
    "/var/run/secrets/kubernetes.io/serviceaccount",
    metavar="DIR",
)
TIMEOUT: Option[float] = Option(
    "timeout",
    "how long the whole run may take, as 90s, 5m or plain seconds (default: 15m)",
    900,
    _parse_timeout,
    "DURATION",
)
RETRY_FOR = duration("retry-for", "how long to retry an API server that does not answer (default: 2m)", 120)
REQUEST_TIMEOUT = duration("request-timeout", "how long one request may take (default: 30s)", 0)
DRY_RUN = switch("dry-run", "report what would be done, but change nothing")
FAIL_ON_WARN = switch("fail-on-warn", "treat a warning as a failure, with exit code 4")

RULES: Option[tuple[Override, ...]] = Option(
    "rules",
    "set a safety rule's level to refuse, warn or off, as in crd-field-removed=refuse",
    (),
    parse_override,
    "RULE=LEVEL",
    repeats=True,
    pairs=True,
    commas=True,
    # Relaxing one rule for one run must not undo the stricter ones in the manifest.
    adds_up=True,
)

FORMAT = choice("format", "how results are written to stdout", "human", "json", "yaml")
LOG_FORMAT = choice("log-format", "how logs are written to stderr", "text", "json")
TERMINATION_LOG = text(
    "termination-log",
    "also write the log's last line to this file, if the file exists (default: /dev/termination-log)",
    "/dev/termination-log",
    metavar="FILE",
)
DEBUG = switch("debug", "log each request, and the traceback of an unexpected error")

CONFIG = text("config", "run the steps that this config file lists", metavar="FILE")
PREFLIGHTS = texts(
    "preflights", "Preflight specs to run before approving (default: /preflights, if it exists)", metavar="PATH"
)

OUTPUT: tuple[Option[Any], ...] = (FORMAT, LOG_FORMAT, TERMINATION_LOG, DEBUG)
"""For the whole run."""


def output_with(*formats: str) -> tuple[Option[Any], ...]:
    """The same, for a command that has further formats."""
    wider = choice(FORMAT.name, FORMAT.help, *FORMAT.metavar.split("|"), *formats)
    return tuple(wider if each is FORMAT else each for each in OUTPUT)


COMMON: tuple[Option[Any], ...] = (
    NAMESPACE,
    KUBECONFIG,
    CONTEXT,
    SERVICE_ACCOUNT_DIR,
    TIMEOUT,
    RETRY_FOR,
    REQUEST_TIMEOUT,
    DRY_RUN,
    FAIL_ON_WARN,
)
"""For the whole run, or for one step."""
