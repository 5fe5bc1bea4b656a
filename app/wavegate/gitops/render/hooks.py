"""What a hook is to do, and the manifests that make it do so."""

import base64
import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.scalars import format_duration
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.model import ordering
from wavegate.gitops.model.jobs import LONGEST_JOB_NAME
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.model.ordering import SYNC_OPTIONS, Moment, SyncPhase
from wavegate.gitops.render.inputs import SubscriptionGroup, grouped
from wavegate.kube.resources import EVERYTHING, NAME_PATTERN, OWN, Permission, RawObject, Resource
from wavegate.rules import marks
from wavegate.steps.approve.permissions import CRDS, PLANS, objects_of

ARGO_SECONDS = 900.0
HELM_SECONDS = 240.0
WORKING_FOLDER = "/work"

_CONFIG_PATH = "/etc/wavegate/config.yaml"
_SPARE_SECONDS = 300
"""For image pulls and back-off, beyond the attempts themselves."""
_SPARE_SECONDS_UNDER_HELM = 45

RELEASE_NAMESPACE = "RELEASE-NAMESPACE"
"""Stands for the release's until the text is written. No real namespace has capitals."""

_RBAC_GROUP = "rbac.authorization.k8s.io"
_CLUSTER_WIDE = None

_Grant = tuple[str, str, str, str]
"""Group, resource, verb, and the object's name or nothing."""

_MOST_BYTES = 2**20
_MOST_BYTES_FOR_KUBECTL_APPLY = 128 * 2**10
"""A client-side apply keeps an escaped copy in an annotation, which may be 256 KiB."""


class Mount(NamedTuple):
    path: str
    """Where the container sees it."""
    files: Mapping[str, bytes]
    """By their paths below it. If it is itself a file, by the empty path."""
    secret: bool = False


class HookSpec(NamedTuple):
    name: str = "wavegate"
    namespace: str = ""
    moment: Moment = Moment(SyncPhase.Sync, 0)
    helm_weight: int = 0
    seconds: float = ARGO_SECONDS
    variables: Mapping[str, str] = MappingProxyType({})
    mounts: Sequence[Mount] = ()
    permissions: Sequence[Permission] = ()

    @property
    def approves(self) -> bool:
        return any(each.within() == PLANS for each in self.permissions)


def for_subscriptions(found: list[Manifest], *, image: str, pins: bool = True, inspect: bool = True) -> list[RawObject]:
    hooks = approving(HookSpec(), grouped(found), pins=pins, inspect=inspect)
    return [each for hook in hooks for each in manifests(hook, image, for_helm=False)]


def approving(base: HookSpec, groups: Sequence[SubscriptionGroup], *, pins: bool, inspect: bool) -> list[HookSpec]:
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
        mounts=[Mount(_CONFIG_PATH, {"": content}), *hook.mounts],
    )


def manifests(hook: HookSpec, image: str, *, for_helm: bool) -> list[RawObject]:
    if len(hook.name) > LONGEST_JOB_NAME or not re.fullmatch(NAME_PATTERN, hook.name):
        raise UsageError(f"{hook.name!r} is not a Job's name: at most 63 lower-case letters, digits and hyphens")
    own = _job(hook, image, for_helm=for_helm)
    pod = own["spec"]["template"]["spec"]
    [container] = pod["containers"]
    helpers = _rbac_objects(hook.name, hook.namespace, hook.permissions)
    for number, mount in enumerate(hook.mounts, start=1):
        name = f"files-{number}"
        made, volume, mounted = _packed(mount, _metadata(f"{hook.name}-{name}", hook.namespace))
        helpers.append(made)
        pod.setdefault("volumes", []).append({"name": name, **volume})
        container.setdefault("volumeMounts", []).append({"name": name, **mounted})
        if mount.path.startswith(f"{WORKING_FOLDER}/"):
            container["workingDir"] = WORKING_FOLDER
    after = f"{hook.name}.after"
    if hook.approves:
        metadata = _metadata(after, hook.namespace) | {"annotations": {marks.IMAGE: image}}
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
    job["metadata"] = _metadata(hook.name, hook.namespace) | {"annotations": job["metadata"]["annotations"]}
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


def as_text(manifests: Iterable[RawObject], *, for_helm: bool) -> str:
    """As a YAML stream, or as a template for a chart."""
    text = "".join(f"---\n{yamldoc.dump(each, blocks=True)}" for each in manifests)
    if not for_helm:
        return text
    # A spec's own templates are for wavegate, and must get past Helm as text.
    text = text.replace("{{", '{{ "{{" }}').replace(f": {RELEASE_NAMESPACE}\n", ": {{ .Release.Namespace | quote }}\n")
    return text.replace(f".{RELEASE_NAMESPACE}\n", ".{{ .Release.Namespace }}\n")


def _rbac_objects(account: str, namespace: str, permissions: Iterable[Permission]) -> list[RawObject]:
    """Make the ServiceAccount, its roles and their bindings. It needs a namespace only for grants outside it.

    Wherever it may approve, it is also bound to the set-up's role.
    """
    made: list[RawObject] = [{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": _metadata(account, namespace)}]
    subject = {"kind": "ServiceAccount", **_metadata(account, namespace)}
    permissions = list(permissions)
    by_place = {_CLUSTER_WIDE: set()} if EVERYTHING in permissions else _by_place(permissions, namespace)
    for place, grants in by_place.items():
        if place != OWN and not namespace:
            raise UsageError(
                f"the hook needs permissions {f'in namespace {place}' if place else 'cluster-wide'}, "
                "and their binding must name its namespace; pass -n"
            )
        kind = "ClusterRole" if place is _CLUSTER_WIDE else "Role"
        own = _placed(account, namespace, place)
        if grants:
            made.append({"apiVersion": f"{_RBAC_GROUP}/v1", "kind": kind, "metadata": own, "rules": _rules(grants)})
        made.append(_binding(f"{kind}Binding", own, subject, kind, own["name"] if grants else "cluster-admin"))
        if (PLANS.resource.group, PLANS.resource.plural, "patch", "") in grants:
            set_up = _placed(f"{account}.set-up", namespace, place)
            made.append(_binding(f"{kind}Binding", set_up, subject, "ClusterRole", shipped.SET_UP_ROLE))
    return made


def _placed(name: str, home: str, place: str | None) -> RawObject:
    """Away from home, the name has to tell this hook from those of other namespaces."""
    return _metadata(name, home) if place == OWN else _metadata(f"{name}.{home}", place or "")


def _binding(kind: str, own: RawObject, subject: RawObject, role_kind: str, role: str) -> RawObject:
    return {
        "apiVersion": f"{_RBAC_GROUP}/v1",
        "kind": kind,
        "metadata": own,
        "roleRef": {"apiGroup": _RBAC_GROUP, "kind": role_kind, "name": role},
        "subjects": [subject],
    }


def _metadata(name: str, namespace: str) -> RawObject:
    return {"name": name} | ({"namespace": namespace} if namespace else {})


def _by_place(permissions: list[Permission], home: str) -> dict[str | None, set[_Grant]]:
    places: dict[str | None, set[_Grant]] = {OWN: set(), _CLUSTER_WIDE: set()}
    for each in permissions:
        for place in each.namespaces or [_CLUSTER_WIDE]:
            places.setdefault(OWN if place == home else place, set()).update(
                (each.resource.group, each.resource.plural, verb, name)
                for verb in each.verbs
                for name in each.names or [""]
            )

    def is_needed(grant: _Grant, place: str | None) -> bool:
        wider = {(other, (*grant[:3], name)) for other in (place, _CLUSTER_WIDE) for name in (grant[3], "")}
        return not any(each in places[other] for other, each in wider - {(place, grant)})

    needed = {place: {each for each in grants if is_needed(each, place)} for place, grants in places.items()}
    return {place: grants for place, grants in needed.items() if grants}


def _rules(grants: set[_Grant]) -> list[RawObject]:
    names: dict[tuple[str, str, str], list[str]] = {}
    for group, resource, verb, name in sorted(grants):
        listed = names.setdefault((group, resource, verb), [])
        if name:
            listed.append(name)
    verbs: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for (group, resource, verb), listed in names.items():
        verbs.setdefault((group, resource, tuple(listed)), []).append(verb)
    return [
        {
            "apiGroups": [group],
            "resources": [resource],
            **({"resourceNames": list(only)} if only else {}),
            "verbs": each,
        }
        for (group, resource, only), each in verbs.items()
    ]


def mount_of(local: str, path: str, *, secret: bool = False) -> Mount:
    if not os.path.isdir(local):
        return Mount(path, {"": inputs.read_file(local)}, secret)
    found = inputs.files_below(local, enters=lambda folder: not os.path.islink(folder))
    files = {os.path.relpath(file, local): inputs.read_file(file) for file in found}
    return Mount(path, files, secret)


def _packed(mount: Mount, metadata: RawObject) -> tuple[RawObject, RawObject, RawObject]:
    """Return the ConfigMap or Secret, the pod's volume and the container's mount, the last two unnamed."""
    if (size := sum(map(len, mount.files.values()))) > _MOST_BYTES:
        raise UsageError(
            f"{mount.path}: {size} bytes are more than a ConfigMap holds; split it, or build it into the image"
        )
    file_name = os.path.basename(mount.path)
    keys = {path: re.sub(r"[^-.\w]", "_", path or file_name, flags=re.ASCII) for path in mount.files}
    if len(set(keys.values())) < len(keys):
        raise UsageError(f"{mount.path}: two of its files would have the same key in a ConfigMap; rename one")
    made: RawObject = {"apiVersion": "v1", "kind": "Secret" if mount.secret else "ConfigMap", "metadata": metadata}
    if size > _MOST_BYTES_FOR_KUBECTL_APPLY:
        metadata["annotations"] = {SYNC_OPTIONS: "ServerSideApply=true"}
    as_text, as_base64 = ("stringData", "data") if mount.secret else ("data", "binaryData")
    for path, content in mount.files.items():
        try:
            made.setdefault(as_text, {})[keys[path]] = content.decode()
        except UnicodeDecodeError:
            made.setdefault(as_base64, {})[keys[path]] = base64.b64encode(content).decode()
    source: RawObject = {"secretName" if mount.secret else "name": metadata["name"]}
    if any(path not in ("", key) for path, key in keys.items()):
        source["items"] = [{"key": key, "path": path} for path, key in keys.items()]
    mounted = {"mountPath": mount.path, **({"subPath": keys[""]} if "" in keys else {}), "readOnly": True}
    return made, {"secret" if mount.secret else "configMap": source}, mounted
