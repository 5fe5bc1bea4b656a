"""The table of checks that read a plan's manifests, or the cluster."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from wavegate.rules.severities import Concern, Rule
from wavegate.steps.approve.inspection.checks import (
    crd_changes,
    invalid_objects,
    max_openshift,
    min_kube_version,
    new_permissions,
)
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, CSV, Contents


class PlanCheck(NamedTuple):
    find: Callable[[Cluster, Contents], Iterable[Concern]]
    subject: str
    """What is said to be not checked if a permission is missing. `{}` stands for the CSV's name."""
    rules: tuple[Rule, ...]
    """It runs only if one of these is turned on."""
    kinds: tuple[str, ...] = ()
    """Of the manifests that it reads. One that reads CRDs is called once for each, as they can be megabytes."""


_LIVE_CRDS = "What {} does to live CRDs"

CHECKS = (
    PlanCheck(max_openshift.check, "olm.maxOpenShiftVersion of {}", (Rule.MAX_OPENSHIFT_VERSION,)),
    PlanCheck(crd_changes.check, _LIVE_CRDS, crd_changes.RULES, (CSV, CRD)),
    PlanCheck(invalid_objects.check, _LIVE_CRDS, (Rule.CRD_INVALID_OBJECTS,), (CRD,)),
    PlanCheck(min_kube_version.check, "minKubeVersion of {}", (Rule.MIN_KUBE_VERSION,), (CSV,)),
    PlanCheck(
        new_permissions.check, "The RBAC of {}", (Rule.CLUSTER_PERMISSIONS,), (CSV, CLUSTER_ROLE, CLUSTER_ROLE_BINDING)
    ),
)
