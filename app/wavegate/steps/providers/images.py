"""The images in a provider's objects, and clusterctl.yaml's overrides of them."""

import re
from collections.abc import Callable, Iterator, Mapping

from wavegate.formats import json_shapes
from wavegate.kube.resources import RawObject

Overrides = Mapping[str, Mapping[str, str]]
"""`repository`, `name` and `tag`, under `all`, a provider's label or LABEL/IMAGE."""

_IMAGE = re.compile(r"(?:([^\s@]+)/)?([^\s/:@]+)(?::([-\w.<>]+))?(?:@([\w:<>]+))?")
"""A masked or missing variable stands in it as <NAME>."""
_SOLVER_FLAG = "--acme-http01-solver-image="
"""cert-manager starts pods of an image that only this argument names."""
_CONTAINERS = [{"image": str, "args?": list | str}]
"""A masked variable may stand for all the arguments."""
_POD_PATHS = {
    **dict.fromkeys(("Deployment", "DaemonSet", "StatefulSet", "Job"), ("spec", "template", "spec")),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
    "Pod": ("spec",),
}


def overridden(image: str, label: str, overrides: Overrides) -> str:
    if (parts := _IMAGE.fullmatch(image)) is None:
        raise ValueError("a container's image is not REPOSITORY/NAME:TAG")
    repository, name, tag, digest = parts.groups("")
    chosen = {"repository": repository, "name": name, "tag": tag}
    for key in ("all", label, f"{label}/{name}"):
        chosen |= overrides.get(key, {})
    path = "/".join(filter(None, (chosen["repository"].rstrip("/"), chosen["name"])))
    return path + (chosen["tag"] and f":{chosen['tag']}") + (digest and f"@{digest}")


def rewrite(manifest: RawObject, change: Callable[[str], str]) -> None:
    for container in _containers(manifest):
        container["image"] = change(container["image"])
        for index, argument in enumerate(container.get("args") or ()):
            if str(argument).startswith(_SOLVER_FLAG):
                container["args"][index] = _SOLVER_FLAG + change(argument.removeprefix(_SOLVER_FLAG))


def used_by(manifest: RawObject) -> list[str]:
    found: list[str] = []

    def note(image: str) -> str:
        found.append(image)
        return image

    rewrite(manifest, note)
    return found


def _containers(manifest: RawObject) -> Iterator[RawObject]:
    # Another group may have a kind of the same name.
    if "." in manifest["apiVersion"] or (path := _POD_PATHS.get(manifest["kind"])) is None:
        return
    pod = manifest
    for key in path:
        json_shapes.check(pod, {key: dict}, key)
        pod = pod[key]
    json_shapes.check(pod, {"containers": _CONTAINERS, "initContainers?": _CONTAINERS}, "the pod")
    yield from pod.get("initContainers") or ()
    yield from pod["containers"]
