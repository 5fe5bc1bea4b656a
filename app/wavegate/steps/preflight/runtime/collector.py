"""Collectors, what they work with, the threads that run them side by side, and the removal of what they create."""

import contextlib
import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import WavegateError, describe_bug
from wavegate.core.retry import TransientError, retry
from wavegate.core.scalars import format_duration
from wavegate.kube.client import Client
from wavegate.kube.endpoint import own_pod_reference
from wavegate.kube.errors import ApiError, ConflictError, NotFoundError
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.model.pod_state import LABEL

MAX_COLLECTED_BYTES = 32 * 2**20
AT_ONCE = 10
"""How many collectors run together, and how many pods or lookups one of them has under way."""
_OVERRUN_SECONDS = 12.0
"""Time to remove a pod. A driver that takes longer than this past its deadline is abandoned."""
_ROUTINE_SECONDS = 10.0
_LAST_SECONDS = 1.2
"""SIGTERM is to be honoured within two seconds."""

_Key = tuple[Permission, str, str]


class CollectionError(WavegateError):
    """What a check needs could not be collected."""


class Collector(NamedTuple):
    """What a collector makes of its part of a spec."""

    writes: tuple[str, ...]
    """Patterns that cover every file it may make."""
    collect: Callable[["CollectorContext"], Files]
    permissions: tuple[Permission, ...] = ()
    seconds: float = 60.0
    acts: bool = False
    """Whether it starts or sends something. Such a one runs though no analyzer reads it, but never in a dry run."""
    combine: Callable[[bytes, bytes], bytes] | None = None
    """For a kind whose every collector writes the same path. Otherwise two versions of a file are an error."""
    title: str = ""
    must_succeed: bool = False
    """In a spec with no analyzers, the collectors are the checks."""

    def may_write(self, pattern: str) -> bool:
        """Tell whether it may make such a file, or a folder of that name, which is a mistake to point out."""
        return any(paths.may_overlap(written, pattern) or written.startswith(f"{pattern}/") for written in self.writes)


class CollectorContext(NamedTuple):
    """What a collector is given to work with."""

    client: Client
    """Each collector has a client of its own, which carries its deadline."""
    namespace: str
    """The namespace for a collector that names none."""
    logs_since: str
    """An RFC 3339 time that overrides those of the logs collectors."""
    temporary_objects: "TemporaryObjects"
    budget: "Budget"
    conceal: Callable[[str], None]
    """Keeps a Secret's value out of the results."""

    def keep(self, content: bytes) -> bytes:
        """Count a file against the limit as soon as it is read."""
        self.budget.spend(len(content))
        return content


class Budget:
    """Everything collected is held in memory, and the pod has 128Mi."""

    def __init__(self) -> None:
        self._spent = 0
        self._lock = threading.Lock()

    def spend(self, size: int) -> None:
        with self._lock:
            if self._spent + size > MAX_COLLECTED_BYTES:
                raise CollectionError(f"more than the limit of {MAX_COLLECTED_BYTES // 2**20} MiB was collected")
            self._spent += size


def start_collectors(collectors: Sequence[Collector], context: CollectorContext) -> list["Job"]:
    slots = threading.Semaphore(AT_ONCE)
    return [Job(collector, context, slots) for collector in collectors]


class Job:
    """One collector, in a thread of its own."""

    def __init__(self, collector: Collector, context: CollectorContext, slots: threading.Semaphore) -> None:
        self.collector = collector
        self._files: Files = {}
        self._failure = ""
        self._abandon_at = math.inf
        self._run_deadline = context.client.deadline
        self._thread = threading.Thread(target=self._run, args=(context, slots), daemon=True)
        self._thread.start()

    def result(self) -> tuple[Files, str]:
        """Waits for its files, or for why it failed."""
        while self._thread.is_alive():
            if not self._run_deadline.remaining():
                raise self._run_deadline.error(f"collector {self.collector.title}")
            if time.monotonic() >= self._abandon_at:
                return {}, f"timed out after {format_duration(self.collector.seconds)}"
            self._thread.join(min(1.0, self._run_deadline.remaining()))
        if self._failure and not self._run_deadline.remaining():
            raise self._run_deadline.error(f"collector {self.collector.title}")
        return self._files, self._failure

    def _run(self, context: CollectorContext, slots: threading.Semaphore) -> None:
        with slots:
            deadline = self._run_deadline.within(self.collector.seconds)
            self._abandon_at = deadline.ends_at + _OVERRUN_SECONDS
            with contextlib.closing(context.client.fork(deadline)) as client:
                try:
                    self._files = self.collector.collect(context._replace(client=client))
                except WavegateError as error:
                    self._failure = str(error)
                except Exception as error:  # noqa: BLE001 - it must fail the checks that read it, and not vanish
                    self._failure = describe_bug(error)


def unique_name(stem: str) -> str:
    """A retried Job must not meet its own earlier pod, which may still be terminating."""
    return f"{re.sub(r'[^a-z0-9]+', '-', stem.lower())[:45].strip('-') or 'collector'}-{os.urandom(4).hex()}"


class TemporaryObjects:
    """The objects that collectors create, and their removal on every way out."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._live: dict[_Key, threading.Event] = {}
        """With an event that is set once the request to create it has ended."""
        self._closed = False

    @contextlib.contextmanager
    def created(self, client: Client, permission: Permission, namespace: str, body: RawObject) -> Iterator[None]:
        metadata = body["metadata"]
        metadata["labels"] = {**metadata.get("labels", {}), LABEL: metadata["name"]}
        # After SIGKILL only the garbage collector is left, and it follows no reference across namespaces.
        if owner := own_pod_reference(client.endpoint, namespace):
            metadata["ownerReferences"] = [owner]
        key, sent = (permission, namespace, metadata["name"]), threading.Event()
        with self._lock:
            if self._closed:
                raise CollectionError("the run has ended")
            self._live[key] = sent
        refused = False
        try:
            try:
                retry(lambda: _create(client, key, body), client.attempts())
            except ApiError:
                refused = True
                raise
            sent.set()
            yield
        finally:
            sent.set()
            # Even after a refusal: an earlier attempt, whose answer was lost, may have gone through.
            self._remove(key, Deadline(time.monotonic(), _ROUTINE_SECONDS), quietly=refused)

    def close(self) -> None:
        """Remove whatever is left, all at once, and allow nothing more."""
        with self._lock:
            self._closed = True
            left = list(self._live)
        deadline = Deadline(time.monotonic(), _LAST_SECONDS)
        threads = [threading.Thread(target=self._remove, args=(key, deadline), daemon=True) for key in left]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(deadline.remaining() + 0.1)

    def _remove(self, key: _Key, deadline: Deadline, *, quietly: bool = False) -> None:
        if (sent := self._live.get(key)) is None:
            return
        sent.wait(deadline.remaining() / 2)
        permission, namespace, name = key
        with contextlib.closing(self._client.fork(deadline)) as client:
            try:
                client.delete(permission, namespace, name)
            except NotFoundError:
                pass
            except WavegateError as error:
                if not quietly:
                    log.warning(f"{permission.resource} {namespace}/{name} was left behind: {error}")
        self._live.pop(key, None)


def _create(client: Client, key: _Key, body: RawObject) -> None:
    try:
        client.once().create(key[0], key[1], body)
    except ConflictError as error:
        # The name is unique, so what exists is our own earlier attempt. Any other conflict is over a quota's count.
        if "already exists" not in str(error):
            raise TransientError(str(error)) from error
