"""The constraint as an API object. OLM's resolver heeds the requirements of every CSV in a namespace, in any phase."""

import json

from wavegate.kube.resources import RawObject
from wavegate.steps.approve.bundles import PROPERTIES, json_object
from wavegate.steps.approve.decision.moves import Constrain, Requirement
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Constraint
from wavegate.steps.approve.parsing import rules_in, unix_time

_PURPOSE = "wavegate/steering-for"
_VERSION_AND_RELEASE = '(p.value.version + (has(p.value.release) ? "+" + p.value.release : ""))'
"""As `versions.with_release` spells them."""


def manifest(move: Constrain, owner: RawObject | None) -> RawObject:
    purpose = {
        "subscription": move.subscription,
        "installed": move.installed,
        "pin": move.pin,
        "requires": move.summary,
    }
    properties = {"properties": [_as_property(each) for each in move.requirements]}
    metadata: RawObject = {
        "name": CONSTRAINT,
        "annotations": {_PURPOSE: json.dumps(purpose), PROPERTIES: json.dumps(properties)},
    }
    if owner:
        metadata["ownerReferences"] = [owner]
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": metadata,
        # With no install mode it is Failed, and OLM copies it nowhere.
        "spec": {
            "displayName": "wavegate's constraint, which runs nothing",
            "version": "0.0.0",
            "install": {"strategy": "deployment", "spec": {"deployments": []}},
        },
    }


def parse(raw: RawObject) -> Constraint | None:
    """None for any CSV but a constraint of ours."""
    metadata = raw["metadata"]
    purpose = json_object((metadata.get("annotations") or {}).get(_PURPOSE))
    if metadata["name"] != CONSTRAINT or not purpose:
        return None
    return Constraint(
        uid=metadata.get("uid", ""),
        subscription=str(purpose.get("subscription")),
        installed=str(purpose.get("installed")),
        pin=str(purpose.get("pin")),
        summary=str(purpose.get("requires")),
        seen=bool((raw.get("status") or {}).get("phase")),
        deleting="deletionTimestamp" in metadata,
        created_at=unix_time(metadata.get("creationTimestamp")) or 0.0,
        rules=rules_in(metadata["annotations"].get(PROPERTIES, "")),
    )


def _as_property(requirement: Requirement) -> RawObject:
    """A range cannot tell a rebuild from its base, so a CEL rule lists the versions.

    The test of the package comes first, as it spares OLM running the rule on every bundle of every catalog.
    """
    rule = (
        'properties.exists(p, p.type == "olm.package" && '
        f"p.value.packageName == {json.dumps(requirement.package)} && "
        f"{_VERSION_AND_RELEASE} in {json.dumps(requirement.versions)})"
    )
    package = {"package": {"packageName": requirement.package, "versionRange": ">=0.0.0-0"}}
    return {"type": "olm.constraint", "value": {"all": {"constraints": [package, {"cel": {"rule": rule}}]}}}
