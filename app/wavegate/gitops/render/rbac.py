"""Roles and bindings that grant some permissions and no more."""

from collections.abc import Iterable

from wavegate.core.errors import UsageError
from wavegate.gitops import shipped
from wavegate.kube.resources import EVERYTHING, OWN, Permission, RawObject
from wavegate.steps.approve.permissions import PLANS

_GROUP = "rbac.authorization.k8s.io"
_CLUSTER = None

_Grant = tuple[str, str, str, str]
"""Group, resource, verb, and the object's name or nothing."""


def objects(account: str, namespace: str, permissions: Iterable[Permission]) -> list[RawObject]:
    """Make the ServiceAccount, its roles and their bindings. It needs a namespace only for grants outside it.

    Wherever it may approve, it is also bound to the set-up's role.
    """
    made: list[RawObject] = [{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(account, namespace)}]
    subject = {"kind": "ServiceAccount", **metadata(account, namespace)}
    permissions = list(permissions)
    by_place = {_CLUSTER: set()} if EVERYTHING in permissions else _by_place(permissions, namespace)
    for place, grants in by_place.items():
        if place != OWN and not namespace:
            raise UsageError(
                f"the hook needs permissions {f'in namespace {place}' if place else 'cluster-wide'}, "
                "and their binding must name its namespace; pass -n"
            )
        kind = "ClusterRole" if place is _CLUSTER else "Role"
        own = _placed(account, namespace, place)
        if grants:
            made.append({"apiVersion": f"{_GROUP}/v1", "kind": kind, "metadata": own, "rules": _rules(grants)})
        made.append(_binding(f"{kind}Binding", own, subject, kind, own["name"] if grants else "cluster-admin"))
        if (PLANS.resource.group, PLANS.resource.plural, "patch", "") in grants:
            set_up = _placed(f"{account}.set-up", namespace, place)
            made.append(_binding(f"{kind}Binding", set_up, subject, "ClusterRole", shipped.SET_UP_ROLE))
    return made


def _placed(name: str, home: str, place: str | None) -> RawObject:
    """Away from home, the name has to tell this hook from those of other namespaces."""
    return metadata(name, home) if place == OWN else metadata(f"{name}.{home}", place or "")


def _binding(kind: str, own: RawObject, subject: RawObject, role_kind: str, role: str) -> RawObject:
    return {
        "apiVersion": f"{_GROUP}/v1",
        "kind": kind,
        "metadata": own,
        "roleRef": {"apiGroup": _GROUP, "kind": role_kind, "name": role},
        "subjects": [subject],
    }


def metadata(name: str, namespace: str) -> RawObject:
    return {"name": name} | ({"namespace": namespace} if namespace else {})


def _by_place(permissions: list[Permission], home: str) -> dict[str | None, set[_Grant]]:
    places: dict[str | None, set[_Grant]] = {OWN: set(), _CLUSTER: set()}
    for each in permissions:
        for place in each.namespaces or [_CLUSTER]:
            places.setdefault(OWN if place == home else place, set()).update(
                (each.resource.group, each.resource.plural, verb, name)
                for verb in each.verbs
                for name in each.names or [""]
            )

    def is_needed(grant: _Grant, place: str | None) -> bool:
        wider = {(other, (*grant[:3], name)) for other in (place, _CLUSTER) for name in (grant[3], "")}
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
