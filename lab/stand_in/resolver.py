"""The stand-in's resolver: Subscriptions in, InstallPlans out, a whole namespace at a time."""

import contextlib
import json
from collections.abc import Iterator

from lab.api import Api, ApiError, Object
from lab.stand_in import constraint, objects
from lab.stand_in.catalog import CHANNEL, NAMESPACE, Catalog, Release

_PLANS_KEPT = 5
_PENDING = {"type": "InstallPlanPending", "status": "True", "reason": "RequiresApproval"}
_UNPACKING = {"type": "BundleUnpacking", "status": "True", "reason": "UnpackingInProgress"}
# OpenShift 4.14 to 4.22 leave the first beside the second.
_UNPACK_FAILURE = [
    _UNPACKING,
    {
        "type": "BundleUnpackFailed",
        "status": "True",
        "reason": "BundleUnpackFailed",
        "message": "bundle unpacking failed: DeadlineExceeded",
    },
]


class UnsatisfiableError(Exception):
    pass


def resolve(
    api: Api, catalog: Catalog, awareness: constraint.Awareness, *, pointers: bool, lag: int, dozes: bool
) -> Iterator[None]:
    """One pass, pausing after each write. It yields nothing when there is nothing to do."""
    subscriptions = api.all("Subscription")
    # With any other number OLM says nothing at all.
    if len(api.all("OperatorGroup")) != 1:
        return
    plans, csvs = api.all("InstallPlan"), api.all("ClusterServiceVersion")
    for name, subscription in subscriptions.items():
        if update := _caught_up(subscription, plans, csvs):
            if "installedCSV" in update:
                yield from [None] * lag
            _write(api, name, **update)
            yield
            return
    statuses = {name: each.get("status", {}) for name, each in subscriptions.items()}
    # This is how OLM freezes: a changed pin or catalog is not looked at.
    if all(status.get("state") == "UpgradePending" and status.get("installPlanRef") for status in statuses.values()):
        return

    if dozes and awareness.is_asleep(subscriptions):
        return
    allowed = awareness.allowed(subscriptions, csvs)
    try:
        _check_for_orphans(subscriptions, csvs)
        wanted = {name: _next_release(catalog, each, csvs, allowed) for name, each in subscriptions.items()}
    except UnsatisfiableError as error:
        failure = {"type": "ResolutionFailed", "status": "True", "reason": "ConstraintsNotSatisfiable"}
        yield from _set_conditions(api, statuses, [{**failure, "message": f"constraints not satisfiable: {error}"}])
        return
    wanted = {name: each for name, each in wanted.items() if _has_dependencies(catalog, each, wanted, csvs)}
    if any(each and each.fault == "cannot-be-pulled" for each in wanted.values()):
        yield from _set_conditions(api, statuses, _UNPACK_FAILURE)
        return
    if any(each and each.fault == "pull-backs-off" for each in wanted.values()):
        yield from _set_conditions(api, statuses, [{**_UNPACKING, "message": "Bundle image pull failed."}])
        return
    yield from _set_conditions(api, statuses, [])
    moved = {name: each for name, each in wanted.items() if each and each.name != statuses[name].get("currentCSV")}
    if moved:
        releases = [each for each in wanted.values() if each]
        yield from _propose(api, catalog, subscriptions, plans, releases, moved, pointers=pointers)


def _caught_up(subscription: Object, plans: dict[str, Object], csvs: dict[str, Object]) -> Object:
    status = subscription.get("status", {})
    current, plan = status.get("currentCSV"), status.get("installPlanRef", {}).get("name")
    if not plan and (origin := subscription["metadata"].get("annotations", {}).get("olm.generated-by")) in plans:
        pin = subscription["spec"]["startingCSV"]
        progress = {"installedCSV": pin, "state": "AtLatestKnown"} if pin in csvs else {"state": "UpgradePending"}
        return {"currentCSV": pin, "installPlanRef": {"name": origin}, **progress}
    others = [each for each in status.get("conditions", []) if each != _PENDING]
    is_shown = _PENDING in status.get("conditions", [])
    if current in csvs:
        arrived = {"installedCSV": current, "state": "AtLatestKnown", "conditions": others}
        return {} if status.get("state") == "AtLatestKnown" else arrived
    if status.get("state") != "UpgradePending":
        return {"state": "UpgradePending"} if current else {}
    if plan in plans:
        return {} if is_shown else {"conditions": [*others, _PENDING]}
    # As in OLM, a reference is cleared only together with that condition, and otherwise dangles for good.
    return {"currentCSV": None, "state": None, "installPlanRef": None, "conditions": others} if is_shown else {}


def _check_for_orphans(subscriptions: dict[str, Object], csvs: dict[str, Object]) -> None:
    installed = {each.get("status", {}).get("installedCSV") for each in subscriptions.values()}
    packages = {each["spec"]["name"] for each in subscriptions.values()}
    for name, csv in csvs.items():
        if name not in installed and csv["spec"]["displayName"] in packages:
            raise UnsatisfiableError(f"clusterserviceversion {name} exists and is not referenced by a subscription")


def _as_cel_spells(version: str, bundle: Release | None) -> str:
    return f"{version}+{bundle.release}" if bundle and bundle.release else version


def _next_release(
    catalog: Catalog, subscription: Object, csvs: dict[str, Object], allowed: constraint.Allowed
) -> Release | None:
    spec = subscription["spec"]
    package, pin = spec["name"], spec.get("startingCSV")
    channel = catalog.channel(package, spec.get("channel", CHANNEL), spec["source"])
    # Once a CSV exists the pin means nothing to OLM.
    if (installed := subscription.get("status", {}).get("installedCSV")) in csvs:
        if not channel:
            raise UnsatisfiableError(f"no operators found in channel {spec.get('channel')} of package {package}")
        # Of all that could replace it, OLM takes the one nearest the head.
        upgrades = [
            each._replace(replaces=installed)
            for each in channel
            if installed in (each.replaces, *each.skip_range) and not each.skipped
        ]
        if package not in allowed:
            return next(iter(upgrades), None)
        if _as_cel_spells(csvs[installed]["spec"]["version"], catalog.releases.get(installed)) in allowed[package]:
            return None
        for upgrade in upgrades:
            if _as_cel_spells(upgrade.version, upgrade) in allowed[package]:
                return upgrade
        rule = json.dumps(f"p.value.version in {json.dumps(allowed[package])}")
        raise UnsatisfiableError(f"bundle {constraint.NAME} requires an operator with package: {package} and {rule}")
    for release in channel:
        if pin in (None, release.name):
            return release
    raise UnsatisfiableError(f"no operators found with name {pin} in package {package}")


def _has_dependencies(
    catalog: Catalog, release: Release | None, wanted: dict[str, Release | None], csvs: dict[str, Object]
) -> bool:
    """A dependency moves one version in a plan, and what needs it further on has to wait."""
    at_hand = [*csvs, *(each.name for each in wanted.values() if each)]
    return release is None or all(
        any(name.startswith(f"{package}.") and catalog.is_at_least(name, oldest) for name in at_hand)
        for package, oldest in release.requires_at_least.items()
    )


def _propose(
    api: Api,
    catalog: Catalog,
    subscriptions: dict[str, Object],
    plans: dict[str, Object],
    releases: list[Release],
    moved: dict[str, Release],
    *,
    pointers: bool,
) -> Iterator[None]:
    subscribed = {each["spec"]["name"] for each in subscriptions.values()}
    needed = [
        catalog.channel(package)[0] for each in releases for package in each.requires if package not in subscribed
    ]
    manual = any(each["spec"].get("installPlanApproval") == "Manual" for each in subscriptions.values())
    generation = 1 + max((plan["spec"].get("generation", 0) for plan in plans.values()), default=0)
    owners = [
        {"apiVersion": each["apiVersion"], "kind": "Subscription", "name": name, "uid": each["metadata"]["uid"]}
        for name, each in subscriptions.items()
    ]
    spec = {
        "approval": "Manual" if manual else "Automatic",
        "approved": not manual,
        "clusterServiceVersionNames": [each.name for each in needed + releases],
        "generation": generation,
    }
    for release in (needed + releases) * pointers:
        with contextlib.suppress(ApiError):
            api.within(NAMESPACE).add(objects.unpacked_bundle(release, gzipped=True))
    plan = api.add(
        {"kind": "InstallPlan", "metadata": {"generateName": "install-", "ownerReferences": owners}, "spec": spec}
    )
    name = plan["metadata"]["name"]
    yield
    # Like OLM, give up on a conflict: a plan that was patched too early keeps no status for ever.
    plan["status"] = objects.plan_status(needed + releases, needed, approved=not manual, pointers=pointers)
    api.call("PUT", api.path("InstallPlan", name, "status"), plan)
    yield
    for subscription, release in moved.items():
        # OLM forgets to clear the condition on those that it has just unpacked a bundle for.
        left_over = {"conditions": [_UNPACKING]} if pointers else {}
        offer = {"currentCSV": release.name, "state": "UpgradePending", "installPlanRef": {"name": name}}
        _write(api, subscription, **offer, **left_over)
        yield
    for old in sorted(plans, key=lambda each: plans[each]["spec"].get("generation", 0))[: 1 - _PLANS_KEPT]:
        with contextlib.suppress(ApiError):
            api.delete("InstallPlan", old)


def _set_conditions(api: Api, statuses: dict[str, Object], conditions: list[Object]) -> Iterator[None]:
    for name, status in statuses.items():
        wanted = [*conditions, _PENDING] if _PENDING in status.get("conditions", []) else conditions
        if [each for each in status.get("conditions", []) if each != _PENDING] != conditions:
            _write(api, name, conditions=wanted)
            yield


def _write(api: Api, subscription: str, **status: object) -> None:
    api.set_status("Subscription", subscription, lastUpdated=objects.now(), **status)
