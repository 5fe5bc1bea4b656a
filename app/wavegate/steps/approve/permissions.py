"""Everything `approve` may ask of the API server. The shipped Role is tested to be exactly this."""

from wavegate.kube.resources import Permission, Resource

_OLM = "operators.coreos.com"
_FOLLOW = ("list", "watch")

SUBSCRIPTIONS = Permission(Resource(_OLM, "v1alpha1", "subscriptions"), _FOLLOW)
PLANS = Permission(Resource(_OLM, "v1alpha1", "installplans"), (*_FOLLOW, "patch"))
CSVS = Permission(Resource(_OLM, "v1alpha1", "clusterserviceversions"), _FOLLOW)
OPERATOR_GROUPS = Permission(Resource(_OLM, "v1", "operatorgroups"), _FOLLOW)
OPERATOR_CONDITIONS = Permission(Resource(_OLM, "v2", "operatorconditions"), _FOLLOW)
PACKAGES = Permission(Resource(f"packages.{_OLM}", "v1", "packagemanifests"), ("list",))
PODS = Permission(Resource("", "v1", "pods"), ("list",))
EVENTS = Permission(Resource("", "v1", "events"), ("create",))

ALL = (SUBSCRIPTIONS, PLANS, CSVS, OPERATOR_GROUPS, OPERATOR_CONDITIONS, PACKAGES, PODS, EVENTS)
