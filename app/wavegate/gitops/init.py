"""`wavegate init`: writes the hook's component and the cluster's set-up into a folder, or brings them up to date."""

import contextlib
import json
import os
import re
import shlex
from collections.abc import Iterable

from wavegate.config import removed
from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.inputs import read_file
from wavegate.core.text import counted
from wavegate.formats import yamldoc
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, canonical, folder_of, is_within, kustomization_in
from wavegate.gitops.model.sources import image_entry
from wavegate.steps.context import Report

_PARTS = ("base", "cluster", "components", "internal")
_EARLIER_POLICY = "validatingadmissionpolicy,validatingadmissionpolicybinding wavegate-steering"
_REMOVED = """\
# All that is left of a removed component, so that a build that lists it fails and says what to do.
# Delete this folder once nothing lists it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - {step}
"""


def run(settings: Settings, report: Report) -> None:
    if len(settings[offline.INIT_FOLDER]) != 1 or not settings[offline.INIT_IMAGE]:
        raise UsageError("name one folder and the image: wavegate init FOLDER --image registry.example.com/wavegate")
    folder = canonical(settings[offline.INIT_FOLDER][0])
    if is_within(folder, shipped.FOLDER):
        raise UsageError(f"{folder} is wavegate's own; name a folder in your GitOps repository")
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise RefusedError(f"the folder {folder} cannot be made: {error.strerror}") from error
    with writing.recovered(folder, report, will_write=True):
        if not shipped.is_copy(folder) and (foreign := _files_below(folder)):
            raise RefusedError(f"{folder} holds {foreign[0]}, and is not wavegate's; name a new or empty folder")
        is_earlier_release = shipped.is_copy(folder) and not os.path.isdir(os.path.join(folder, "cluster"))
        edits = _edits(folder, settings[offline.INIT_IMAGE])
        writing.write(edits)
        _remove_if_empty({folder_of(path) for path in edits}, folder)
    written = sorted(path for path, data in edits.items() if data is not None)
    deleted = sorted(edits.keys() - written)
    steps = _next_steps(folder, is_earlier_release=is_earlier_release)
    report.data = {"written": written, "deleted": deleted, "next": steps}
    report.text = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, start=1))
    report.summaries.append(_summary(folder, written, deleted))


def _summary(folder: str, written: list[str], deleted: list[str]) -> str:
    if not (written or deleted):
        return f"{folder} is up to date"
    summary = f"wrote {counted(len(written), 'file')} in {folder}"
    return f"{summary}, and deleted {len(deleted)}" if deleted else summary


def _next_steps(folder: str, *, is_earlier_release: bool) -> list[str]:
    def path(name: str) -> str:
        return shlex.quote(os.path.normpath(os.path.join(folder, name)))

    # kubectl goes on after an object that fails, so in one command the role could arrive without its policy.
    set_up = [
        f"As an administrator, set up each cluster. Outside OpenShift, end with {path('cluster/kubernetes')} instead.",
        f"kubectl apply -f {path('cluster/kubernetes/policy.yaml')} && kubectl apply -k {path('cluster')}",
    ]
    if is_earlier_release:
        set_up[-1] += f" && kubectl delete --ignore-not-found {_EARLIER_POLICY}"
    health = [
        "Give Argo CD the health check. The first line is for OpenShift GitOps, and the second for plain Argo CD.",
        "kubectl -n openshift-gitops patch argocd openshift-gitops --type merge "
        f"--patch-file {path('argocd/subscription-health-argocd.yaml')}",
        "kubectl -n argocd patch configmap argocd-cm --type merge "
        f"--patch-file {path('argocd/subscription-health.yaml')}",
    ]
    listing = [
        "List the folder in each kustomization that holds a Subscription. In a folder beside it, that is:",
        f"components: [{yamldoc.dump(os.path.join(os.pardir, os.path.basename(os.path.abspath(folder)))).strip()}]",
    ]
    return ["\n     ".join(lines) for lines in (set_up, health, listing)]


def _edits(folder: str, image: str) -> Edits:
    """Give only what differs from the disk."""
    wanted: Edits = {}
    # Only wavegate's own components list what is in here, so whatever is not written again is stale.
    for name in _files_below(os.path.join(folder, "internal")):
        wanted[os.path.join("internal", name)] = None
    for component, step in removed.COMPONENTS.items():
        place = os.path.join("components", component)
        if names := _files_below(os.path.join(folder, place)):
            wanted |= {os.path.join(place, name): None for name in names}
            text = _REMOVED.format(step=json.dumps(f"The component {component} has been removed; {step}"))
            wanted[os.path.join(place, KUSTOMIZATIONS[0])] = text.encode()
    sources = {part: os.path.join(shipped.FOLDER, part) for part in _PARTS} | {"argocd": shipped.ARGOCD_FOLDER}
    for part, source in sources.items():
        for name in _files_below(source):
            if name.endswith(".yaml"):
                wanted[os.path.join(part, name)] = read_file(os.path.join(source, name))
    own = kustomization_in(folder)
    wanted[os.path.basename(own) or KUSTOMIZATIONS[0]] = _own_kustomization(own, image)

    edits: Edits = {}
    for name, data in wanted.items():
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.realpath(path) != os.path.abspath(path):
            raise RefusedError(f"{path} is behind a link, and init writes only inside {folder}; remove the link")
        if not os.path.isfile(path) or read_file(path) != data:
            edits[path] = data
    return edits


def _own_kustomization(existing: str, image: str) -> bytes:
    """This one is the user's, so only the image and the removed components change."""
    path = existing or os.path.join(shipped.FOLDER, "kustomization.yaml.in")
    try:
        editor = Editor(read_file(path), path)
        _drop_removed_components(editor)
        _name_image(editor, image)
    except EditError as error:
        raise RefusedError(f"{error}; move it away, run this again, and put your own lines back") from error
    return editor.data


def _entries(editor: Editor, key: str) -> list[yamldoc.Node]:
    return yamldoc.only_document(editor.documents, editor.path)[key].items()


def _drop_removed_components(editor: Editor) -> None:
    approve = f"components/{shipped.APPROVE}"
    for reference in dict.fromkeys(each.text() for each in _entries(editor, "components")):
        parent, name = os.path.split(os.path.normpath(reference))
        if parent != "components" or name not in removed.COMPONENTS:
            continue
        lines = {os.path.normpath(each.text()): each.line for each in _entries(editor, "components")}
        # That one made the hook.
        if name == "approve-live" and approve not in lines:
            editor.replace_scalar(lines[os.path.normpath(reference)], reference, approve)
        else:
            editor.remove_entry("components", reference)


def _name_image(editor: Editor, image: str) -> None:
    """With no tag and no digest, the base's tag stays, which is wavegate's version."""
    given = image_entry("wavegate", image)
    wanted = {key: given.get(key, "") for key in ("newName", "newTag", "digest")}
    if _image_entry(editor) is None:
        editor.add_entry("images", {"name": "wavegate", "newName": given["newName"]})
    for key, value in wanted.items():
        entry = _image_entry(editor) or {}
        if key in entry and value and entry[key].text() != value:
            editor.replace_scalar(entry[key].line, entry[key].text(), value)
        elif key in entry and not value:
            _remove_key(editor, entry[key].line - 1, key)
        elif key not in entry and value and entry:
            last = "newName" if "newName" in entry else "name"
            _add_key(editor, entry[last].line - 1, last, f"{key}: {yamldoc.dump(value).strip()}")
    found = {key: node.text() for key, node in (_image_entry(editor) or {}).items() if key in wanted}
    if found != {key: value for key, value in wanted.items() if value}:
        raise EditError(f"{editor.path} names the image in a way that cannot be edited safely")


def _image_entry(editor: Editor) -> dict[str, yamldoc.Node] | None:
    entries = (each.mapping() for each in _entries(editor, "images"))
    return next((each for each in entries if "name" in each and each["name"].text() == "wavegate"), None)


def _add_key(editor: Editor, index: int, after: str, pair: str) -> None:
    line = editor.lines[index]
    if block := re.fullmatch(rf"([- ]*){after}: +[^\s,}}]+(\s+#.*)?\s*", line):
        ending = "" if line.endswith("\n") else editor.newline
        editor.lines[index : index + 1] = [line + ending, " " * len(block[1]) + pair + editor.newline]
    else:
        editor.lines[index] = re.sub(rf"\b{after}: +[^\s,}}]+", lambda found: f"{found[0]}, {pair}", line, count=1)


def _remove_key(editor: Editor, index: int, key: str) -> None:
    line, pair = editor.lines[index], rf"{key}: +[^\s,}}]+"
    if block := re.fullmatch(rf"([- ]*){pair},?(\s+#.*)?\s*", line):
        del editor.lines[index]
        # The entry's dash goes to its next key.
        if "-" in block[1]:
            editor.lines[index] = block[1] + editor.lines[index].lstrip(" ")
    else:
        editor.lines[index] = re.sub(rf", *{pair}|{pair}, *", "", line, count=1)


def _files_below(top: str) -> list[str]:
    """Relative to `top`. A repository's own .git does not count."""
    found = []
    for folder, inner, names in os.walk(top):
        if ".git" in inner:
            inner.remove(".git")
        links = [each for each in inner if os.path.islink(os.path.join(folder, each))]
        found += [os.path.relpath(os.path.join(folder, name), top) for name in (*names, *links)]
    return sorted(found)


def _remove_if_empty(folders: Iterable[str], top: str) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            while folder != top:
                os.rmdir(folder)
                folder = folder_of(folder)
