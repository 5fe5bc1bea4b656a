"""API objects, reduced to the snapshot's types. Any field of a status may be absent."""

from datetime import datetime

from wavegate.core.text import shorten
from wavegate.kube.resources import RawObject, container_statuses
from wavegate.steps.approve import bundles
from wavegate.steps.approve.decision.snapshot import Channel, Condition, Csv, Needs, Plan, Subscription

HOPS_ANNOTATION = "wavegate/steps"

_STARTING_UP = frozenset({"ContainerCreating", "PodInitializing"})


def subscription(raw: RawObject) -> Subscription:
    metadata, spec, status = _sections(raw)
    catalog = bundles.catalog_name(spec.get("sourceNamespace"), spec.get("source"))
    health = {
        bundles.catalog_name(source.get("namespace"), source.get("name")): entry.get("healthy")
        for entry in status.get("catalogHealth") or ()
        if (source := entry.get("catalogSourceRef"))
    }
    return Subscription(
        name=metadata["name"],
        uid=metadata.get("uid", ""),
        package=spec.get("name", ""),
        channel=spec.get("channel", ""),
        catalog=catalog,
        pin=spec.get("startingCSV") or "",
        manual=spec.get("installPlanApproval") == "Manual",
        generated="olm.generated-by" in (metadata.get("annotations") or {}),
        deleting="deletionTimestamp" in metadata,
        current_csv=status.get("currentCSV") or "",
        installed_csv=status.get("installedCSV") or "",
        state=status.get("state") or "",
        plan_name=(status.get("installPlanRef") or status.get("installplan") or {}).get("name", ""),
        conditions={
            each["type"]: Condition(each.get("reason", ""), shorten(each.get("message", "")))
            for each in status.get("conditions") or ()
            if each.get("status") == "True"
        },
        catalog_healthy=health.get(catalog),
    )


def plan(raw: RawObject) -> Plan:
    metadata, spec, status = _sections(raw)
    phase = status.get("phase") or ""
    lookups = {
        each.get("type"): each
        for lookup in status.get("bundleLookups") or ()
        for each in lookup.get("conditions") or ()
        if each.get("status") == "True"
    }
    errors = [each.get("message") for each in status.get("conditions") or () if each.get("status") == "False"]
    errors += [status.get("message"), lookups.get("BundleLookupFailed", {}).get("message")]
    return Plan(
        name=metadata["name"],
        bundles=bundles.of_plan(raw),
        uid=metadata.get("uid", ""),
        resource_version=metadata.get("resourceVersion", ""),
        generation=spec.get("generation") or 0,
        approved=bool(spec.get("approved")),
        phase=phase,
        deleting="deletionTimestamp" in metadata,
        owner_uids=frozenset(owner["uid"] for owner in metadata.get("ownerReferences") or ()),
        error=shorten(next(filter(None, errors), "")),
        unpacking="BundleLookupPending" in lookups and phase not in ("Complete", "Failed"),
        hops=frozenset((metadata.get("annotations") or {}).get(HOPS_ANNOTATION, "").split()),
        contents=contents_of(raw),
    )


def contents_of(raw_plan: RawObject) -> int:
    resources = (step.get("resource") or {} for step in (raw_plan.get("status") or {}).get("plan") or ())
    return hash(tuple((each.get("kind"), each.get("name"), each.get("manifest")) for each in resources))


def watched_namespaces(raw: RawObject) -> tuple[str, ...]:
    """Of an OperatorGroup. By its spec where that is enough, as its status follows later."""
    _, spec, status = _sections(raw)
    if spec.get("targetNamespaces"):
        return tuple(dict.fromkeys(spec["targetNamespaces"]))
    return tuple(status.get("namespaces") or ()) if any((spec.get("selector") or {}).values()) else ("",)


def needs(description: RawObject) -> Needs:
    """From a CSV's spec, or from the package server's description of one."""
    modes = description.get("installModes")
    return Needs(
        str(description.get("minKubeVersion") or ""),
        frozenset(str(each.get("type")) for each in modes if each.get("supported")) if modes else None,
    )


def csv(raw: RawObject) -> Csv | None:
    """None for a copy: OLM puts one of the same name in every namespace that an operator watches."""
    metadata, spec, status = _sections(raw)
    home = (metadata.get("annotations") or {}).get("olm.operatorNamespace")
    if (
        "olm.copiedFrom" in (metadata.get("labels") or {})
        or status.get("reason") == "Copied"
        or home not in (None, metadata.get("namespace"))
    ):
        return None
    unmet = [each for each in status.get("requirementStatus") or () if each.get("status") != "Present"]
    deployments = ((spec.get("install") or {}).get("spec") or {}).get("deployments") or ()
    selectors = (((each.get("spec") or {}).get("selector") or {}).get("matchLabels") for each in deployments)
    return Csv(
        bundle=bundles.of_csv(raw),
        phase=status.get("phase") or "",
        reason=status.get("reason") or "",
        message=shorten(status.get("message") or ""),
        phase_since=_unix_time(status.get("lastTransitionTime")),
        deleting="deletionTimestamp" in metadata,
        unmet=tuple(
            f"{each.get('kind')} {each.get('name')} ({each.get('message') or each.get('status')})" for each in unmet
        ),
        cluster_too_old=any("minKubeVersion" in each.get("message", "") for each in unmet),
        pod_selectors=tuple(",".join(map("=".join, labels.items())) for labels in selectors if labels),
    )


def upgrade_objection(raw: RawObject) -> str | None:
    """Why an OperatorCondition forbids an upgrade, by OLM's own rule. None if it does not."""
    metadata, spec, status = _sections(raw)
    if override := _upgradeable(spec.get("overrides")):
        return None if override.get("status") == "True" else f"overridden: {_explanation(override)}"
    condition = _upgradeable(status.get("conditions"))
    if condition is None:
        return None
    if condition.get("status") == "False":
        return _explanation(condition)
    if condition.get("observedGeneration", 0) != metadata.get("generation"):
        return "its Upgradeable condition is out of date"
    return None


def channel(raw: RawObject, wanted_by: Subscription) -> Channel | None:
    """None for the same package in another catalog."""
    status = raw.get("status") or {}
    if bundles.catalog_name(status.get("catalogSourceNamespace"), status.get("catalogSource")) != wanted_by.catalog:
        return None
    channels = status.get("channels") or ()
    # With no channel named, OLM looks in all of them.
    chosen = [each for each in channels if wanted_by.channel in ("", each.get("name"))]
    if not chosen:
        names = ", ".join(each.get("name", "") for each in channels)
        return Channel(unknown=f"the package has no channel {wanted_by.channel}, only: {names}")
    if not (entries := [entry for each in chosen for entry in each.get("entries") or ()]):
        found = Channel(unknown="this OLM does not list a channel's entries")
    else:
        found = Channel({entry["name"]: entry.get("version", "") for entry in entries})
    return found._replace(
        deprecated={each["name"]: _explanation(each["deprecation"]) for each in entries if each.get("deprecation")},
        heads={each.get("currentCSV", ""): needs(each.get("currentCSVDesc") or {}) for each in chosen},
    )


def pod_trouble(raw: RawObject) -> str:
    metadata, _, status = _sections(raw)
    for container in container_statuses(raw):
        waiting = (container.get("state") or {}).get("waiting")
        if waiting and waiting.get("reason") not in _STARTING_UP:
            return f"pod {metadata['name']} is waiting: {_explanation(waiting)}"
    for condition in status.get("conditions") or ():
        if condition.get("type") == "PodScheduled" and condition.get("status") == "False":
            return f"pod {metadata['name']} is not scheduled: {_explanation(condition)}"
    return ""


def _sections(raw: RawObject) -> tuple[RawObject, RawObject, RawObject]:
    return raw["metadata"], raw.get("spec") or {}, raw.get("status") or {}


def _upgradeable(conditions: list[RawObject] | None) -> RawObject | None:
    return next((each for each in conditions or () if each.get("type") == "Upgradeable"), None)


def _explanation(state: RawObject) -> str:
    return shorten(": ".join(filter(None, (state.get("reason"), state.get("message")))), 300) or "no reason given"


def _unix_time(timestamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(timestamp or "").timestamp()
    except ValueError:
        return None
