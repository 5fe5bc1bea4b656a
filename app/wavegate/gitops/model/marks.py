"""The annotations by which a repository tells the offline commands what it wants."""

from typing import NamedTuple

from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import FileView, folder_of
from wavegate.gitops.model.manifests import Manifest, text_at

IGNORE = "wavegate/ignore"
DEAD_END = "dead-end"
"""The finding to ignore, in order to let bump give up a route."""
VERSIONS = "wavegate/versions"
FOLLOWS = "wavegate/follows"


class Followed(NamedTuple):
    text: str
    root: str
    """Where that leads, whether or not it is a root."""


def ignored_on(manifest: Manifest) -> dict[str, str]:
    """Give the reason for each finding that is set aside."""
    lines = (each.partition(":") for each in manifest.annotation(IGNORE).splitlines() if each.strip())
    return {name.strip(): reason.strip() for names, _, reason in lines for name in names.split(",")}


def followed_by(build: Build, files: FileView) -> Followed | None:
    own = next((each.settings for each in build.kustomizations if each.path == build.root), None)
    if not (text := text_at(own, "metadata", "annotations", FOLLOWS)):
        return None
    path = files.locate(folder_of(build.root), text)
    return Followed(text, files.kustomization_in(path) or path)
