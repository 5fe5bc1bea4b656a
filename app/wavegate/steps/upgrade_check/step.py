"""The `upgrade-check` step. It decides in the order of Config Connector's own gate."""

import shlex
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.formats.semantic_version import parse_version
from wavegate.kube.client import Client
from wavegate.kube.resources import Permission, Resource
from wavegate.rules.versions import changes_major
from wavegate.steps.context import Context, Step
from wavegate.steps.upgrade_check import channel, guard

NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get",))


class Request(NamedTuple):
    namespace: str
    annotation: str
    channel: str
    package: str
    target: str
    guarded: guard.Guard | None


def prepare(request: Request) -> Step:
    if not request.annotation:
        raise UsageError("upgrade-check needs --annotation: the key, on the Namespace, of the installed version")
    if bool(request.channel) == bool(request.target):
        raise UsageError("upgrade-check needs either --channel or --target")
    if request.target and parse_version(request.target) is None:
        raise UsageError(f"--target: {request.target!r} is not a version such as 1.2.3")
    return lambda context: _run(context, request)


def permissions(request: Request) -> list[Permission]:
    prepare(request)
    # Cluster-wide, as a Role cannot be in a namespace that a first install has yet to make.
    found = [NAMESPACES.named(*filter(None, [request.namespace]))]
    if guarded := request.guarded:
        found.append(guarded.permission.within(*filter(None, [guarded.namespace])).named(guarded.name))
    return found


def _run(context: Context, request: Request) -> None:
    found = _installed(context.client, request)
    level, message = _judge(request, found) if isinstance(found, str) else found
    result = Result(level, f"Upgrade in namespace {request.namespace}", message)
    context.report.results.append(result)
    context.report.summaries.append(message if level is Level.PASS else "no major upgrade was found")


def _installed(client: Client, request: Request) -> str | tuple[Level, str]:
    """The installed version, or the answer if there is none to compare."""
    if request.guarded and guard.is_being_deleted(client, request.guarded):
        return Level.PASS, f"{request.guarded} is being deleted, so nothing is upgraded"
    if (namespace := client.find(NAMESPACES, "", request.namespace)) is None:
        return Level.PASS, f"there is no namespace {request.namespace}, so this is a first install"
    return str((namespace["metadata"].get("annotations") or {}).get(request.annotation, "")) or (
        Level.WARN,
        f"the installed version is unknown, and was not checked: the Namespace has no annotation {request.annotation}",
    )


def _judge(request: Request, installed: str) -> tuple[Level, str]:
    target = request.target or channel.latest(request.channel, request.package)
    before, after = parse_version(installed), parse_version(target)
    if before is None or after is None:
        return Level.FAIL, f"annotation {request.annotation} is {installed!r}, which is not a version such as 1.2.3"
    if not changes_major(before, after):
        return Level.PASS, f"{installed.strip()} to {target} keeps the major version"
    command = ["kubectl", "annotate", "--overwrite", "namespace", request.namespace, f"{request.annotation}={target}"]
    how = f" (kubectl delete {request.guarded})" if request.guarded else ""
    way_out = (
        f"delete the install{how} or migrate it by hand and then, if the annotation remains, run: {shlex.join(command)}"
    )
    return Level.FAIL, f"{installed.strip()} to {target} changes the major version; {way_out}"
