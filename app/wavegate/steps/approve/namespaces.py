"""The `approve` step: every namespace of the run, waited for together."""

import time
from collections.abc import Sequence

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.text import listing
from wavegate.kube.mirror import wait_for
from wavegate.steps.approve import selection
from wavegate.steps.approve.cluster_lists import ClusterLists
from wavegate.steps.approve.decision.snapshot import Request
from wavegate.steps.approve.gate import Gate
from wavegate.steps.context import Context, Step

_MOST_FOLLOWED = 10
"""Namespaces. Each takes five threads and connections, so any further ones that wait are polled until their turn."""
_RELEASE_SECONDS = 1.5
"""SIGTERM is honoured within two."""
_POLLS_A_SECOND = 2
_SHORTEST_POLL_SECONDS = 2.0


def prepare(subscriptions: Sequence[str], expect: Sequence[str], policy: Request, namespace: str) -> Step:
    wanted = selection.requests(subscriptions, expect, policy, namespace)
    return lambda context: _run(
        context, {name: each._replace(dry_run=context.dry_run) for name, each in wanted.items()}
    )


def _run(context: Context, wanted: dict[str, Request]) -> None:
    lists = ClusterLists(context.client, wanted)
    gates = [Gate(context, namespace, request, lists, alone=len(wanted) == 1) for namespace, request in wanted.items()]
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
        wait_for(
            context.client,
            lambda: [feed for gate in unfinished[:_MOST_FOLLOWED] for feed in gate.observer.feeds],
            advance,
        )
    finally:
        log.progress("")
        deadline = Deadline(time.monotonic(), _RELEASE_SECONDS)
        for gate in unfinished:
            gate.stop()
        for gate in gates:
            gate.steerer.release(deadline)
    outcomes = [
        f"{gate.progress.title(name)}: {finding.message}"
        for gate in gates
        for name, finding in gate.progress.outcomes.items()
    ]
    context.report.summaries.append(listing(outcomes, limit=3))
