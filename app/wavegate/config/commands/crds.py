"""`wavegate crds`."""

from wavegate.config import options
from wavegate.config.command import Command, HookPlace
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import text, texts
from wavegate.config.settings import Settings
from wavegate.kube.resources import Permission
from wavegate.steps.context import Step

PATHS = texts(
    "paths", "the CRDs to install: a file, a folder, or - for stdin", metavar="PATH", positional=True, is_path=True
)
FIELD_MANAGER = text(
    "field-manager", "the field manager's name for server-side apply (default: wavegate)", "wavegate", metavar="NAME"
)


def _prepare(settings: Settings, _endpoints: Endpoints) -> Step:
    from wavegate.steps.crds import installation

    return installation.prepare(settings[PATHS], settings[FIELD_MANAGER], settings[options.RULES])


def _needs(settings: Settings, _place: HookPlace) -> list[Permission]:
    from wavegate.steps.crds import installation

    return installation.permissions(settings[PATHS])


COMMAND = Command(
    "crds",
    "install or upgrade CRDs, refuse unsafe changes, and wait until they are served",
    (PATHS, FIELD_MANAGER, options.RULES),
    _prepare,
    step="crds",
    needs=_needs,
)
