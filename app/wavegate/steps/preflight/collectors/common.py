"""Helpers that many collectors share: reading common fields, and combining and wording their files."""

from wavegate.core.scalars import parse_duration
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import Permission
from wavegate.steps.preflight.runtime.collector import CollectionError


def either(first: bytes, _second: bytes) -> bytes:
    """Combine two readings of one node, which are equally good."""
    return first


def longer(first: bytes, second: bytes) -> bytes:
    """Combine two readings of one log by keeping the fuller one."""
    return max(first, second, key=len)


def without_empty(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def failure(key: str, go_wording: str, own_wording: str) -> dict[str, str]:
    """Specs search for Go's words. Ours stay beside them, as they often say more."""
    return {key: go_wording, "detail": own_wording} if go_wording else {key: own_wording}


def missing_driver() -> CollectionError:
    """It fails the collector. Were it recorded as a failure to connect, a spec would take the server to be down."""
    return CollectionError(
        "its driver is not installed; install wavegate with the extra `drivers`: pip install '.[drivers]' in a "
        "checkout, or else 'FILE.whl[drivers]' or 'wavegate[drivers] @ git+URL'"
    )


def timeout(spec: Node, default: float) -> float:
    node = spec["timeout"]
    return (node.parsed(parse_duration) if node.text() else 0) or default


def selector(spec: Node) -> str:
    return ",".join(spec["selector"].texts())


def within(namespace: str, *permissions: Permission) -> tuple[Permission, ...]:
    return tuple(each.within(namespace) for each in permissions)
