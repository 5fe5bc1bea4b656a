"""`wavegate render`."""

import re

from wavegate import __version__
from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands import approve
from wavegate.config.options import Option, choice, switch, text, texts


def _parse_wave(wave: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,9}", wave):
        raise ValueError(f"{wave!r} is not a whole number")
    return int(wave)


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
CATALOG_NAMESPACE = text(
    "catalog-namespace",
    "for a config file with no Subscriptions beside it",
    "openshift-marketplace",
    parse=NAMESPACE.parse,
)


COMMAND = OfflineCommand(
    "render",
    "print a hook Job and exactly the RBAC that it needs",
    (INPUTS, FOR, IMAGE, NAME, NAMESPACE, WAVE, PINS, INSPECT, STEP, REPLAN, STEER, CATALOG_NAMESPACE),
)
