"""The settings of `wavegate route`."""

from wavegate.config.command import OfflineCommand
from wavegate.config.options import text, texts

CATALOG = texts(
    "catalog",
    "a copy of an operator catalog: a folder, a file, or - for stdin; with SOURCE=, only for Subscriptions with "
    "that spec.source",
    metavar="[SOURCE=]PATH",
)
PACKAGE = texts(
    "package", "the operator's package, as in a Subscription's spec.name", metavar="PACKAGE", positional=True
)
CHANNEL = text("channel", "the Subscription's channel (default: all of them, as in OLM)", metavar="NAME")
FROM = text("from", "the CSV that is installed", metavar="CSV")
TO = text("to", "the CSV to reach (default: the one at which OLM's own offers end)", metavar="CSV")

COMMAND = OfflineCommand(
    "route", "show the upgrades that lead from one version to another", (PACKAGE, CATALOG, CHANNEL, FROM, TO)
)
