"""What `providers` reads. What it writes depends on the providers, whose roles only a cluster-admin may grant."""

from wavegate.kube import resources
from wavegate.kube.resources import Permission, Resource

FIELD_MANAGER = "wavegate"

CRDS = Permission(resources.CRDS, ("get", "list", "create", "patch"))
DEPLOYMENTS = Permission(Resource("apps", "v1", "deployments"), ("list", "watch"))
NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get", "create", "patch"))
