"""What a wavegate container would approve, and what it demands first, from its settings as a run resolves them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from wavegate.config import arguments, options
from wavegate.config.commands import approve
from wavegate.config.commands.preflight import LOAD_CLUSTER_SPECS, SPECS
from wavegate.config.resolve import Files, resolve
from wavegate.config.settings import Settings
from wavegate.gitops.model.manifests import (
    Manifest,
    is_manual,
    may_share_namespace,
    named,
    of_kind,
    pin_of,
    subscriptions_in,
)
from wavegate.rules.severities import Rule, Severity, for_plans
from wavegate.steps.approve import selection
from wavegate.steps.approve.decision.snapshot import Request


class Strictness(NamedTuple):
    """The settings that say at what a hook stops. Another approver's script stops at nothing."""

    rules: frozenset[tuple[Rule, Severity]] = frozenset()
    refuses_major: bool = False
    refuses_automatic_neighbours: bool = False
    fails_on_warn: bool = False
    allows_unpinned: bool = False

    def refuses(self, rule: str) -> bool:
        return (rule, Severity.REFUSE) in self.rules


class ApprovalTarget(NamedTuple):
    """The Subscriptions that a hook approves in one namespace."""

    namespace: str
    name: str
    """Empty for every pinned Manual Subscription."""
    expected: tuple[str, ...] = ()
    """With no name, each is some Subscription's pin."""
    allow_unpinned: bool = False
    among: tuple[str, ...] = ()
    """With no name, the only ones that count."""
    step: bool = True
    steer: bool = True
    strictness: Strictness = Strictness()

    def covers(self, subscription: Manifest) -> bool:
        if self.among and subscription.name not in self.among:
            return False
        if self.name:
            chosen = self.name == subscription.name
        else:
            chosen = is_manual(subscription) and (self.allow_unpinned or bool(pin_of(subscription)))
        return chosen and may_share_namespace(self.namespace, subscription.namespace)

    def chosen_from(self, manifests: list[Manifest]) -> list[Manifest]:
        if self.name:
            near = named(manifests, "Subscription", self.name, self.namespace)
        else:
            near = of_kind(manifests, "Subscription", self.namespace)
        return [each for each in subscriptions_in(near) if self.covers(each)]


class Precondition(NamedTuple):
    """Something that must pass before an approval: a preflight or an earlier step."""

    name: str
    content: bytes = b""
    """The mounted file's content, if that is in the input."""

    @property
    def identity(self) -> str | bytes:
        return self.content or self.name


class Intent(NamedTuple):
    targets: tuple[ApprovalTarget, ...] = ()
    guards: frozenset[Precondition] = frozenset()
    timeout: float | None = None
    settle: float = 0

    @property
    def strictness(self) -> frozenset[Strictness]:
        """Each approve step has its own."""
        return frozenset(each.strictness for each in self.targets)


def intent_of(
    words: Sequence[str],
    environment: Mapping[str, str],
    namespace: str,
    read: Callable[[str], bytes],
    sources: Callable[[str], list[Precondition]],
) -> Intent:
    """Work out what wavegate would do with these arguments, or raise UsageError where it would exit 2.

    `read` gives the content of a mounted file, and `sources` says what is mounted at a path.
    """
    # The parser would print these, and end the process.
    if any(word.startswith("-h") or word in ("--help", "--version") for word in words):
        return Intent()
    given = arguments.parse(words)
    files = Files(read, lambda path: bool(sources(path)))
    # As the kubelet sets it, so that an error names the variable to change, and not a flag.
    plan = resolve(given.command, given.all_values(), {"KUBERNETES_SERVICE_HOST": "", **environment}, files)

    intent = Intent(timeout=plan.settings[options.TIMEOUT])
    guards: set[Precondition] = set()
    for step in plan.steps:
        name, settings = step.command.name, step.settings
        if name == "approve":
            guards |= _preflights(settings[approve.BEFORE_APPROVAL], sources)
            intent = intent._replace(
                targets=(*intent.targets, *_targets(settings, namespace)),
                guards=intent.guards | guards,
                settle=0 if settings[approve.EXPECT] else settings[approve.SETTLE],
            )
        elif name == "preflight":
            guards |= _preflights(settings[SPECS], sources)
            if settings[LOAD_CLUSTER_SPECS]:
                guards.add(Precondition("the preflights in the cluster"))
        else:
            guards.add(Precondition(f"the {name} step"))
    return intent


def _preflights(paths: Sequence[str], sources: Callable[[str], list[Precondition]]) -> set[Precondition]:
    specs = (each for path in paths for each in sources(path) or [Precondition(path)])
    return {each._replace(name=f"the preflights in {each.name}") for each in specs}


def _targets(settings: Settings, own_namespace: str) -> list[ApprovalTarget]:
    home = settings[options.NAMESPACE] or own_namespace
    requests = selection.requests(settings[approve.SUBSCRIPTIONS], settings[approve.EXPECT], Request(), home)
    targets = []
    for namespace, request in requests.items():
        for name in request.names:
            expected = (request.expected[name],) if name in request.expected else ()
            targets.append(ApprovalTarget(namespace, name, expected, settings[approve.ALLOW_UNPINNED]))
        if request.every_pinned:
            targets.append(ApprovalTarget(namespace, "", request.expected_somewhere))
        elif request.expected_somewhere:
            targets.append(ApprovalTarget(namespace, "", request.expected_somewhere, among=request.names))
    strictness = Strictness(
        rules=frozenset(for_plans(settings[options.RULES]).items()),
        refuses_major=settings[approve.MAJOR] == "refuse",
        refuses_automatic_neighbours=settings[approve.AUTOMATIC_NEIGHBOURS] == "refuse",
        fails_on_warn=settings[options.FAIL_ON_WARN],
        allows_unpinned=settings[approve.ALLOW_UNPINNED],
    )
    step, steer = settings[approve.STEP] != "off", settings[approve.STEER]
    return [each._replace(step=step, steer=steer, strictness=strictness) for each in targets]
