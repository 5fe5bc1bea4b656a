"""clusterContainerStatuses: containers, by the reason they wait or ended for."""

from typing import NamedTuple

from wavegate.core.results import Level
from wavegate.formats.go_templates import Struct
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import IN_SCOPE, RawObject
from wavegate.steps.preflight.model import pod_state
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.outcomes import CheckOutcome, rendered, split_equality, when_none_matches
from wavegate.steps.preflight.runtime.check import EvidenceSource, PreflightCheck


class Container(NamedTuple):
    namespace: str
    pod: str
    name: str
    ready: bool
    restarts: int
    messages: dict[str, str]
    """By each reason that it waits or ended for, in lower case. A healthy container has none."""


_NO_CONTAINER = Container(namespace="", pod="", name="", ready=False, restarts=0, messages={})


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    namespaces = spec["namespaces"].texts()
    least_restarts = spec["restartCount"].integer()

    def judge(pods: list[list[Container]]) -> list[CheckOutcome]:
        results: list[CheckOutcome] = []
        for outcome in outcomes:
            if not outcome.when:
                return results or [rendered(outcome, _context(_NO_CONTAINER, ""))]
            results += filter(None, (_match(outcome, pod) for pod in pods))
        if results:
            return results
        found = f"No container in {len(pods)} pods matches an outcome"
        summary = when_none_matches(outcomes, found)
        # With no container to look at, none has the reason that a pass rules out.
        wanted = [each for each in outcomes if each.level is Level.PASS and split_equality(each.when)[0]]
        return [summary if wanted or any(pods) else CheckOutcome(Level.PASS, found)]

    source = EvidenceSource(
        lambda evidence: evidence.list(pod_state.PODS, lambda raw: parse(raw, least_restarts), namespaces),
        (LIST["Pod"].within(*namespaces or [IN_SCOPE]),),
    )
    return PreflightCheck("Cluster Container Status", (source,), judge)


def _match(outcome: CheckOutcome, pod: list[Container]) -> CheckOutcome | None:
    """One container is enough to fail or to warn, but a pass takes them all."""
    equal, reason = split_equality(outcome.when.lower())
    hits = [each for each in pod if (reason in each.messages) is equal]
    if not hits or (outcome.level is Level.PASS and len(hits) < len(pod)):
        return None
    return rendered(outcome, _context(hits[0], reason))


def parse(pod: RawObject, least_restarts: int) -> list[Container]:
    found = []
    for status in (pod.get("status") or {}).get("containerStatuses") or ():
        now, last = status.get("state") or {}, status.get("lastState") or {}
        states = filter(None, (now.get("waiting"), now.get("terminated"), last.get("terminated")))
        if status.get("restartCount", 0) >= least_restarts:
            found.append(
                Container(
                    namespace=pod["metadata"]["namespace"],
                    pod=pod["metadata"]["name"],
                    name=status["name"],
                    ready=bool(status.get("ready")),
                    restarts=status.get("restartCount", 0),
                    messages={each.get("reason", "").lower(): each.get("message", "") for each in states},
                )
            )
    return found


def _context(container: Container, reason: str) -> Struct:
    return Struct(
        Namespace=container.namespace,
        PodName=container.pod,
        ContainerName=container.name,
        Ready=container.ready,
        RestartCount=container.restarts,
        Message=container.messages.get(reason, ""),
    )
