"""`wavegate init`."""

from wavegate.config.command import OfflineCommand
from wavegate.config.commands import migrate
from wavegate.config.options import texts

FOLDER = texts("folder", "a new or empty folder, or one that init has written", metavar="FOLDER", positional=True)
IMAGE = migrate.IMAGE._replace(help="the wavegate image; with no tag or digest, its tag is wavegate's version")

COMMAND = OfflineCommand(
    "init", "write the hook's component and the cluster's set-up into a repository", (FOLDER, IMAGE)
)
