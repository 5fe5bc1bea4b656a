"""`wavegate lint`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.route import CATALOG, OPENSHIFT
from wavegate.config.options import text, texts

MANIFESTS = texts("manifests", "a repository's folder, a file, or - for stdin", metavar="PATH", positional=True)
SKIP = texts("skip", "do not report findings with this name", metavar="FINDING", commas=True)
BASE = text(
    "base",
    "with --catalog, check that OLM can upgrade from each startingCSV at this git revision to the present one",
    metavar="REF",
)
OUTPUT = options.output_with("sarif", "github")


COMMAND = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP, CATALOG, OPENSHIFT, BASE),
    (options.TIMEOUT, options.FAIL_ON_WARN),
)
