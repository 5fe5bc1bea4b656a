"""The settings of `wavegate bump`."""

import re

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands import migrate, route
from wavegate.config.options import choice, switch, texts


def _parse_move(text: str) -> str:
    if not re.fullmatch(r"[^=\s]+=\S+", text):
        raise ValueError(f"{text!r}: write NAME=CHANNEL, with the name of a Subscription or a package")
    return text


REPOSITORY = migrate.REPOSITORY
WRITE = migrate.WRITE
CATALOG = route.CATALOG
FROM_CLUSTER = switch("from-cluster", "take the versions that OLM offers in a cluster, instead of reading a catalog")
POLICY = choice("policy", "the largest kind of upgrade to make (default: minor)", "patch", "minor", "major")._replace(
    default="minor"
)
ONLY = texts("only", "upgrade only these Subscriptions or packages", metavar="[NAMESPACE/]NAME", commas=True)
TO_CHANNEL = texts(
    "to-channel", "move a Subscription or a package to this channel", metavar="NAME=CHANNEL", parse=_parse_move
)
OUTPUT = options.output_with("markdown")

COMMAND = OfflineCommand(
    "bump",
    "set each startingCSV in a repository to the newest version a sync can reach",
    (REPOSITORY, CATALOG, route.OPENSHIFT, FROM_CLUSTER, POLICY, ONLY, TO_CHANNEL, WRITE),
    options.COMMON,
)
