"""Rules on what a hook must reach: its image and the API server."""

from collections.abc import Iterator
from typing import Any

from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import jobs
from wavegate.gitops.model.hooks import Root
from wavegate.gitops.model.manifests import Manifest, dig, has_labels, list_at, mapping_at, of_kind, text_at, texts_at

_DNS_PORTS = ("53", "5353")


def check(root: Root) -> Iterator[LintFinding]:
    for hook in root.hooks:
        image = jobs.image_of(hook.job)
        # With no Subscription at all, this is a base that waits for an overlay.
        if jobs.is_placeholder(image) and (root.subscriptions or not hook.intent.targets):
            message = f"{hook.job.title} has the image {image}, which names no registry; set it under `images:`"
            yield warning("placeholder-image", hook.job.at(image), message, hook.job)
        yield from _egress(hook.job, root.manifests)


def _egress(job: Manifest, manifests: list[Manifest]) -> Iterator[LintFinding]:
    labels = mapping_at(job.data, "spec", "template", "metadata", "labels")
    policies = [each for each in of_kind(manifests, "NetworkPolicy", job.namespace) if _limits_egress(each, labels)]
    if policies and not any(_may_reach_api(rule) for each in policies for rule in list_at(each.data, "spec", "egress")):
        message = (
            f"{policies[0].title} keeps {job.title} from the API server; "
            "add the network-policy component, or a policy that lets it out"
        )
        yield error("blocked-egress", policies[0].place, message, policies[0], job)


def _limits_egress(policy: Manifest, labels: dict[str, Any]) -> bool:
    spec = mapping_at(policy.data, "spec")
    types = texts_at(spec, "policyTypes")
    is_egress = "Egress" in types if types else bool(list_at(spec, "egress"))
    return is_egress and has_labels(dig(spec, "podSelector"), labels)


def _may_reach_api(rule: Any) -> bool:
    """The API server's port differs between clusters, so any but DNS's could be it."""
    ports, peers = list_at(rule, "ports"), list_at(rule, "to")
    by_port = any(
        text_at(each, "protocol") in ("", "TCP") and text_at(each, "port") not in _DNS_PORTS for each in ports
    )
    by_peer = any(mapping_at(each).keys() & {"ipBlock", "namespaceSelector"} for each in peers)
    return (by_port or not ports) and (by_peer or not peers)
