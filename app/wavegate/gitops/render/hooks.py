"""What a hook is to do, and the manifests that make it do so."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.scalars import format_duration
from wavegate.gitops import shipped
from wavegate.gitops.model import ordering
from wavegate.gitops.model.jobs import LONGEST_JOB_NAME
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.model.ordering import Moment, SyncPhase
from wavegate.gitops.render import rbac, subscriptions, volumes
from wavegate.kube.resources import NAME_PATTERN, Permission, RawObject, Resource
from wavegate.rules import marks
from wavegate.steps.approve.permissions import CRDS, PLANS, objects_of

ARGO_SECONDS = 900.0
HELM_SECONDS = 240.0
WORKING_FOLDER = "/work"

_CONFIG_PATH = "/etc/wavegate/config.yaml"
_SPARE_SECONDS = 300
"""For image pulls and back-off, beyond the attempts themselves."""
_SPARE_SECONDS_UNDER_HELM = 45


class HookSpec(NamedTuple):
    name: str = "wavegate"
    namespace: str = ""
    moment: Moment = Moment(SyncPhase.Sync, 0)
    helm_weight: int = 0
    seconds: float = ARGO_SECONDS
    variables: Mapping[str, str] = MappingProxyType({})
    mounts: Sequence[volumes.Mount] = ()
    permissions: Sequence[Permission] = ()

    @property
    def approves(self) -> bool:
        return any(each.within() == PLANS for each in self.permissions)


def for_subscriptions(found: list[Manifest], *, image: str, pins: bool = True, inspect: bool = True) -> list[RawObject]:
    hooks = approving(HookSpec(), subscriptions.grouped(found), pins=pins, inspect=inspect)
    return [each for hook in hooks for each in manifests(hook, image, for_helm=False)]


def approving(
    base: HookSpec, groups: Sequence[subscriptions.SubscriptionGroup], *, pins: bool, inspect: bool
) -> list[HookSpec]:
    """Make a hook for each group, as a hook must share its Subscriptions' wave."""
    namespaces = [group.namespace or base.namespace for group in groups]
    hooks = []
    for group, namespace in zip(groups, namespaces, strict=True):
        suffix = "" if namespaces.count(namespace) == 1 else f"-{group.moment}".lower().replace(" ", "-")
        variables = group.variables(pins=pins) | dict(base.variables)
        permissions = group.permissions(inspect=inspect)
        hook = HookSpec(base.name + suffix, namespace, group.moment, group.helm_weight, base.seconds)
        hooks.append(hook._replace(variables=variables, permissions=permissions))
    return hooks


def with_object_groups(hook: HookSpec, groups: Sequence[str]) -> HookSpec:
    if CRDS not in hook.permissions:
        raise UsageError("--inspect-objects is for a hook that approves plans and looks inside them")
    lists = [objects_of(Resource(group, "", "*")) for group in groups]
    return hook._replace(permissions=[*hook.permissions, *lists])


def with_config(hook: HookSpec, content: bytes) -> HookSpec:
    return hook._replace(
        variables={"WAVEGATE_CONFIG": _CONFIG_PATH, **hook.variables},
        mounts=[volumes.Mount(_CONFIG_PATH, {"": content}), *hook.mounts],
    )


def manifests(hook: HookSpec, image: str, *, for_helm: bool) -> list[RawObject]:
    if len(hook.name) > LONGEST_JOB_NAME or not re.fullmatch(NAME_PATTERN, hook.name):
        raise UsageError(f"{hook.name!r} is not a Job's name: at most 63 lower-case letters, digits and hyphens")
    own = _job(hook, image, for_helm=for_helm)
    pod = own["spec"]["template"]["spec"]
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
    after = f"{hook.name}.after"
    if hook.approves:
        metadata = rbac.metadata(after, hook.namespace) | {"annotations": {marks.IMAGE: image}}
        helpers.append(shipped.base_object("after.yaml") | {"metadata": metadata})
    # Through JSON, so that no two parts are one object, which YAML would write as an alias.
    made_all: list[RawObject] = json.loads(json.dumps([*helpers, own]))
    weight = hook.helm_weight if for_helm else None
    for each in made_all:
        moment = hook.moment.next_wave if each["metadata"]["name"] == after else hook.moment
        order = ordering.annotations_for(moment, weight, is_job=each["kind"] == "Job")
        others = {key: value for key, value in each["metadata"].pop("annotations", {}).items() if key not in order}
        each["metadata"] |= {"labels": dict(shipped.LABELS), "annotations": order | others}
    return made_all


def _job(hook: HookSpec, image: str, *, for_helm: bool) -> RawObject:
    """Take the Job of kustomize/base, and give it this hook's name, account, image, variables and deadline."""
    job = shipped.base_object("job.yaml")
    job["metadata"] = rbac.metadata(hook.name, hook.namespace) | {"annotations": job["metadata"]["annotations"]}
    spec, spare = job["spec"], _SPARE_SECONDS
    if for_helm:
        # Helm gives a hook five minutes in all, which leaves time for one attempt.
        spec["backoffLimit"], spare = 0, _SPARE_SECONDS_UNDER_HELM
    spec["activeDeadlineSeconds"] = (spec["backoffLimit"] + 1) * math.ceil(hook.seconds) + spare
    spec["template"]["spec"]["serviceAccountName"] = hook.name
    [container] = spec["template"]["spec"]["containers"]
    container["image"] = image
    variables = {**hook.variables, "WAVEGATE_TIMEOUT": format_duration(hook.seconds)}
    about_itself = [each for each in container["env"] if "valueFrom" in each]
    # The kubelet would take $(NAME) for a reference, and $$ for one dollar sign.
    container["env"] = [{"name": name, "value": value.replace("$", "$$")} for name, value in variables.items()]
    if hook.approves:
        spec["template"]["metadata"]["annotations"][marks.IMAGE] = image
        container["env"] += about_itself
    else:
        del spec["template"]["metadata"]["annotations"]
    return job
