"""nodeMetrics: how full the mounted PersistentVolumeClaims are."""

from collections.abc import Iterator

from wavegate.core.results import Level
from wavegate.formats import json_shapes
from wavegate.formats.go_regexp import compile_pattern
from wavegate.formats.go_templates import Struct
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds, rendered, split_comparison
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_files

_VOLUME = {"pvcRef?": {"namespace": str, "name": str}, "usedBytes?": int | float, "capacityBytes?": int | float}
_SUMMARY = {"pods?": [{"volume?": [_VOLUME]}]}


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    notice_unknown_keys(spec["filters"], ("pvc",))
    filters = spec["filters"]["pvc"]
    notice_unknown_keys(filters, ("nameRegex", "namespace"))
    regex, namespace = filters["nameRegex"].text(), filters["namespace"].text().strip()

    def judge(files: Files) -> CheckOutcome:
        pattern = compile_pattern(regex)
        usage = {
            f"{claim_namespace}/{name}": percentage
            for claim_namespace, name, percentage in _claims(files)
            if namespace in ("", claim_namespace) and pattern.search(name.encode())
        }

        if not usage and (regex or namespace):
            return CheckOutcome(Level.WARN, "No mounted claim passes the filters, so none was measured")

        def matching(when: str) -> list[str]:
            subject, compare, value = split_comparison(when, "pvcUsedPercentage >= 80")
            if subject != "pvcUsedPercentage":
                raise ValueError(f"{when!r} is not a condition such as 'pvcUsedPercentage >= 80'")
            bound = float(value)
            return [name for name, percentage in usage.items() if compare(percentage, bound)]

        outcome = first_that_holds(
            outcomes, lambda when: bool(matching(when)), found=f"{len(usage)} claims were measured"
        )
        names = matching(outcome.when) if outcome.when else []
        return rendered(outcome, Struct(PVC=Struct(Names=names, ConcatenatedNames=", ".join(names))))

    source = collected_files("node-metrics/*.json", at_least_one="a nodeMetrics collector")
    return PreflightCheck(spec["collectorName"].text() or "Node Metrics", (source,), judge)


def _claims(files: Files) -> Iterator[tuple[str, str, float]]:
    for path, text in files.items():
        pods = json_shapes.loads(text, _SUMMARY, path).get("pods") or ()
        for volume in (each for pod in pods for each in pod.get("volume") or ()):
            if (claim := volume.get("pvcRef")) and volume.get("usedBytes") is not None and volume.get("capacityBytes"):
                yield claim["namespace"], claim["name"], 100 * volume["usedBytes"] / volume["capacityBytes"]
