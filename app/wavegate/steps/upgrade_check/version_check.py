"""The `upgrade-check` step. It decides in the order of Config Connector's own gate."""

import shlex
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.wording import Wording
from wavegate.formats.semantic_version import parse_version
from wavegate.kube.client import Client
from wavegate.kube.resources import Permission, Resource
from wavegate.rules.versions import changes_major
from wavegate.steps.context import Context, Step
from wavegate.steps.upgrade_check import channel, guard

NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get",))


class UpgradeCheckOptions(NamedTuple):
    namespace: str
    annotation: str
    channel: str
    package: str
    target: str
    guarded: guard.Guard | None
    wording: Wording


def prepare(options: UpgradeCheckOptions) -> Step:
    name = options.wording.name
    if not options.annotation:
        raise UsageError(
            f"upgrade-check needs {name('annotation')}: the key, on the Namespace, of the installed version"
        )
    if bool(options.channel) == bool(options.target):
        raise UsageError(f"upgrade-check needs either {name('channel')} or {name('target')}")
    if options.target and parse_version(options.target) is None:
        raise UsageError(f"{name('target')}: {options.target!r} is not a version such as 1.2.3")
    return lambda context: _run(context, options)


def permissions(options: UpgradeCheckOptions) -> list[Permission]:
    prepare(options)
    # Cluster-wide, as a Role cannot be in a namespace that a first install has yet to make.
    found = [NAMESPACES.named(*filter(None, [options.namespace]))]
    if guarded := options.guarded:
        found.append(guarded.permission.within(*filter(None, [guarded.namespace])).named(guarded.name))
    return found


def _run(context: Context, options: UpgradeCheckOptions) -> None:
    level, message = _judge(context.client, options)
    result = Result(level, f"Upgrade in namespace {options.namespace}", message)
    context.report.results.append(result)
    context.report.summaries.append(message if level is Level.PASS else "no major upgrade was found")


def _judge(client: Client, options: UpgradeCheckOptions) -> tuple[Level, str]:
    if options.guarded and guard.is_being_deleted(client, options.guarded):
        return Level.PASS, f"{options.guarded} is being deleted, so nothing is upgraded"
    if (namespace := client.find(NAMESPACES, "", options.namespace)) is None:
        return Level.PASS, f"there is no namespace {options.namespace}, so this is a first install"
    if not (installed := (namespace["metadata"].get("annotations") or {}).get(options.annotation)):
        why = f"the Namespace has no annotation {options.annotation}"
        return Level.WARN, f"the installed version is unknown, and was not checked: {why}"

    target = options.target or channel.latest(options.channel, options.package, options.wording)
    before, after = parse_version(installed), parse_version(target)
    if before is None or after is None:
        return Level.FAIL, f"annotation {options.annotation} is {installed!r}, which is not a version such as 1.2.3"
    if not changes_major(before, after):
        return Level.PASS, f"{installed.strip()} to {target} keeps the major version"
    command = ["kubectl", "annotate", "--overwrite", "namespace", options.namespace, f"{options.annotation}={target}"]
    how = f" (kubectl delete {options.guarded})" if options.guarded else ""
    way_out = (
        f"delete the install{how} or migrate it by hand and then, if the annotation remains, run: {shlex.join(command)}"
    )
    return Level.FAIL, f"{installed.strip()} to {target} changes the major version; {way_out}"
