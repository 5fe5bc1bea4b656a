"""What a hook is to do, and the manifests that make it do so."""

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.scalars import format_duration
from wavegate.gitops.render import job, rbac, subscriptions, volumes
from wavegate.kube.resources import NAME_PATTERN, Permission, RawObject

ARGO = "argocd.argoproj.io"
SYNC, PRE_SYNC = "Sync", "PreSync"
ARGO_SECONDS = 900.0
HELM_SECONDS = 240.0
WORKING_FOLDER = "/work"

_LONGEST_JOB_NAME = 63
_HELM_EVENTS = {PRE_SYNC: "pre-install,pre-upgrade", SYNC: "post-install,post-upgrade"}


class Hook(NamedTuple):
    name: str = "wavegate"
    namespace: str = ""
    phase: str = SYNC
    wave: int = 0
    seconds: float = ARGO_SECONDS
    variables: Mapping[str, str] = MappingProxyType({})
    mounts: Sequence[volumes.Mount] = ()
    permissions: Sequence[Permission] = ()


def for_subscriptions(
    found: list[RawObject], *, image: str, pins: bool = True, inspect: bool = True
) -> list[RawObject]:
    hooks = approving(Hook(), subscriptions.grouped(found), pins=pins, inspect=inspect)
    return [each for hook in hooks for each in manifests(hook, image, for_helm=False)]


def approving(base: Hook, groups: Sequence[subscriptions.Group], *, pins: bool, inspect: bool) -> list[Hook]:
    """One for each group: a hook must share its Subscriptions' wave."""
    namespaces = [group.namespace or base.namespace for group in groups]
    return [
        base._replace(
            name=base.name if namespaces.count(namespace) == 1 else f"{base.name}-wave-{group.wave}",
            namespace=namespace,
            wave=group.wave,
            variables={**group.variables(pins=pins), **base.variables},
            permissions=[*base.permissions, *group.permissions(inspect=inspect)],
        )
        for group, namespace in zip(groups, namespaces, strict=True)
    ]


def manifests(hook: Hook, image: str, *, for_helm: bool) -> list[RawObject]:
    if len(hook.name) > _LONGEST_JOB_NAME or not re.fullmatch(NAME_PATTERN, hook.name):
        raise UsageError(f"{hook.name!r} is not a Job's name: at most 63 lower-case letters, digits and hyphens")
    variables = {**hook.variables, "WAVEGATE_TIMEOUT": format_duration(hook.seconds)}
    spec = job.spec(hook.name, image, variables, hook.seconds, for_helm=for_helm)
    pod = spec["template"]["spec"]
    [container] = pod["containers"]
    helpers = rbac.objects(hook.name, hook.namespace, hook.permissions)
    for number, mount in enumerate(hook.mounts, start=1):
        name = f"files-{number}"
        made, volume, mounted = volumes.pack(mount, rbac.metadata(f"{hook.name}-{name}", hook.namespace))
        helpers.append(made)
        pod.setdefault("volumes", []).append({"name": name, **volume})
        container.setdefault("volumeMounts", []).append({"name": name, **mounted})
        if mount.path.startswith(f"{WORKING_FOLDER}/"):
            container["workingDir"] = WORKING_FOLDER
    own = {"apiVersion": "batch/v1", "kind": "Job", "metadata": rbac.metadata(hook.name, hook.namespace), "spec": spec}
    # Through JSON, so that no two parts are one object, which YAML would write as an alias.
    made_all: list[RawObject] = json.loads(json.dumps([*helpers, own]))
    for each in made_all:
        annotations = _annotations(hook, is_job=each["kind"] == "Job", for_helm=for_helm)
        each["metadata"] |= {
            "labels": dict(job.LABELS),
            "annotations": annotations | each["metadata"].get("annotations", {}),
        }
    return made_all


def _annotations(hook: Hook, *, is_job: bool, for_helm: bool) -> dict[str, str]:
    found = {f"{ARGO}/sync-wave": str(hook.wave)}
    # Before the sync, plain resources do not exist yet, so what the Job needs must be hooks too.
    if not is_job and hook.phase == SYNC:
        return found
    # The Job stays for its log. Its permissions go.
    policies = ["BeforeHookCreation"] + ["HookSucceeded", "HookFailed"] * (not is_job)
    found = {f"{ARGO}/hook": hook.phase, f"{ARGO}/hook-delete-policy": ",".join(policies), **found}
    if for_helm:
        found |= {
            "helm.sh/hook": _HELM_EVENTS[hook.phase],
            "helm.sh/hook-weight": str(hook.wave - (not is_job)),
            "helm.sh/hook-delete-policy": ",".join(re.sub("(?<=.)(?=[A-Z])", "-", each).lower() for each in policies),
        }
        found |= {"helm.sh/hook-output-log-policy": "hook-failed,hook-succeeded"} if is_job else {}
    return found | job.CHECKOV_SKIPS if is_job else found
