"""`wavegate upgrade-check`."""

from typing import TYPE_CHECKING

from wavegate.cli import options
from wavegate.cli.commands.kinds import Command, Site
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.kube.resources import Permission
from wavegate.steps.context import Step

if TYPE_CHECKING:
    from wavegate.steps.upgrade_check.step import Request

ANNOTATION = Option("annotation", "the Namespace's annotation that holds the installed version", metavar="KEY")
CHANNEL = Option("channel", "a channel file, whose latest version is the target", metavar="FILE", is_path=True)
PACKAGE = Option("package", "whose entries in the channel count (default: configconnector)", "configconnector")
TARGET = Option("target", "the version to be deployed, in place of --channel", metavar="VERSION")
GUARD = Option("guard", "pass while this object is being deleted", metavar="PLURAL.GROUP/[NAMESPACE/]NAME")


def _request(settings: Settings, namespace: str) -> "Request":
    from wavegate.steps.upgrade_check import guard, step

    guarded = guard.parse(settings[GUARD]) if settings[GUARD] else None
    return step.Request(
        namespace, settings[ANNOTATION], settings[CHANNEL], settings[PACKAGE], settings[TARGET], guarded
    )


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.upgrade_check import step

    return step.prepare(_request(settings, settings[options.NAMESPACE] or endpoints.find(settings).namespace))


def _needs(settings: Settings, site: Site) -> list[Permission]:
    from wavegate.steps.upgrade_check import step

    return step.permissions(_request(settings, settings[options.NAMESPACE] or site.namespace))


COMMAND = Command(
    "upgrade-check",
    "refuse a change of major version",
    (ANNOTATION, CHANNEL, PACKAGE, TARGET, GUARD),
    _prepare,
    step="upgradeCheck",
    needs=_needs,
)
