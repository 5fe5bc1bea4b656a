"""`wavegate lint`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.options import texts

MANIFESTS = texts("manifests", "a repository's folder, a file, or - for stdin", metavar="PATH", positional=True)
SKIP = texts("skip", "leave out findings of this name", metavar="FINDING", commas=True)


COMMAND = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP),
    (options.FAIL_ON_WARN,),
)
