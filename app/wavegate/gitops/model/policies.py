"""The Subscriptions that the policies of Open Cluster Management (ACM) declare."""

import contextlib
from collections.abc import Iterator
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.gitops.model.files import documents_in
from wavegate.gitops.model.manifests import OLM_GROUP, UNKNOWN, Manifest, dig, list_at, mapping_at, text_at, texts_at


def policies_in(data: Any, action: str = "") -> Iterator[tuple[Any, str]]:
    """Give each policy that is in force, with its remediationAction. A Policy's overrides that of its templates."""
    spec = dig(data, "spec")
    is_policy = text_at(data, "apiVersion").startswith("policy.open-cluster-management.io/")
    if is_policy and text_at(spec, "disabled").lower() != "true" and not _forbids(spec):
        action = action or text_at(spec, "remediationAction").lower()
        yield data, action
        for template in list_at(spec, "policy-templates"):
            yield from policies_in(dig(template, "objectDefinition"), action)


def _forbids(spec: Any) -> bool:
    return text_at(spec, "complianceType").lower() == "mustnothave"


def subscriptions_declared_by(manifest: Manifest) -> Iterator[Manifest]:
    for policy, _ in policies_in(manifest.data):
        spec = dig(policy, "spec")
        declared = [_of_operator_policy(spec)] if text_at(policy, "kind") == "OperatorPolicy" else _of_templates(spec)
        for each in (manifest._replace(data=data, source=None) for data in declared):
            # One with no package only checks the status of a Subscription that something else makes.
            if each.is_olm("Subscription") and text_at(each.data, "spec", "name"):
                yield each


def _of_operator_policy(spec: Any) -> dict[str, Any]:
    own, versions = mapping_at(spec, "subscription"), texts_at(spec, "versions")
    if versions or text_at(spec, "upgradeApproval") == "None":
        # Its controller approves each listed version, and no other.
        pin = [own.get("startingCSV"), *versions][-1]
        own = own | {"installPlanApproval": "Manual", "startingCSV": pin}
    return _subscription(own)


def _of_templates(spec: Any) -> list[dict[str, Any]]:
    templates = list_at(spec, "object-templates")
    if "Subscription" in (raw := text_at(spec, "object-templates-raw")):
        templates = [{"objectDefinition": _subscription({"name": UNKNOWN})}]
        with contextlib.suppress(UsageError, IndexError):
            templates = list_at(documents_in(raw.encode(), "")[0])
    return [mapping_at(each, "objectDefinition") for each in templates if not _forbids(each)]


def _subscription(spec: dict[str, Any]) -> dict[str, Any]:
    metadata = {"name": spec.get("name"), "namespace": spec.get("namespace")}
    return {"apiVersion": f"{OLM_GROUP}/v1alpha1", "kind": "Subscription", "metadata": metadata, "spec": spec}
