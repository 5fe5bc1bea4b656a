"""Recognises whatever approves InstallPlans besides wavegate, by what it runs and by what it may do."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from wavegate.gitops.model import jobs, policies, rights, scripts
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    dig,
    every_text,
    list_at,
    mapping_at,
    may_share_namespace,
    text_at,
    texts_at,
)
from wavegate.gitops.model.scripts import ANYWHERE, ITS_OWN

_WELL_KNOWN = re.compile(r"(?i)install-?plans?[-_](incremental-)?approv|approve[-_]install-?plan|operators-installer")
_TEMPLATED_KINDS = (
    "Job",
    "Deployment",
    "DeploymentConfig",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "ReplicationController",
    "Rollout",
)
_POD_PATHS = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
    **dict.fromkeys(_TEMPLATED_KINDS, ("spec", "template", "spec")),
}

_RUNS_SCRIPTS = ("tekton.dev/", "argoproj.io/", "template.openshift.io/")
_MUTATES = ("kyverno.io/", "mutations.gatekeeper.sh/")


class OtherApprover(NamedTuple):
    manifest: Manifest
    namespaces: tuple[str, ...]
    """Where it approves. ANYWHERE if that is every namespace, or cannot be told."""
    evidence: str
    """How it was recognised, as words that follow its title."""
    is_certain: bool = True
    """False for what could approve, where the input does not show whether it does."""
    checks_pin: bool = False
    job: Manifest | None = None
    """Set for a Job that is seen to approve, which is judged as a hook."""
    container: Any = None
    roams: bool = False
    """Whether it is made to approve in namespaces that it does not name, wherever it is deployed."""

    @property
    def title(self) -> str:
        return self.manifest.title

    @property
    def place(self) -> Place:
        return self.manifest.place

    def reaches(self, namespace: str) -> bool:
        return any(may_share_namespace(each, namespace) for each in self.namespaces)


def approvers_in(manifests: list[Manifest], shared_roles: Collection[str] = ()) -> list[OtherApprover]:
    found: list[OtherApprover] = []
    allowed = rights.Rights(manifests, shared_roles)
    explained: set[int] = set()
    for each in manifests:
        if each.kind in _POD_PATHS:
            as_job = _as_job(each)
            found += _workload(each, as_job, manifests, allowed)
            explained.update(map(id, allowed.plan_bindings_of(as_job, by_wildcard=False)))
        elif each.kind in ("Application", "ApplicationSet"):
            found += _applications(each)
        else:
            found += _by_controller(each)
    found += filter(None, (_unexplained(each) for each in allowed.explicit if id(each) not in explained))
    return found


def _as_job(workload: Manifest) -> Manifest:
    """What reads a Job's pod can then read any."""
    if workload.kind == "Job":
        return workload
    pod = mapping_at(workload.data, *_POD_PATHS[workload.kind])
    return workload._replace(data=workload.data | {"kind": "Job", "spec": {"template": {"spec": pod}}})


def _workload(
    workload: Manifest, job: Manifest, manifests: list[Manifest], allowed: rights.Rights
) -> list[OtherApprover]:
    """Give what its scripts show, and then what its rights add to that."""
    texts = [(each, scripts.script_of(job, each, manifests)) for each in jobs.containers_of(job)]
    seen = [(text, _by_script(workload, job, each, text, manifests, allowed)) for each, text in texts]
    surest_first = sorted(((text, each) for text, each in seen if each), key=lambda pair: not pair[1].is_certain)
    if not surest_first:
        is_hook = workload.kind == "Job" and jobs.wavegate_container(job)
        return [] if is_hook else _by_rights(workload, job, [text for _, text in texts], allowed)
    script, found = surest_first[0]
    if scripts.calls_kubectl(script):
        # Its commands say where it acts, so only a binding that is made for another namespace raises a doubt.
        bindings = [each for each in allowed.plan_bindings_of(job, by_wildcard=False) if each.kind == "RoleBinding"]
    else:
        bindings = allowed.plan_bindings_of(job, by_wildcard=True)
    own = workload.namespace or ITS_OWN
    further = tuple(each for each in _reach_of(bindings) if each not in (own, ITS_OWN, *found.namespaces))
    return [found, _able(workload, job, further)] if further and not found.roams else [found]


def _by_rights(workload: Manifest, job: Manifest, texts: list[str], allowed: rights.Rights) -> list[OtherApprover]:
    if bindings := allowed.plan_bindings_of(job, by_wildcard=False):
        return [_able(workload, job, _reach_of(bindings))]
    # Argo CD and most operators may write anything, so that alone counts only for a task whose commands are hidden.
    is_hidden_task = workload.kind in ("Job", "CronJob", "Pod") and any(map(scripts.is_hidden, texts))
    if is_hidden_task and (bindings := allowed.plan_bindings_of(job, by_wildcard=True)):
        return [_able(workload, job, _reach_of(bindings))._replace(roams=False)]
    return []


def _able(workload: Manifest, job: Manifest, namespaces: tuple[str, ...]) -> OtherApprover:
    evidence = f"runs as ServiceAccount {jobs.account_of(job)}, which may write InstallPlans"
    return _located(workload, namespaces, evidence)


def _by_script(
    workload: Manifest, job: Manifest, container: Any, script: str, manifests: list[Manifest], allowed: rights.Rights
) -> OtherApprover | None:
    evidence = _what_it_runs(container, script, is_ours=container is jobs.wavegate_container(job))
    if evidence:
        hindrance = _hindrance(workload, job, allowed)
        doubt = hindrance and f"{evidence}, though {hindrance}"
    elif scripts.may_approve(script):
        doubt = "runs a script that may approve InstallPlans"
    elif scripts.makes_automatic(script):
        doubt = "runs a script that may make a Subscription Automatic"
    else:
        return None
    values = jobs.environment_of(job, container, manifests).values
    found = _located(workload, scripts.approves_in(script, values, workload.namespace or ITS_OWN), doubt or evidence)
    if doubt:
        return found
    checks_pin = scripts.reads_pin(script) or any("CSV" in name for name in values)
    own_job = workload if workload.kind == "Job" else None
    return found._replace(is_certain=True, checks_pin=checks_pin, container=container, job=own_job)


def _what_it_runs(container: Any, script: str, *, is_ours: bool) -> str:
    if scripts.approves(script):
        return "runs a script that approves InstallPlans"
    programs = [text_at(container, "image"), *re.findall(r"\S+\.(?:py|sh)\b", " ".join(jobs.words_of(container)))]
    if not is_ours and (known := next((each for each in programs if _WELL_KNOWN.search(each)), "")):
        return f"runs {known}"
    return ""


def _hindrance(workload: Manifest, job: Manifest, allowed: rights.Rights) -> str:
    """Say what keeps a script from approving as things stand."""
    spec = dig(workload.data, "spec")
    if text_at(spec, "suspend").lower() == "true" or "0" in (text_at(spec, "parallelism"), text_at(spec, "replicas")):
        return "it is suspended"
    return "no role in the input lets it" if allowed.is_denied(job) else ""


def _unexplained(binding: Manifest) -> OtherApprover | None:
    """Judge a right to write InstallPlans that no workload here uses. A pipeline or a chart may well use it."""
    accounts = [each for each in rights.accounts_in(binding) if not rights.is_argocd_controller(each)]
    others = [each for each in accounts if not each.startswith("wavegate")]
    if binding.has_our_labels or not others:
        return None
    evidence = f"lets whatever runs as {others[0]} write InstallPlans"
    return _located(binding, _reach_of([binding]), evidence)


def _applications(application: Manifest) -> Iterator[OtherApprover]:
    spec = dig(application.data, "spec", "template", "spec") or dig(application.data, "spec")
    namespace = text_at(spec, "destination", "namespace")
    for source in (dig(spec, "source"), *list_at(spec, "sources")):
        reference = text_at(source, "chart") or text_at(source, "path")
        if _WELL_KNOWN.search(reference):
            evidence = f"deploys {reference}, which has an approver's name"
            # A chart's values may name any namespace.
            is_fixed = "{{" not in namespace and not dig(source, "helm")
            yield _located(application, (namespace if is_fixed else ANYWHERE,), evidence)


def _reach_of(bindings: list[Manifest]) -> tuple[str, ...]:
    return tuple((each.namespace or ITS_OWN) if each.kind == "RoleBinding" else ANYWHERE for each in bindings)


def _by_controller(manifest: Manifest) -> Iterator[OtherApprover]:
    """Recognise an object that is no workload, and has some controller approve InstallPlans."""
    version, spec = text_at(manifest.data, "apiVersion"), dig(manifest.data, "spec")
    own = manifest.namespace or ITS_OWN
    if manifest.kind == "InstallPlanApprover":
        namespaces = tuple(texts_at(spec, "targetNamespaces")) or (ANYWHERE,)
        is_on = text_at(spec, "autoApprove").lower() != "false"
        yield _located(manifest, namespaces, "has its operator approve plans", is_certain=is_on)._replace(
            checks_pin=True
        )
    elif manifest.is_olm("InstallPlan") and text_at(spec, "approved").lower() == "true":
        yield _located(manifest, (own,), "is approved in git")
    elif version.startswith(_MUTATES) or manifest.kind == "MutatingAdmissionPolicy":
        if re.search(r"(?i)installplan", str(spec)) and re.search(r"\bapproved\b", str(spec)) and _mutates(manifest):
            yield _located(manifest, (ANYWHERE,), "sets the approval of InstallPlans")
    elif version.startswith(_RUNS_SCRIPTS):
        for script in filter(scripts.approves, every_text(manifest.data | {"metadata": None})):
            yield _located(manifest, scripts.approves_in(script, {}, own), "holds a script that approves plans")
    else:
        for policy, action in policies.policies_in(manifest.data):
            if action == "enforce":
                yield from _by_policy(manifest, policy)


def _mutates(manifest: Manifest) -> bool:
    """A Kyverno policy may only validate."""
    rules = list_at(manifest.data, "spec", "rules")
    return not rules or any(dig(each, "mutate") for each in rules)


def _by_policy(manifest: Manifest, data: Any) -> Iterator[OtherApprover]:
    kind, spec = text_at(data, "kind"), dig(data, "spec")
    if kind == "OperatorPolicy":
        namespace = text_at(spec, "subscription", "namespace")
        if "{{" in namespace:
            namespace = ANYWHERE
        yield _located(manifest, (namespace,), "has the policy controller approve plans", is_certain=bool(namespace))
    elif kind == "ConfigurationPolicy":
        if any(re.search(r"(^|kind: *)InstallPlan\b", each) for each in every_text(spec)):
            yield _located(manifest, (ANYWHERE,), "enforces an InstallPlan's fields")
        elif any(map(scripts.approves, every_text(spec))):
            yield _located(manifest, (ANYWHERE,), "holds a script that approves plans")


def _located(
    manifest: Manifest, namespaces: tuple[str, ...], evidence: str, *, is_certain: bool = False
) -> OtherApprover:
    where = tuple(dict.fromkeys(ANYWHERE if each == ITS_OWN else each for each in namespaces))
    return OtherApprover(manifest, where, evidence, is_certain, roams=ANYWHERE in namespaces)
