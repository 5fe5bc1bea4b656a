"""The settings of `wavegate route`."""

import re

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.options import text, texts


def _parse_release(text: str) -> str:
    match = re.fullmatch(r"v?([45])\.([0-9]{1,2})(\.[0-9]+)?", text)
    if match is None or (int(match[1]), int(match[2])) < (4, 3):
        raise ValueError(f"{text!r} is not a release of OpenShift from 4.3 on; write it as in 4.20")
    return f"{match[1]}.{int(match[2])}"


CATALOG = texts(
    "catalog",
    "an operator catalog: docker://IMAGE, a folder, a file, - for stdin, or auto, which finds the images; with "
    "SOURCE=, only for Subscriptions with that spec.source",
    metavar="[SOURCE=]PLACE",
)
OPENSHIFT = text(
    "openshift", "the release of OpenShift, which has its own catalogs", metavar="X.Y", parse=_parse_release
)
PACKAGE = texts(
    "package", "the operator's package, as in a Subscription's spec.name", metavar="PACKAGE", positional=True
)
CHANNEL = text("channel", "the Subscription's channel (default: all of them, as in OLM)", metavar="NAME")
FROM = text("from", "the CSV that is installed", metavar="CSV")
TO = text("to", "the CSV to reach (default: the one at which OLM's own offers end)", metavar="CSV")

COMMAND = OfflineCommand(
    "route",
    "show the upgrades that lead from one version to another",
    (PACKAGE, CATALOG, OPENSHIFT, CHANNEL, FROM, TO),
    (options.TIMEOUT,),
)
