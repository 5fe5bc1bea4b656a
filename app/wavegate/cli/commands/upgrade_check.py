"""`wavegate upgrade-check`."""

from wavegate.cli import options
from wavegate.cli.commands.kinds import Command
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.steps.context import Step

ANNOTATION = Option("annotation", "the Namespace's annotation that holds the installed version", metavar="KEY")
CHANNEL = Option("channel", "a channel file, whose latest version is the target", metavar="FILE")
PACKAGE = Option("package", "whose entries in the channel count (default: configconnector)", "configconnector")
TARGET = Option("target", "the version to be deployed, in place of --channel", metavar="VERSION")
GUARD = Option("guard", "pass while this object is being deleted", metavar="PLURAL.GROUP/[NAMESPACE/]NAME")


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.upgrade_check import guard, step

    return step.prepare(
        step.Request(
            namespace=settings[options.NAMESPACE] or endpoints.find(settings).namespace,
            annotation=settings[ANNOTATION],
            channel=settings[CHANNEL],
            package=settings[PACKAGE],
            target=settings[TARGET],
            guarded=guard.parse(settings[GUARD]) if settings[GUARD] else None,
        )
    )


COMMAND = Command(
    "upgrade-check",
    "refuse a change of major version",
    (ANNOTATION, CHANNEL, PACKAGE, TARGET, GUARD),
    _prepare,
    step="upgradeCheck",
)
