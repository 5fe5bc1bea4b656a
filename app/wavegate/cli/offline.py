"""Carries out the commands that need no cluster. Each imports its own code, so that a hook loads none of it."""

from collections.abc import Callable

from wavegate.config.commands import (
    add,
    adopt,
    bump,
    datasource,
    hook,
    init,
    lint,
    migrate,
    providers,
    readiness,
    render,
    route,
    status,
)
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.steps.context import Report


def _add(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.adding import add as command

    command.run(settings, report)


def _adopt(settings: Settings, report: Report, deadline: Deadline) -> None:
    from wavegate.gitops.adding import adopt as command

    command.run(settings, report, deadline)


def _bump(settings: Settings, report: Report, deadline: Deadline) -> None:
    from wavegate.gitops.bump import command

    command.run(settings, report, deadline)


def _hook(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops import hooking

    hooking.run(settings, report)


def _init(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops import init as command

    command.run(settings, report)


def _lint(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.lint import command

    command.run(settings, report)


def _migrate(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.migrate import command

    command.run(settings, report)


def _readiness(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.readiness import command

    command.run(settings, report)


def _render(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.render import command

    command.run(settings, report)


def _route(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.catalogs import route as command

    command.run(settings, report)


def _datasource(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.catalogs import datasource as command

    command.run(settings, report)


def _status(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.catalogs import status as command

    command.run(settings, report)


PERFORM: dict[str, Callable[[Settings, Report, Deadline], None]] = {
    add.COMMAND.name: _add,
    adopt.COMMAND.name: _adopt,
    bump.COMMAND.name: _bump,
    hook.COMMAND.name: _hook,
    init.COMMAND.name: _init,
    lint.COMMAND.name: _lint,
    migrate.COMMAND.name: _migrate,
    readiness.COMMAND.name: _readiness,
    render.COMMAND.name: _render,
    route.COMMAND.name: _route,
    status.COMMAND.name: _status,
    datasource.COMMAND.name: _datasource,
    providers.IMAGES.name: providers.list_images,
}
