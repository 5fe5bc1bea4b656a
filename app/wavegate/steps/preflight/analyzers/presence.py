"""Analyzers that ask whether one object exists."""

import re

from wavegate.core.results import Level
from wavegate.core.yamldoc import Node
from wavegate.kube.resources import NAME_PATTERN
from wavegate.steps.preflight import sources
from wavegate.steps.preflight.checks import Check, Outcome
from wavegate.steps.preflight.outcomes import by_presence


def storage_class(spec: Node, outcomes: list[Outcome]) -> Check:
    name = spec["storageClassName"].text().strip()
    title = f"Storage class {name}" if name else "Default Storage Class"

    def judge(is_default: dict[str, bool]) -> Outcome:
        present = name in is_default if name else any(is_default.values())
        default = f"{title} found" if present else f"No {title} found"
        return by_presence(outcomes, present=present, default=default, absent=(Level.FAIL, Level.WARN))

    return Check(title, (sources.STORAGE_CLASSES,), judge)


def custom_resource_definition(spec: Node, outcomes: list[Outcome]) -> Check:
    field = spec["customResourceDefinitionName"]
    name = field.text().strip()
    if not re.fullmatch(NAME_PATTERN, name):
        raise field.error(f"expected a name such as certificates.cert-manager.io, found {name!r}")

    def judge(present: bool) -> Outcome:
        default = f"{name} found" if present else f"{name} not found"
        return by_presence(outcomes, present=present, default=default, absent=(Level.WARN, Level.FAIL))

    return Check(f"Custom resource definition {name}", (sources.crd_exists(name),), judge)
