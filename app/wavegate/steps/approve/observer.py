"""Takes snapshots of one namespace."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from wavegate.core.errors import RefusedError
from wavegate.core.retry import TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ApiError, ForbiddenError, NotFoundError
from wavegate.kube.mirror import Feed, Source
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision.scope import in_scope
from wavegate.steps.approve.decision.snapshot import Channel, Csv, Inspection, Plan, Request, Snapshot, Subscription

T = TypeVar("T")

_CSV_PAGE_SIZE = 20
"""A CSV can be hundreds of KiB."""
_CHANNEL_SECONDS = 10.0
_POD_SECONDS = 3.0


def no_olm() -> RefusedError:
    return RefusedError(
        "OLM is not installed: the cluster does not serve operators.coreos.com/v1alpha1; "
        "install it in an earlier sync wave"
    )


class Observer:
    def __init__(self, client: Client, namespace: str, request: Request) -> None:
        self._client = client
        self._namespace = namespace
        self._request = request
        csvs = Query(permissions.CSVS, namespace, labels="!olm.copiedFrom", page_size=_CSV_PAGE_SIZE)
        # Read in this order: a finished plan's CSVs are then seen too, and the pins are the newest thing known.
        self._feeds: dict[str, Feed[Any]] = {
            "operator_groups": Feed(client, Query(permissions.OPERATOR_GROUPS, namespace), parsing.watched_namespaces),
            "not_upgradeable": Feed(
                client, Query(permissions.OPERATOR_CONDITIONS, namespace), parsing.upgrade_objection
            ),
            "plans": Feed(client, Query(permissions.PLANS, namespace), parsing.plan),
            "csvs": Feed(client, csvs, parsing.csv),
            "subscriptions": Feed(client, Query(permissions.SUBSCRIPTIONS, namespace), parsing.subscription),
        }
        self._seen: set[str] = set()
        self._unreadable: dict[str, str] = {}
        self._answers: dict[object, tuple[Any, float]] = {}
        self._inspections: dict[str, Inspection] = {}
        self.wake_at = math.inf
        """When something that cannot be watched is due to be read again."""

    @property
    def feeds(self) -> list[Feed[Any]]:
        if self._seen <= {"subscriptions"}:
            return [self._feeds["subscriptions"]]
        return [feed for field, feed in self._feeds.items() if field not in self._unreadable]

    @property
    def changes(self) -> int:
        return sum(feed.changes for feed in self._feeds.values())

    def subscriptions_only(self) -> Snapshot:
        """For as long as nothing else has been read, nothing else is followed either."""
        if not self._seen:
            self._read("subscriptions")
        return self._bare_snapshot()

    def glance(self, source: Source[Any] | None = None) -> Snapshot:
        """Read just enough to tell that there is nothing to do, which is the case in most syncs."""
        for field in ("plans", "csvs", "subscriptions"):
            self._read(field, source)
        # A pod's trouble only explains a wait, and may be a neighbour's.
        return self.snapshot(with_pods=False)

    def reread(self) -> Snapshot:
        """Read everything now. Separate watches can be out of step with each other, and with the server."""
        for field in self._feeds:
            if field not in self._unreadable:
                self._read(field)
        # No slow lookup may come between this read and a write that rests on it.
        return self.snapshot(may_ask=False)

    def inspect(self, plan: Plan, *, with_differences: bool = False) -> None:
        """Look inside a plan. The snapshots that follow carry what was found."""
        from wavegate.steps.approve.inspection.inspector import inspect

        # Noted first, so that the snapshot has the channel of every Subscription in the plan.
        self._inspections[plan.name] = Inspection()
        self._inspections[plan.name] = inspect(self._client, self.snapshot(), plan, with_differences=with_differences)

    def snapshot(self, *, may_ask: bool = True, with_pods: bool = True) -> Snapshot:
        snapshot = self._bare_snapshot()
        self.wake_at = math.inf
        subscriptions = snapshot.subscriptions.values() if self._request.stepping else in_scope(snapshot)
        inspected = (plan for name, plan in snapshot.plans.items() if name in self._inspections and plan.approvable)
        of_interest = [each for each in subscriptions if each.manual and each.pin] + [
            owner for plan in inspected for bundle in plan.bundles.values() for owner in snapshot.owners_of(bundle)
        ]
        channels = {each.name: self._channel(each, may_ask) for each in of_interest}
        starting = [csv for csv in snapshot.csvs.values() if with_pods and csv.phase in ("Installing", "Failed")]
        return snapshot._replace(
            channels={name: channel for name, channel in channels.items() if channel},
            pod_troubles={csv.name: self._pod_trouble(csv, may_ask) or "" for csv in starting},
        )

    def _bare_snapshot(self) -> Snapshot:
        items = {
            field: {name: item for name, item in feed.items.items() if item is not None}
            for field, feed in self._feeds.items()
        }
        return Snapshot(
            self._namespace,
            self._request,
            subscriptions=items["subscriptions"],
            plans=items["plans"],
            csvs=items["csvs"],
            operator_groups=tuple(sorted(items["operator_groups"])),
            watched=next(iter(items["operator_groups"].values()), ()),
            inspections=dict(self._inspections),
            not_upgradeable=items["not_upgradeable"],
            unreadable=dict(self._unreadable),
            taken_at=time.time(),
        )

    def _read(self, field: str, source: Source[Any] | None = None) -> None:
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

    def _channel(self, subscription: Subscription, may_ask: bool) -> Channel | None:
        def ask() -> tuple[Channel, float]:
            channel = self._ask_channel(subscription)
            # The catalog may be part of this very sync.
            return channel, math.inf if (
                subscription.pin or subscription.current_csv
            ) in channel.versions else _CHANNEL_SECONDS

        key = (subscription.catalog, subscription.package, subscription.channel, subscription.pin)
        return self._cached(key, ask, may_ask)

    def _ask_channel(self, subscription: Subscription) -> Channel:
        namespace, _, catalog = subscription.catalog.partition("/")
        # A get by name would answer with the first match in any catalog.
        query = Query(
            permissions.PACKAGES,
            self._namespace,
            labels=f"catalog={catalog},catalog-namespace={namespace}",
            fields=f"metadata.name={subscription.package}",
        )
        try:
            found = self._client.briefly().list(query, lambda raw: parsing.channel(raw, subscription)).items
        except (ApiError, TransientError) as error:
            return Channel(unknown=str(error), unreadable=not isinstance(error, NotFoundError))
        return next(filter(None, found), Channel(unknown=f"{subscription.catalog} lists no {subscription.package}"))

    def _pod_trouble(self, csv: Csv, may_ask: bool) -> str | None:
        def ask() -> tuple[str, float]:
            try:
                for selector in csv.pod_selectors:
                    query = Query(permissions.PODS, self._namespace, labels=selector)
                    for trouble in filter(None, self._client.briefly().list(query, parsing.pod_trouble).items):
                        return trouble, _POD_SECONDS
            except ForbiddenError as error:
                return f"its pods were not checked: {error}", math.inf
            except (ApiError, TransientError):
                pass
            return "", _POD_SECONDS

        return self._cached(csv.name, ask, may_ask)

    def _cached(self, key: object, ask: Callable[[], tuple[T, float]], may_ask: bool) -> T | None:
        """`ask` gives an answer and the seconds for which it holds."""
        answer: T | None
        answer, expires_at = self._answers.get(key, (None, 0.0))
        if may_ask and time.monotonic() >= expires_at:
            answer, lifetime = ask()
            expires_at = time.monotonic() + lifetime
            self._answers[key] = answer, expires_at
        self.wake_at = min(self.wake_at, expires_at)
        return answer
