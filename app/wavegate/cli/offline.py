"""Carries out the commands that need no cluster. Each imports its own code, so that a hook loads none of it."""

from collections.abc import Callable

from wavegate.config import options
from wavegate.config.commands import lint, migrate, providers, render
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.steps.context import Report


def _lint(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli.interpreting import interpret
    from wavegate.gitops.lint import findings, step

    for name in settings[lint.SKIP]:
        if name not in findings.NAMES:
            known = listing(findings.NAMES, limit=99)
            raise UsageError(f"--skip: {name!r} is not a finding{suggestion(name, findings.NAMES)}; known: {known}")
    step.run(settings[lint.MANIFESTS], settings[lint.SKIP], interpret, report, strict=settings[options.FAIL_ON_WARN])


def _migrate(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli.interpreting import interpret
    from wavegate.gitops.migrate import planning, step

    if len(settings[migrate.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    goal = planning.Goal(settings[migrate.COMPONENT], settings[migrate.IMAGE], interpret)
    write = settings[migrate.WRITE] and not settings[options.DRY_RUN]
    step.run(settings[migrate.REPOSITORY][0], goal, report, write=write, strict=settings[options.FAIL_ON_WARN])


def _render(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.cli import rendering

    rendering.run(settings, report)


PERFORM: dict[str, Callable[[Settings, Report, Deadline], None]] = {
    lint.COMMAND.name: _lint,
    migrate.COMMAND.name: _migrate,
    render.COMMAND.name: _render,
    providers.IMAGES.name: providers.list_images,
}
