"""The settings of `wavegate status`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.lint import MANIFESTS
from wavegate.config.commands.route import CATALOG, OPENSHIFT

OUTPUT = options.output_with("markdown")

COMMAND = OfflineCommand(
    "status",
    "list each root's operators, with the pin and the newest version that it can reach",
    (MANIFESTS, CATALOG, OPENSHIFT),
    (options.TIMEOUT, options.FAIL_ON_WARN),
)
