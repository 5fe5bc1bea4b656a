"""The commands, and how each step's settings become a step. A step is imported only when it is used."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from wavegate.cli import options, troubleshoot
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.scalars import TIME_FORMAT
from wavegate.steps.context import Step

if TYPE_CHECKING:
    from wavegate.steps.preflight.step import Request as PreflightRequest


class StepKind(NamedTuple):
    summary: str
    options: tuple[Option, ...]
    prepare: Callable[[Settings, Endpoints], Step]
    """Raises UsageError for bad input, and writes nothing."""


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


def _preflight(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.preflight import step

    return step.prepare(_preflight_request(settings), lambda: endpoints.client(settings))


def merged_spec(settings: Settings, endpoints: Endpoints) -> str:
    from wavegate.steps.preflight import step

    return step.describe(_preflight_request(settings), lambda: endpoints.client(settings))


def _preflight_request(settings: Settings) -> "PreflightRequest":
    from wavegate.steps.preflight.loading.origins import Origins
    from wavegate.steps.preflight.step import Request

    age, moment = settings[options.SINCE], settings[options.SINCE_TIME]
    if age and moment:
        raise UsageError("give --since or --since-time, not both")
    origins = Origins(
        arguments=settings[options.SPECS],
        discover=settings[options.LOAD_CLUSTER_SPECS],
        follow_uri=settings[options.FOLLOW_URI] and not settings[troubleshoot.NO_URI],
        values_files=settings[options.VALUES],
        assignments=settings[options.SET],
    )
    since = time.strftime(TIME_FORMAT, time.gmtime(time.time() - age)) if age else moment
    # The bash approver's NAMESPACE says where a Subscription is, and must not quietly shrink a check of the cluster.
    narrows = bool(settings[options.NAMESPACE]) and not settings.is_from_bash_variable(options.NAMESPACE)
    return Request(origins, settings[options.NAMESPACE], narrows, since, standalone=settings.command == "preflight")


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
    return (*own, *options.COMMON, *options.OUTPUT, *(troubleshoot.OPTIONS if command == "preflight" else ()))


EVERY_OPTION = frozenset(option for command in SUMMARIES for option in options_of(command))
