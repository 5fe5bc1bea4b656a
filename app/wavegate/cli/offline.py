"""Carries out the commands that are no step of a hook."""

from collections.abc import Callable
from importlib import import_module

from wavegate.config.commands import providers
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.steps.context import Report

_Perform = Callable[[Settings, Report, Deadline], None]


def _run_of(module: str, *, reads_cluster: bool = False) -> _Perform:
    """The module is imported only for its own command, so that a hook loads none of it."""

    def perform(settings: Settings, report: Report, deadline: Deadline) -> None:
        run = import_module(f"wavegate.gitops.{module}").run
        if reads_cluster:
            run(settings, report, deadline)
        else:
            run(settings, report)

    return perform


PERFORM: dict[str, _Perform] = {
    "add": _run_of("adding.add"),
    "adopt": _run_of("adding.adopt", reads_cluster=True),
    "bump": _run_of("bump.command", reads_cluster=True),
    "datasource": _run_of("datasource"),
    "hook": _run_of("hooking.command"),
    "init": _run_of("init"),
    "lint": _run_of("lint.command"),
    "migrate": _run_of("migrate.command"),
    "readiness": _run_of("readiness.command"),
    "render": _run_of("render.command"),
    "route": _run_of("route"),
    "status": _run_of("status"),
    providers.IMAGES.name: providers.list_images,
}
