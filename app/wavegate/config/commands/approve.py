"""`wavegate approve`."""

from typing import TYPE_CHECKING

from wavegate.config import options
from wavegate.config.command import Command, HookPlace
from wavegate.config.commands import preflight
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import choice, duration, switch, text, texts
from wavegate.config.settings import Settings
from wavegate.core.scalars import parse_boolean
from wavegate.kube.resources import OWN, Permission
from wavegate.rules import marks
from wavegate.rules.severities import Severity, for_plans
from wavegate.steps.context import Follower, Report, Step

if TYPE_CHECKING:
    from wavegate.steps.approve.decision.snapshot import Request


def _parse_step(word: str) -> str:
    if word.lower() in ("checked", "unchecked"):
        return word.lower()
    try:
        return "checked" if parse_boolean(word) else "off"
    except ValueError:
        raise ValueError(f"{word!r} is not true, false or unchecked") from None


SUBSCRIPTIONS = texts(
    "subscriptions",
    "NAME, NAMESPACE/NAME, or NAMESPACE/ for a whole namespace (default: every Subscription in the namespace that"
    " is Manual and has a startingCSV)",
    metavar="SUBSCRIPTION",
    positional=True,
    bash_variable="SUBSCRIPTION",
)
EXPECT = texts(
    "expect",
    "the startingCSV that git has; wait until the Subscription has it too, then act at once",
    metavar="[NAME=]CSV",
    pairs=True,
)
SETTLE = duration(
    "settle",
    "without --expect, how long from the Job's creation to give Argo CD to update the Subscription (default: 5s)",
    5,
)._replace(bash_variable="SLEEP")
GRACE = duration(
    "grace",
    "how long to wait for a problem that may clear by itself, such as a catalog that is starting, before refusing"
    " (default: 90s)",
    90,
)
STEP = text(
    "step",
    "approve the versions between the installed one and the startingCSV, one at a time; --step=false refuses them, "
    "and --step=unchecked takes them even if the channel does not list the startingCSV (default: true)",
    "checked",
    parse=_parse_step,
    bare="true",
)
STEER = switch(
    "steer",
    "make OLM offer the startingCSV, by deleting an unapproved InstallPlan that is in the way and with a temporary "
    "CSV; with --steer=false nothing is deleted (default: true)",
    default=True,
)
ALLOW_UNPINNED = switch(
    "allow-unpinned", "if a Subscription that you name has no startingCSV, approve the version that OLM offers"
)
AUTOMATIC_NEIGHBOURS = choice(
    "automatic-neighbours",
    "whether to approve a plan that also installs or upgrades an Automatic Subscription's operator (default: allow)",
    "allow",
    "refuse",
)
MAJOR = choice("major", "what to do when an upgrade changes the major version (default: warn)", "warn", "refuse")
STEADY = duration("steady", "how long an operator must stay up after an install or a restart (default: 10s)", 10)
BEFORE_APPROVAL = texts(
    "before-approval",
    "Preflight specs to run only when there is a plan to approve; while one fails, the approval waits",
    metavar="PATH",
    is_path=True,
)
REQUIRE_VERIFIED = switch(
    "require-verified", "refuse, rather than warn, without the permission to read CSVs and so to see the operator run"
)


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.approve import namespaces

    checks = preflight.as_a_condition(settings[BEFORE_APPROVAL], settings, endpoints)
    return namespaces.prepare(_requests(settings, endpoints), endpoints.variable(marks.JOB_VARIABLE), checks)


def follower(settings: Settings, endpoints: Endpoints, report: Report, started_at: float) -> Follower:
    from wavegate.steps.approve.messenger import Messenger

    return Messenger(endpoints.find(settings), _requests(settings, endpoints), report, started_at)


def _requests(settings: Settings, endpoints: Endpoints) -> "dict[str, Request]":
    from wavegate.steps.approve import selection
    from wavegate.steps.approve.decision.snapshot import Request

    policy = Request(
        step=settings[STEP],
        steer=settings[STEER],
        allow_unpinned=settings[ALLOW_UNPINNED],
        automatic_neighbours=settings[AUTOMATIC_NEIGHBOURS],
        major=settings[MAJOR],
        require_verified=settings[REQUIRE_VERIFIED],
        settle=settings[SETTLE],
        grace=settings[GRACE],
        steady=settings[STEADY],
        severities=for_plans(settings[options.RULES]),
        wording=settings.wording,
        image=endpoints.variable(marks.IMAGE_VARIABLE),
    )
    namespace = settings[options.NAMESPACE] or endpoints.find(settings).namespace
    return selection.requests(settings[SUBSCRIPTIONS], settings[EXPECT], policy, namespace)


def _needs(settings: Settings, place: HookPlace) -> list[Permission]:
    from wavegate.steps.approve import permissions, selection

    named = [selection.parse_reference(each).namespace for each in settings[SUBSCRIPTIONS]] or [OWN]
    inspects = set(for_plans(settings[options.RULES]).values()) != {Severity.OFF}
    namespaces = [each or settings[options.NAMESPACE] for each in named]
    of_checks = preflight.needs_of_a_condition(settings[BEFORE_APPROVAL], settings, place)
    return [*permissions.needed(namespaces, place.catalog_namespaces if inspects else None), *of_checks]


COMMAND = Command(
    "approve",
    "approve the InstallPlan for each startingCSV, and wait until the operator runs",
    (
        SUBSCRIPTIONS,
        EXPECT,
        SETTLE,
        GRACE,
        STEADY,
        STEP,
        STEER,
        ALLOW_UNPINNED,
        AUTOMATIC_NEIGHBOURS,
        MAJOR,
        BEFORE_APPROVAL,
        REQUIRE_VERIFIED,
        options.RULES,
    ),
    _prepare,
    step="approve",
    needs=_needs,
    follower=follower,
)
