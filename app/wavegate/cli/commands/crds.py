"""`wavegate crds`."""

from wavegate.cli import options
from wavegate.cli.commands.kinds import Command
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.steps.context import Step

PATHS = Option("paths", "a file, a folder, or - for stdin", (), metavar="PATH", repeats=True, positional=True)
FIELD_MANAGER = Option("field-manager", "who owns the applied fields (default: wavegate)", "wavegate", metavar="NAME")


def _prepare(settings: Settings, _endpoints: Endpoints) -> Step:
    from wavegate.steps.crds import step

    return step.prepare(settings[PATHS], settings[FIELD_MANAGER], settings[options.RULES])


COMMAND = Command(
    "crds",
    "install CRDs safely, and wait until they are served",
    (PATHS, FIELD_MANAGER, options.RULES),
    _prepare,
    step="crds",
)
