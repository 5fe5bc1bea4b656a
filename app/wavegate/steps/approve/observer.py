"""Takes snapshots of one namespace."""

import time
from collections.abc import Callable, Collection
from typing import Any

from wavegate.core.errors import RefusedError
from wavegate.kube.client import Client, Listing, Query
from wavegate.kube.errors import ApiError, ForbiddenError, NotFoundError
from wavegate.kube.mirror import Feed, Source
from wavegate.kube.resources import RawObject
from wavegate.steps.approve import constraint, parsing, permissions
from wavegate.steps.approve.decision.snapshot import (
    CONSTRAINT,
    Bundle,
    Constraint,
    Csv,
    Inspection,
    Plan,
    Request,
    Snapshot,
)
from wavegate.steps.approve.lookups import CSV_PAGE_SIZE, Lookups

NOT_COPIED = "!olm.copiedFrom"

_FEWEST_NAMESPACES = 20
"""With fewer, the other namespaces' CSVs would cost more than the requests that are saved."""


def no_olm() -> RefusedError:
    return RefusedError(
        "OLM is not installed: the cluster does not serve operators.coreos.com/v1alpha1; "
        "install it in an earlier sync wave"
    )


def read_for_clean_up(client: Client, namespace: str, request: Request) -> Snapshot:
    """CSVs are large, and SIGTERM leaves little time, so this reads only their metadata."""
    plans = client.list(Query(permissions.PLANS, namespace), parsing.plan).items
    query = Query(permissions.CSVS, namespace, labels=NOT_COPIED, metadata_only=True)
    csvs = dict(client.list(query, lambda raw: (raw["metadata"]["name"], constraint.parse(raw))).items)
    subscriptions = client.list(Query(permissions.SUBSCRIPTIONS, namespace), parsing.subscription).items
    return Snapshot(
        namespace,
        request,
        subscriptions={each.name: each for each in subscriptions},
        plans={each.name: each for each in plans},
        csvs={name: Csv(Bundle(name)) for name in csvs},
        constraint=csvs.get(CONSTRAINT),
    )


class Observer:
    """A `read_` method asks the API server now. Between those calls, watches keep what was read up to date."""

    def __init__(self, client: Client, namespace: str, request: Request) -> None:
        self._client = client
        self._namespace = namespace
        self._request = request
        csvs = Query(permissions.CSVS, namespace, labels=NOT_COPIED, page_size=CSV_PAGE_SIZE)
        conditions = Query(permissions.OPERATOR_CONDITIONS, namespace)
        self._feeds: dict[str, Feed[Any]] = {
            "operator_groups": Feed(client, Query(permissions.OPERATOR_GROUPS, namespace), parsing.watched_namespaces),
            "not_upgradeable": Feed(client, conditions, parsing.upgrade_objection),
            "plans": Feed(client, Query(permissions.PLANS, namespace), parsing.plan),
            "csvs": Feed(client, csvs, lambda raw: constraint.parse(raw) or parsing.csv(raw)),
            "subscriptions": Feed(client, Query(permissions.SUBSCRIPTIONS, namespace), parsing.subscription),
        }
        self._lookups = Lookups(client, namespace)
        self._seen: set[str] = set()
        self._unreadable: dict[str, str] = {}
        self._inspections: dict[str, Inspection] = {}
        self._may_not_steer: str | None = None

    @property
    def feeds(self) -> list[Feed[Any]]:
        """Those that have been read, and so can be followed."""
        return [feed for field, feed in self._feeds.items() if field in self._seen]

    @property
    def changes(self) -> int:
        return sum(feed.changes for feed in self._feeds.values())

    def next_lookup_due(self) -> float:
        return self._lookups.next_due(self._watched())

    def has_unread_channels(self) -> bool:
        return self._lookups.has_unread_channels(self._watched())

    def subscriptions_only(self) -> Snapshot:
        if not self._seen:
            self._read("subscriptions")
        return self._watched()

    def read_essentials(self, source: Source[Any] | None) -> Snapshot:
        """Read just enough to tell that there is nothing to do, which is the case in most syncs."""
        for field in ("plans", "csvs", "subscriptions", "operator_groups"):
            self._read(field, source)
        return self.as_watched()

    def read_everything(self) -> Snapshot:
        """Separate watches can be out of step with each other, and with the server. This is not."""
        # In this order, a finished plan's CSVs are seen too, and the pins are the newest thing known.
        for field in ("operator_groups", "not_upgradeable", "plans", "csvs"):
            self._read(field)
        self._lookups.read_pods(self._watched().csvs)
        self._read("subscriptions")
        # No slow lookup may come between this read and a write that rests on it.
        return self._lookups.added_to(self._watched())

    def as_watched(self) -> Snapshot:
        """Give what the watches have brought, with the lookups that are due made first."""
        snapshot = self._watched()
        self._lookups.refresh(snapshot)
        return self._lookups.added_to(snapshot)._replace(taken_at=time.time())

    def inspect(self, plan: Plan, *, with_differences: bool = False) -> None:
        """Look inside a plan. The snapshots that follow carry what was found."""
        from wavegate.steps.approve.inspection.inspector import inspect

        # Noted first, so that the snapshot has the channel of every Subscription in the plan.
        self._inspections[plan.name] = Inspection()
        self._lookups.expire_for_approval(self._watched(), plan)
        found = inspect(self._client, self.as_watched(), plan, with_differences=with_differences)
        self._inspections[plan.name] = found

    def learn_rights_to_steer(self) -> bool:
        """Ask once, before the first move, so that none is left half made. Tell whether this was that once."""
        if self._may_not_steer is not None:
            return False
        wanted = [(each, verb) for each in permissions.STEERING for verb in each.verbs]
        denied = (
            f"{verb} {each.resource} {' '.join(each.names)}".strip()
            for each, verb in wanted
            if self._client.is_denied(each, verb, self._namespace)
        )
        self._may_not_steer = next(denied, "")
        return True

    def _items(self, field: str) -> dict[str, Any]:
        return {name: item for name, item in self._feeds[field].items.items() if item is not None}

    def _watched(self) -> Snapshot:
        groups, csvs = self._items("operator_groups"), self._items("csvs")
        ours = csvs.pop(CONSTRAINT) if isinstance(csvs.get(CONSTRAINT), Constraint) else None
        return Snapshot(
            self._namespace,
            self._request,
            subscriptions=self._items("subscriptions"),
            plans=self._items("plans"),
            csvs=csvs,
            constraint=ours,
            operator_groups=tuple(sorted(groups)),
            watched=next(iter(groups.values()), ()),
            inspections=dict(self._inspections),
            not_upgradeable=self._items("not_upgradeable"),
            unreadable=dict(self._unreadable),
            taken_at=time.time(),
            may_not_steer=self._may_not_steer or "",
        )

    def _read(self, field: str, source: Source[Any] | None = None) -> None:
        if field in self._unreadable:
            return
        try:
            self._feeds[field].refresh(source)
        except (ForbiddenError, NotFoundError) as error:
            # What could be read before and cannot now must not quietly turn into "not checked".
            if field in self._seen:
                raise
            if field not in ("plans", "subscriptions"):
                self._unreadable[field] = str(error)
            elif isinstance(error, ForbiddenError):
                raise
            else:
                raise no_olm() from error
        else:
            self._seen.add(field)


class ClusterLists:
    """The first read of many namespaces, in a few requests for the whole cluster rather than three for each."""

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
