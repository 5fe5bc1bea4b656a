"""Runs many requests side by side, on a few connections."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from wavegate.kube.client import Client

T = TypeVar("T")
R = TypeVar("R")

CONNECTIONS = 4
"""Enough to keep an API server busy, and few enough to hold only so many large objects in memory."""


def in_parallel(
    client: Client, work: Callable[[Client, T], R], items: Iterable[T], at_once: int = CONNECTIONS
) -> Iterator[tuple[T, R]]:
    """Yield each item with its result, as they finish. `work` runs in other threads, with a client of its own.

    After an error nothing more is started. It is raised once what was under way has been yielded, so that no write
    goes unreported. A signal waits for nothing, which rules out a ThreadPoolExecutor: its threads hold up an exit.
    """
    waiting = deque(items)
    if len(waiting) == 1:
        yield waiting[0], work(client, waiting[0])
        return
    finished: queue.SimpleQueue[tuple[T, R] | None] = queue.SimpleQueue()
    errors: list[Exception] = []

    def serve() -> None:
        own = client.fork(client.deadline)
        try:
            for item in _taken_from(waiting):
                finished.put((item, work(own, item)))
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
            waiting.clear()
            errors.append(error)
        finally:
            finished.put(None)
            own.close()

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(min(at_once, len(waiting)))]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            yield from iter(finished.get, None)
    finally:
        waiting.clear()
    if errors:
        raise errors[0]


def _taken_from(waiting: deque[T]) -> Iterator[T]:
    while True:
        try:
            yield waiting.popleft()
        except IndexError:
            return
