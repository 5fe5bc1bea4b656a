"""`wavegate upgrade-check`."""

from typing import TYPE_CHECKING

from wavegate.config import options
from wavegate.config.command import Command, HookPlace
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import text
from wavegate.config.settings import Settings
from wavegate.kube.resources import Permission
from wavegate.steps.context import Step

if TYPE_CHECKING:
    from wavegate.steps.upgrade_check import UpgradeCheckOptions

ANNOTATION = text("annotation", "the Namespace's annotation that holds the installed version", metavar="KEY")
CHANNEL = text("channel", "a channel file, whose latest version is the target", metavar="FILE", is_path=True)
PACKAGE = text("package", "the package to look up in the channel file (default: configconnector)", "configconnector")
TARGET = text("target", "the version to be deployed, in place of --channel", metavar="VERSION")
GUARD = text("guard", "skip the check while this object is being deleted", metavar="PLURAL.GROUP/[NAMESPACE/]NAME")


def _options(settings: Settings, namespace: str) -> "UpgradeCheckOptions":
    from wavegate.steps import upgrade_check

    guarded = upgrade_check.parse_guard(settings[GUARD]) if settings[GUARD] else None
    return upgrade_check.UpgradeCheckOptions(
        namespace,
        settings[ANNOTATION],
        settings[CHANNEL],
        settings[PACKAGE],
        settings[TARGET],
        guarded,
        settings.wording,
    )


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps import upgrade_check

    return upgrade_check.prepare(_options(settings, settings[options.NAMESPACE] or endpoints.find(settings).namespace))


def _needs(settings: Settings, place: HookPlace) -> list[Permission]:
    from wavegate.steps import upgrade_check

    return upgrade_check.permissions(_options(settings, settings[options.NAMESPACE] or place.namespace))


COMMAND = Command(
    "upgrade-check",
    "refuse a new major version of software that records its version on a Namespace",
    (ANNOTATION, CHANNEL, PACKAGE, TARGET, GUARD),
    _prepare,
    step="upgradeCheck",
    needs=_needs,
)
