"""What wavegate's own components add, for where they are named by a git URL and so cannot be read."""

import re
from typing import Any

from wavegate.gitops.tree.manifests import Manifest, Place, pin_of, placed, subscriptions_in
from wavegate.gitops.tree.ordering import HOOK, WAVE
from wavegate.gitops.tree.patches import merged, selects

APPROVE = "approve"
LABEL = ("app.kubernetes.io/name", "wavegate")

_NAMES = "approve|inspect-plans|preflights-from-configmap|preflights-from-secret|cluster-reader|network-policy"


def named_by(reference: str) -> str:
    match = re.search(rf"(?:^|/)kustomize/components/({_NAMES})/?(?:\?.*)?$", reference)
    return match[1] if match else ""


def imitate(name: str, manifests: list[Manifest], place: Place) -> list[Manifest]:
    if name == APPROVE:
        return [*manifests, *_hook(subscriptions_in(manifests)[0], place)]
    if name in ("inspect-plans", "cluster-reader"):
        accounts = [each for each in manifests if selects({"kind": "ServiceAccount", "name": "wavegate"}, each)]
        return [*manifests, *(each for account in accounts[:1] for each in _grants(name, account, place))]
    if not name.startswith("preflights-"):
        return manifests
    source = {"secret": {"secretName": "wavegate-preflights"}, "configMap": {"name": "wavegate-preflights"}}
    kind = "secret" if name.endswith("secret") else "configMap"
    pod = {
        "containers": [{"name": "wavegate", "volumeMounts": [{"name": name, "mountPath": f"/preflights/{kind}"}]}],
        "volumes": [{"name": name, kind: source[kind]}],
    }
    ours = {"kind": "Job", "labelSelector": "=".join(LABEL)}
    patch = {"spec": {"template": {"spec": pod}}}
    return [each.changed(merged(each.data, patch)) if selects(ours, each) else each for each in manifests]


def _grants(component: str, account: Manifest, place: Place) -> list[Manifest]:
    """The part of them that a later `namespace:` can spoil."""
    inspects = component == "inspect-plans"
    name = placed(f"wavegate-{'inspect' if inspects else 'reader'}.{account.namespace}.{account.name}", place)
    subjects = [{"kind": "ServiceAccount", "name": account.name, "namespace": placed(account.namespace, place)}]

    def manifest(kind: str, namespace: str, **body: Any) -> Manifest:
        annotations = {WAVE: placed(account.annotation(WAVE) or "0", place)}
        metadata = {"name": name, "namespace": namespace, "labels": dict([LABEL]), "annotations": annotations}
        return Manifest(
            {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata, **body}, place
        )

    catalog = account.annotation("wavegate/catalog-namespace") or "openshift-marketplace"
    in_catalog = [
        manifest("Role", catalog, rules=[{"resources": ["configmaps"], "verbs": ["get"]}]),
        manifest("RoleBinding", catalog, roleRef={"kind": "Role", "name": name}, subjects=subjects),
    ]
    binding = manifest("ClusterRoleBinding", "", roleRef={"kind": "ClusterRole", "name": name}, subjects=subjects)
    return [binding, *(in_catalog if inspects else ())]


def _hook(subscription: Manifest, place: Place) -> list[Manifest]:
    name = placed(f"wavegate-{subscription.name}", place)

    def manifest(version: str, kind: str, body: dict[str, Any], annotations: dict[str, str]) -> Manifest:
        metadata = {
            "name": name,
            "namespace": subscription.namespace,
            "labels": dict([LABEL]),
            "annotations": {WAVE: placed(subscription.annotation(WAVE) or "0", place), **annotations},
        }
        # The real ones start with no namespace, and take the Subscription's.
        return Manifest(
            {"apiVersion": version, "kind": kind, "metadata": metadata, **body}, place, ("wavegate",), ("",)
        )

    variables = {"TIMEOUT": "15m", "SUBSCRIPTIONS": subscription.name, "EXPECT": pin_of(subscription)}
    environment = [{"name": f"WAVEGATE_{key}", "value": placed(value, place)} for key, value in variables.items()]
    container = {"name": "wavegate", "image": "wavegate", "env": environment}
    job = {
        "backoffLimit": "2",
        "activeDeadlineSeconds": "3000",
        "podFailurePolicy": {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [*"2345"]}}]},
        "template": {"spec": {"restartPolicy": "Never", "serviceAccountName": name, "containers": [container]}},
    }
    binding = {"roleRef": {"kind": "Role", "name": name}, "subjects": [{"kind": "ServiceAccount", "name": name}]}
    return [
        manifest("v1", "ServiceAccount", {}, {}),
        manifest("rbac.authorization.k8s.io/v1", "Role", {"rules": []}, {}),
        manifest("rbac.authorization.k8s.io/v1", "RoleBinding", binding, {}),
        manifest("batch/v1", "Job", {"spec": job}, {HOOK: "Sync"}),
    ]
