"""The objects that collectors create, and their removal on every way out."""

import contextlib
import os
import re
import threading
import time
from collections.abc import Iterator

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import WavegateError
from wavegate.core.retry import TransientError, retry
from wavegate.kube.client import Client
from wavegate.kube.endpoint import own_pod_reference
from wavegate.kube.errors import ApiError, ConflictError, NotFoundError
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.model.errors import CollectionError
from wavegate.steps.preflight.model.pod_state import LABEL

_ROUTINE_SECONDS = 10.0
_LAST_SECONDS = 1.2
"""SIGTERM is to be honoured within two seconds."""

_Key = tuple[Permission, str, str]


def unique_name(stem: str) -> str:
    """A retried Job must not meet its own earlier pod, which may still be terminating."""
    return f"{re.sub(r'[^a-z0-9]+', '-', stem.lower())[:45].strip('-') or 'collector'}-{os.urandom(4).hex()}"


class TemporaryObjects:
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
