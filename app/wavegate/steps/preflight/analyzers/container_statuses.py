"""clusterContainerStatuses: containers that have restarted, by the reason they wait or ended for."""

from typing import NamedTuple

from wavegate.core.yamldoc import Node
from wavegate.kube.resources import IN_SCOPE, RawObject
from wavegate.steps.preflight import pod_state
from wavegate.steps.preflight.catalogue import LIST
from wavegate.steps.preflight.checks import Check, Outcome, Source
from wavegate.steps.preflight.outcomes import rendered, split_equality, when_none_matches
from wavegate.steps.preflight.templates import Struct


class Container(NamedTuple):
    namespace: str
    pod: str
    name: str
    ready: bool
    restarts: int
    reasons: tuple[str, ...]
    message: str


def build(spec: Node, outcomes: list[Outcome]) -> Check:
    namespaces = spec["namespaces"].texts()
    least_restarts = spec["restartCount"].integer()

    def judge(pods: list[list[Container]]) -> list[Outcome]:
        results: list[Outcome] = []
        for outcome in outcomes:
            if not outcome.when:
                return results or [rendered(outcome, _context(None))]
            equal, reason = split_equality(outcome.when)
            hits = (next((each for each in pod if (reason.lower() in each.reasons) is equal), None) for pod in pods)
            results += [rendered(outcome, _context(hit)) for hit in hits if hit]
        return results or [when_none_matches(outcomes, f"No container in {len(pods)} pods matches an outcome")]

    source = Source(
        lambda evidence: evidence.list(pod_state.PODS, lambda raw: parse(raw, least_restarts), namespaces),
        (LIST["Pod"].within(*namespaces or [IN_SCOPE]),),
    )
    return Check("Cluster Container Status", (source,), judge)


def parse(pod: RawObject, least_restarts: int) -> list[Container]:
    found = []
    for status in (pod.get("status") or {}).get("containerStatuses") or ():
        now, last = status.get("state") or {}, status.get("lastState") or {}
        states = list(filter(None, (now.get("waiting"), now.get("terminated"), last.get("terminated"))))
        if states and status.get("restartCount", 0) >= least_restarts:
            found.append(
                Container(
                    namespace=pod["metadata"]["namespace"],
                    pod=pod["metadata"]["name"],
                    name=status["name"],
                    ready=bool(status.get("ready")),
                    restarts=status.get("restartCount", 0),
                    reasons=tuple(each.get("reason", "").lower() for each in states),
                    message=next(filter(None, (each.get("message") for each in states)), ""),
                )
            )
    return found


def _context(container: Container | None) -> Struct:
    namespace, pod, name, ready, restarts, _, message = container or Container("", "", "", False, 0, (), "")
    return Struct(
        Namespace=namespace, PodName=pod, ContainerName=name, Ready=ready, RestartCount=restarts, Message=message
    )
