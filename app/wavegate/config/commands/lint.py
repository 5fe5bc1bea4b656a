"""`wavegate lint`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.route import CATALOG
from wavegate.config.options import text, texts

MANIFESTS = texts("manifests", "a repository's folder, a file, or - for stdin", metavar="PATH", positional=True)
SKIP = texts("skip", "leave out findings of this name", metavar="FINDING", commas=True)
BASE = text("base", "with --catalog, check the route from each pin at this git revision", metavar="REF")


COMMAND = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP, CATALOG, BASE),
    (options.FAIL_ON_WARN,),
)
