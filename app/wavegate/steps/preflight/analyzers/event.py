"""event: whether a matching Event exists."""

from wavegate.core.scalars import parse_boolean
from wavegate.formats.go_regexp import compile_pattern
from wavegate.formats.go_templates import ApiObject
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds
from wavegate.steps.preflight.runtime.check import Evidence, EvidenceSource, PreflightCheck


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    reason, kind, regex = required(spec["reason"]), spec["kind"].text().strip().lower(), spec["regex"].text()
    namespace = spec["namespace"].text().strip() or "default"

    def collect(evidence: Evidence) -> RawObject | None:
        pattern = compile_pattern(regex) if regex else None

        def if_matching(event: RawObject) -> RawObject | None:
            if event.get("reason", "").lower() != reason.lower():
                return None
            if kind and event["involvedObject"].get("kind", "").lower() != kind:
                return None
            return event if pattern is None or pattern.search(event.get("message", "").encode()) else None

        return next(filter(None, evidence.list(Query(LIST["Event"], namespace), if_matching)), None)

    def judge(event: RawObject | None) -> CheckOutcome:
        if not all(outcome.when for outcome in outcomes):
            raise ValueError("each outcome needs `when: true` or `when: false`")
        found = (
            f"{event['involvedObject'].get('name')}: {event.get('message')}" if event else f"there is no {reason} Event"
        )
        return first_that_holds(
            outcomes, lambda when: parse_boolean(when) is bool(event), found=found, context=ApiObject(event or {})
        )

    return PreflightCheck(
        spec["collectorName"].text() or "Event", (EvidenceSource(collect, (LIST["Event"].within(namespace),)),), judge
    )
