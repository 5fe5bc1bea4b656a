"""Registry logins in dockerconfigjson Secrets."""

import base64

from wavegate.images.logins import in_json
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.builtin_kinds import LIST_SECRETS

TYPE = "kubernetes.io/dockerconfigjson"
PULL_SECRETS = Query(LIST_SECRETS, fields=f"type={TYPE}")


def logins(secret: RawObject) -> dict[str, tuple[str, str]]:
    """Return the user and password for each registry. A Secret that cannot be read has none."""
    encoded = (secret.get("data") or {}).get(".dockerconfigjson", "")
    try:
        return in_json(base64.b64decode(encoded), "the Secret")
    except ValueError:
        return {}
