"""clusterVersion: the API server's version against ranges."""

from wavegate.formats.yamldoc import Node
from wavegate.rules.version_ranges import in_range, parse_with_suffix
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds
from wavegate.steps.preflight.runtime.check import SERVER_VERSION, PreflightCheck


def build(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(git_version: str) -> CheckOutcome:
        # What follows -eks- is a commit, which has no order.
        version = parse_with_suffix(git_version.partition("-eks-")[0])
        if version is None:
            raise ValueError(f"the server's version {git_version!r} is not semver")
        return first_that_holds(outcomes, lambda when: in_range(version, when), found=f"Kubernetes is {git_version}")

    return PreflightCheck("Required Kubernetes Version", (SERVER_VERSION,), judge)
