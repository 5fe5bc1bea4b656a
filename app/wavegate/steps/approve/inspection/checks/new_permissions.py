"""Cluster-wide permissions that an operator would gain."""

from collections.abc import Iterator

from wavegate.core.text import listing
from wavegate.kube.resources import RawObject
from wavegate.rules.severities import Concern, Rule, Severity
from wavegate.steps.approve import permissions
from wavegate.steps.approve.inspection import rbac
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    if not contents.csv:
        return
    asked = _granted(cluster, contents.csv, list(contents.bindings.values()), contents.roles)
    installed = _installed_csv(cluster, contents) if asked or cluster.wants_differences else None
    held = _granted(cluster, installed, *_live_rbac(cluster, contents)) if installed else set()
    gained = rbac.beyond(asked, held)
    if cluster.wants_differences:
        cluster.differences[f"Permissions of {contents.bundle.name}"] = [
            f"{sign} {where}: {line}"
            for sign, changed in (("-", rbac.beyond(held, asked)), ("+", gained))
            for where, cluster_wide in (("cluster-wide", True), ("namespaced", False))
            for line in rbac.described(each for each in changed if each.cluster_wide == cluster_wide)
        ]
    wide = rbac.described(each for each in gained if each.cluster_wide)
    if wide and (installed or _counts_new_operators(cluster)):
        detail = f"gains cluster-wide permissions: {listing(wide, limit=5)}"
        yield Concern(Rule.CLUSTER_PERMISSIONS, f"CSV {contents.bundle.name}", detail)


def _granted(
    cluster: Cluster, csv: RawObject, bindings: list[RawObject], roles: dict[str, RawObject]
) -> set[rbac.Grant]:
    return rbac.of_csv(csv, all_namespaces=cluster.snapshot.watched == ("",)) | rbac.of_bindings(bindings, roles)


def _installed_csv(cluster: Cluster, contents: Contents) -> RawObject | None:
    names = [contents.bundle.replaces, *(each.installed_csv for each in cluster.snapshot.owners_of(contents.bundle))]
    for name in dict.fromkeys(names):
        if name and (csv := cluster.find_by_list(permissions.CSVS, name)):
            return csv
    return None


def _live_rbac(cluster: Cluster, contents: Contents) -> tuple[list[RawObject], dict[str, RawObject]]:
    """Read the live counterparts of the bindings that the bundle ships, and of the roles that it ships for them."""
    find = cluster.client.find
    bindings = [find(permissions.CLUSTER_ROLE_BINDINGS, "", name) for name in contents.bindings]
    bound = {(each.get("roleRef") or {}).get("name") for each in contents.bindings.values()}
    roles = {name: find(permissions.CLUSTER_ROLES, "", name) for name in contents.roles if name in bound}
    return [each for each in bindings if each], {name: each for name, each in roles.items() if each}


def _counts_new_operators(cluster: Cluster) -> bool:
    """In a first install everything is new, and a warning that always comes is never read."""
    snapshot, bundles = cluster.snapshot, cluster.plan.bundles
    if snapshot.request.severities[Rule.CLUSTER_PERMISSIONS] is Severity.REFUSE:
        return True
    owners = [owner for bundle in bundles.values() for owner in snapshot.owners_of(bundle)]
    return any(each.installed_csv not in ("", *bundles) for each in owners)
