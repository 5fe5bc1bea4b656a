"""Everything `crds` may ask of the API server, but for discovery, which every account may read."""

from collections.abc import Sequence

from wavegate.kube import resources
from wavegate.kube.resources import Permission

CRDS = Permission(resources.CRDS, ("get", "list", "create", "patch"))


def needed(names: Sequence[str]) -> list[Permission]:
    """An apply is authorised by name even when it creates."""
    return [CRDS._replace(verbs=("list",)), CRDS._replace(verbs=("get", "create", "patch")).named(*names)]
