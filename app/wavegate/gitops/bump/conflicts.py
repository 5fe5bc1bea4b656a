"""Where the goals of two operators cannot both stand: they share a line in git, or a plan in the cluster."""

from collections.abc import Callable, Iterator, Mapping
from itertools import permutations
from typing import NamedTuple

from wavegate.gitops.bump.limits import Limit, advice
from wavegate.gitops.bump.subjects import Goal, Subject
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import subscriptions_in
from wavegate.rules import olm_ranges
from wavegate.rules.versions import release_of

Goals = Mapping[Subject, Goal]


class Conflict(NamedTuple):
    culprit: Subject
    """The one that should aim lower."""
    limit: Limit
    reason: str


class Tie(NamedTuple):
    one: Subject
    other: Subject
    check: Callable[[Subject, Subject, Goals], Conflict | None]


def ties_among(subjects: list[Subject]) -> Iterator[Tie]:
    by_line: dict[object, list[Subject]] = {}
    by_channel_line: dict[object, list[Subject]] = {}
    for subject in subjects:
        for mention in subject.mentions:
            by_line.setdefault((mention, subject.operator.pin), []).append(subject)
        by_channel_line.setdefault((subject.channel_place, subject.operator.channel), []).append(subject)
    for sharing, check in ((by_line, _one_pin), (by_channel_line, _one_channel)):
        yield from (Tie(*pair, check) for group in sharing.values() for pair in permutations(group, 2))
    for one, other in neighbours_among(subjects):
        if one.package and other.operator.pin:
            yield Tie(one, other, _required_range)
            yield Tie(one, other, _one_plan)


def neighbours_among(subjects: list[Subject]) -> Iterator[tuple[Subject, Subject]]:
    """Pair each operator with every Manual one that may be in its namespace."""
    by_namespace: dict[str, list[Subject]] = {}
    titles: dict[Build, set[str]] = {}
    for subject in subjects:
        build = subject.operator.build
        if subject.operator.is_manual:
            by_namespace.setdefault(subject.operator.subscription.namespace or build.root, []).append(subject)
        if build not in titles:
            titles[build] = {each.title for each in subscriptions_in(build.manifests)}
    for group in by_namespace.values():
        for one, other in permutations(group, 2):
            first, second = one.operator.build, other.operator.build
            # Two roots that deploy the same Subscription are for different clusters.
            if first is second or titles[first].isdisjoint(titles[second]):
                yield one, other


def _one_pin(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    if goals[one].pin in (goals[other].pin, one.operator.pin):
        return None
    own, theirs = one.version_of(goals[one].pin), other.version_of(goals[other].pin)
    if own and theirs and release_of(own) < release_of(theirs):
        return None
    place = next(each.place for each in one.mentions if each in other.mentions)
    reason = f"{place} also serves {other.title}, which cannot take it; give each a pin of its own"
    return Conflict(one, Limit.SHARED_LINE, reason)


def _one_channel(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    if goals[one].channel in (goals[other].channel, one.operator.channel):
        return None
    reason = f"{one.channel_place} also sets the channel of {other.title}, which cannot move"
    return Conflict(one, Limit.SHARED_LINE, reason)


def _one_plan(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    """Each plan for one operator also holds its neighbour's next version, unless the hook steers."""
    own, theirs = goals[one], goals[other]
    if not own.hops or one.may("steer") or other.package is None:
        return None
    if theirs.channel and theirs.channel not in other.package.channels:
        return None
    at = other.installed
    for number, hop in enumerate(own.hops):
        offers = other.package.graph(theirs.channel).successors(at)
        if not (offer := next((each for each in offers if not _unmet_range(one, hop, other, each)), "")):
            continue
        if theirs.hops[number : number + 1] != (offer,):
            reason = (
                f"OLM would put {offer} into the same plan, and {other.name} does not move to that; "
                f"bump both or, for the hook of {one.name}, {advice('steer')}"
            )
            return Conflict(one, Limit.NEIGHBOUR, reason)
        if offer != theirs.pin and not one.may("step"):
            reason = f"it shares a plan with {one.name}, whose hook approves no steps; there, {advice('step')}"
            return Conflict(other, Limit.NEIGHBOUR, reason)
        at = offer
    return None


def _required_range(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    own, theirs = goals[one].hops or (goals[one].pin,), goals[other].hops or (goals[other].pin,)
    for number in range(max(len(own), len(theirs))):
        needing, provider = own[min(number, len(own) - 1)], theirs[min(number, len(theirs) - 1)]
        if wanted := _unmet_range(one, needing, other, provider):
            present = other.version_of(provider)
            versions = other.package.versions.values() if other.package else ()
            is_too_new = any(present and each < present and olm_ranges.holds(wanted, each) for each in versions)
            reason = f"{needing} requires {other.operator.package} {wanted}, and {other.name} would run {provider}"
            return Conflict(other if is_too_new else one, Limit.NEIGHBOUR, reason)
    return None


def _unmet_range(one: Subject, needing: str, other: Subject, provider: str) -> str:
    release = one.package.releases.get(needing) if one.package else None
    if not release or not (wanted := release.required_ranges.get(other.operator.package, "")):
        return ""
    version = other.version_of(provider)
    return "" if version is None or olm_ranges.holds(wanted, version) else wanted
