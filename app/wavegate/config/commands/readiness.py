"""The settings of `wavegate readiness`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.lint import MANIFESTS
from wavegate.config.commands.route import CATALOG
from wavegate.config.options import text, texts

NEXT_CATALOG = texts(
    "next-catalog", "the catalog of the OpenShift release to upgrade to, given like --catalog", metavar="[SOURCE=]PATH"
)
OPENSHIFT = text("openshift", "the release of OpenShift to upgrade to", metavar="X.Y")
CURRENT_OPENSHIFT = text("current-openshift", "the release that runs now (default: the one before)", metavar="X.Y")

COMMAND = OfflineCommand(
    "readiness",
    "list the edits that a repository's operators need for an OpenShift upgrade",
    (MANIFESTS, CATALOG, NEXT_CATALOG, OPENSHIFT, CURRENT_OPENSHIFT),
    (options.TIMEOUT, options.FAIL_ON_WARN),
)
