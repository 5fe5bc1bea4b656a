"""operatorVersion: the version of the operator that a Subscription has installed, once it runs."""

from wavegate.core.results import Level
from wavegate.formats.go_templates import Struct
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.rules.version_ranges import in_range, parse_with_suffix
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds
from wavegate.steps.preflight.runtime.check import Evidence, EvidenceSource, PreflightCheck

_SUBSCRIPTIONS = Permission(Resource("operators.coreos.com", "v1alpha1", "subscriptions"), ("list",))
_CSVS = Permission(Resource("operators.coreos.com", "v1alpha1", "clusterserviceversions"), ("list",))


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    name, namespace = required(spec["subscription"]), spec["namespace"].text().strip()

    def collect(evidence: Evidence) -> RawObject | None:
        where = namespace or evidence.context.namespace
        installed = ((evidence.find(_SUBSCRIPTIONS, where, name) or {}).get("status") or {}).get("installedCSV")
        return evidence.find(_CSVS, where, installed) if installed else None

    def judge(csv: RawObject | None) -> CheckOutcome:
        if csv is None:
            listed = [each for each in outcomes if each.when == "absent"] or [CheckOutcome(Level.FAIL, "")]
            return first_that_holds(listed, bool, found=f"Subscription {name} has installed nothing")
        csv_name, phase = csv["metadata"]["name"], (csv.get("status") or {}).get("phase")
        if phase != "Succeeded":
            return CheckOutcome(Level.FAIL, f"{csv_name} is {phase or 'not yet reconciled'}, not Succeeded")
        text = str((csv.get("spec") or {}).get("version", ""))
        if (running := parse_with_suffix(text)) is None:
            raise ValueError(f"{csv_name} has no version")
        return first_that_holds(
            outcomes or [CheckOutcome(Level.PASS, "")],
            lambda when: when != "absent" and in_range(running, when),
            found=f"{csv_name} is running",
            context=Struct(CSV=csv_name, Version=text),
        )

    return PreflightCheck(
        f"Operator {name}",
        (EvidenceSource(collect, (_SUBSCRIPTIONS.within(namespace), _CSVS.within(namespace))),),
        judge,
    )
