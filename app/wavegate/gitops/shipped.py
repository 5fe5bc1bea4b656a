"""wavegate's own kustomize/ folder, which is package data: the base that `render` starts from, and the components."""

import os
import re

from wavegate.formats import yamldoc
from wavegate.kube.resources import RawObject

APPROVE = "approve"
SET_UP_ROLE = "wavegate-hook"
"""The ClusterRole that is installed with the admission policy, and that hooks bind to."""
LABELS = {"app.kubernetes.io/name": "wavegate"}
IMAGE_FIELDS = "image-annotation.yaml"
"""The file of the base that, under `configurations:`, makes `images:` change the annotations that name the image."""
FOLLOW_IMAGES = f"list a copy of wavegate's kustomize/base/{IMAGE_FIELDS} under `configurations:`"
MANAGED_BY, OPENSHIFT_GITOPS = "argocd.argoproj.io/managed-by", "openshift-gitops"
"""The label that lets OpenShift GitOps create a hook in a Namespace, and its value for the default instance."""
NO_NAMESPACE = "no.namespace"
"""The namespace of the binding's subject, where kustomize is never told the hook's."""

FOLDER = os.path.realpath(os.path.join(os.path.dirname(__file__), "kustomize"))
"""In a checkout this is a link to the top-level folder. A wheel holds the files themselves."""
ARGOCD_FOLDER = os.path.realpath(os.path.join(os.path.dirname(__file__), "argocd"))
"""Likewise for manifests/argocd."""
CHART_FOLDER = os.path.realpath(os.path.join(os.path.dirname(__file__), "chart"))
"""Likewise for charts/wavegate."""


def component_folder(name: str) -> str:
    return os.path.join(FOLDER, "components", name)


def component_named_by(reference: str) -> str:
    """Return the name of the component of ours that a path or a git URL ends in, or nothing if there is none."""
    match = re.fullmatch(r"(.*)/components/([-\w]+)/?(?:\?.*)?", reference)
    if not (match and os.path.isdir(component_folder(match[2]))):
        return ""
    return match[2] if os.path.basename(match[1]) == "kustomize" or is_copy(match[1]) else ""


def is_copy(folder: str) -> bool:
    """Tell a copy of our folder by what it holds, as it may have any name."""
    return os.path.isfile(os.path.join(folder, "internal", "join-subscription", "kustomization.yaml"))


def base_file(name: str) -> str:
    return os.path.join(FOLDER, "base", name)


def base_object(name: str) -> RawObject:
    """Read the one object in a file of kustomize/base afresh, so that the caller may change it."""
    [document] = yamldoc.read_file(base_file(name))
    found: RawObject = document.data()
    return found
