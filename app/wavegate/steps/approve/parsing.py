"""API objects, reduced to the snapshot's types. Any field of a status may be absent."""

import re
from datetime import datetime

from wavegate.core.text import shorten
from wavegate.kube.resources import LAST_APPLIED, RawObject
from wavegate.rules import approval_mode, marks
from wavegate.rules.versions import release_in_name, with_release
from wavegate.steps.approve import bundles
from wavegate.steps.approve.decision.snapshot import (
    CONSTRAINT,
    GENERATED_BY,
    GENERATED_BY_KEPT,
    MARK,
    Bundle,
    Channel,
    Condition,
    Copy,
    Csv,
    Needs,
    Plan,
    Subscription,
)

HOPS_ANNOTATION = "wavegate/steps"

_UNREFERENCED = r"clusterserviceversion (\S+) exists and is not referenced by a subscription"

_OWNED_BY_INGRESS = "ingress.operator.openshift.io/owned"


def subscription(raw: RawObject) -> Subscription:
    metadata, spec, status = _sections(raw)
    catalog = bundles.catalog_name(spec.get("sourceNamespace"), spec.get("source"))
    health = {
        bundles.catalog_name(source.get("namespace"), source.get("name")): entry.get("healthy")
        for entry in status.get("catalogHealth") or ()
        if (source := entry.get("catalogSourceRef"))
    }
    annotations = metadata.get("annotations") or {}
    managers = [each.get("manager", "") for each in metadata.get("managedFields") or ()]
    is_argos = any(each.startswith("argocd") for each in managers)
    applied_by_helm = "helm" in managers and not is_argos
    is_replaced = is_argos and not _is_as_written_known(metadata)
    conditions = [each for each in status.get("conditions") or () if each.get("status") == "True"]
    failure = next((each.get("message", "") for each in conditions if each["type"] == "ResolutionFailed"), "")
    blames_constraint = f"bundle {CONSTRAINT} requires" in failure
    return Subscription(
        name=metadata["name"],
        uid=metadata.get("uid", ""),
        package=spec.get("name", ""),
        channel=spec.get("channel", ""),
        catalog=catalog,
        pin=spec.get("startingCSV") or "",
        manual=spec.get("installPlanApproval") == "Manual",
        generated=GENERATED_BY in annotations or GENERATED_BY_KEPT in annotations,
        deleting="deletionTimestamp" in metadata,
        current_csv=status.get("currentCSV") or "",
        installed_csv=status.get("installedCSV") or "",
        state=status.get("state") or "",
        plan_name=(status.get("installPlanRef") or status.get("installplan") or {}).get("name", ""),
        conditions={
            each["type"]: Condition(each.get("reason", ""), shorten(each.get("message", ""))) for each in conditions
        },
        catalog_healthy=health.get(catalog),
        generated_by=annotations.get(GENERATED_BY, ""),
        mark=annotations.get(MARK, ""),
        blames_constraint=blames_constraint,
        blamed_rules=rules_in(failure) if blames_constraint else frozenset(),
        blamed_csvs=csvs_blamed_in(failure),
        managed_by=_manager(metadata),
        misspelt_approval=approval_mode.misspelling(spec if spec.get(approval_mode.KEY) else _as_written(raw)),
        approval_unstated=not spec.get(approval_mode.KEY) and not _is_as_written_known(metadata),
        # Under Helm nothing reads a verdict, and the next upgrade would fail on an annotation that was overwritten.
        marks=marks.Marks() if applied_by_helm else marks.read(annotations, is_replaced=is_replaced),
    )


def csvs_blamed_in(failure: str) -> frozenset[str]:
    if not failure:
        return frozenset()
    return frozenset(re.findall(_UNREFERENCED, failure)) - {CONSTRAINT}


def _as_written(raw: RawObject) -> RawObject:
    """The API server drops a key that it does not know, but a client-side apply keeps a copy of what it sent."""
    applied = bundles.json_object((raw["metadata"].get("annotations") or {}).get(LAST_APPLIED)).get("spec")
    return applied if isinstance(applied, dict) else raw.get("spec") or {}


def _is_as_written_known(metadata: RawObject) -> bool:
    # A server-side apply rejects an unknown key.
    server_side = any(each.get("operation") == "Apply" for each in metadata.get("managedFields") or ())
    return server_side or LAST_APPLIED in (metadata.get("annotations") or {})


def _manager(metadata: RawObject) -> str:
    if _OWNED_BY_INGRESS in (metadata.get("annotations") or {}):
        return "OpenShift's ingress operator"
    for owner in metadata.get("ownerReferences") or ():
        return f"{owner['kind']} {owner['name']}"
    return ""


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
        unpacking=lookups.keys() & {"BundleLookupPending", "BundleLookupFailed"} == {"BundleLookupPending"}
        and phase not in ("Complete", "Failed"),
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
    owned = (spec.get("customresourcedefinitions") or {}).get("owned") or ()
    return Csv(
        bundle=bundles.of_csv(raw),
        phase=status.get("phase") or "",
        reason=status.get("reason") or "",
        message=shorten(status.get("message") or ""),
        phase_since=unix_time(status.get("lastTransitionTime")),
        deleting="deletionTimestamp" in metadata,
        unmet=tuple(
            f"{each.get('kind')} {each.get('name')} ({each.get('message') or each.get('status')})" for each in unmet
        ),
        cluster_too_old=any("minKubeVersion" in each.get("message", "") for each in unmet),
        deployments={
            each.get("name", ""): ((each.get("spec") or {}).get("selector") or {}).get("matchLabels") or {}
            for each in deployments
        },
        created_at=unix_time(metadata.get("creationTimestamp")),
        crds=tuple(dict.fromkeys(each.get("name", "") for each in owned)),
    )


def stored_apis(crd: RawObject) -> list[str]:
    """As `group/version/Kind`."""
    _, spec, status = _sections(crd)
    return [f"{spec['group']}/{each}/{spec['names']['kind']}" for each in status.get("storedVersions") or ()]


def copy(raw: RawObject) -> Copy:
    return Copy(bundles.of_csv(raw), raw["metadata"]["labels"]["olm.copiedFrom"])


def upgrade_objection(raw: RawObject) -> str | None:
    """Why an OperatorCondition forbids an upgrade, by OLM's own rule. None if it does not."""
    metadata, spec, status = _sections(raw)
    if override := _upgradeable(spec.get("overrides")):
        return None if override.get("status") == "True" else f"overridden: {explanation(override)}"
    condition = _upgradeable(status.get("conditions"))
    if condition is None:
        return None
    if condition.get("status") == "False":
        return explanation(condition)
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
        return Channel(unknown=f"the package has no channel {wanted_by.channel}, only: {names}", missing=True)
    if not (entries := [entry for each in chosen for entry in each.get("entries") or ()]):
        found = Channel(unknown="this OLM does not list a channel's entries")
    else:
        found = Channel({entry["name"]: _version_of(entry, wanted_by.package) for entry in entries})
    elsewhere: dict[str, list[str]] = {}
    for other in channels:
        for entry in other.get("entries") or ():
            if entry["name"] not in found.versions:
                elsewhere.setdefault(entry["name"], []).append(other.get("name", ""))
    return found._replace(
        elsewhere=elsewhere,
        name=wanted_by.channel or status.get("defaultChannel") or "",
        every_head={each.get("name", ""): _head(each) for each in channels},
        deprecated={each["name"]: explanation(each["deprecation"]) for each in entries if each.get("deprecation")},
        heads={each.get("currentCSV", ""): needs(each.get("currentCSVDesc") or {}) for each in chosen},
    )


def _version_of(entry: RawObject, package: str) -> str:
    """The package server leaves a bundle's release out."""
    version = entry.get("version", "")
    return with_release(version, release_in_name(entry["name"], package, version))


def _head(channel: RawObject) -> Bundle:
    return Bundle(channel.get("currentCSV") or "", version=(channel.get("currentCSVDesc") or {}).get("version") or "")


def _sections(raw: RawObject) -> tuple[RawObject, RawObject, RawObject]:
    return raw["metadata"], raw.get("spec") or {}, raw.get("status") or {}


def _upgradeable(conditions: list[RawObject] | None) -> RawObject | None:
    return next((each for each in conditions or () if each.get("type") == "Upgradeable"), None)


def rules_in(text: str) -> frozenset[str]:
    """Find the list of versions in each of a constraint's rules, however often they have been quoted."""
    return frozenset(re.findall(r" in \[(.*?)\]", text.replace("\\", "")))


def explanation(state: RawObject) -> str:
    return shorten(": ".join(filter(None, (state.get("reason"), state.get("message")))), 300) or "no reason given"


def unix_time(timestamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(timestamp or "").timestamp()
    except ValueError:
        return None
