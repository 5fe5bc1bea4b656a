"""`wavegate render`."""

import re

from wavegate import __version__
from wavegate.cli import options
from wavegate.cli.commands.kinds import OfflineCommand
from wavegate.cli.options import Option, choice, switch
from wavegate.cli.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.steps.context import Report


def _parse_wave(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,9}", text):
        raise ValueError(f"{text!r} is not a whole number")
    return int(text)


INPUTS = Option(
    "inputs",
    "Subscription manifests, Preflight specs or a config file: files, folders, or - for stdin",
    (),
    metavar="PATH",
    repeats=True,
    positional=True,
)
FOR = choice("for", "what will run the hook", "argocd", "helm")
IMAGE = Option("image", "wavegate's image", f"wavegate:{__version__}")
NAME = Option("name", "of the Job and its account (default: wavegate)", "wavegate")
NAMESPACE = options.NAMESPACE._replace(help="the hook's namespace, where no Subscription names one")
WAVE = Option("wave", "the sync wave, where no Subscription sets it (default: 0)", 0, _parse_wave, "NUMBER")
PINS = switch(
    "pins", "with --pins=false the Job names no versions, and waits 5 s for the Subscriptions instead", default=True
)
INSPECT = switch("inspect", "with --inspect=false, leave out the roles for looking inside plans", default=True)
CATALOG_NAMESPACE = Option(
    "catalog-namespace", "for a config file with no Subscriptions beside it", "openshift-marketplace", NAMESPACE.parse
)


def _render(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli import rendering

    rendering.run(settings, report)


COMMAND = OfflineCommand(
    "render",
    "print a hook Job and exactly the RBAC that it needs",
    (INPUTS, FOR, IMAGE, NAME, NAMESPACE, WAVE, PINS, INSPECT, CATALOG_NAMESPACE),
    _render,
)
