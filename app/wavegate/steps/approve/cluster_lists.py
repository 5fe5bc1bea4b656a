"""The first read of many namespaces, in a few requests for the whole cluster rather than three for each."""

from collections.abc import Callable, Collection
from typing import Any

from wavegate.kube.client import Client, Listing, Query
from wavegate.kube.errors import ApiError
from wavegate.kube.resources import RawObject

_FEWEST_NAMESPACES = 20
"""With fewer, the other namespaces' CSVs would cost more than the requests that are saved."""


class ClusterLists:
    def __init__(self, client: Client, namespaces: Collection[str]) -> None:
        self._client = client
        self._namespaces = namespaces
        self._is_worth_it = len(namespaces) >= _FEWEST_NAMESPACES
        self._listings: dict[Query, dict[str, Listing[tuple[str, Any]]]] = {}

    def take(self, query: Query, parse: Callable[[RawObject], Any]) -> Listing[tuple[str, Any]] | None:
        """One namespace's share, once. None if it has to be asked for by itself, as under a Role."""
        everywhere = query._replace(namespace="")
        if self._is_worth_it and everywhere not in self._listings:
            try:
                self._listings[everywhere] = self._list(everywhere, parse)
            except ApiError:
                self._is_worth_it = False
        return self._listings.get(everywhere, {}).pop(query.namespace, None)

    def _list(self, query: Query, parse: Callable[[RawObject], Any]) -> dict[str, Listing[tuple[str, Any]]]:
        def entry(raw: RawObject) -> tuple[str, str, Any] | None:
            metadata = raw["metadata"]
            return (
                (metadata["namespace"], metadata["name"], parse(raw))
                if metadata["namespace"] in self._namespaces
                else None
            )

        whole = self._client.list(query, entry)
        shares: dict[str, Listing[tuple[str, Any]]] = {
            each: Listing([], whole.resource_version) for each in self._namespaces
        }
        for namespace, name, item in filter(None, whole.items):
            shares[namespace].items.append((name, item))
        return shares
