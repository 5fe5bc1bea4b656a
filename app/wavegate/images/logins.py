"""Registry logins, in the format and the places that podman, oc and Docker share."""

import base64
import os
from collections.abc import Iterable, Mapping
from typing import Any

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import json_shapes

DOCKER_HUB = "index.docker.io"

Login = tuple[str, str]
"""A user and a password."""

_DOCKER_HUB_NAMES = ("docker.io", DOCKER_HUB, "registry-1.docker.io")
_FILE = {
    "auths?": {"*": {"auth?": str, "username?": str, "password?": str}},
    "credHelpers?": {"*": str},
    "credsStore?": str,
}
_HELPER_SECONDS = 60


def canonical_host(name: str) -> str:
    """A file may spell a registry as a URL."""
    host = name.rpartition("://")[2].partition("/")[0]
    return DOCKER_HUB if host in _DOCKER_HUB_NAMES else host


def in_json(data: bytes, origin: str) -> dict[str, Login]:
    """Give the logins by registry, or by a repository in one. Raises ValueError."""
    return _stored(json_shapes.loads(data, _FILE, origin))


def _stored(config: dict[str, Any]) -> dict[str, Login]:
    found = {}
    for name, entry in (config.get("auths") or {}).items():
        user, _, password = base64.b64decode(entry.get("auth") or "").decode().partition(":")
        if any(login := (entry.get("username") or user, entry.get("password") or password)):
            found[name] = login
    return found


def closest(names: Iterable[str], host: str, repository: str) -> str:
    """Choose the entry with the longest path that leads to the repository. Empty if there is none."""
    paths = {each: "" if "://" in each else each.partition("/")[2] for each in names if canonical_host(each) == host}
    fitting = [each for each, path in paths.items() if f"{repository}/".startswith(f"{path}/".lstrip("/"))]
    return max(fitting, key=lambda each: len(paths[each]), default="")


def files_in(environment: Mapping[str, str]) -> list[str]:
    """List the places where a login may be, in the order in which the other tools try them."""
    if chosen := environment.get("REGISTRY_AUTH_FILE"):
        return [chosen]
    home, runtime = os.path.expanduser("~"), environment.get("XDG_RUNTIME_DIR")
    return [
        f"{runtime}/containers/auth.json" if runtime else f"/run/containers/{os.getuid()}/auth.json",
        os.path.join(environment.get("XDG_CONFIG_HOME") or f"{home}/.config", "containers/auth.json"),
        os.path.join(environment.get("DOCKER_CONFIG") or f"{home}/.docker", "config.json"),
    ]


def find(host: str, repository: str, paths: Iterable[str]) -> tuple[str, Login] | None:
    """Give the first file that has a login for the repository, and that login."""
    for path in filter(os.path.exists, paths):
        try:
            config = json_shapes.loads(inputs.decode(inputs.read_file(path), path).encode(), _FILE, path)
            stored, helpers = _stored(config), config.get("credHelpers") or {}
        except ValueError as error:
            raise UsageError(f"{path}: holds no readable registry logins; log in again") from error
        helper = helpers.get(closest(helpers, host, repository))
        login = None if helper else stored.get(closest(stored, host, repository))
        if not login and (helper := helper or config.get("credsStore")):
            login = _from_helper(helper, closest(config.get("auths") or {}, host, repository) or host)
        if login:
            return path, login
    return None


def _from_helper(name: str, server: str) -> Login | None:
    """One that fails has no login, and the image may need none."""
    import subprocess

    command = [f"docker-credential-{os.path.basename(name)}", "get"]
    try:
        done = subprocess.run(command, input=server.encode(), capture_output=True, timeout=_HELPER_SECONDS, check=True)
        answer = json_shapes.loads(done.stdout, {"Username": str, "Secret": str}, command[0])
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return answer["Username"], answer["Secret"]
