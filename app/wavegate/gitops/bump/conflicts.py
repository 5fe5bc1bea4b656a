"""Where the goals of two operators cannot both stand: they share a line in git, or one requires the other."""

from collections.abc import Callable, Iterator, Mapping
from itertools import permutations
from typing import NamedTuple

from wavegate.gitops.bump.limits import Limit
from wavegate.gitops.bump.subjects import Goal, Subject
from wavegate.gitops.catalogs.neighbours import operators_near
from wavegate.rules import olm_ranges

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
    for one in (each for each in subjects if each.package and each.operator.is_manual):
        for other in (each for each in manual_neighbours(one, subjects) if each.operator.pin):
            yield Tie(one, other, _required_range)


def manual_neighbours(subject: Subject, subjects: list[Subject]) -> list[Subject]:
    near = set(map(id, operators_near(subject.operator, [each.operator for each in subjects])))
    return [each for each in subjects if id(each.operator) in near and each.operator.is_manual]


def _one_pin(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    if goals[one].pin in (goals[other].pin, one.operator.pin):
        return None
    own, theirs = goals[one].pin, goals[other].pin
    # The other may yet come down to this one.
    if other.is_behind(own, theirs) and not one.is_behind(theirs, own):
        return None
    place = next(each.place for each in one.mentions if each in other.mentions)
    reason = f"{place} also serves {other.title}, which cannot take it; give each a pin of its own"
    return Conflict(one, Limit.SHARED_LINE, reason)


def _one_channel(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    if goals[one].channel in (goals[other].channel, one.operator.channel):
        return None
    reason = f"{one.channel_place} also sets the channel of {other.title}, which cannot move"
    return Conflict(one, Limit.SHARED_LINE, reason)


def _required_range(one: Subject, other: Subject, goals: Goals) -> Conflict | None:
    own, theirs = goals[one].hops or (goals[one].pin,), goals[other].hops or (goals[other].pin,)
    for number in range(max(len(own), len(theirs))):
        needing, provider = own[min(number, len(own) - 1)], theirs[min(number, len(theirs) - 1)]
        if wanted := _unmet_range(one, needing, other, provider):
            versions = other.package.versions if other.package else {}
            earlier = [name for name in versions if name == other.installed or other.is_behind(name, provider)]
            is_too_new = any(olm_ranges.holds(wanted, versions[name]) for name in earlier)
            reason = f"{needing} requires {other.operator.package} {wanted}, and {other.name} would run {provider}"
            return Conflict(other if is_too_new else one, Limit.NEIGHBOUR, reason)
    return None


def _unmet_range(one: Subject, needing: str, other: Subject, provider: str) -> str:
    release = one.package.releases.get(needing) if one.package else None
    if not release or not (wanted := release.required_ranges.get(other.operator.package, "")):
        return ""
    version = other.version_of(provider)
    return "" if version is None or olm_ranges.holds(wanted, version) else wanted
