"""The stand-in's installer: carries out approved plans, and takes CSVs through their phases."""

import contextlib
import json
from collections.abc import Iterator

from lab.api import Api, ApiError, Object
from lab.stand_in import constraint, objects
from lab.stand_in.catalog import Catalog, Release

_CSV = "ClusterServiceVersion"
_DATA_LOSS = "retrying execution due to error: risk of data loss: the new CRD drops a stored version"
_TOO_OLD = "CSV version requirement not met: minKubeVersion (1.99.0) > server version"


def execute_plans(api: Api, catalog: Catalog) -> Iterator[None]:
    """One pass, pausing after each write. A superseded plan is carried out like any other."""
    for name, plan in api.all("InstallPlan").items():
        status = plan.get("status", {})
        if not plan["spec"]["approved"] or status.get("phase") not in ("RequiresApproval", "Installing"):
            continue
        if status.get("message"):
            continue
        api.set_status("InstallPlan", name, phase="Installing")
        yield
        for step in status["plan"]:
            release = catalog.releases[step["resolving"]]
            with contextlib.suppress(ApiError):
                if step["resource"]["kind"] == _CSV:
                    manifest = json.loads(step["resource"]["manifest"])
                    api.add(objects.csv(release._replace(replaces=manifest.get("spec", manifest).get("replaces", ""))))
                elif step["resource"]["kind"] == "Subscription":
                    api.add(objects.generated_subscription(release, name))
                else:
                    _apply(api.within(""), release, step["resource"])
            yield
        if any(catalog.releases[step["resolving"]].fault == "drops-stored-version" for step in status["plan"]):
            api.set_status("InstallPlan", name, message=_DATA_LOSS)
        else:
            # OLM often has the CSV well on its way before it calls the plan complete.
            yield from [None] * 3
            api.set_status("InstallPlan", name, phase="Complete")
        yield


def _apply(api: Api, release: Release, resource: Object) -> None:
    kind, name = resource["kind"], resource["name"]
    [manifest] = [each for each in release.objects if (each["kind"], each["metadata"]["name"]) == (kind, name)]
    try:
        api.add(manifest)
    except ApiError:
        api.patch(kind, name, **{key: value for key, value in manifest.items() if key != "kind"})


def advance_csvs(api: Api, catalog: Catalog, *, flap: bool) -> Iterator[None]:
    csvs = api.all(_CSV)
    for name, csv in csvs.items():
        successor = next((each for each in csvs.values() if each["spec"].get("replaces") == name), None)
        if _phase(csv) == "Deleting":
            api.delete(_CSV, name)
            if flap and successor:
                yield
                _enter(api, successor["metadata"]["name"], "Failed", "ComponentUnhealthy")
        elif name == constraint.NAME:
            if _phase(csv):
                continue
            _enter(api, name, "Failed", "UnsupportedOperatorGroup")
        elif change := _next_phase(csv, csvs.get(csv["spec"].get("replaces")), successor, catalog):
            _enter(api, name, *change)
        else:
            continue
        yield


def _next_phase(
    csv: Object, predecessor: Object | None, successor: Object | None, catalog: Catalog
) -> tuple[str, ...] | None:
    phase, reason = _phase(csv), csv.get("status", {}).get("reason")
    release = catalog.releases.get(csv["metadata"]["name"])
    fault = release.fault if release else ""
    if phase == "Succeeded":
        return ("Replacing", "BeingReplaced") if successor else None
    if phase == "Replacing":
        return ("Deleting", "Replaced") if successor and _phase(successor) == "Succeeded" else None
    if phase == "Pending" and reason != "RequirementsUnknown":
        # A predecessor that is not running never hands over.
        blocked = fault in ("cluster-too-old", "drops-stored-version") or (
            predecessor and _phase(predecessor) != "Replacing"
        )
        return None if blocked else ("InstallReady", "AllRequirementsMet")
    if phase == "Installing":
        return None if fault == "never-starts" else ("Succeeded", "InstallSucceeded")
    if phase == "Failed":
        return ("Pending", "NeedsReinstall") if reason == "ComponentUnhealthy" else None
    return {
        "": ("Pending", "RequirementsUnknown"),
        "Pending": ("Pending", "RequirementsNotMet", *[_TOO_OLD] * (fault == "cluster-too-old")),
        "InstallReady": ("Installing", "InstallWaiting"),
    }[phase]


def _enter(api: Api, name: str, phase: str, reason: str, unmet: str = "") -> None:
    requirement = {"group": "", "version": "v1alpha1", "kind": _CSV, "name": name, "status": "PresentNotSatisfied"}
    requirements = [{**requirement, "message": unmet}] if unmet else None
    api.set_status(
        _CSV, name, phase=phase, reason=reason, lastTransitionTime=objects.now(), requirementStatus=requirements
    )


def _phase(csv: Object) -> str:
    return str(csv.get("status", {}).get("phase", ""))
