"""nodeResources: counts and totals over the nodes that pass its filters."""

import re
from collections.abc import Callable
from fractions import Fraction

from wavegate.core.text import suggestion
from wavegate.formats.go_templates import Absent, Struct
from wavegate.formats.yamldoc import Node
from wavegate.rules.quantities import parse_quantity
from wavegate.steps.preflight.analyzers import node_filters
from wavegate.steps.preflight.model.nodes import ClusterNode
from wavegate.steps.preflight.model.outcomes import COMPARISONS, Outcome, first_that_holds
from wavegate.steps.preflight.runtime import sources
from wavegate.steps.preflight.runtime.check import Check

_WHEN = r"(?:(\w+)\(([^()]*)\)|count)?\s*([<>=!]+)\s*(\S+)"
_TOTALS: dict[str, Callable[[list[Fraction]], Fraction | int]] = {"min": min, "max": max, "sum": sum}


def build(spec: Node, outcomes: list[Outcome]) -> Check:
    filters = spec["filters"]
    tests = node_filters.read(filters)
    resource_name = filters["resourceName"].text().strip()
    fields = _go_fields(filters)

    def judge(nodes: list[ClusterNode]) -> Outcome:
        matching = [node for node in nodes if all(test(node) for test in tests)]
        return first_that_holds(
            outcomes,
            lambda when: _holds(when, matching, resource_name),
            found=f"{len(matching)} of {len(nodes)} nodes pass the filters",
            context=Struct(NodeCount=len(matching), **fields),
        )

    return Check("Node Resources", (sources.NODES,), judge)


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
    if field not in node_filters.AMOUNTS:
        raise ValueError(f"nodes have no {field!r}{suggestion(field, node_filters.AMOUNTS)}")
    if field.startswith("resource") and not resource_name:
        raise ValueError(f"{field} needs filters.resourceName")
    if not nodes and function != "sum":
        raise ValueError(f"no node passes the filters, so there is no {function}({field})")
    return _TOTALS[function]([node_filters.amount(node, field, resource_name) or Fraction() for node in nodes])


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
        **{_go_name(field): filters[field].text() for field in node_filters.TEXT_FIELDS},
        "Selector": Absent() if selector.is_null else Struct(MatchLabel=labels, MatchExpressions=expressions),
        "Taint": Absent() if filters["taint"].is_null else taint,
    }


def _go_name(field: str) -> str:
    return "CPU" + field[3:] if field.startswith("cpu") else field[0].upper() + field[1:]
