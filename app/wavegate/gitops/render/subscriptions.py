"""Subscription manifests, grouped by the hook that can look after them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.kube.resources import NAME_PATTERN, NAMESPACE_PATTERN, OWN, Permission, RawObject
from wavegate.steps.approve import permissions


class Group(NamedTuple):
    namespace: str
    wave: int
    pins: dict[str, str]
    catalog_namespaces: set[str]

    def variables(self, *, pins: bool) -> dict[str, str]:
        expected = {"WAVEGATE_EXPECT": ",".join(map("=".join, self.pins.items()))} if pins else {}
        return {"WAVEGATE_SUBSCRIPTIONS": ",".join(self.pins), **expected, "WAVEGATE_REQUIRE_VERIFIED": "true"}

    def permissions(self, *, inspect: bool) -> list[Permission]:
        return permissions.needed([OWN], sorted(self.catalog_namespaces) if inspect else None)


def is_one(manifest: Any) -> bool:
    # Knative and Open Cluster Management have the kind too.
    return manifest.get("kind") == "Subscription" and str(manifest.get("apiVersion")).startswith(
        "operators.coreos.com/"
    )


def grouped(manifests: Iterable[RawObject]) -> list[Group]:
    groups: dict[tuple[str, int], Group] = {}
    for manifest in manifests:
        name = _text(manifest, "metadata", "name", pattern=NAME_PATTERN)
        if _text(manifest, "spec", "installPlanApproval") != "Manual":
            log.info(f"Subscription {name} is not Manual, and needs no approver")
            continue
        namespace = _text(manifest, "metadata", "namespace", pattern=f"({NAMESPACE_PATTERN})?")
        wave = _text(manifest, "metadata", "annotations", "argocd.argoproj.io/sync-wave")
        # Argo CD takes any other wave for 0.
        key = namespace, int(wave) if re.fullmatch(r"[-+]?[0-9]{1,9}", wave) else 0
        group = groups.setdefault(key, Group(*key, {}, set()))
        if name in group.pins:
            raise UsageError(f"Subscription {name} is given twice")
        group.pins[name] = _text(manifest, "spec", "startingCSV", pattern=r"[^\s,=]+")
        group.catalog_namespaces.add(_text(manifest, "spec", "sourceNamespace", pattern=NAMESPACE_PATTERN))
    return [group for _, group in sorted(groups.items())]


def _text(manifest: RawObject, *path: str, pattern: str = ".*") -> str:
    value: Any = manifest
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if not re.fullmatch(pattern, text := "" if value is None else str(value), re.DOTALL):
        name = "" if path[-1] == "name" else f" {manifest['metadata']['name']}"
        raise UsageError(f"Subscription{name}: {'.'.join(path)} is {f'malformed: {text!r}' if text else 'missing'}")
    return text
