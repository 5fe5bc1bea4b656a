"""Everything `crds` may ask of the API server, but for discovery, which every account may read."""

from wavegate.kube import resources
from wavegate.kube.resources import Permission

CRDS = Permission(resources.CRDS, ("get", "list", "create", "patch"))

ALL = (CRDS,)
