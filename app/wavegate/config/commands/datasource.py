"""The settings of `wavegate datasource`."""

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.commands.lint import MANIFESTS
from wavegate.config.commands.route import CATALOG, OPENSHIFT

COMMAND = OfflineCommand(
    "datasource",
    "print the versions that each operator can upgrade to, as JSON for Renovate",
    (MANIFESTS, CATALOG, OPENSHIFT),
    (options.TIMEOUT,),
)
