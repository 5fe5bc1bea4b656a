"""The `approve` step: every namespace of the run, waited for together."""

import math
import time

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import Interruption
from wavegate.core.retry import TransientError
from wavegate.core.text import listing
from wavegate.kube.client import Client
from wavegate.kube.errors import ApiError
from wavegate.kube.mirror import wait_for
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision.snapshot import Request
from wavegate.steps.approve.gate import Gate
from wavegate.steps.approve.observer import ClusterLists
from wavegate.steps.context import Context, Step

_MOST_FOLLOWED = 10
"""Namespaces. Each takes five threads and connections, so any further ones that wait are polled until their turn."""
_CLEAN_UP_SECONDS = 20.0
"""For each namespace. OLM's finalizer holds a deleted constraint, and only afterwards can OLM be woken."""
_HURRIED_SECONDS = 1.5
"""For all namespaces, as SIGTERM is honoured within two."""
_POLLS_A_SECOND = 2
_SHORTEST_POLL_SECONDS = 2.0


def prepare(wanted: dict[str, Request], job_name: str, checks: Step | None) -> Step:
    """`checks` must pass before each approval."""
    return lambda context: _run(context, wanted, job_name, checks)


def _run(context: Context, wanted: dict[str, Request], job_name: str, checks: Step | None) -> None:
    wanted = {name: each._replace(dry_run=context.dry_run) for name, each in wanted.items()}
    if job_name and any(each.settle for each in wanted.values()):
        context = context._replace(started_at=min(context.started_at, _creation_of(context.client, job_name)))
    lists = ClusterLists(context.client, wanted)
    gates = [
        Gate(context, namespace, request, lists, checks, alone=len(wanted) == 1)
        for namespace, request in wanted.items()
    ]
    unfinished = list(gates)

    def advance() -> float | None:
        wake_times: list[float] = []
        poll_seconds = max(_SHORTEST_POLL_SECONDS, len(unfinished) / _POLLS_A_SECOND)
        for gate in list(unfinished):
            wake_at = gate.advance() if len(wake_times) < _MOST_FOLLOWED else gate.advance(poll_seconds=poll_seconds)
            if gate.is_finished:
                unfinished.remove(gate)
            else:
                wake_times.append(wake_at)
        log.progress(f"waiting for {listing(context.report.pending, limit=3)}")
        return min(wake_times, default=None)

    try:
        try:
            wait_for(
                context.client,
                lambda: [feed for gate in unfinished[:_MOST_FOLLOWED] for feed in gate.observer.feeds],
                advance,
            )
        except Exception:
            _end(gates)
            raise
        _end(gates)
    except Interruption:
        _end(gates, hurry=Deadline(time.monotonic(), _HURRIED_SECONDS))
        raise
    outcomes = [
        f"{gate.progress.title(name)}: {finding.message}"
        for gate in gates
        for name, finding in gate.progress.outcomes.items()
    ]
    context.report.summaries.append(listing(outcomes, limit=3))


def _end(gates: list[Gate], hurry: Deadline | None = None) -> None:
    log.progress("")
    for gate in gates:
        gate.stop()
    for gate in gates:
        gate.clean_up(hurry or Deadline(time.monotonic(), _CLEAN_UP_SECONDS))


def _creation_of(client: Client, job_name: str) -> float:
    """On the monotonic clock. A pod takes some seconds to start, during which Argo CD updates the Subscription."""
    try:
        job = client.briefly().get(permissions.JOBS, client.endpoint.namespace, job_name)
    except (ApiError, TransientError):
        return math.inf
    created_at = parsing.unix_time(job["metadata"].get("creationTimestamp")) or math.inf
    return time.monotonic() - (client.server_time() - created_at)
