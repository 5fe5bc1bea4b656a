"""The settings of `wavegate add`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.migrate import COMPONENT, WRITE
from wavegate.config.commands.route import CATALOG, OPENSHIFT
from wavegate.config.options import text, texts

WORDS = texts(
    "package-and-folder",
    "the operator's package, and the folder for its files",
    metavar="PACKAGE FOLDER",
    positional=True,
)
CHANNEL = text("channel", "the channel to follow (default: the package's own default)", metavar="NAME")
PIN = text("pin", "the version to install (default: the channel's head)", metavar="CSV")
NAMESPACE = options.NAMESPACE._replace(
    help="where to install it (default: where its bundle suggests, or else a namespace of its own name)",
    bash_variable="",
)

COMMAND = OfflineCommand(
    "add",
    "write a new operator into a repository, pinned and with its hook",
    (WORDS, CATALOG, OPENSHIFT, CHANNEL, PIN, NAMESPACE, COMPONENT, WRITE),
    (options.TIMEOUT, options.DRY_RUN, options.FAIL_ON_WARN),
)
