"""The edits that take an approver out of a kustomization, and put wavegate in its place."""

from typing import NamedTuple

from wavegate.gitops.editing import Editor
from wavegate.gitops.migrate import placing
from wavegate.gitops.migrate.inclusions import Inclusion
from wavegate.gitops.model import images
from wavegate.gitops.model.files import Edits, Files
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.manifests import Manifest, list_at, text_at


class Goal(NamedTuple):
    component: str
    image: str
    """Empty where the component names it."""
    other_scripts: bool = False


def removal(path: str, files: Files, going: list[Manifest], included: list[Inclusion]) -> Edits:
    """Take these objects out of their files. A file with no document left is deleted."""
    kustomization = placing.editor_of(path, files)
    edits: Edits = {}
    for file in dict.fromkeys(each.place.file for each in going):
        source = Editor(files.read(file), file)
        source.remove_documents({each.place.line for each in going if each.place.file == file})
        edits[file] = source.data if source.documents else None
    placing.unlist_deleted(kustomization, edits, files)
    for each in included:
        kustomization.remove_entry(each.key, each.reference)
    return {path: kustomization.data, **edits}


def naming(image: str, path: str, files: Files) -> Edits:
    """An entry that is there already is kept."""
    if not image or "wavegate" in [text_at(each, "name") for each in list_at(settings_of(files, path), "images")]:
        return {}
    name = images.name_of(image)
    tag, _, digest = image.removeprefix(name).removeprefix(":").partition("@")
    fields = {"name": "wavegate", "newName": name, "newTag": tag, "digest": digest}
    kustomization = Editor(files.read(path), path)
    kustomization.add_entry("images", {key: value for key, value in fields.items() if value})
    return {path: kustomization.data}
