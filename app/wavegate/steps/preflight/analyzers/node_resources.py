"""nodeResources: counts and totals over the nodes that pass its filters."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from wavegate.core.text import suggestion
from wavegate.formats.go_templates import Absent, Struct
from wavegate.formats.yamldoc import Node
from wavegate.rules.quantities import parse_quantity
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.nodes import ClusterNode, NodeTest
from wavegate.steps.preflight.model.outcomes import COMPARISONS, CheckOutcome, first_that_holds
from wavegate.steps.preflight.runtime.check import NODES, PreflightCheck

_WHEN = r"(?:(\w+)\(([^()]*)\)|count)?\s*([<>=!]+)\s*(\S+)"
_TOTALS: dict[str, Callable[[list[Fraction]], Fraction | int]] = {"min": min, "max": max, "sum": sum}
_RESOURCES = {"cpu": "cpu", "memory": "memory", "pod": "pods", "ephemeralStorage": "ephemeral-storage", "resource": ""}
_AMOUNTS = tuple(f"{prefix}{kind}" for prefix in _RESOURCES for kind in ("Capacity", "Allocatable"))
_TEXT_FILTERS = (*_AMOUNTS, "cpuArchitecture", "resourceName")


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    filters = spec["filters"]
    tests = _filter_tests(filters)
    resource_name = filters["resourceName"].text().strip()
    fields = _go_fields(filters)

    def judge(nodes: list[ClusterNode]) -> CheckOutcome:
        matching = [node for node in nodes if all(test(node) for test in tests)]
        return first_that_holds(
            outcomes,
            lambda when: _holds(when, matching, resource_name),
            found=f"{len(matching)} of {len(nodes)} nodes pass the filters",
            context=Struct(NodeCount=len(matching), **fields),
        )

    return PreflightCheck("Node Resources", (NODES,), judge)


def _holds(when: str, nodes: list[ClusterNode], resource_name: str) -> bool:
    match = re.fullmatch(_WHEN, when)
    if match is None or match[3] not in COMPARISONS:
        raise ValueError(f"{when!r} is not a condition such as 'count() < 3' or 'min(memoryCapacity) >= 8Gi'")
    function, argument, compare, value = match[1] or "count", (match[2] or "").strip(), COMPARISONS[match[3]], match[4]

    if function == "nodeCondition":
        if match[3][0] in "<>":
            raise ValueError(f"{when!r}: a node condition can only be compared with == or !=")
        return any(compare(node.conditions[argument], value) for node in nodes if argument in node.conditions)
    if function in _TOTALS:
        return compare(_total(function, argument, nodes, resource_name), parse_quantity(value))
    if function not in ("count", "countDistinct"):
        known = [*_TOTALS, "count", "countDistinct", "nodeCondition"]
        raise ValueError(f"{when!r}: there is no function {function}{suggestion(function, known)}")
    if not re.fullmatch(r"[0-9]{1,9}", value):
        raise ValueError(f"{when!r}: a count is compared with a whole number")
    counted = nodes if function == "count" else {node.labels[argument] for node in nodes if argument in node.labels}
    return compare(len(counted), int(value))


def _total(function: str, field: str, nodes: list[ClusterNode], resource_name: str) -> Fraction | int:
    if field not in _AMOUNTS:
        raise ValueError(f"nodes have no {field!r}{suggestion(field, _AMOUNTS)}")
    if field.startswith("resource") and not resource_name:
        raise ValueError(f"{field} needs filters.resourceName")
    if not nodes and function != "sum":
        raise ValueError(f"no node passes the filters, so there is no {function}({field})")
    return _TOTALS[function]([_amount(node, field, resource_name) or Fraction() for node in nodes])


def _go_fields(filters: Node) -> dict[str, object]:
    """The filters, as messages see them."""
    selector = filters["selector"]
    expressions = [
        Struct(Key=each["key"].text(), Operator=each["operator"].text(), Values=each["values"].texts())
        for each in selector["matchExpressions"].items()
    ]
    labels = {**selector["matchLabel"].text_mapping(), **selector["matchLabels"].text_mapping()}
    taint = Struct({_go_name(field): filters["taint"][field].text() for field in ("key", "value", "effect")})
    return {
        **{_go_name(field): filters[field].text() for field in _TEXT_FILTERS},
        "Selector": Absent() if selector.is_null else Struct(MatchLabel=labels, MatchExpressions=expressions),
        "Taint": Absent() if filters["taint"].is_null else taint,
    }


def _go_name(field: str) -> str:
    return "CPU" + field[3:] if field.startswith("cpu") else field[0].upper() + field[1:]


def _amount(node: ClusterNode, field: str, resource_name: str) -> Fraction | None:
    """The node's `cpuCapacity`, `memoryAllocatable` and so on. None if it has no such resource."""
    amounts = node.capacity if field.endswith("Capacity") else node.allocatable
    text = amounts.get(_RESOURCES[field.removesuffix("Capacity").removesuffix("Allocatable")] or resource_name)
    return None if text is None else parse_quantity(text)


def _filter_tests(filters: Node) -> list[NodeTest]:
    """A node must pass all of them."""
    notice_unknown_keys(filters, (*_TEXT_FILTERS, "selector", "taint"))
    resource_name = filters["resourceName"].text().strip()
    tests = [_at_least(filters[field], field, resource_name) for field in _AMOUNTS if filters[field].text()]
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
    return lambda node: (_amount(node, field, resource_name) or 0) >= minimum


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
