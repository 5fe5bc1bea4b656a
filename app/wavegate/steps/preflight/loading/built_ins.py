"""Helm's built-in objects. As in troubleshoot they are fixed, and say nothing about the cluster or a real release."""

from typing import Any

from wavegate.formats.go_templates import ApiVersions, KubeVersion, Struct

_CHART = "preflight-templating"
_MAJOR, _MINOR = "1", "20"
"""What Helm assumes when it is used as a library."""
_SERVED = {
    "admissionregistration.k8s.io": "v1 v1beta1 v1alpha1",
    "apiextensions.k8s.io": "v1 v1beta1",
    "apps": "v1 v1beta2 v1beta1",
    "authentication.k8s.io": "v1 v1beta1 v1alpha1",
    "authorization.k8s.io": "v1 v1beta1",
    "autoscaling": "v2 v1",
    "batch": "v1 v1beta1",
    "certificates.k8s.io": "v1 v1beta1 v1alpha1",
    "coordination.k8s.io": "v1 v1beta1",
    "discovery.k8s.io": "v1 v1beta1",
    "events.k8s.io": "v1 v1beta1",
    "extensions": "v1beta1",
    "flowcontrol.apiserver.k8s.io": "v1 v1beta3 v1beta2 v1beta1",
    "networking.k8s.io": "v1 v1beta1",
    "node.k8s.io": "v1 v1beta1 v1alpha1",
    "policy": "v1 v1beta1",
    "rbac.authorization.k8s.io": "v1 v1beta1 v1alpha1",
    "resource.k8s.io": "v1 v1beta2 v1beta1",
    "scheduling.k8s.io": "v1 v1beta1",
    "storage.k8s.io": "v1 v1beta1 v1alpha1",
}
_UNSET_IN_CHART = ("AppVersion", "Condition", "Description", "Home", "Icon", "KubeVersion", "Tags", "Version")


def built_ins() -> dict[str, Any]:
    version = f"v{_MAJOR}.{_MINOR}.0"
    served = (f"{group}/{each}" for group, versions in _SERVED.items() for each in versions.split())
    return {
        "Capabilities": Struct(
            APIVersions=ApiVersions(["v1", *served]),
            HelmVersion=Struct(Version="v3.21", GitCommit="", GitTreeState="", GoVersion=""),
            KubeVersion=KubeVersion(Version=version, GitVersion=version, Major=_MAJOR, Minor=_MINOR),
        ),
        "Chart": Struct(
            dict.fromkeys(_UNSET_IN_CHART, ""),
            Annotations={},
            APIVersion="v2",
            Dependencies=[],
            Deprecated=False,
            IsRoot=True,
            Keywords=[],
            Maintainers=[],
            Name=_CHART,
            Sources=[],
            Type="application",
        ),
        "Files": Struct(Get=lambda _path: "", Glob=lambda _pattern: {}, Lines=lambda _path: []),
        "Release": {
            "IsInstall": True,
            "IsUpgrade": False,
            "Name": "preflight",
            "Namespace": "default",
            "Revision": 1,
            "Service": "Helm",
        },
        "Subcharts": {},
        "Template": {"BasePath": f"{_CHART}/templates", "Name": f"{_CHART}/templates/preflight.yaml"},
    }
