"""Recognises whatever approves InstallPlans besides wavegate, by what it runs and by what it may do."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.gitops.model import jobs
from wavegate.gitops.model.manifests import (
    OLM_GROUP,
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

ANYWHERE = ""

_WELL_KNOWN = re.compile(r"(?i)install-?plans?[-_](incremental-)?approv|approve[-_]install-?plan|operators-installer")
_CATALOG_JOB = re.compile(r"github\.com[/:]redhat-cop/gitops-catalog(\.git)?/+installplan-approver/base/?(\?.*)?$")
_WRITES = re.compile(r"patch|apply|replace|edit|update")
_NAMESPACE_FLAG = re.compile(r"""\b(?:oc|kubectl)\b[^\n|;]*?\s(?:-n|--namespace)[ =]+["']?([^\s"'`)|;]+)""")
_POD_PATHS = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
    **dict.fromkeys(
        ("Job", "Deployment", "DeploymentConfig", "StatefulSet", "DaemonSet"), ("spec", "template", "spec")
    ),
}


class Approver(NamedTuple):
    title: str
    place: Place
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

    def reaches(self, namespace: str) -> bool:
        return any(may_share_namespace(each, namespace) for each in self.namespaces)


def approvers_in(manifests: list[Manifest]) -> list[Approver]:
    found: list[Approver] = []
    rights = _Rights(manifests)
    for each in manifests:
        if each.kind in _POD_PATHS:
            found += filter(None, [_workload(each, manifests, rights)])
        else:
            found += _controller(each, each.data)
    return found


def is_catalog_job(reference: str) -> bool:
    """Say whether a URL is that of the approver in redhat-cop's gitops-catalog."""
    return bool(_CATALOG_JOB.search(reference))


def named_by(reference: str, place: Place, namespace: str) -> Approver | None:
    """Recognise a remote resource or a chart by its name, as it cannot be read."""
    if is_catalog_job(reference):
        return Approver(reference, place, (namespace,), "is redhat-cop's Job, which approves every plan")
    if _WELL_KNOWN.search(reference):
        return Approver(reference, place, (namespace,), "has an approver's name, and was not read", is_certain=False)
    return None


def _workload(workload: Manifest, manifests: list[Manifest], rights: "_Rights") -> Approver | None:
    pod = mapping_at(workload.data, *_POD_PATHS[workload.kind])
    # What reads a Job's pod can then read any.
    as_job = workload._replace(data=workload.data | {"spec": {"template": {"spec": pod}}})
    containers = [*list_at(pod, "containers"), *list_at(pod, "initContainers")]
    scripts = [_script(as_job, each, manifests) for each in containers]
    ours = jobs.wavegate_container(workload._replace(data=as_job.data | {"kind": "Job"}))
    for container, script in zip(containers, scripts, strict=True):
        if evidence := _what_it_runs(container, script, is_ours=container is ours):
            values = jobs.environment_of(as_job, container, manifests).values
            namespaces = _namespaces(script, values, workload.namespace)
            checks_pin = "startingcsv" in script.lower() or any("CSV" in name for name in values)
            if workload.kind != "Job":
                namespaces += rights.namespaces_of(as_job, by_wildcard=False)
            job = workload if workload.kind == "Job" else None
            return Approver(workload.title, workload.place, namespaces, evidence, True, checks_pin, job, container)
    if ours and workload.kind == "Job":
        return None
    # Argo CD and most operators may write anything, so that alone counts only for a task whose commands are hidden.
    is_hidden_task = workload.kind in ("Job", "CronJob", "Pod") and any(map(_is_hidden, scripts))
    if namespaces := rights.namespaces_of(as_job, by_wildcard=is_hidden_task):
        evidence = f"runs as ServiceAccount {jobs.account_of(as_job)}, which may write InstallPlans"
        return Approver(workload.title, workload.place, namespaces, evidence, is_certain=False)
    return None


def _script(job: Manifest, container: Any, manifests: list[Manifest]) -> str:
    """Join a container's command with the variables and the mounted files that it names."""
    command = " ".join(jobs.words_of(container))
    parts = [command]
    parts += [text_at(each, "value") for each in list_at(container, "env") if text_at(each, "name") in command]
    if mounts := [text_at(each, "mountPath") for each in list_at(container, "volumeMounts")]:
        for word in dict.fromkeys(re.findall(r"[-\w./]+", command)):
            # A script may be started from its own folder, after a cd.
            paths = [word] if word.startswith("/") else [posixpath.join(each, word) for each in ("", *mounts)]
            for path in paths if "." in word or "/" in word else ():
                for volume, inside in jobs.mounted_at(path, job, container):
                    contents = jobs.contents_of(volume, inside, job, manifests)
                    parts += [each.decode(errors="replace") for each in contents]
                parts.append(jobs.mounted_file(path, job, container, manifests) or "")
    return "\n".join(dict.fromkeys(parts))


def _what_it_runs(container: Any, script: str, *, is_ours: bool) -> str:
    text = re.sub(r"(?m)^\s*#.*", "", script.lower())
    if re.search(r"install_?plan|\bpatch ip\b", text) and "approved" in text and _WRITES.search(text):
        return "runs a script that approves InstallPlans"
    programs = [text_at(container, "image"), *re.findall(r"\S+\.(?:py|sh)\b", " ".join(jobs.words_of(container)))]
    if not is_ours and (known := next((each for each in programs if _WELL_KNOWN.search(each)), "")):
        return f"runs {known}"
    return ""


def _is_hidden(script: str) -> bool:
    return not re.search(r"\b(oc|kubectl)\s", script) or "installplan" in script.lower()


def _namespaces(script: str, values: dict[str, str], own: str) -> tuple[str, ...]:
    found = []
    for word in _NAMESPACE_FLAG.findall(script):
        name = word.strip("${}(")
        if "$" not in word:
            found.append(word)
        elif name in values:
            found += values[name].replace(",", " ").split() or [own]
        else:
            assigned = set(re.findall(rf"""\b{re.escape(name)}=["']?([^\s"';]*)""", script))
            found += [each if re.fullmatch(r"[-a-z0-9]+", each) else ANYWHERE for each in assigned or [ANYWHERE]]
    if re.search(r"\b(oc|kubectl)\b.*\s(-A|--all-namespaces)\b", script):
        found.append(ANYWHERE)
    return tuple(dict.fromkeys(found or [values.get("NAMESPACE") or own]))


class _Rights:
    """The bindings that let an account write InstallPlans, indexed once, as a root may hold thousands of objects."""

    def __init__(self, manifests: list[Manifest]) -> None:
        self._roles: dict[str, list[Manifest]] = {}
        self._by_account: dict[str, list[Manifest]] = {}
        for each in manifests:
            if each.kind in ("Role", "ClusterRole"):
                for name in each.names:
                    self._roles.setdefault(name, []).append(each)
            elif each.kind == "ServiceAccount":
                for name in each.names:
                    self._by_account.setdefault(name, []).append(each)
            elif each.kind in ("RoleBinding", "ClusterRoleBinding"):
                for subject in list_at(each.data, "subjects"):
                    self._by_account.setdefault(text_at(subject, "name"), []).append(each)

    def namespaces_of(self, job: Manifest, *, by_wildcard: bool) -> tuple[str, ...]:
        account = jobs.account_of(job)
        bindings = jobs.bindings_of(account, job.namespace, self._by_account.get(account, []))
        granting = [each for each in bindings if self._grants(each, by_wildcard=by_wildcard)]
        return tuple(dict.fromkeys(each.namespace if each.kind == "RoleBinding" else ANYWHERE for each in granting))

    def _grants(self, binding: Manifest, *, by_wildcard: bool) -> bool:
        name = text_at(binding.data, "roleRef", "name")
        role = jobs.role_of(binding, self._roles.get(name, []))
        if role is None:
            return bool(re.search("install-?plan", name)) or (by_wildcard and name == "cluster-admin")
        for rule in list_at(role.data, "rules"):
            groups, resources, verbs = (set(texts_at(rule, key)) for key in ("apiGroups", "resources", "verbs"))
            covers_plans = "installplans" in resources or ("*" in resources and (by_wildcard or OLM_GROUP in groups))
            if covers_plans and groups & {OLM_GROUP, "*"} and verbs & {"patch", "update", "*"}:
                return True
        return False


def _controller(owner: Manifest, data: Any, action: str = "") -> Iterator[Approver]:
    """Find the objects that tell a controller to approve. A Policy's remediationAction overrides its templates'."""
    kind, spec = text_at(data, "kind"), dig(data, "spec")
    if kind == "InstallPlanApprover":
        namespaces = tuple(texts_at(spec, "targetNamespaces")) or (ANYWHERE,)
        yield Approver(owner.title, owner.place, namespaces, "has its operator approve plans", checks_pin=True)
    if not text_at(data, "apiVersion").startswith("policy.open-cluster-management.io/"):
        return
    action = action or text_at(spec, "remediationAction").lower()
    for template in list_at(spec, "policy-templates"):
        yield from _controller(owner, dig(template, "objectDefinition"), action)
    if action != "enforce" or text_at(spec, "complianceType").lower() == "mustnothave":
        return
    if kind == "OperatorPolicy":
        namespace = text_at(spec, "subscription", "namespace")
        evidence = "has the policy controller approve plans"
        yield Approver(owner.title, owner.place, (namespace,), evidence, is_certain=bool(namespace))
    elif kind == "ConfigurationPolicy" and any(re.search(r"(^|kind: *)InstallPlan\b", t) for t in every_text(spec)):
        yield Approver(owner.title, owner.place, (ANYWHERE,), "enforces an InstallPlan's fields", is_certain=False)
