"""The files that declare an operator."""

import os
from typing import Any

from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.migrate import placing
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, FileView, canonical
from wavegate.gitops.model.manifests import OLM_GROUP, texts_at
from wavegate.gitops.model.ordering import SYNC_OPTIONS, WAVE
from wavegate.kube.resources import RawObject

MONITORING = "openshift.io/cluster-monitoring"


def namespace(name: str, labels: dict[str, str], annotations: dict[str, str]) -> RawObject:
    """It comes a wave early, as OpenShift GitOps takes a moment to act on its label.

    Argo CD may not delete it, which would take the operator and all its data along.
    """
    metadata = {
        "name": name,
        "labels": {shipped.MANAGED_BY: shipped.OPENSHIFT_GITOPS, **labels},
        "annotations": {**annotations, WAVE: "-1", SYNC_OPTIONS: "Prune=false,Delete=false"},
    }
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def group(metadata: dict[str, Any], spec: RawObject) -> RawObject:
    return {"apiVersion": f"{OLM_GROUP}/v1", "kind": "OperatorGroup", "metadata": metadata, "spec": spec}


def subscription(metadata: dict[str, Any], spec: RawObject, pin: str) -> RawObject:
    pinned = spec | {"installPlanApproval": "Manual", "startingCSV": pin}
    return {"apiVersion": f"{OLM_GROUP}/v1alpha1", "kind": "Subscription", "metadata": metadata, "spec": pinned}


def folder_with(objects: list[RawObject], folder: str, files: FileView, component: str = "") -> Edits:
    """Give each object a file, and list those in the folder's kustomization. With a component, that must be new."""
    edits: Edits = {}
    for each in objects:
        path = placing.free_path(folder, each["kind"].lower(), files, ending=".yaml")
        edits[path] = yamldoc.dump(each, blocks=True).encode()
    return edits | listed([os.path.basename(each) for each in edits], folder, files, component)


def listed(names: list[str], folder: str, files: FileView, component: str = "") -> Edits:
    """Raises EditError if the folder has a kustomization that cannot be edited."""
    if not (path := files.kustomization_in(folder)):
        return {canonical(os.path.join(folder, KUSTOMIZATIONS[0])): placing.new_kustomization(names, component, folder)}
    editor = placing.editor_of(path, files)
    present = {os.path.normpath(each) for each in texts_at(files.settings(path), "resources")}
    for name in (each for each in names if each not in present):
        editor.add_entry("resources", name)
    return {path: editor.data} if editor.data != files.read(path) else {}
