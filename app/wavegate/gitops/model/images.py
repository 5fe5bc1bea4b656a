"""kustomize's `images`, for the containers of Jobs."""

import re
from typing import Any

from wavegate.gitops.model import jobs, patches
from wavegate.gitops.model.manifests import Manifest, list_at, placed, text_at


def name_of(image: str) -> str:
    """Take off the tag and the digest. A colon before the last slash is a registry's port."""
    return re.sub(r":[^:/]*$", "", image.partition("@")[0])


def renamed(manifest: Manifest, entry: Any) -> Manifest:
    if manifest.kind != "Job":
        return manifest
    for key in ("containers", "initContainers"):
        if containers := list_at(jobs.pod_of(manifest), key):
            pod = {key: [_with_image(each, entry, manifest) for each in containers]}
            data = patches.merged(manifest.data, {"spec": {"template": {"spec": pod}}}, by_key=False)
            manifest = manifest._replace(data=data)
    return manifest


def _with_image(container: Any, entry: Any, job: Manifest) -> Any:
    image, wanted = text_at(container, "image"), text_at(entry, "name")
    name = name_of(image)
    if not image or wanted not in (name, image):
        return container
    tag, digest = text_at(entry, "newTag"), text_at(entry, "digest")
    version = (f":{tag}" if tag else "") + (f"@{digest}" if digest else "") or image.removeprefix(name)
    return container | {"image": placed((text_at(entry, "newName") or name) + version, job.at(wanted))}
