"""http: the status code that an http collector got."""

import re

from wavegate.core.results import Level
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.outcomes import CheckOutcome, compares_counts, first_that_holds
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_json, failure_in

_RESULT = {"response?": {"status?": int}, "error?": dict}


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    collector = spec["collectorName"].text()
    file_name = paths.literal(f"{collector or 'result'}.json")

    def judge(result: RawObject) -> CheckOutcome:
        status = (result.get("response") or {}).get("status")
        if status is None and result.get("error") is None:
            raise ValueError("the collected file is not as expected: it has neither a response nor an error")
        found = failure_in(result["error"], "message") if status is None else f"the status code is {status}"
        outcome = first_that_holds(outcomes, lambda when: holds(when, status), found=found)
        # With no response every test of the status is false, which would let a final pass decide.
        if status is None and outcome.level is Level.PASS and not outcome.when:
            raise ValueError(found)
        return outcome

    return PreflightCheck(
        collector or "HTTP",
        (collected_json(file_name, f"*/{file_name}", shape=_RESULT, made_by="an http collector of that name"),),
        judge,
    )


def holds(when: str, status: int | None) -> bool:
    """`error`, or comparisons of statusCode joined with &&, || and brackets."""
    if when == "error":
        return status is None
    compare = compares_counts({"statusCode": status or 0})

    def evaluate(flat: str) -> bool:
        alternatives = [
            [term == "\1" or (term != "\0" and compare(term)) for term in map(str.strip, each.split("&&"))]
            for each in flat.split("||")
        ]
        return any(map(all, alternatives))

    # Innermost brackets first, each replaced by a mark for its truth.
    while (reduced := re.sub(r"\(([^()]*)\)", lambda inner: "\1" if evaluate(inner[1]) else "\0", when)) != when:
        when = reduced
    return evaluate(when) and status is not None
