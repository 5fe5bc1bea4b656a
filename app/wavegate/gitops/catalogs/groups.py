"""Whether a version supports the namespaces that the repository's OperatorGroup gives it."""

from collections.abc import Sequence

from wavegate.gitops.catalogs.model import Release
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Manifest, mapping_at, texts_at
from wavegate.steps.approve.decision.plan_checks import install_mode

_WITH_GLOBAL_OPERATORS = ("openshift-operators", "operators")


def group_of(operator: Operator, builds: Sequence[Build]) -> Manifest | None:
    """Find its OperatorGroup: in its own root, or else the only one that any root brings to its namespace."""
    namespace = operator.subscription.namespace
    groups = [each for each in operator.build.manifests if each.is_olm("OperatorGroup")]
    found = [each for each in groups if each.namespace == namespace]
    found = found or [each for each in groups if not (each.namespace and namespace)]
    if not found and namespace:
        everywhere = (each for build in builds for each in build.manifests if each.is_olm("OperatorGroup"))
        found = [each for each in everywhere if each.namespace == namespace]
    if not found and namespace in _WITH_GLOBAL_OPERATORS:
        return Manifest({"metadata": {"name": "global-operators"}}, operator.subscription.place)
    return found[0] if found and all(each.data == found[0].data for each in found) else None


def misfit(release: Release, group: Manifest | None, namespace: str) -> str:
    """Continue a sentence that starts with the CSV. Empty if it fits, or if only the cluster can tell."""
    supported = release.needs.install_modes
    if group is None or supported is None:
        return ""
    watched = tuple(dict.fromkeys(texts_at(group.data, "spec", "targetNamespaces")))
    if not watched and any(mapping_at(group.data, "spec", "selector").values()):
        return ""
    # With no namespace given, the operator may go to a watched one or to any other.
    homes = [namespace] if namespace else ["", *watched[:1]]
    details = [install_mode.misfit(group.name, home, watched or ("",), supported) for home in homes]
    return details[0] if all(details) else ""
