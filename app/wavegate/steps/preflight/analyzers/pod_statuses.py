"""clusterPodStatuses: one result for each pod that matches an outcome."""

from typing import NamedTuple

from wavegate.core import log
from wavegate.core.text import shorten
from wavegate.formats.go_templates import ApiObject
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.errors import ForbiddenError
from wavegate.kube.resources import IN_SCOPE, RawObject
from wavegate.steps.preflight.model import pod_state
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.outcomes import CheckOutcome, filled_in, split_equality, when_none_matches
from wavegate.steps.preflight.runtime.check import Evidence, EvidenceSource, PreflightCheck

_TITLE = "Pod {{ .Namespace }}/{{ .Name }} status"
_MESSAGE = "Pod {{ .Namespace }}/{{ .Name }} status is {{ .Status.Reason }}. Message is: {{ .Status.Message }}"
_WARNINGS = Query(LIST["Event"], fields="type=Warning,involvedObject.kind=Pod")
_UNKNOWN_YET = "\0"


class Match(NamedTuple):
    namespace: str
    name: str
    outcome: CheckOutcome


_Collected = tuple[list[Match | None], dict[tuple[str, str], str], str]


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    namespaces = spec["namespaces"].texts()
    title = spec["checkName"].text() or _TITLE

    def collect(evidence: Evidence) -> _Collected:
        # Each pod is judged as its page arrives: a large cluster's pods do not fit in memory.
        matches = evidence.list(pod_state.PODS, lambda raw: match(raw, outcomes, title), namespaces)
        silent = {(each.namespace, each.name) for each in matches if each and _UNKNOWN_YET in each.outcome.message}
        return matches, _warnings(evidence, namespaces, silent) if silent else {}, evidence.describe(namespaces)

    def judge(collected: _Collected) -> list[CheckOutcome]:
        matches, warnings, where = collected
        results = [
            each.outcome._replace(message=each.outcome.message.replace(_UNKNOWN_YET, warnings.get(each[:2], "None")))
            for each in filter(None, matches)
        ]
        if results:
            return results
        summary = when_none_matches(outcomes, f"None of the {len(matches)} pods {where} matches an outcome")
        return [summary._replace(title="Cluster Pod Status" if "{{" in title else "")]

    # Events are read only for a message that quotes a pod's reason.
    quotes_reason = any(".Status.Message" in (each.message or _MESSAGE) for each in outcomes)
    kinds = ["Pod", "Event"] if quotes_reason else ["Pod"]
    permissions = tuple(LIST[kind].within(*namespaces or [IN_SCOPE]) for kind in kinds)
    return PreflightCheck("Cluster Pod Status", (EvidenceSource(collect, permissions),), judge)


def match(pod: RawObject, outcomes: list[CheckOutcome], title: str) -> Match | None:
    status = pod.get("status") or {}
    word = status.get("reason") or pod_state.status_word(pod)
    for outcome in outcomes:
        equal, wanted = split_equality(outcome.when) if outcome.when else (True, word)
        if (pod_state.is_healthy(pod) if wanted == "Healthy" else wanted in (word, status.get("phase"))) is equal:
            shown = {**status, "reason": word, "message": pod_state.status_message(pod) or _UNKNOWN_YET}
            context = ApiObject({**pod, "status": shown})
            message = filled_in(outcome.message or _MESSAGE, context)
            heading = filled_in(title, context).replace(_UNKNOWN_YET, "None")
            return Match(
                pod["metadata"]["namespace"], pod["metadata"]["name"], outcome._replace(title=heading, message=message)
            )
    return None


def _warnings(evidence: Evidence, namespaces: list[str], pods: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """They only fill in a message, so the verdict stands without them."""
    found: dict[tuple[str, str], str] = {}

    def note(event: RawObject) -> None:
        pod = event["involvedObject"].get("namespace", ""), event["involvedObject"].get("name", "")
        if pod in pods and event.get("message"):
            found[pod] = shorten(". ".join(filter(None, (found.get(pod), event["message"]))))

    try:
        evidence.list(_WARNINGS, note, namespaces)
    except ForbiddenError as error:
        log.warning(f"pods' messages leave out their Events: {error}")
    return found
