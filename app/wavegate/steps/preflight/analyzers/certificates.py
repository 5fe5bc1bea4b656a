"""certificates: one result for each certificate that was collected."""

import re
from datetime import UTC, datetime, timedelta

from wavegate.core.results import Level
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.outcomes import CheckOutcome
from wavegate.steps.preflight.runtime.check import EvidenceSource, PreflightCheck, collected_json

_CERTIFICATE = {"certificate": str, "isValid": bool, "notAfter": str}
_COLLECTION = {"source": dict, "errors?": [str], "certificateChain?": [_CERTIFICATE]}


def build(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(collections: list[RawObject], now: datetime) -> list[CheckOutcome]:
        results = []
        for collection in collections:
            source = collection["source"]
            holder = f"{source['secret']} secret" if "secret" in source else f"{source.get('configMap', '')} configmap"
            origin = f"{holder} within {source.get('namespace')} namespace"
            if not (chain := collection.get("certificateChain")):
                reason = "; ".join(collection.get("errors") or ["it is empty"])
                results.append(CheckOutcome(Level.FAIL, f"No certificate in {origin}: {reason}"))
            for certificate in chain or ():
                outcome = _verdict(certificate, outcomes, now)
                results.append(
                    outcome._replace(message=f"{certificate['certificate']} {outcome.message}, obtained from {origin}")
                )
        if not results:
            raise ValueError("the certificates collector names no Secret or ConfigMap")
        return results

    file = collected_json("certificates/certificates.json", shape=[_COLLECTION], made_by="a certificates collector")
    return PreflightCheck("Certificates Verification", (file, EvidenceSource(lambda _: datetime.now(UTC))), judge)


def _verdict(certificate: RawObject, outcomes: list[CheckOutcome], now: datetime) -> CheckOutcome:
    listed = {outcome.level: outcome for outcome in outcomes if outcome.message}
    if not certificate["isValid"]:
        return listed.get(Level.FAIL, CheckOutcome(Level.FAIL, "is not valid now"))
    for outcome in (
        each for level in (Level.FAIL, Level.WARN) for each in outcomes if each.level is level and each.when
    ):
        if (match := re.fullmatch(r"notAfter\s*<\s*Today(?:\s*\+\s*([0-9]{1,5})\s*days?)?", outcome.when)) is None:
            raise ValueError(f"{outcome.when!r} is not a condition such as 'notAfter < Today + 30 days'")
        days = int(match[1] or 0)
        if datetime.fromisoformat(certificate["notAfter"]).astimezone(UTC) < now + timedelta(days=days):
            return outcome._replace(message=f"{outcome.message or 'expires'} in {days} days")
    return listed.get(Level.PASS, CheckOutcome(Level.PASS, "is valid"))
