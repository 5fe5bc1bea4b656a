"""What a bundle's CRD would break of the live one."""

from collections.abc import Iterator

from wavegate.rules import crd_safety
from wavegate.rules.severities import Concern, Rule
from wavegate.steps.approve.inspection import crd_diff
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents

RULES = (*(rule for rule in Rule if rule.startswith("crd-") and rule is not Rule.CRD_INVALID_OBJECTS), Rule.DEPRECATED)


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    name = contents.crd["metadata"]["name"]
    live = cluster.live_crd(name)
    if cluster.wants_differences:
        cluster.differences[f"CRD {name}"] = crd_diff.differences(live, contents.crd) if live else ["+ new"]
    if live is None:
        return
    for concern in crd_safety.compare(live, contents.crd):
        if concern.rule is not Rule.CRD_CONVERSION or not contents.converts(name):
            yield concern
