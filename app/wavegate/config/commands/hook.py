"""`wavegate hook`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.migrate import COMPONENT, REPOSITORY, WRITE

COMMAND = OfflineCommand(
    "hook",
    "give each Subscription of a kustomization its hook, however many it holds",
    (REPOSITORY, COMPONENT, WRITE),
    (options.TIMEOUT, options.DRY_RUN, options.FAIL_ON_WARN),
)
