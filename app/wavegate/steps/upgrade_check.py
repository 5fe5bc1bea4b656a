"""The `upgrade-check` step, which refuses a change of major version. It decides as Config Connector's own gate does."""

import re
import shlex
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import listing
from wavegate.core.wording import Wording
from wavegate.formats.semantic_version import parse_version
from wavegate.formats.yamldoc import Node, only_document, read_file
from wavegate.kube.client import Client
from wavegate.kube.discovery import group_versions
from wavegate.kube.resources import NAME_PATTERN, NAMESPACE_PATTERN, Permission, Resource
from wavegate.rules.versions import changes_major
from wavegate.steps.context import Context, Step

_NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get",))
_GUARD_FORM = (
    rf"([a-z0-9]+)(?:\.(v[0-9]+(?:(?:alpha|beta)[0-9]+)?))?(?:\.({NAME_PATTERN}))?"
    rf"/(?:({NAMESPACE_PATTERN})/)?({NAME_PATTERN})"
)
_FLAGS = Wording()


class GuardedObject(NamedTuple):
    """The object whose upgrade is guarded. While it is being deleted, nothing is upgraded."""

    resource: Resource
    """With no version, the server's are tried."""
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.resource} {self.name}" + (f" -n {self.namespace}" if self.namespace else "")

    @property
    def permission(self) -> Permission:
        return Permission(self.resource, ("get",))


class UpgradeCheckOptions(NamedTuple):
    namespace: str
    annotation: str
    channel: str
    package: str
    target: str
    guarded: GuardedObject | None
    wording: Wording


def parse_guard(text: str) -> GuardedObject:
    if (match := re.fullmatch(_GUARD_FORM, text)) is None:
        raise UsageError(f"--guard {text!r}: write PLURAL.GROUP/NAME or PLURAL.GROUP/NAMESPACE/NAME, in lower case")
    plural, version, group, namespace, name = match.groups("")
    return GuardedObject(Resource(group, version or ("" if group else "v1"), plural), namespace, name)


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
    found = [_NAMESPACES.named(*filter(None, [options.namespace]))]
    if guarded := options.guarded:
        found.append(guarded.permission.within(*filter(None, [guarded.namespace])).named(guarded.name))
    return found


def _run(context: Context, options: UpgradeCheckOptions) -> None:
    level, message = _judge(context.client, options)
    context.report.results.append(Result(level, f"Upgrade in namespace {options.namespace}", message))
    context.report.summaries.append(message if level is Level.PASS else "no major upgrade was found")


def _judge(client: Client, options: UpgradeCheckOptions) -> tuple[Level, str]:
    if options.guarded and _is_being_deleted(client, options.guarded):
        return Level.PASS, f"{options.guarded} is being deleted, so nothing is upgraded"
    if (namespace := client.find(_NAMESPACES, "", options.namespace)) is None:
        return Level.PASS, f"there is no namespace {options.namespace}, so this is a first install"
    if not (installed := (namespace["metadata"].get("annotations") or {}).get(options.annotation)):
        why = f"the Namespace has no annotation {options.annotation}"
        return Level.WARN, f"the installed version is unknown, and was not checked: {why}"

    target = options.target or latest_in_channel(options.channel, options.package, options.wording)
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


def _is_being_deleted(client: Client, guard: GuardedObject) -> bool:
    versions = [guard.resource.version] if guard.resource.version else group_versions(client, guard.resource.group)
    for version in versions:
        permission = guard.permission._replace(resource=guard.resource._replace(version=version))
        if found := client.find(permission, guard.namespace, guard.name):
            return "deletionTimestamp" in found["metadata"]
    return False


def latest_in_channel(path: str, package: str, wording: Wording = _FLAGS) -> str:
    """Read a file as kubebuilder-declarative-pattern operators ship it: `manifests`, a list of name and version."""
    root = only_document(read_file(path), path)
    manifests = root["manifests"]
    names = [entry["name"].text().strip() for entry in manifests.items()]
    entries = [entry for entry, name in zip(manifests.items(), names, strict=True) if name in ("", package)]
    if not entries:
        others = f"; pass {wording.name('package')} with one of: {listing(dict.fromkeys(names))}" if names else ""
        raise manifests.error(f"has no entry for {package}{others}")
    version = max(entries, key=_rank)["version"]
    if parse_version(version.text()) is None:
        raise version.error(f"{version.text()!r} is not a version such as 1.2.3")
    return version.text().strip()


def _rank(entry: Node) -> tuple[object, ...]:
    """An entry with the package's name beats any without. Leading zeros must not hide the one that will be deployed."""
    version = parse_version(re.sub(r"\b(v?)0+(?=[0-9])", r"\1", entry["version"].text()))
    return bool(entry["name"].text().strip()), *([] if version is None else [version])
