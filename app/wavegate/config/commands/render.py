"""`wavegate render`."""

import re

from wavegate import __version__
from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands import approve
from wavegate.config.options import Option, choice, switch, text, texts
from wavegate.kube.resources import NAME_PATTERN


def _parse_wave(wave: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,9}", wave):
        raise ValueError(f"{wave!r} is not a whole number")
    return int(wave)


def _parse_group(group: str) -> str:
    """A CRD's group has a dot. That keeps out `*` and the core group, with their Secrets."""
    if "." not in group or not re.fullmatch(NAME_PATTERN, group):
        raise ValueError(f"{group!r} is not the API group of a CRD, such as example.com")
    return group


INPUTS = texts(
    "inputs",
    "Subscription manifests, Preflight specs or a config file: files, folders, or - for stdin",
    metavar="PATH",
    positional=True,
)
FOR = choice("for", "what will run the hook", "argocd", "helm")
IMAGE = text("image", "wavegate's image", f"wavegate:{__version__}")
NAME = text("name", "of the Job and its account (default: wavegate)", "wavegate")
NAMESPACE = options.NAMESPACE._replace(help="the hook's namespace, where no Subscription names one")
WAVE = Option("wave", "the sync wave, where no Subscription sets it (default: 0)", 0, _parse_wave, "NUMBER")
PINS = switch(
    "pins", "with --pins=false the Job names no versions, and waits 5 s for the Subscriptions instead", default=True
)
INSPECT = switch("inspect", "with --inspect=false, leave out the roles for looking inside plans", default=True)
STEP = approve.STEP._replace(help="give the hook --step, or --step=unchecked")
REPLAN = approve.REPLAN._replace(help="give the hook --replan, and the rights for it")
STEER = approve.STEER._replace(help="give the hook --steer, and the rights for it; install the steering policy first")
INSPECT_OBJECTS = texts(
    "inspect-objects",
    "let the hook list this API group's objects, to check them against a narrower schema",
    metavar="GROUP",
    parse=_parse_group,
)
CATALOG_NAMESPACE = text(
    "catalog-namespace",
    "for a config file with no Subscriptions beside it",
    "openshift-marketplace",
    parse=NAMESPACE.parse,
)


COMMAND = OfflineCommand(
    "render",
    "print a hook Job and exactly the RBAC that it needs",
    (INPUTS, FOR, IMAGE, NAME, NAMESPACE, WAVE, PINS, INSPECT, INSPECT_OBJECTS, STEP, REPLAN, STEER, CATALOG_NAMESPACE),
)
