"""Takes snapshots of one namespace."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from wavegate.core.errors import RefusedError
from wavegate.core.retry import TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ApiError, ForbiddenError, NotFoundError
from wavegate.kube.mirror import Feed, Source
from wavegate.steps.approve import parsing, permissions, pods
from wavegate.steps.approve.decision.scope import in_scope
from wavegate.steps.approve.decision.snapshot import (
    Channel,
    Copy,
    Inspection,
    Plan,
    Pod,
    Request,
    Snapshot,
    Subscription,
)

T = TypeVar("T")

_CSV_PAGE_SIZE = 20
"""A CSV can be hundreds of KiB."""
_LOOKUP_SECONDS = 5.0
"""Less than a final cause is given, so that such a refusal rests on more than one answer."""
_POD_SECONDS = 2.0


def no_olm() -> RefusedError:
    return RefusedError(
        "OLM is not installed: the cluster does not serve operators.coreos.com/v1alpha1; "
        "install it in an earlier sync wave"
    )


class _Answer(NamedTuple):
    value: Any
    asked_at: float
    expires_at: float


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
        self._answers: dict[object, _Answer] = {}
        self._pods: dict[str, list[Pod]] = {}
        self._pods_read_for: dict[str, str] = {}
        self._pods_due_at = math.inf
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
        return self.snapshot()

    def reread(self) -> Snapshot:
        """Read everything now. Separate watches can be out of step with each other, and with the server."""
        for field in self._feeds:
            if field not in self._unreadable:
                self._read(field)
            if field == "csvs":
                self._read_pods()
        # No slow lookup may come between this read and a write that rests on it.
        return self.snapshot(may_ask=False)

    def inspect(self, plan: Plan, *, with_differences: bool = False) -> None:
        """Look inside a plan. The snapshots that follow carry what was found."""
        from wavegate.steps.approve.inspection.inspector import inspect

        # Noted first, so that the snapshot has the channel of every Subscription in the plan.
        self._inspections[plan.name] = Inspection()
        # What allows a version that is nobody's pin is the channel, which may have dropped it since it was last asked.
        snapshot = self._bare_snapshot()
        for bundle in plan.bundles.values():
            for owner in snapshot.owners_of(bundle):
                if bundle.name != owner.pin:
                    self._answers.pop(_channel_key(owner), None)
        if (copies := self._answers.get("copies")) and time.monotonic() - copies.asked_at > _LOOKUP_SECONDS:
            del self._answers["copies"]
        self._inspections[plan.name] = inspect(self._client, self.snapshot(), plan, with_differences=with_differences)

    def snapshot(self, *, may_ask: bool = True) -> Snapshot:
        if may_ask and (self._csv_phases() != self._pods_read_for or time.monotonic() >= self._pods_due_at):
            self._read_pods()
        snapshot = self._bare_snapshot()
        self.wake_at = self._pods_due_at
        own = in_scope(snapshot)
        # With nothing to install, plans and copies have no say, and a run that does nothing asks nothing about them.
        is_at_rest = all(_is_installed(snapshot, each) for each in own)
        plans = [
            plan
            for name, plan in snapshot.plans.items()
            if plan.approvable and (name in self._inspections or not is_at_rest)
        ]
        of_interest = [each for each in own if each.manual and each.pin]
        of_interest += [owner for plan in plans for each in plan.bundles.values() for owner in snapshot.owners_of(each)]
        channels = {each.name: self._channel(each, may_ask) for each in of_interest}
        wants_copies = snapshot.sees_csvs and (plans or not is_at_rest)
        return snapshot._replace(
            channels={name: channel for name, channel in channels.items() if channel},
            copies=(self._cached("copies", self._ask_copies, may_ask) if wants_copies else None) or (),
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
            pods=self._pods,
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
            return channel, math.inf if _asked_about(subscription) <= channel.versions.keys() else _LOOKUP_SECONDS

        return self._cached(_channel_key(subscription), ask, may_ask)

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

    def _ask_copies(self) -> tuple[list[Copy], float]:
        query = Query(permissions.CSVS, self._namespace, labels="olm.copiedFrom", page_size=_CSV_PAGE_SIZE)
        copies = self._client.list(query, parsing.copy).items
        # Only one of a package that is subscribed to here is worth asking about again.
        packages = {each.package for each in self._feeds["subscriptions"].items.values()}
        return copies, _LOOKUP_SECONDS if any(each.bundle.package in packages for each in copies) else math.inf

    def _csv_phases(self) -> dict[str, str]:
        return {name: csv.phase for name, csv in self._feeds["csvs"].items.items() if csv}

    def _read_pods(self) -> None:
        """The Role may not watch pods, so they are polled for as long as one is not up."""
        csvs = [csv for csv in self._feeds["csvs"].items.values() if csv]
        self._pods_read_for, self._pods_due_at = self._csv_phases(), math.inf
        query = pods.query(self._namespace, csvs)
        if query is None or "pods" in self._unreadable:
            self._pods = {}
            return
        try:
            listed = self._client.list(query, pods.parse).items
        except ForbiddenError as error:
            if "pods" in self._seen:
                raise
            self._unreadable["pods"] = str(error)
            return
        self._seen.add("pods")
        self._pods = pods.by_csv(csvs, [each for each in listed if each])
        is_starting = any(csv.phase in ("Installing", "Failed") for csv in csvs)
        if is_starting or any(pod.up_since is None for each in self._pods.values() for pod in each):
            self._pods_due_at = time.monotonic() + _POD_SECONDS

    def _cached(self, key: object, ask: Callable[[], tuple[T, float]], may_ask: bool) -> T | None:
        """`ask` gives an answer and the seconds for which it holds."""
        answer = self._answers.get(key, _Answer(None, 0.0, 0.0))
        if may_ask and time.monotonic() >= answer.expires_at:
            value, lifetime = ask()
            now = time.monotonic()
            answer = self._answers[key] = _Answer(value, now, now + lifetime)
        self.wake_at = min(self.wake_at, answer.expires_at)
        found: T | None = answer.value
        return found


def _asked_about(subscription: Subscription) -> frozenset[str]:
    return frozenset({subscription.pin, subscription.current_csv} - {""})


def _channel_key(subscription: Subscription) -> object:
    return subscription.catalog, subscription.package, subscription.channel, _asked_about(subscription)


def _is_installed(snapshot: Snapshot, subscription: Subscription) -> bool:
    target = subscription.pin if subscription.manual and subscription.pin else subscription.current_csv
    return snapshot.has_csv(subscription, target)
