"""Analyzers that ask whether one object exists."""

import re
from collections.abc import Callable
from typing import Any

from wavegate.core.results import Level
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import IN_SCOPE, NAME_PATTERN, RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import LIST, LIST_SECRETS
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.outcomes import CheckOutcome, by_presence
from wavegate.steps.preflight.model.pull_secrets import PULL_SECRETS, logins
from wavegate.steps.preflight.runtime.check import EvidenceSource, PreflightCheck, collected_json


def storage_class(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _class("Storage", spec["storageClassName"].text().strip(), outcomes)


def ingress_class(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _class("Ingress", spec["ingressClassName"].text().strip(), outcomes)


def custom_resource_definition(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    field = spec["customResourceDefinitionName"]
    name = field.text().strip()
    if not re.fullmatch(NAME_PATTERN, name):
        raise field.error(f"expected a name such as certificates.cert-manager.io, found {name!r}")
    permission = LIST["CustomResourceDefinition"]
    source = EvidenceSource(lambda evidence: evidence.find(permission, "", name), (permission,))
    return _check(f"Custom resource definition {name}", source, bool, outcomes, absent=(Level.WARN, Level.FAIL))


def ingress(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    name, namespace = required(spec["ingressName"]), spec["namespace"].text().strip()
    permission = LIST["Ingress"]
    source = EvidenceSource(
        lambda evidence: evidence.find(permission, namespace or evidence.context.namespace, name),
        (permission.within(namespace),),
    )
    return _check(f"Ingress {name}", source, bool, outcomes)


def secret(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _collected("Secret", "secret", spec, outcomes)


def config_map(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _collected("ConfigMap", "configMap", spec, outcomes)


def image_pull_secret(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    registry = required(spec["registryName"])
    source = EvidenceSource(
        lambda evidence: evidence.list(PULL_SECRETS, lambda raw: registry in logins(raw), ()),
        (LIST_SECRETS.within(IN_SCOPE),),
    )
    return _check("Image Pull Secrets", source, any, outcomes, subject=f"Credentials to pull from: {registry}")


def _class(family: str, name: str, outcomes: list[CheckOutcome]) -> PreflightCheck:
    marker = f"{family.lower()}class.kubernetes.io/is-default-class"

    def is_present(classes: list[RawObject]) -> bool:
        everyone = [each["metadata"] for each in classes]
        if name:
            return any(each["name"] == name for each in everyone)
        return any((each.get("annotations") or {}).get(marker) == "true" for each in everyone)

    title = f"{family} class {name}" if name else f"Default {family} Class"
    permission = LIST[f"{family}Class"]
    source = EvidenceSource(lambda evidence: evidence.list(Query(permission), lambda raw: raw), (permission,))
    return _check(title, source, is_present, outcomes, missing="" if name else f"No {title} found")


def _collected(kind: str, collector: str, spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    name, key = required(spec[f"{collector}Name"]), spec["key"].text().strip()
    namespace = paths.literal(spec["namespace"].text().strip()) or "*"
    pattern = paths.join(f"{kind.lower()}s", namespace, paths.literal(f"{name}/{key}" if key else name)) + ".json"
    field = "keyExists" if key else f"{collector}Exists"
    made_by = f"a {collector} collector with the same namespace, name and key"
    source = collected_json(pattern, shape={field: bool}, made_by=made_by)
    return _check(f"{kind} {name}", source, lambda found: found[field], outcomes)


def _check(
    title: str,
    source: EvidenceSource[Any],
    is_present: Callable[[Any], bool],
    outcomes: list[CheckOutcome],
    *,
    subject: str = "",
    missing: str = "",
    absent: tuple[Level, Level] = (Level.FAIL, Level.WARN),
) -> PreflightCheck:
    def judge(found: object) -> CheckOutcome:
        present = is_present(found)
        default = f"{subject or title} found" if present else missing or f"{subject or title} not found"
        return by_presence(outcomes, present=present, default=default, absent=absent)

    return PreflightCheck(title, (source,), judge)
