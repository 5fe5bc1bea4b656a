"""What the decision needs and cannot watch: channels, copied CSVs, pods and CRDs. Each answer is kept for a while."""

import math
import time
from collections.abc import Mapping
from typing import Generic, NamedTuple, TypeVar

from wavegate.core.retry import TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ApiError, ForbiddenError, NotFoundError
from wavegate.steps.approve import parsing, permissions, pods
from wavegate.steps.approve.decision import ordering
from wavegate.steps.approve.decision.scope import in_scope
from wavegate.steps.approve.decision.snapshot import Channel, Copy, Csv, Plan, Pod, Snapshot, Subscription

T = TypeVar("T")

CSV_PAGE_SIZE = 20
"""A CSV can be hundreds of KiB."""

_CATALOG_SECONDS = 5.0
"""Less than a final cause is given, so that such a refusal rests on more than one answer."""
_POD_SECONDS = 2.0


class _Kept(NamedTuple, Generic[T]):
    value: T
    expires_at: float


class Lookups:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._channels: dict[object, _Kept[Channel]] = {}
        self._copies: _Kept[list[Copy]] = _Kept([], 0.0)
        self._copies_read_at = 0.0
        self._pods: _Kept[dict[str, list[Pod]]] = _Kept({}, 0.0)
        self._phases_when_pods_were_read: dict[str, str] = {}
        self._may_list_pods = False
        self._pods_unreadable = ""
        self._stored: dict[str, list[str] | None] = {}

    def refresh(self, snapshot: Snapshot) -> None:
        """Ask for whatever this snapshot needs and is missing or has expired."""
        now = time.monotonic()
        if now >= self._pods.expires_at or _phases(snapshot.csvs) != self._phases_when_pods_were_read:
            self.read_pods(snapshot.csvs)
        for subscription in _with_channels_of_interest(snapshot):
            kept = self._channels.get(_channel_key(subscription))
            if kept is None or now >= kept.expires_at:
                self._channels[_channel_key(subscription)] = self._read_channel(subscription)
        if _needs_copies(snapshot) and now >= self._copies.expires_at:
            self._read_copies(snapshot)
        for name in _crds_of_interest(snapshot) - self._stored.keys():
            self._stored[name] = self._read_stored(name)

    def added_to(self, snapshot: Snapshot) -> Snapshot:
        """Complete the snapshot with the answers at hand. This makes no request."""
        kept = {each.name: self._channels.get(_channel_key(each)) for each in _with_channels_of_interest(snapshot)}
        snapshot = snapshot._replace(
            channels={name: each.value for name, each in kept.items() if each},
            copies=self._copies.value if _needs_copies(snapshot) else (),
            pods=self._pods.value,
            stored={name: apis for name, apis in self._stored.items() if apis is not None},
        )
        if self._pods_unreadable:
            return snapshot._replace(unreadable={**snapshot.unreadable, "pods": self._pods_unreadable})
        return snapshot

    def has_unread_channels(self, snapshot: Snapshot) -> bool:
        return any(_channel_key(each) not in self._channels for each in _with_channels_of_interest(snapshot))

    def next_due(self, snapshot: Snapshot) -> float:
        """Tell when `refresh` will have something to ask for, though nothing that is watched changes."""
        moments = [self._pods.expires_at, self._copies.expires_at if _needs_copies(snapshot) else math.inf]
        for subscription in _with_channels_of_interest(snapshot):
            kept = self._channels.get(_channel_key(subscription))
            moments.append(kept.expires_at if kept else 0.0)
        return min(moments)

    def expire_for_approval(self, snapshot: Snapshot, plan: Plan) -> None:
        """What allows a version that is nobody's pin is the channel, which may have dropped it since it was asked."""
        for bundle in plan.bundles.values():
            for owner in snapshot.owners_of(bundle):
                if bundle.name != owner.pin:
                    self._channels.pop(_channel_key(owner), None)
        if time.monotonic() - self._copies_read_at > _CATALOG_SECONDS:
            self._copies = self._copies._replace(expires_at=0.0)

    def read_pods(self, csvs: Mapping[str, Csv]) -> None:
        """The Role may not watch pods, so they are polled for as long as one is not up."""
        self._phases_when_pods_were_read = _phases(csvs)
        self._pods = _Kept({}, math.inf)
        query = pods.query(self._namespace, csvs.values())
        if query is None or self._pods_unreadable:
            return
        try:
            listed = self._client.list(query, pods.parse).items
        except ForbiddenError as error:
            # What could be read before and cannot now must not quietly turn into "not checked".
            if self._may_list_pods:
                raise
            self._pods_unreadable = str(error)
            return
        self._may_list_pods = True
        found = pods.by_csv(csvs.values(), [each for each in listed if each])
        is_starting = any(csv.phase in ("Installing", "Failed") for csv in csvs.values())
        is_down = any(pod.up_since is None for each in found.values() for pod in each)
        self._pods = _Kept(found, time.monotonic() + _POD_SECONDS if is_starting or is_down else math.inf)

    def _read_channel(self, subscription: Subscription) -> _Kept[Channel]:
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
            absent = Channel(unknown=f"{subscription.catalog} lists no {subscription.package}")
            channel = next(filter(None, found), absent)
        except (ApiError, TransientError) as error:
            channel = Channel(unknown=str(error), unreadable=not isinstance(error, NotFoundError))
        if _asked_about(subscription) <= channel.versions.keys():
            return _Kept(channel, math.inf)
        # The catalog may be part of this very sync.
        return _Kept(channel, time.monotonic() + _CATALOG_SECONDS)

    def _read_stored(self, crd_name: str) -> list[str] | None:
        try:
            return parsing.stored_apis(self._client.briefly().get(permissions.CRDS, "", crd_name))
        except (ApiError, TransientError):
            return None

    def _read_copies(self, snapshot: Snapshot) -> None:
        query = Query(permissions.CSVS, self._namespace, labels="olm.copiedFrom", page_size=CSV_PAGE_SIZE)
        copies = self._client.list(query, parsing.copy).items
        self._copies_read_at = time.monotonic()
        # Only a copy of something that is to be installed here is worth asking about again.
        packages = {each.package for each in snapshot.subscriptions.values()}
        packages |= {bundle.package for plan in snapshot.plans.values() for bundle in plan.bundles.values()}
        matters = any(each.bundle.package in ("", *packages) for each in copies)
        self._copies = _Kept(copies, self._copies_read_at + _CATALOG_SECONDS if matters else math.inf)


def _phases(csvs: Mapping[str, Csv]) -> dict[str, str]:
    return {name: csv.phase for name, csv in csvs.items()}


def _is_at_rest(snapshot: Snapshot) -> bool:
    """With nothing to install, plans and copies have no say, and a run that does nothing asks nothing about them."""
    return all(snapshot.has_csv(each, each.binding_pin or each.current_csv) for each in in_scope(snapshot))


def _needs_copies(snapshot: Snapshot) -> bool:
    return snapshot.sees_csvs and (bool(snapshot.inspections) or not _is_at_rest(snapshot))


def _with_channels_of_interest(snapshot: Snapshot) -> list[Subscription]:
    found = [each for each in in_scope(snapshot) if each.binding_pin]
    is_at_rest = _is_at_rest(snapshot)
    # A constraint lets a neighbour go to its own pin, which takes that pin's version.
    if not is_at_rest:
        found += [each for each in snapshot.subscriptions.values() if each.binding_pin not in ("", each.installed_csv)]
    for plan in snapshot.plans.values():
        if plan.approvable and (plan.name in snapshot.inspections or not is_at_rest):
            found += [owner for bundle in plan.bundles.values() for owner in snapshot.owners_of(bundle)]
    return found


def _crds_of_interest(snapshot: Snapshot) -> set[str]:
    behind = (
        snapshot.csvs[each.installed_csv]
        for each in in_scope(snapshot)
        if each.installed_csv in snapshot.csvs
        and each.binding_pin not in ("", each.installed_csv)
        and ordering.is_before(snapshot, each, each.pin, each.installed_csv)
    )
    return {name for csv in behind for name in csv.crds}


def _asked_about(subscription: Subscription) -> frozenset[str]:
    return frozenset({subscription.pin, subscription.current_csv} - {""})


def _channel_key(subscription: Subscription) -> object:
    return subscription.catalog, subscription.package, subscription.channel, _asked_about(subscription)
