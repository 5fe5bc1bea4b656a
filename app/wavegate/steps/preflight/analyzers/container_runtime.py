"""containerRuntime: whether any node runs a given runtime."""

from wavegate.core.text import listing
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model.nodes import ClusterNode
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds, split_equality
from wavegate.steps.preflight.runtime.check import NODES, PreflightCheck


def build(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(nodes: list[ClusterNode]) -> CheckOutcome:
        runtimes = sorted({node.runtime for node in nodes})
        if not runtimes:
            raise ValueError("the cluster has no nodes")

        def holds(when: str) -> bool:
            equal, name = split_equality(when)
            return any((runtime == name) is equal for runtime in runtimes)

        return first_that_holds(outcomes, holds, found=f"the nodes run {listing(runtimes)}")

    return PreflightCheck("Container Runtime", (NODES,), judge)
