"""What many collectors share."""

import json

from wavegate.core.scalars import parse_duration
from wavegate.core.yamldoc import Node
from wavegate.kube.resources import Permission

_ESCAPED_BY_GO = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}


def go_json(value: object, *, indent: str | None = "  ") -> bytes:
    """Laid out as Go lays it out, because specs match on the text."""
    text = json.dumps(value, indent=indent, separators=(",", ": " if indent else ":"), ensure_ascii=False)
    return text.translate(_ESCAPED_BY_GO).encode(errors="replace")


def either(first: bytes, _second: bytes) -> bytes:
    """Two readings of one node."""
    return first


def without_empty(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def timeout(spec: Node, default: float) -> float:
    node = spec["timeout"]
    return (node.parsed(parse_duration) if node.text() else 0) or default


def selector(spec: Node) -> str:
    return ",".join(spec["selector"].texts())


def within(namespace: str, *permissions: Permission) -> tuple[Permission, ...]:
    return tuple(each.within(namespace) for each in permissions)
