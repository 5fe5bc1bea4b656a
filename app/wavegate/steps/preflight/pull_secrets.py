"""Registry logins in dockerconfigjson Secrets."""

import base64
import json

from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.catalogue import LIST_SECRETS

TYPE = "kubernetes.io/dockerconfigjson"
PULL_SECRETS = Query(LIST_SECRETS, fields=f"type={TYPE}")


def logins(secret: RawObject) -> dict[str, tuple[str, str]]:
    """User and password, by registry. A Secret that cannot be read has none."""
    try:
        auths = json.loads(base64.b64decode(secret["data"][".dockerconfigjson"]))["auths"]
        return {registry: _login(entry) for registry, entry in auths.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _login(entry: RawObject) -> tuple[str, str]:
    user, _, password = base64.b64decode(entry.get("auth") or "").decode().partition(":")
    return entry.get("username") or user, entry.get("password") or password
