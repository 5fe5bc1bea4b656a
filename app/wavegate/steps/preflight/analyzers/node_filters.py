"""The `filters` of nodeResources. A node must pass all of them."""

from collections.abc import Iterator
from fractions import Fraction

from wavegate.formats.yamldoc import Node
from wavegate.rules.quantities import parse_quantity
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.nodes import ClusterNode, NodeTest

_RESOURCES = {"cpu": "cpu", "memory": "memory", "pod": "pods", "ephemeralStorage": "ephemeral-storage", "resource": ""}
AMOUNTS = tuple(f"{prefix}{kind}" for prefix in _RESOURCES for kind in ("Capacity", "Allocatable"))
TEXT_FIELDS = (*AMOUNTS, "cpuArchitecture", "resourceName")


def amount(node: ClusterNode, field: str, resource_name: str) -> Fraction | None:
    """The node's `cpuCapacity`, `memoryAllocatable` and so on. None if it has no such resource."""
    amounts = node.capacity if field.endswith("Capacity") else node.allocatable
    text = amounts.get(_RESOURCES[field.removesuffix("Capacity").removesuffix("Allocatable")] or resource_name)
    return None if text is None else parse_quantity(text)


def read(filters: Node) -> list[NodeTest]:
    notice_unknown_keys(filters, (*TEXT_FIELDS, "selector", "taint"))
    resource_name = filters["resourceName"].text().strip()
    tests = [_at_least(filters[field], field, resource_name) for field in AMOUNTS if filters[field].text()]
    if resource_name:
        tests.append(lambda node: resource_name in node.capacity or resource_name in node.allocatable)
    if architecture := filters["cpuArchitecture"].text().strip().lower():
        tests.append(lambda node: node.architecture.lower() == architecture)
    if filters["taint"].mapping():
        taint = filters["taint"]["key"].text(), filters["taint"]["effect"].text()
        tests.append(lambda node: taint in node.taints)
    return [*tests, *_selector(filters["selector"])]


def _at_least(value: Node, field: str, resource_name: str) -> NodeTest:
    if field.startswith("resource") and not resource_name:
        raise value.error("needs resourceName beside it")
    minimum = value.parsed(parse_quantity)
    return lambda node: (amount(node, field, resource_name) or 0) >= minimum


def _selector(selector: Node) -> Iterator[NodeTest]:
    notice_unknown_keys(selector, ("matchLabel", "matchLabels", "matchExpressions"))
    # troubleshoot ignores Kubernetes' own spelling, matchLabels, and then counts nodes that were not meant.
    for field in ("matchLabel", "matchLabels"):
        for key, value in selector[field].mapping().items():
            yield _label_test(key, "In", {value.text()})
    for expression in selector["matchExpressions"].items():
        operator = expression["operator"].text()
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            raise expression["operator"].error(f"expected In, NotIn, Exists or DoesNotExist, found {operator!r}")
        yield _label_test(expression["key"].text(), operator, {each.text() for each in expression["values"].items()})


def _label_test(key: str, operator: str, values: set[str]) -> NodeTest:
    if operator in ("In", "NotIn"):
        return lambda node: (node.labels.get(key) in values) is (operator == "In")
    return lambda node: (key in node.labels) is (operator == "Exists")
