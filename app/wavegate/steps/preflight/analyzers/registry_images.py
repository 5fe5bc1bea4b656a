"""registryImages: how many images exist, are missing, or could not be looked up."""

from wavegate.core.results import Level
from wavegate.core.text import listing
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.outcomes import CheckOutcome, compares_counts, first_that_holds
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_json, failure_in


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    collector = spec["collectorName"].text() or "images"

    def judge(result: RawObject) -> CheckOutcome:
        images = result["images"]
        errors = [failure_in(each) for each in images.values() if each.get("error")]
        missing = [name for name, each in images.items() if not each["exists"] and not each.get("error")]
        counts = {"verified": len(images) - len(errors) - len(missing), "missing": len(missing), "errors": len(errors)}
        parts = [f"{counts['verified']} of {len(images)} images exist"]
        if missing:
            parts.append(f"missing: {listing(missing)}")
        found = "; ".join([*parts, *errors[:3]])
        outcome = first_that_holds(outcomes, compares_counts(counts), found=found)
        # "None is missing" is no pass when some were never looked up, unless the spec has thought of that.
        if errors and outcome.level is Level.PASS and not any("errors" in each.when for each in outcomes):
            raise ValueError(found)
        return outcome

    source = collected_json(
        paths.literal(f"registry/{collector}.json"),
        shape={"images": {"*": {"exists": bool}}},
        made_by="a registryImages collector of that name",
    )
    return PreflightCheck(collector, (source,), judge)
