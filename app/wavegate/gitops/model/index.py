"""Looking things up among many, so that a root of a thousand applications is not searched once for each."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")

_ANY_NAMESPACE = None

Addresses = Callable[[T], Iterable[tuple[Hashable, str]]]
"""Gives each key under which an item is found, with the namespace that goes with it."""


class Indexed(list[T]):
    """A list that is no longer changed, and so can keep what `candidates` has learnt about it."""

    def __init__(self, items: Iterable[T]) -> None:
        super().__init__(items)
        self.positions: dict[Addresses[T], dict[Hashable, list[int]]] = {}


def candidates(items: list[T], addresses: Addresses[T], keys: Iterable[Hashable], *namespaces: str) -> list[T]:
    """Narrow a list, in its order, to the items that have one of the keys and may be in one of the namespaces.

    An empty namespace could be any. A plain list comes back whole, so the caller must still test each item.
    """
    if not isinstance(items, Indexed):
        return items
    if addresses not in items.positions:
        made = items.positions[addresses] = {}
        for position, item in enumerate(items):
            for key, namespace in addresses(item):
                made.setdefault((key, namespace), []).append(position)
                made.setdefault((key, _ANY_NAMESPACE), []).append(position)
    positions = items.positions[addresses]
    spaces = (_ANY_NAMESPACE,) if "" in namespaces else ("", *namespaces)
    found = {each for key in keys for space in spaces for each in positions.get((key, space), ())}
    return [items[each] for each in sorted(found)]
