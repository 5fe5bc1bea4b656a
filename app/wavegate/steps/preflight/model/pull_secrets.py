"""Registry logins in dockerconfigjson Secrets."""

import base64

from wavegate.formats import json_shapes
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.builtin_kinds import LIST_SECRETS

TYPE = "kubernetes.io/dockerconfigjson"
PULL_SECRETS = Query(LIST_SECRETS, fields=f"type={TYPE}")

_DOCKER_CONFIG = {"auths": {"*": {"auth?": str, "username?": str, "password?": str}}}


def logins(secret: RawObject) -> dict[str, tuple[str, str]]:
    """Return the user and password for each registry. A Secret that cannot be read has none."""
    encoded = (secret.get("data") or {}).get(".dockerconfigjson", "")
    try:
        auths = json_shapes.loads(base64.b64decode(encoded), _DOCKER_CONFIG, "the Secret")["auths"]
        return {registry: _login(entry) for registry, entry in auths.items()}
    except ValueError:
        return {}


def _login(entry: RawObject) -> tuple[str, str]:
    user, _, password = base64.b64decode(entry.get("auth") or "").decode().partition(":")
    return entry.get("username") or user, entry.get("password") or password
