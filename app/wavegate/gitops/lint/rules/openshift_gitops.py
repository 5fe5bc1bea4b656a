"""What OpenShift GitOps's default roles may not create. Silent unless the repository shows that it is in use."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import LintFinding, warning
from wavegate.gitops.model import jobs, rights
from wavegate.gitops.model.hooks import Root
from wavegate.gitops.model.manifests import Manifest, find, mapping_at, text_at
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.shipped import MANAGED_BY, OPENSHIFT_GITOPS


def check(roots: list[Root]) -> Iterator[LintFinding]:
    manifests = [each for root in roots for each in root.manifests]
    if not any(map(_shows_use, manifests)):
        return
    grants = [each for each in manifests if _binds_a_controller(each)]
    if any(each.kind == "ClusterRoleBinding" or _labels_its_namespace(each) for each in (*grants, *_apps(manifests))):
        return
    granted = {each.namespace for each in grants}
    managers = {"openshift-operators": ""}
    for each in (each for each in manifests if each.kind == "Namespace"):
        managers[each.name] = managers.get(each.name) or text_at(each.data, "metadata", "labels", MANAGED_BY)
    for job in (each for each in manifests if jobs.wavegate_container(each) and each.namespace not in granted):
        # A Namespace that is not in the input may well have the label.
        manager = managers.get(job.namespace, OPENSHIFT_GITOPS)
        if not manager:
            message = (
                f"OpenShift GitOps may not create {job.title} by default; "
                f"label its Namespace {MANAGED_BY}: {OPENSHIFT_GITOPS}"
            )
            yield warning("argocd-rights", job.place, message, job)
        elif manager != OPENSHIFT_GITOPS:
            message = (
                f"the Argo CD in {manager}, if it is namespace-scoped, may not create the Role of {job.title}; "
                "grant it patch on InstallPlans there"
            )
            yield warning("argocd-rights", job.place, message, job)
    for root in roots:
        yield from _late_labels(root, granted)


def _late_labels(root: Root, granted: set[str]) -> Iterator[LintFinding]:
    """The GitOps operator grants the rights only once it has seen the label."""
    for hook in (each for each in root.hooks if not each.script and each.job.namespace not in granted):
        namespace = find(root.manifests, "Namespace", hook.job.namespace, "")
        if not (namespace and text_at(namespace.data, "metadata", "labels", MANAGED_BY)):
            continue
        moment = moment_of(namespace)
        if moment and hook.moment and hook.moment.phase == moment.phase and hook.moment <= moment:
            message = (
                f"{namespace.title} does not come before {hook.job.title}, so the first sync may find that OpenShift "
                f"GitOps has no rights there yet; move it and its OperatorGroup to wave {hook.moment.wave - 1}"
            )
            yield warning("argocd-rights", namespace.place, message, namespace, hook.job)


def _shows_use(manifest: Manifest) -> bool:
    if manifest.kind in ("Application", "ApplicationSet", "ArgoCD"):
        return manifest.namespace == OPENSHIFT_GITOPS
    return manifest.is_olm("Subscription") and text_at(manifest.data, "spec", "name") == "openshift-gitops-operator"


def _binds_a_controller(manifest: Manifest) -> bool:
    return any(map(rights.is_argocd_controller, rights.accounts_in(manifest)))


def _apps(manifests: list[Manifest]) -> list[Manifest]:
    return [each for each in manifests if each.kind in ("Application", "ApplicationSet")]


def _labels_its_namespace(application: Manifest) -> bool:
    spec = mapping_at(application.data, "spec", "template", "spec") or mapping_at(application.data, "spec")
    return MANAGED_BY in mapping_at(spec, "syncPolicy", "managedNamespaceMetadata", "labels")
