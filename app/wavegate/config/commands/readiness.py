"""The settings of `wavegate readiness`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.lint import MANIFESTS
from wavegate.config.commands.migrate import WRITE
from wavegate.config.commands.route import CATALOG, OPENSHIFT
from wavegate.config.options import text, texts

NEXT_CATALOG = texts(
    "next-catalog", "the catalog of the OpenShift release to upgrade to, given like --catalog", metavar="[SOURCE=]PLACE"
)
BETWEEN_CATALOG = texts(
    "between-catalog", "the catalog of the release in between, for an upgrade by two releases", metavar="[SOURCE=]PLACE"
)
CURRENT_OPENSHIFT = text(
    "current-openshift",
    "the release that runs now, which after the upgrade is --openshift (default: the one before)",
    metavar="X.Y",
    parse=OPENSHIFT.parse,
)
OUTPUT = options.output_with("markdown")

COMMAND = OfflineCommand(
    "readiness",
    "list the edits that a repository's operators need for an upgrade to --openshift",
    (MANIFESTS, CATALOG, BETWEEN_CATALOG, NEXT_CATALOG, OPENSHIFT, CURRENT_OPENSHIFT, WRITE),
    (options.TIMEOUT, options.DRY_RUN, options.FAIL_ON_WARN),
)
