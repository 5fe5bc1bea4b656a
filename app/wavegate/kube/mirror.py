"""Local copies of collections, kept current by watching, or by polling where watching is forbidden.

Watch threads only pass on what they read. All state changes in the thread that waits.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from wavegate.core import log
from wavegate.core.retry import TransientError, backoff
from wavegate.kube.client import Client, Listing, Query
from wavegate.kube.errors import ForbiddenError
from wavegate.kube.resources import RawObject
from wavegate.kube.transport import Connection

if TYPE_CHECKING:
    from queue import SimpleQueue

    Inbox = SimpleQueue[Callable[[], None]]

T = TypeVar("T")

Source = Callable[[Query, Callable[[RawObject], T]], Listing[tuple[str, T]] | None]

_POLL_SECONDS = 1.0
_HEALTHY_WATCH_SECONDS = 5.0


class Feed(Generic[T]):
    """One collection, by object name."""

    def __init__(self, client: Client, query: Query, parse: Callable[[RawObject], T]) -> None:
        self.items: dict[str, T] = {}
        self.changes = 0
        """Goes up whenever the items may have changed."""
        self._client = client
        self._query = query
        self._parse = parse
        self._resource_version = ""
        self._watch: Connection | None = None
        self._may_watch = True
        self._failures = 0
        self._list_at = 0.0

    def refresh(self, source: Source[T] | None = None) -> None:
        """Replace the copy with what the server has now, or with what `source` has read of it."""
        self.stop()
        listing = source(self._query, self._parse) if source else None
        listing = listing or self._client.list(self._query, lambda raw: (raw["metadata"]["name"], self._parse(raw)))
        self.items = dict(listing.items)
        self.changes += 1
        self._resource_version = listing.resource_version
        self._list_at = math.inf if self._may_watch else time.monotonic() + _POLL_SECONDS

    def stop(self) -> None:
        if self._watch is not None:
            self._watch.interrupt()
            self._watch = None

    def follow(self, inbox: "Inbox") -> float:
        """Have changes sent to the inbox. Returns when to list again, which is never while a watch works."""
        if self._watch is None and self._list_at == math.inf:
            import threading

            self._watch = Connection(self._client.endpoint)
            threading.Thread(target=self._pump, args=(self._watch, self._resource_version, inbox), daemon=True).start()
        return self._list_at

    def refresh_if_due(self) -> None:
        if time.monotonic() >= self._list_at:
            self.refresh()

    def _pump(self, watch: Connection, resource_version: str, inbox: "Inbox") -> None:
        started_at = time.monotonic()
        failure = None
        try:
            for change, raw in self._client.watch(watch, self._query, resource_version):
                item = self._parse(raw) if change in ("ADDED", "MODIFIED") else None
                metadata = raw["metadata"]
                inbox.put(partial(self._apply, watch, metadata.get("name", ""), metadata["resourceVersion"], item))
        except Exception as error:  # noqa: BLE001 - whatever lasts is raised again by the list that follows
            failure = error
        watch.close()
        inbox.put(partial(self._ended, watch, failure, time.monotonic() - started_at))

    def _apply(self, watch: Connection, name: str, resource_version: str, item: T | None) -> None:
        if watch is not self._watch:
            return
        self._resource_version = resource_version
        # A bookmark has no name, and changes nothing.
        if name:
            self.changes += 1
        if item is None:
            self.items.pop(name, None)
        else:
            self.items[name] = item

    def _ended(self, watch: Connection, failure: Exception | None, lasted: float) -> None:
        if watch is not self._watch:
            return
        self._watch = None
        if lasted >= _HEALTHY_WATCH_SECONDS:
            self._failures = 0
            if failure is None:
                return
        if isinstance(failure, ForbiddenError):
            self._may_watch = False
            log.info(f"polling, as the hook {self._query.permission.missing('watch', self._query.namespace)}")
        self._failures += 1
        retry_after = failure.retry_after if isinstance(failure, TransientError) else 0.0
        self._list_at = time.monotonic() + backoff(self._failures, retry_after)


def wait_for(client: Client, feeds: Callable[[], Iterable[Feed[Any]]], check: Callable[[], float | None]) -> None:
    """The one wait loop: call `check` now and after every change, until it returns None or the deadline passes.

    Otherwise `check` returns the monotonic time by which it wants another call, changes or none.
    `feeds` gives the feeds to follow at the moment. A caller that only polls passes `tuple`, which gives none.
    """
    if (wake_at := check()) is None:
        return
    # Only now: most runs never wait.
    import queue

    inbox: Inbox = queue.SimpleQueue()
    followed: list[Feed[Any]] = []
    try:
        while wake_at is not None:
            followed = list(feeds())
            wake_at = min(wake_at, client.deadline.ends_at, *(feed.follow(inbox) for feed in followed))
            with contextlib.suppress(queue.Empty):
                inbox.get(timeout=max(0.0, wake_at - time.monotonic()))()
            for _ in range(inbox.qsize()):
                inbox.get()()
            if not client.deadline.remaining():
                raise client.deadline.error()
            for feed in followed:
                feed.refresh_if_due()
            wake_at = check()
    finally:
        for feed in followed:
            feed.stop()
