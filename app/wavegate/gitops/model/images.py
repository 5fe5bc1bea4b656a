"""kustomize's `images`, for the containers of Jobs and for the fields that `configurations` add."""

import re
from collections.abc import Iterable
from typing import Any

from wavegate.gitops import shipped
from wavegate.gitops.model import jobs, patches
from wavegate.gitops.model.manifests import Manifest, Text, list_at, placed, text_at

FOLLOW = f"list a copy of wavegate's kustomize/base/{shipped.IMAGE_FIELDS} under `configurations:`"
"""How to make `images` change the annotations that name the hook's image."""


def name_of(image: str) -> str:
    """Take off the tag and the digest. A colon before the last slash is a registry's port."""
    return re.sub(r":[^:/]*$", "", image.partition("@")[0])


def is_placeholder(image: str) -> bool:
    return name_of(image) == "wavegate"


def renamed(manifest: Manifest, entry: Any, fields: Iterable[tuple[str, str]]) -> Manifest:
    """`fields` are the further kinds and paths that hold an image. A path through a list is not followed."""
    paths = [
        ["spec", "template", "spec", key, str(index), "image"]
        for key in ("containers", "initContainers")
        for index, container in enumerate(list_at(jobs.pod_of(manifest), key))
        if manifest.kind == "Job" and text_at(container, "image")
    ]
    for kind, text in fields:
        path = [step.replace("\\/", "/") for step in re.split(r"(?<!\\)/", text)]
        if kind in ("", manifest.kind) and text_at(manifest.data, *path):
            paths.append(path)
    for path in paths:
        data = patches.updated(manifest.data, path, lambda image: _new_image(image, entry), create=False)
        manifest = manifest._replace(data=data)
    return manifest


def _new_image(image: str, entry: Any) -> str:
    wanted, name = text_at(entry, "name"), name_of(image)
    if wanted not in (name, image):
        return image
    tag, digest = text_at(entry, "newTag"), text_at(entry, "digest")
    version = (f":{tag}" if tag else "") + (f"@{digest}" if digest else "") or image.removeprefix(name)
    new = (text_at(entry, "newName") or name) + version
    return placed(new, wanted.place) if isinstance(wanted, Text) else new
