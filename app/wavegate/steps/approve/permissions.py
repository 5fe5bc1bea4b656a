"""Everything `approve` may ask of the API server. The shipped roles are tested to be exactly this."""

from collections.abc import Sequence

from wavegate.kube import resources
from wavegate.kube.resources import OWN, Permission, Resource
from wavegate.steps.approve.decision.snapshot import CONSTRAINT

_OLM = "operators.coreos.com"
_FOLLOW = ("list", "watch")

SUBSCRIPTIONS = Permission(Resource(_OLM, "v1alpha1", "subscriptions"), _FOLLOW)
PLANS = Permission(Resource(_OLM, "v1alpha1", "installplans"), (*_FOLLOW, "patch"))
CSVS = Permission(Resource(_OLM, "v1alpha1", "clusterserviceversions"), _FOLLOW)
OPERATOR_GROUPS = Permission(Resource(_OLM, "v1", "operatorgroups"), _FOLLOW)
OPERATOR_CONDITIONS = Permission(Resource(_OLM, "v2", "operatorconditions"), _FOLLOW)
PACKAGES = Permission(Resource(f"packages.{_OLM}", "v1", "packagemanifests"), ("list",))
PODS = Permission(Resource("", "v1", "pods"), ("list",))
JOBS = Permission(Resource("batch", "v1", "jobs"), ("get",))
EVENTS = Permission(Resource("", "v1", "events"), ("create",))

OWN_ROLE = (SUBSCRIPTIONS, PLANS, CSVS, OPERATOR_GROUPS, OPERATOR_CONDITIONS, PACKAGES, PODS, JOBS, EVENTS)
"""Enough to approve what OLM offers, and to see it run."""

ANNOTATE = SUBSCRIPTIONS._replace(verbs=("patch",))
DELETE_PLANS = PLANS._replace(verbs=("delete",))
CONSTRAIN = CSVS._replace(verbs=("create", "patch", "delete")).named(CONSTRAINT)

STEERING = (ANNOTATE, DELETE_PLANS, CONSTRAIN)
"""Safe only under the admission policy, so nothing grants these but the ClusterRole that is installed with it."""
POLICY_MARKER = CSVS._replace(verbs=("wavegate-policy",)).named(CONSTRAINT)
"""No request has this verb. The admission policy knows a hook's account by it."""

_RBAC = "rbac.authorization.k8s.io"
BUNDLES = Permission(Resource("", "v1", "configmaps"), ("get",))
"""In the catalog's namespace. Their names are hashes, so no rule can name them."""
CRDS = Permission(resources.CRDS, ("get",))
CLUSTER_VERSIONS = Permission(Resource("config.openshift.io", "v1", "clusterversions"), ("get",))
CLUSTER_ROLES = Permission(Resource(_RBAC, "v1", "clusterroles"), ("get",))
CLUSTER_ROLE_BINDINGS = Permission(Resource(_RBAC, "v1", "clusterrolebindings"), ("get",))

INSPECTION = (CRDS, CLUSTER_VERSIONS, CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS)
"""Cluster-wide. With BUNDLES, what it takes to look inside a plan."""


def objects_of(resource: Resource) -> Permission:
    """Cluster-wide, as a CRD's new schema must fit the objects of every namespace."""
    return Permission(resource, ("list",))


def needed(namespaces: Sequence[str], catalog_namespaces: Sequence[str] | None) -> list[Permission]:
    """List what a hook's own roles must grant. With no catalogs, plans are not looked into."""
    inspection = [] if catalog_namespaces is None else [*INSPECTION, BUNDLES.within(*catalog_namespaces)]
    return [*(each.within(*namespaces) for each in OWN_ROLE if each != JOBS), JOBS.within(OWN), *inspection]
