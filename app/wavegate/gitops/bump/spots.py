"""Finds where each pin and channel is written, by putting marks in a copy and building that."""

import functools
import re
from collections.abc import Iterable, Mapping

from wavegate.gitops.bump.subjects import Spot, Subject
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.editing import spelt
from wavegate.gitops.model import provenance
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits, FileView
from wavegate.gitops.model.manifests import Place
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.model.roots import root_of

_MARK = "-wavegate{}x"


def find(subjects: list[Subject], before: Repository) -> None:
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
    marked = before.edited(edits_for({each: each.text + marks[each] for each in spots}, before.files))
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


def edits_for(values: Mapping[Spot, str], files: FileView) -> Edits:
    contents: dict[str, bytes] = {}
    for spot in sorted(values, key=lambda each: -each.start):
        path, end = spot.place.file, spot.start + len(spot.text.encode())
        data = contents.get(path) or files.read(path)
        new = spelt(values[spot], data[max(0, spot.start - 1) : spot.start].decode("latin-1"))
        contents[path] = data[: spot.start] + new.encode() + data[end:]
    return dict(sorted(contents.items()))
