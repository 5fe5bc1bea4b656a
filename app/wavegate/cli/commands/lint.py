"""`wavegate lint`."""

from wavegate.cli import options
from wavegate.cli.commands.kinds import OfflineCommand
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.text import listing, suggestion
from wavegate.steps.context import Report


def _parse_finding(text: str) -> str:
    from wavegate.gitops.lint.findings import NAMES

    if text not in NAMES:
        raise ValueError(f"{text!r} is not a finding{suggestion(text, NAMES)}; known: {listing(NAMES, limit=99)}")
    return text


MANIFESTS = Option(
    "manifests", "a repository's folder, a file, or - for stdin", (), metavar="PATH", repeats=True, positional=True
)
SKIP = Option("skip", "leave out findings of this name", (), _parse_finding, "FINDING", repeats=True, commas=True)


def _lint(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli.interpreting import interpret
    from wavegate.gitops.lint import step

    step.run(settings[MANIFESTS], settings[SKIP], interpret, report, strict=settings[options.FAIL_ON_WARN])


COMMAND = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP),
    _lint,
    (options.FAIL_ON_WARN,),
)
