"""What RBAC rules allow, in units that can be compared."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from wavegate.kube.resources import RawObject

_ANY = "*"
_URL = "/"
"""In place of an API group, for a path that is no resource."""


class Grant(NamedTuple):
    cluster_wide: bool
    group: str
    resource: str
    name: str
    verb: str


def of_rules(rules: Iterable[RawObject] | None, *, cluster_wide: bool) -> set[Grant]:
    grants = set()
    for rule in rules or ():
        targets = [
            *product(rule.get("apiGroups") or (), rule.get("resources") or (), rule.get("resourceNames") or [""]),
            *product([_URL], rule.get("nonResourceURLs") or (), [""]),
        ]
        for (group, resource, name), verb in product(targets, rule.get("verbs") or ()):
            grants.add(Grant(cluster_wide, str(group), str(resource), str(name), str(verb)))
    return grants


def of_csv(csv: RawObject, *, all_namespaces: bool) -> set[Grant]:
    """OLM turns an operator's Roles into ClusterRoles when it watches all namespaces."""
    install = ((csv.get("spec") or {}).get("install") or {}).get("spec") or {}
    return {
        grant
        for section, cluster_wide in (("permissions", all_namespaces), ("clusterPermissions", True))
        for entry in install.get(section) or ()
        for grant in of_rules(entry.get("rules"), cluster_wide=cluster_wide)
    }


def of_bindings(bindings: Iterable[RawObject], roles: Mapping[str, RawObject]) -> set[Grant]:
    """A role whose rules are not at hand stands for itself."""
    grants = set()
    for binding in bindings:
        role = roles.get(name := (binding.get("roleRef") or {}).get("name", ""))
        if role is None or role.get("aggregationRule"):
            grants.add(Grant(True, _URL, f"ClusterRole {name}", "", "all of"))
        else:
            grants |= of_rules(role.get("rules"), cluster_wide=True)
    return grants


def beyond(grants: set[Grant], held: set[Grant]) -> set[Grant]:
    return {grant for grant in grants if held.isdisjoint(_covering(grant))}


def described(grants: Iterable[Grant]) -> list[str]:
    """A phrase for each resource: `get/list secrets`."""
    verbs: dict[str, list[str]] = {}
    for grant in sorted(grants):
        target = grant.resource if grant.group in ("", _URL) else f"{grant.resource}.{grant.group}"
        verbs.setdefault(f"{target} named {grant.name}" if grant.name else target, []).append(grant.verb)
    return [f"{'/'.join(names)} {target}" for target, names in verbs.items()]


def _covering(grant: Grant) -> Iterator[Grant]:
    if grant.group == _URL:
        groups, resources = [_URL], [grant.resource[:end] + _ANY for end in range(len(grant.resource) + 1)]
    else:
        groups, resources = [grant.group, _ANY], [_ANY, f"{_ANY}/{grant.resource.partition('/')[2]}"]
    choices = {grant.cluster_wide, True}, groups, [grant.resource, *resources], {grant.name, ""}, {grant.verb, _ANY}
    return map(Grant._make, product(*choices))
