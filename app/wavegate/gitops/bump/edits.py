"""Edits the pins and channels where they are written, and proves the edits by building again."""

import contextlib
import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from wavegate.gitops import writing
from wavegate.gitops.bump.goals import GoalChoice, Limit, sharing_lines
from wavegate.gitops.bump.subjects import PinGoal, Spot, Subject, subjects_in
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.editing import EditError, Editor, patch_setting, spelt
from wavegate.gitops.model import provenance
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits, FileView, is_within
from wavegate.gitops.model.hooks import root_of
from wavegate.gitops.model.manifests import Place, every_text, is_number
from wavegate.gitops.model.repository import Repository

_HASH = re.compile(r"\b[0-9a-f]{32,}\b|-[245-9bcdfghkmt]{10}\b")
"""A chart's checksum, or the suffix that kustomize gives a generated name."""

_PASSING_ON = ("Subscription", "ConfigMap", "Application", "ApplicationSet")

_Moves = Mapping[Subject, PinGoal]

_MARK = "-wavegate{}x"


class BumpPlan(NamedTuple):
    choices: dict[Subject, GoalChoice]
    edits: Edits
    stopped_by: list[Build]
    """The roots that do not build, and would be reached by an edit."""
    in_the_way: list[Subject]
    """Those that follow another, and keep it from moving as they share its line."""


class Planner:
    def __init__(self, before: Repository, subjects: list[Subject], scope: str) -> None:
        self._before, self._subjects, self._scope = before, subjects, scope
        self._broken = {path: each for each in before.failed for path in each.files}
        self._stopped_by: dict[Build, None] = {}

    def plan(self, choose: Callable[[], dict[Subject, GoalChoice]]) -> BumpPlan:
        """An operator whose lines cannot be edited is left alone. It may hold others back, so all choose again."""
        _find_spots(self._subjects, self._before)
        while True:
            choices = choose()
            moves = {each: choice.goal for each, choice in choices.items() if choice.goal != each.present}
            if unsure := [each for each in sharing_lines(list(moves)) if any(one.has_unsure_spots for one in each)]:
                for team in unsure:
                    self._narrow({each: moves[each] for each in team})
                continue
            if not (problems := self._unwritable(moves) or self._unproved(moves)):
                edits = _edits_for(_values(moves), self._before.files)
                return BumpPlan(choices, edits, list(self._stopped_by), self._in_the_way(choices))
            for subject, problem in problems.items():
                subject.left_alone = f"{moves[subject].pin} is not written, as {problem}"

    def _narrow(self, moves: _Moves) -> None:
        """Find the one spot that does it. Failing that, a whole pin is so unusual a text that each may be changed."""
        own = {each: (each.pin_spots, each.channel_spots) for each in moves}
        pins, channels = ({spot: None for each in own.values() for spot in each[which]} for which in (0, 1))
        whole = {spot for each in moves for spot in each.pin_spots if spot.text == each.operator.pin}
        is_switching = any(goal.channel != each.operator.channel for each, goal in moves.items())
        channel_choices = [{each} for each in channels] if is_switching else []
        for pin, channel in product([*({each} for each in pins), whole], channel_choices or [set(channels)]):
            for subject, (pin_spots, channel_spots) in own.items():
                subject.pin_spots = [each for each in pin_spots if each in pin]
                subject.channel_spots = [each for each in channel_spots if each in channel]
                subject.has_unsure_spots = False
            if not self._surprises(moves):
                return
        for subject, goal in moves.items():
            subject.pin_spots, subject.channel_spots = own[subject]
            subject.left_alone = f"{goal.pin} is not written, as no edit of one value brings just that about"

    def _in_the_way(self, choices: dict[Subject, GoalChoice]) -> list[Subject]:
        def shares_a_moving_channel(follower: Subject) -> bool:
            moving = (each for each in follower.leaders if each.wanted_channel != each.operator.channel)
            return any(set(each.channel_spots) & set(follower.channel_spots) for each in moving)

        found = [
            each for each, choice in choices.items() if Limit.FOLLOWS in choice.held or shares_a_moving_channel(each)
        ]
        paths = {each: each.operator.build.root for each in found}
        return [
            each
            for each, path in paths.items()
            if is_within(path, self._scope) and not writing.why_not_to_edit(path, self._before.top)
        ]

    def _unwritable(self, moves: _Moves) -> dict[Subject, str]:
        staying = {
            spot: each
            for each in self._subjects
            for spot in each.channel_spots
            if moves.get(each, each.present).channel == each.operator.channel
        }
        found = {each: next(self._why_unwritable(each, goal, staying), "") for each, goal in moves.items()}
        return {each: problem for each, problem in found.items() if problem}

    def _why_unwritable(self, subject: Subject, goal: PinGoal, staying: dict[Spot, Subject]) -> Iterator[str]:
        channel, pin = subject.present
        if goal.pin != pin and not subject.pin_spots:
            yield f"{pin} stands in no UTF-8 file of its root; if a remote base sets it, patch it here"
        if goal.channel != channel and not subject.channel_spots:
            yield "no file of its root holds its spec.channel as it is built; write it there, in quotes"
        for spot in _values({subject: goal}):
            path = spot.place.file
            if spot in staying:
                yield f"{spot.place} also sets the channel of {staying[spot].title}, which cannot move"
            if not is_within(path, self._scope):
                yield f"{spot.place} holds {spot.text}, and is outside {self._scope}"
            if path in self._broken:
                self._stopped_by[self._broken[path]] = None
                yield f"{self._broken[path].title} also reads {path}, and does not build"
            if why := writing.why_not_to_edit(path, self._before.top):
                yield f"{path} {why}"

    def _unproved(self, moves: _Moves) -> dict[Subject, str]:
        if not (moves and (surprises := self._surprises(moves))):
            return {}
        found: dict[Subject, str] = {}
        suspects = {path for each in surprises for path in each.files}
        for team in sharing_lines(list(moves)):
            own = {each: moves[each] for each in team}
            if any(each.place.file in suspects for each in _values(own)) and (alone := self._surprises(own)):
                found |= dict.fromkeys(team, next(iter(alone.values())))
        return found or dict.fromkeys(moves, next(iter(surprises.values())))

    def _surprises(self, moves: _Moves) -> dict[Build, str]:
        """Find the roots that would change in more, or in less, than these pins and channels."""
        values = _values(moves)
        after = self._before.edited(_edits_for(values, self._before.files))
        builds = after.roots_by_title
        operators = {each.key: each for each in operators_in(after.builds)}
        found: dict[Build, str] = {}
        for subject in self._subjects:
            was, now = subject.operator, operators.get(subject.operator.key)
            goal = moves.get(subject, subject.present)
            if not now:
                found[was.build] = f"{subject.title} would be gone"
            elif goal != (now.channel, now.pin) or (goal.channel != was.channel and is_number(now.channel)):
                kind = "the number" if is_number(now.channel) else "channel"
                found[was.build] = f"{subject.title} would come out with {now.pin} and {kind} {now.channel}"
            elif [was.pin in each.hook.expects(was.subscription) for each in was.approvers] != [
                now.pin in each.hook.expects(now.subscription) for each in now.approvers
            ]:
                found[was.build] = f"what the hook of {subject.title} expects cannot be kept in step"
        pins = {pin for each, goal in moves.items() for pin in (each.operator.pin, goal.pin)}
        parts = {text for spot, new in values.items() for text in (spot.text, new)}
        for old in self._before.builds:
            if problem := _further_change(old, builds.get(old.title), pins, parts):
                found[old] = problem
        return found


def _values(moves: _Moves) -> dict[Spot, str]:
    found: dict[Spot, str] = {}
    for subject, goal in moves.items():
        channel, pin = subject.present
        if goal.pin != pin:
            found |= {each: goal.pin.removeprefix(pin.removesuffix(each.text)) for each in subject.pin_spots}
        if goal.channel != channel:
            found |= dict.fromkeys(subject.channel_spots, goal.channel)
    return found


def _deploys_the_same(before: Repository, after: Repository) -> bool:
    builds = after.roots_by_title
    return not any(_further_change(each, builds.get(each.title), set(), set()) for each in before.builds)


def _further_change(old: Build, new: Build | None, pins: set[str], parts: set[str]) -> str:
    """Any object may hold a pin. A version or a channel could mean anything, but in the kinds that pass it on."""
    if new and new.failure:
        return f"{old.title} would not build: {new.failure.cause}"
    if not new or len(old.manifests) != len(new.manifests):
        return f"the edit would change what {old.title} deploys"
    for was, now in zip(old.manifests, new.manifests, strict=True):
        values = pins | parts if was.kind in _PASSING_ON else pins
        if was.data != now.data and _masked(was.data, values) != _masked(now.data, values):
            return f"the edit would have a further effect on {was.title} in {old.title}"
    return ""


def _masked(data: object, values: set[str]) -> str:
    text = _HASH.sub("", "\n".join(every_text(data)))
    for value in sorted((each for each in values if each in text), key=len, reverse=True):
        text = re.sub(f"""["']?{re.escape(value)}["']?""", "", text)
    return text


def _find_spots(subjects: list[Subject], before: Repository) -> None:
    """Find where each pin and channel is written. Where the text alone does not tell, mark each place and build."""

    @functools.cache
    def in_file(path: str, text: str) -> list[Spot]:
        data = before.files.read(path)
        starts = [each.start() for each in provenance.occurrences(data, text)]
        return [Spot(Place(path, provenance.line_at(data, each)), each, text) for each in starts]

    def in_builds(builds: Iterable[Build], text: str) -> list[Spot]:
        paths = dict.fromkeys(path for each in builds for path in each.files) if text else {}
        return [spot for path in paths for spot in in_file(path, text)]

    pins = {each.operator.pin for each in subjects if each.may_move}
    channels = {
        each.operator.channel for each in subjects if each.may_move and each.wanted_channel != each.operator.channel
    }
    unsure = []
    for subject in subjects:
        build, channel, pin = subject.operator.build, *subject.present
        if pin in pins:
            subject.pin_spots = in_builds([build, *(each.build for each in subject.operator.approvers)], pin)
            version = re.search(r"v?([0-9]+\.[0-9]+\.[0-9].*)", pin)
            if version and not in_builds([build], pin):
                subject.pin_spots += [each for text in {version[0], version[1]} for each in in_builds([build], text)]
        subject.channel_spots = in_builds([build], channel) if channel in channels else []
        if subject.pin_spots[1:] or subject.channel_spots[1:] or any(each.text != pin for each in subject.pin_spots):
            unsure.append(subject)
    if unsure:
        _try_out(unsure, before)


def _try_out(subjects: list[Subject], before: Repository) -> None:
    spots = dict.fromkeys(spot for each in subjects for spot in (*each.pin_spots, *each.channel_spots))
    marks = {spot: _MARK.format(number) for number, spot in enumerate(spots)}
    marked = before.edited(_edits_for({each: each.text + marks[each] for each in spots}, before.files))
    operators = {each.key: each for each in operators_in(marked.builds)}
    hooks = functools.cache(lambda build: {each.job.title: each for each in root_of(build).hooks})
    builds = {each.title: each for each in marked.builds}
    for subject, operator in ((each, operators.get(each.operator.key)) for each in subjects):
        # A mark may break a build, as when a patch tests the old value or a chart's schema limits it.
        subject.has_unsure_spots = operator is None
        if operator:
            seen = operator.pin
            for each in (one for one in subject.operator.approvers if one.build.title in builds):
                if hook := hooks(builds[each.build.title]).get(each.hook.job.title):
                    seen += "".join(hook.expects(operator.subscription))
            subject.pin_spots = [each for each in subject.pin_spots if marks[each] in seen]
            subject.channel_spots = [each for each in subject.channel_spots if marks[each] in operator.channel]


def _edits_for(values: Mapping[Spot, str], files: FileView) -> Edits:
    contents: dict[str, bytes] = {}
    for spot in sorted(values, key=lambda each: -each.start):
        path, end = spot.place.file, spot.start + len(spot.text.encode())
        data = contents.get(path) or files.read(path)
        new = spelt(values[spot], data[max(0, spot.start - 1) : spot.start].decode("latin-1"))
        contents[path] = data[: spot.start] + new.encode() + data[end:]
    return dict(sorted(contents.items()))


def with_own_lines(
    read: Repository, subjects: list[Subject], plan: Callable[[Repository, list[Subject]], BumpPlan]
) -> BumpPlan:
    """Where a follower shares its leader's line, give it one of its own, and plan again."""
    first = plan(read, subjects)
    if not (patches := _own_lines_for(first.in_the_way, read.files)):
        return first
    patched = read.edited(patches)
    if not _deploys_the_same(read, patched):
        return first
    second = plan(patched, subjects_in(patched))
    return second._replace(edits=patches | second.edits) if second.edits != first.edits else first


def _own_lines_for(followers: list[Subject], files: FileView) -> Edits:
    """Patch in what each has now, so that the line which it shares with its leader is free to move."""
    editors: dict[Build, Editor] = {}
    for subject in followers:
        build, (channel, pin) = subject.operator.build, subject.present
        values = {"startingCSV": pin}
        if any(set(each.channel_spots) & set(subject.channel_spots) for each in subject.leaders):
            values["channel"] = json.dumps(channel)
        name = (subject.operator.subscription.source or subject.operator.subscription).name
        with contextlib.suppress(EditError):
            editor = Editor(editors[build].data if build in editors else files.read(build.root), build.root)
            editor.add_entry("patches", patch_setting(name, values))
            editors[build] = editor
    return {each.path: each.data for each in editors.values()}
