"""`wavegate init`."""

from wavegate.config.command import OfflineCommand

COMMAND = OfflineCommand("init", "write the hook's component and the cluster's set-up into a repository", ())
