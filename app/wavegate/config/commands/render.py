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
FOR = choice("for", "the tool that will run the hook (default: argocd)", "argocd", "helm")
IMAGE = text("image", "the wavegate image that the Job runs", f"wavegate:{__version__}")
NAME = text("name", "the name of the Job and its ServiceAccount (default: wavegate)", "wavegate")
NAMESPACE = options.NAMESPACE._replace(help="the hook's namespace, if no Subscription names one")
WAVE = Option("wave", "the hook's sync wave, if no Subscription sets one (default: 0)", 0, _parse_wave, "NUMBER")
PINS = switch(
    "pins",
    "copy each startingCSV into the Job; with --pins=false, the hook instead gives Argo CD 5s to update the "
    "Subscriptions and reads them from the cluster (default: true)",
    default=True,
)
INSPECT = switch(
    "inspect",
    "grant the roles for inspecting InstallPlans; --inspect=false leaves them out (default: true)",
    default=True,
)
STEP = approve.STEP._replace(help="run the hook with --step=false or --step=unchecked (default: true)")
STEER = approve.STEER._replace(help="run the hook with --steer=false (default: true)")
INSPECT_OBJECTS = texts(
    "inspect-objects",
    "let the hook list this API group's objects, to check them against an upgrade's stricter CRDs",
    metavar="GROUP",
    parse=_parse_group,
)
CATALOG_NAMESPACE = text(
    "catalog-namespace",
    "the catalogs' namespace, if there is a config file but no Subscription to name it (default: "
    "openshift-marketplace)",
    "openshift-marketplace",
    parse=NAMESPACE.parse,
)


COMMAND = OfflineCommand(
    "render",
    "print the manifests of a hook Job and the RBAC that it needs",
    (INPUTS, FOR, IMAGE, NAME, NAMESPACE, WAVE, PINS, INSPECT, INSPECT_OBJECTS, STEP, STEER, CATALOG_NAMESPACE),
)
