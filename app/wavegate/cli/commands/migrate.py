"""`wavegate migrate`."""

import re

from wavegate.cli import options
from wavegate.cli.commands.kinds import OfflineCommand
from wavegate.cli.options import Option, switch
from wavegate.cli.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.steps.context import Report


def _parse_image(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][-\w.]*(:[0-9]+(?=/))?(/[-\w.]+)*(:\w[-\w.]*)?(@sha256:[0-9a-f]{64})?", text):
        raise ValueError(f"{text!r} is not an image such as registry.example.com/wavegate:1.0.0")
    return text


REPOSITORY = Option(
    "repository", "a repository's folder, or a folder or file in it", (), metavar="PATH", repeats=True, positional=True
)
COMPONENT = Option("component", "wavegate's kustomize/components/approve, as a folder or a git URL", metavar="PATH|URL")
IMAGE = Option("image", "wavegate's image", parse=_parse_image)
WRITE = switch("write", "change the files, rather than show the diff")


def _migrate(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli.interpreting import interpret
    from wavegate.gitops.migrate import planning, step

    if len(settings[REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    goal = planning.Goal(settings[COMPONENT], settings[IMAGE], interpret)
    write = settings[WRITE] and not settings[options.DRY_RUN]
    step.run(settings[REPOSITORY][0], goal, report, write=write, strict=settings[options.FAIL_ON_WARN])


COMMAND = OfflineCommand(
    "migrate",
    "replace bash approver Jobs with wavegate",
    (REPOSITORY, COMPONENT, IMAGE, WRITE),
    _migrate,
    (options.DRY_RUN, options.FAIL_ON_WARN),
)
