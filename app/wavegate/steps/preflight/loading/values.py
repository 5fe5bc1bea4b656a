"""Renders a v1beta3 spec as Helm would, from --values and --set."""

import re
from collections.abc import Sequence
from typing import Any

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.formats.go_templates import ApiVersions, KubeVersion, Struct
from wavegate.formats.go_templates.execution import render

_WORDS = {"true": True, "false": False, "null": None}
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


def render_spec(content: bytes, path: str, files: Sequence[str], assignments: Sequence[str]) -> bytes:
    values: dict[str, Any] = {}
    for document in (document for file in files for document in yamldoc.read_file(file)):
        document.mapping()  # Raises unless it is one.
        _warn_of_lost_zeros(document)
        values = _merged(values, document.data())
    for assignment in (part for each in assignments for part in re.split(r"(?<!\\),", each)):
        values = _merged(values, _assigned(assignment))
    text = inputs.decode(content, path)
    for reference in re.findall(r"\.Values\.(\w[\w.]*)", text, re.ASCII):
        _seed(values, list(filter(None, reference.split("."))))
    try:
        return render(text, {**_built_ins(), "Values": values}).replace("<no value>", "").encode()
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error


def _seed(values: dict[str, Any], keys: list[str]) -> None:
    """As in troubleshoot, whatever a template names has its parents, and a switch that is not set is off."""
    for key in keys[:-1]:
        # A copy, because YAML aliases may share the original.
        values[key] = dict(values[key]) if isinstance(values.get(key), dict) else {}
        values = values[key]
    if len(keys) > 1 and keys[-1] in ("enabled", "create"):
        values.setdefault(keys[-1], False)


def _warn_of_lost_zeros(node: yamldoc.Node) -> None:
    if node.is_mapping or node.is_list:
        for child in node.items() if node.is_list else node.mapping().values():
            _warn_of_lost_zeros(child)
    elif isinstance(number := node.data(), float) and re.fullmatch(r"[0-9]+\.[0-9]+0", node.text()):
        log.warning(f"{node.place}: {node.text()} is the number {number:g}, as in Helm; if it is a version, quote it")


def _assigned(assignment: str) -> dict[str, Any]:
    path, equals, text = assignment.partition("=")
    if not equals or not path or "[" in path:
        raise UsageError(f"--set {path}: write KEY.KEY=VALUE, and give lists with --values")
    if len(keys := re.split(r"(?<!\\)\.", path)) > yamldoc.MAX_DEPTH:
        raise UsageError(f"--set {keys[0]}: nested deeper than the limit of {yamldoc.MAX_DEPTH}")
    value: Any = (
        int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else _WORDS.get(text, text.replace("\\,", ","))
    )
    for key in reversed(keys):
        value = {key.replace("\\.", "."): value}
    return dict(value)


def _merged(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in overlay.items()
    }


def _built_ins() -> dict[str, Any]:
    """Helm's. As in troubleshoot they are fixed, and say nothing about the cluster or a real release."""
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
