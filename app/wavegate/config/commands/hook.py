"""`wavegate hook`."""

from wavegate.config.command import OfflineCommand

COMMAND = OfflineCommand("hook", "give each Subscription of a kustomization its hook, however many it holds", ())
