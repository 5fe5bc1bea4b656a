"""Where the new hooks get their image's name: an entry in each kustomization, or one Component for them all."""

import os

from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.model import images
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, Files, canonical, kustomization_in
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.manifests import list_at, text_at


def entry(image: str) -> dict[str, str]:
    name = images.name_of(image)
    tag, _, digest = image.removeprefix(name).removeprefix(":").partition("@")
    fields = {"name": "wavegate", "newName": name, "newTag": tag, "digest": digest}
    return {key: value for key, value in fields.items() if value}


def is_named_in(settings: object) -> bool:
    return "wavegate" in [text_at(each, "name") for each in list_at(settings, "images")]


def shared_component(folder: str, image: str, files: Files) -> Edits:
    """Give the file to create. One that is there already is kept."""
    if path := kustomization_in(folder):
        settings = settings_of(files, path)
        if settings.get("kind") != "Component" or not is_named_in(settings) or "components" in settings:
            raise UsageError(
                f"--image-in {folder}: {path} is there already, and is no Component that only names the image"
            )
        return {}
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise UsageError(f"--image-in {folder}: not a folder")
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "images": [entry(image)]}
    text = "# Names wavegate's image for every hook in this repository.\n" + yamldoc.dump(component)
    return {canonical(os.path.join(folder, KUSTOMIZATIONS[0])): text.encode()}
