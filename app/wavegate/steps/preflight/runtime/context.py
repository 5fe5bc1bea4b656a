"""What a collector is given to work with."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from wavegate.kube.client import Client
from wavegate.steps.preflight.model.errors import CollectionError
from wavegate.steps.preflight.runtime.temporary_objects import TemporaryObjects

MAX_COLLECTED_BYTES = 32 * 2**20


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


class CollectorContext(NamedTuple):
    client: Client
    """Each collector has a client of its own, which carries its deadline."""
    namespace: str
    """The namespace for a collector that names none."""
    logs_since: str
    """An RFC 3339 time that overrides those of the logs collectors."""
    temporary_objects: TemporaryObjects
    budget: Budget
    conceal: Callable[[str], None]
    """Keeps a Secret's value out of the results."""

    def keep(self, content: bytes) -> bytes:
        """Count a file against the limit as soon as it is read."""
        self.budget.spend(len(content))
        return content
