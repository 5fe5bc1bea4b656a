"""What a root deploys to approve its Subscriptions: its hooks, other people's Jobs included, and what each would do."""

import functools
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from wavegate.config import arguments, options
from wavegate.config.commands import approve
from wavegate.config.commands.preflight import LOAD_CLUSTER_SPECS, SPECS
from wavegate.config.resolve import Files, resolve
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_duration
from wavegate.gitops.model import jobs, scripts
from wavegate.gitops.model.approvers import OtherApprover, approvers_in
from wavegate.gitops.model.builds import Build, Destination
from wavegate.gitops.model.manifests import (
    Indexed,
    Manifest,
    Place,
    candidates,
    is_manual,
    may_share_namespace,
    named,
    of_kind,
    pin_of,
    subscriptions_in,
    text_at,
    texts_at,
)
from wavegate.gitops.model.ordering import Moment, moment_of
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


class HookJob(NamedTuple):
    job: Manifest
    intent: Intent
    given: tuple[str, ...]
    """Its arguments, variables, and its config or its script."""
    unknown: str = ""
    """Why what it approves cannot be told."""
    fault: str = ""
    """Why it would exit 2."""
    script: OtherApprover | None = None
    """Set for a Job that is not wavegate's."""

    @property
    def moment(self) -> Moment | None:
        return moment_of(self.job)

    def expects(self, subscription: Manifest) -> list[str]:
        """List its copies of a pin. A script may hold one anywhere, so whatever is named like the pin counts."""
        if not self.script:
            return [pin for each in self.intent.targets if each.covers(subscription) for pin in each.expected]
        name = re.match(r"(.+?[-.]v?)[0-9]+\.[0-9]", pin_of(subscription))
        pattern = rf"(?<![-./\w]){re.escape(name[1])}[0-9]+\.[0-9]+\.[0-9](?:[-.\w]*\w)?" if name else "(?!)"
        return list(dict.fromkeys(re.findall(pattern, " ".join(self.given))))

    def place_of(self, word: str) -> Place:
        """Say where a name or a pin is written in the hook's settings, or else where its Job starts."""
        exact = [each for each in self.given if each == word]
        return self.job.at(next(iter(exact or [each for each in self.given if word and word in each]), None))


class Root(NamedTuple):
    manifests: list[Manifest]
    subscriptions: list[Manifest]
    hooks: list[HookJob]
    approvers: list[OtherApprover]
    """Whatever approves besides wavegate, or may. The Jobs that are seen to are also among the hooks."""
    cluster: Destination | None = None
    grouped_elsewhere: Collection[str] = ()
    """The namespaces to which another root brings an OperatorGroup."""
    approved_elsewhere: Mapping[str, OtherApprover] = MappingProxyType({})
    """What another root has that may approve a Subscription with no hook here, by the Subscription's title."""
    operated_elsewhere: Collection[tuple[str, str]] = ()
    """The namespace and name of each Subscription that may be deployed with a chart or a plain folder."""


class _UnknownError(Exception):
    pass


@functools.cache
def root_of(build: Build, *shared_roles: str) -> Root:
    """`shared_roles` are the ClusterRoles of other builds that may write InstallPlans."""
    manifests = Indexed(each for each in build.manifests if moment_of(each) or each.kind == "Job")
    approvers = approvers_in(manifests, shared_roles)
    subscriptions = Indexed(subscriptions_in(manifests))
    return Root(manifests, subscriptions, _hooks_in(manifests, approvers), approvers, build.cluster)


def _hooks_in(manifests: list[Manifest], approvers: list[OtherApprover]) -> list[HookJob]:
    by_job = {id(each.job): each for each in approvers if each.job}
    found = []
    for job in manifests:
        if script := by_job.get(id(job)):
            found.append(_scripted(job, script, manifests))
        elif container := jobs.wavegate_container(job):
            found.append(_ours(job, container, manifests))
    return Indexed(found)


def hooks_for(subscription: Manifest, hooks: list[HookJob]) -> list[HookJob]:
    near = candidates(hooks, _by_target, (subscription.name, ""), subscription.namespace)
    return [hook for hook in near if any(each.covers(subscription) for each in hook.intent.targets)]


def is_obscured(subscription: Manifest, hooks: list[HookJob]) -> bool:
    """Say whether a hook whose settings cannot be read may be this Subscription's."""
    near = candidates(hooks, _by_obscurity, [True], subscription.namespace)
    return any(
        (hook.unknown or hook.fault) and may_share_namespace(hook.job.namespace, subscription.namespace)
        for hook in near
    )


def _by_target(hook: HookJob) -> list[tuple[str, str]]:
    return [(each.name, each.namespace) for each in hook.intent.targets]


def _by_obscurity(hook: HookJob) -> list[tuple[bool, str]]:
    return [(bool(hook.unknown or hook.fault), hook.job.namespace)]


def _scripted(job: Manifest, script: OtherApprover, manifests: list[Manifest]) -> HookJob:
    values, unknown = jobs.environment_of(job, script.container, manifests)
    try:
        sleep = parse_duration(values.get("SLEEP", "0"))
    except ValueError:
        sleep = 0
    if {"SUBSCRIPTION", "NAMESPACE"} & set(unknown):
        reason = "its script's SUBSCRIPTION or NAMESPACE is not in the input"
        return HookJob(job, Intent(settle=sleep), (), reason, script=script)
    # One that names no Subscription takes whatever plan it finds.
    names = values.get("SUBSCRIPTION", "").replace(",", " ").split() or [""]
    namespaces = dict.fromkeys(each or job.namespace for each in script.namespaces)
    # It takes one plan, as OLM offers it.
    targets = tuple(
        ApprovalTarget(namespace, name, allow_unpinned=not script.checks_pin, step=False, steer=False)
        for namespace in namespaces
        for name in names
    )
    given = (*values.values(), scripts.code_of(scripts.script_of(job, script.container, manifests)))
    return HookJob(job, Intent(targets, settle=sleep), given, script=script)


def _ours(job: Manifest, container: Any, manifests: list[Manifest]) -> HookJob:
    values, unknown = jobs.environment_of(job, container, manifests)
    words = [jobs.expanded(each, values) for each in jobs.words_of(container)]
    given = [*words, *values.values()]

    def read(path: str) -> bytes:
        if (text := jobs.mounted_file(path, job, container, manifests)) is None:
            raise _UnknownError(f"its config {path} is not in the input")
        given.append(text)
        return text.encode()

    def sources(path: str) -> list[Precondition]:
        return [
            Precondition(" ".join(jobs.volume_source(volume)).strip() or f"volume {text_at(volume, 'name')}", content)
            for volume, inside in jobs.mounted_at(path, job, container)
            for content in jobs.contents_of(volume, inside, job, manifests) or [b""]
        ]

    try:
        if hidden := [
            name for name in unknown if name.startswith(("WAVEGATE_", "envFrom", "SUBSCRIPTION", "NAMESPACE"))
        ]:
            raise _UnknownError(f"the value of {hidden[0]} is not in the input")
        if texts_at(container, "command"):
            if (program := posixpath.basename(words[0])) not in jobs.PROGRAMS:
                raise _UnknownError(f"it starts {program}, not wavegate")
            words = words[1:] if program == "wavegate" else [program, *words[1:]]
        intent = _intent_of(words, values, job.namespace, read, sources)
    except _UnknownError as error:
        return HookJob(job, Intent(), tuple(given), unknown=str(error))
    except UsageError as error:
        return HookJob(job, Intent(), tuple(given), fault=str(error))
    return HookJob(job, intent, tuple(given))


def _intent_of(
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
