"""The commands, and how each step's settings become a step. A step is imported only when it is used."""

from collections.abc import Callable
from typing import NamedTuple

from wavegate.cli import options
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.steps.context import Step


class StepKind(NamedTuple):
    summary: str
    options: tuple[Option, ...]
    prepare: Callable[[Settings, Endpoints], Step]
    """Raises UsageError, and touches no cluster."""


def _approve(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.approve import step
    from wavegate.steps.approve.decision.snapshot import Request

    policy = Request(
        step=settings[options.STEP],
        allow_unpinned=settings[options.ALLOW_UNPINNED],
        automatic_neighbours=settings[options.AUTOMATIC_NEIGHBOURS],
        major=settings[options.MAJOR],
        require_verified=settings[options.REQUIRE_VERIFIED],
        settle=settings[options.SETTLE],
        grace=settings[options.GRACE],
    )
    namespace = settings[options.NAMESPACE] or endpoints.find(settings).namespace
    return step.prepare(settings[options.SUBSCRIPTIONS], settings[options.EXPECT], policy, namespace)


def _preflight(settings: Settings, _endpoints: Endpoints) -> Step:
    from wavegate.steps.preflight import step

    return step.prepare(settings[options.SPECS])


STEPS = {
    "approve": StepKind(
        "bring Subscriptions to their pins, and wait until the operators run", options.APPROVE, _approve
    ),
    "preflight": StepKind("run troubleshoot.sh Preflight specs", options.PREFLIGHT, _preflight),
}
SUMMARIES = {
    "run": "run the preflights and then approve, or the steps in --config (the default command)",
    **{name: kind.summary for name, kind in STEPS.items()},
}


def options_of(command: str) -> tuple[Option, ...]:
    own = (options.CONFIG, options.PREFLIGHTS, *options.APPROVE) if command == "run" else STEPS[command].options
    return (*own, *options.COMMON, *options.OUTPUT)
