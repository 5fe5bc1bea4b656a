"""The annotations that hold a pin back or promote it. One that is overlooked would let production move."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.text import suggestion
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import FileView, folder_of
from wavegate.gitops.model.kustomizations import Kustomization
from wavegate.gitops.model.manifests import (
    FOLLOWS,
    IGNORE,
    VERSIONS,
    Manifest,
    Place,
    mapping_at,
    pin_of,
    place_of,
    text_at,
)
from wavegate.rules import olm_ranges

_PREFIX = "wavegate/"


class Followed(NamedTuple):
    text: str
    path: str
    """Where that leads, whether or not anything is there."""
    follower: str
    """The kustomization that says so."""


class Mistake(NamedTuple):
    place: Place
    text: str


def followed_in(build: Build, files: FileView) -> Iterator[Followed]:
    """The outermost comes first."""
    for each in build.kustomizations:
        if text := text_at(each.settings, "metadata", "annotations", FOLLOWS):
            path = files.locate(folder_of(each.path), text)
            yield Followed(text, files.kustomization_in(path) or path, each.path)


def followed_by(subscription: Manifest, build: Build, files: FileView) -> Followed | None:
    """A kustomization speaks for the Subscriptions and pins that it takes in, also where another includes it."""
    for each in followed_in(build, files):
        own = {subscription.place.file, subscription.at(pin_of(subscription)).file}
        if each.follower == build.root or not own.isdisjoint(_files_under(each.follower, build)):
            return each
    return None


def _files_under(path: str, build: Build) -> set[str]:
    by_path = {each.path: each for each in build.kustomizations}
    found, waiting = set[str](), [path]
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            if each in by_path:
                waiting += [one.kustomization for one in by_path[each].references if one.kustomization]
                waiting += by_path[each].named.values()
    return found


def mistakes_on(subscription: Manifest) -> Iterator[Mistake]:
    title = subscription.title
    for key in mapping_at(subscription.data, "metadata", "annotations"):
        value, hint = subscription.annotation(key), _hint(key)
        if key == VERSIONS and value and not olm_ranges.is_valid(value):
            fix = 'write it as in "<3.18.0 !3.17.2"'
            yield Mistake(subscription.at(value), f"{title} has {VERSIONS}: {value}, which is no range; {fix}")
        elif key == FOLLOWS:
            fix = "move it to metadata.annotations of the overlay's kustomization"
            yield Mistake(subscription.at(value), f"{title} has {FOLLOWS}, which has no effect there; {fix}")
        elif hint:
            yield Mistake(subscription.at(value), f"{title} has the unknown annotation {key}{hint}")


def mistakes_in(kustomization: Kustomization) -> Iterator[Mistake]:
    for key, value in mapping_at(kustomization.settings, "metadata", "annotations").items():
        place = place_of(value, Place(kustomization.path, 1))
        if key == VERSIONS:
            yield Mistake(place, f"{VERSIONS} has no effect in {kustomization.path}; move it to the Subscription")
        elif hint := _hint(key):
            yield Mistake(place, f"{kustomization.path} has the unknown annotation {key}{hint}")


def _hint(key: str) -> str:
    """Empty unless it looks like a misspelling."""
    known = {each.removeprefix(_PREFIX) for each in (VERSIONS, FOLLOWS, IGNORE)}
    name = key.removeprefix(_PREFIX)
    if name == key or name in known:
        return ""
    return suggestion(name, known)
