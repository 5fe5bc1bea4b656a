"""What kustomize's name references do to the hook of kustomize/base. base/binding says how its binding comes about."""

from wavegate.gitops.model import patches
from wavegate.gitops.model.index import Indexed
from wavegate.gitops.model.manifests import Manifest, named, placed, subscriptions_in, text_at

NO_NAMESPACE = "no.namespace"
"""The namespace of the binding's subject, where kustomize is never told the hook's."""
_LOCAL = "config.kubernetes.io/local-config"
_SUBSCRIPTION = ["spec", "template", "metadata", "annotations", "wavegate/subscription"]


def is_unfinished(manifest: Manifest) -> bool:
    return manifest.kind == "ClusterRoleBinding" and text_at(manifest.data, "apiVersion").startswith("unfinished.")


def with_new_names(manifests: list[Manifest]) -> list[Manifest]:
    """Make each hook follow a Subscription that has been renamed."""
    subscriptions = Indexed(subscriptions_in(manifests))
    if not any(each.former_names for each in subscriptions):
        return manifests
    return [_following(each, subscriptions) for each in manifests]


def _following(job: Manifest, subscriptions: list[Manifest]) -> Manifest:
    name = text_at(job.data, *_SUBSCRIPTION)
    if not name or not (found := named(subscriptions, "Subscription", name, job.namespace)):
        return job
    latest = min(found, key=lambda each: each.names.index(name))
    return job.changed(patches.updated(job.data, _SUBSCRIPTION, lambda _: latest.name, create=False))


def finished(manifests: list[Manifest]) -> list[Manifest]:
    """Give what kustomize prints. The binding's name lacks its hash, as its title has the namespace anyway."""
    printed = [each for each in manifests if each.annotation(_LOCAL) in ("", "false")]
    return [_bound(each) if is_unfinished(each) else each for each in printed]


def _bound(binding: Manifest) -> Manifest:
    # It has been given the same names and namespaces as its account.
    namespace = binding.namespace or placed(NO_NAMESPACE, binding.place)
    subject = {"kind": "ServiceAccount", "name": binding.name, "namespace": namespace}
    return binding.changed(binding.data | {"apiVersion": "rbac.authorization.k8s.io/v1", "subjects": [subject]})
