"""clusterVersion: the API server's version against ranges."""

from wavegate.core.yamldoc import Node
from wavegate.rules.version_ranges import in_range
from wavegate.rules.versions import parse_version
from wavegate.steps.preflight import sources
from wavegate.steps.preflight.checks import Check, Outcome
from wavegate.steps.preflight.outcomes import first_that_holds


def build(_spec: Node, outcomes: list[Outcome]) -> Check:
    def judge(git_version: str) -> Outcome:
        # Semver would take a vendor's suffix for a pre-release, and put v1.29.0-gke.100 below 1.29.0.
        version = parse_version(git_version.partition("+")[0].partition("-")[0])
        if version is None:
            raise ValueError(f"the server's version {git_version!r} is not semver")
        return first_that_holds(outcomes, lambda when: in_range(version, when), found=f"Kubernetes is {git_version}")

    return Check("Required Kubernetes Version", (sources.SERVER_VERSION,), judge)
