"""The settings of `wavegate adopt`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.migrate import COMPONENT, WRITE
from wavegate.config.commands.pending import ALL_NAMESPACES
from wavegate.config.options import texts

FOLDER = texts("folder", "the folder of this cluster's operators", metavar="FOLDER", positional=True)

COMMAND = OfflineCommand(
    "adopt",
    "write the operators that a cluster runs into a repository, pinned where they are",
    (FOLDER, ALL_NAMESPACES, COMPONENT, WRITE),
    options.COMMON,
)
