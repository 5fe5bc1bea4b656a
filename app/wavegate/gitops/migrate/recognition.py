"""Whether an approver Job is a known one, so that nothing is lost by replacing it."""

import hashlib
import re
from collections.abc import Collection
from typing import Any

from wavegate.core.text import listing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import other_scripts
from wavegate.gitops.model import jobs, scripts
from wavegate.gitops.model.manifests import Manifest, dig, list_at, mapping_at, text_at
from wavegate.gitops.model.ordering import DELETE_POLICY, HOOK, WAVE, SyncPhase

_DIGEST = "43d68097eb4b31065e734ac93bd4bc9c83069fd42b97aae9ada858384ac376c7"
"""The SHA-256 of what `_commands` leaves of the known script."""

_CATALOG_DIGESTS = (
    "a2b42887d9d5b2ec65cc57a59e8dac10f6b812d9bac68876ada443b3c17a9a9c",
    "55d901b49cf9413b8e7ed80187dd6eb1ae22bf067288b22e1a5d56bcfed6ca79",
    "d94c63eadb8ec376d2e25683b73ad39bc5b24a1953686f63cb6ef810dad74f47",
    "3959c30c62626a987bf5240d245fa9cb990177a79bb4d4293f6fd8e4aa25c92f",
)
"""The same for the versions of the script in redhat-cop's gitops-catalog, which names no Subscription."""

_JOB_KEYS = (
    "template",
    "parallelism",
    "completions",
    "completionMode",
    "suspend",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "activeDeadlineSeconds",
)
_POD_KEYS = (
    "containers",
    "restartPolicy",
    "activeDeadlineSeconds",
    "serviceAccount",
    "serviceAccountName",
    "automountServiceAccountToken",
    "enableServiceLinks",
    "terminationGracePeriodSeconds",
    "securityContext",
)
_POD_DEFAULTS = {"schedulerName": "default-scheduler", "dnsPolicy": "ClusterFirst"}
_CONTAINER_KEYS = (
    "name",
    "image",
    "imagePullPolicy",
    "command",
    "args",
    "env",
    "resources",
    "securityContext",
    "terminationMessagePath",
    "terminationMessagePolicy",
)
_PLAIN_ECHO = re.compile(r"""echo(?: (?:"[^"`\\]*"|[\w:,.!-]+))*""")


def _commands(script: str) -> str:
    """Strip a script of what changes no outcome: layout, comments, and messages that run nothing."""
    kept = []
    for line in script.splitlines():
        command = re.sub(r"""^((?:[^"'#]|"[^"]*"|'[^']*')*?)(?:^| )#.*""", r"\1", " ".join(line.split()))
        if command and ("$(" in command or not _PLAIN_ECHO.fullmatch(command)):
            kept.append(command)
    return "\n".join(kept)


def subscription_named_by(job: Manifest) -> str:
    """Empty for a Job that approves for all. Raises EditError unless every part of it is understood."""
    pod = jobs.pod_of(job)
    if len(list_at(pod, "containers")) != 1 or pod.get("initContainers"):
        raise EditError("it has further containers")
    [container] = pod["containers"]
    is_known = has_known_script(job)
    if not is_known:
        _check_only_approves(job, container)
    _only(dig(job.data, "spec"), _JOB_KEYS)
    _only({key: value for key, value in pod.items() if _POD_DEFAULTS.get(key) != value}, _POD_KEYS)
    _only(container, _CONTAINER_KEYS)
    _only(dig(job.data, "spec", "template", "metadata"), ("labels", "name"), "pod ")
    annotations = mapping_at(job.data, "metadata", "annotations")
    steering = {key: value for key, value in annotations.items() if key.startswith(("argocd.argoproj.io/", "helm.sh/"))}
    _only(steering, (HOOK, WAVE, DELETE_POLICY))
    if job.annotation(HOOK) not in ("", *SyncPhase.__members__):
        raise EditError("it does not run once in each sync")

    variables = {text_at(each, "name"): each for each in list_at(container, "env")}
    if not is_known:
        return ""
    _only(variables, ("SUBSCRIPTION", "NAMESPACE", "SLEEP"), "the variable ")
    if _digest(jobs.words_of(container)[-1]) != _DIGEST:
        return ""
    namespace = variables.get("NAMESPACE")
    from_pod = text_at(namespace, "valueFrom", "fieldRef", "fieldPath") == "metadata.namespace"
    if not from_pod and dig(namespace, "value") != job.namespace:
        raise EditError("its NAMESPACE is not the Job's own")
    if not (name := text_at(variables.get("SUBSCRIPTION"), "value")):
        raise EditError("its SUBSCRIPTION is not written out")
    return name


def has_known_script(job: Manifest) -> bool:
    *shell, script = jobs.words_of(jobs.pod_of(job)["containers"][0]) or [""]
    is_bash = re.fullmatch(r"(/usr)?(/bin/)?bash -c", " ".join(shell))
    return bool(is_bash) and _digest(script) in (_DIGEST, *_CATALOG_DIGESTS)


def subscriptions_read_by(job: Manifest) -> set[str]:
    """For a Job with a script of its own, which is known to only approve."""
    [container] = jobs.containers_of(job)
    variables = jobs.environment_of(job, container, []).values
    return other_scripts.subscriptions_read_by(jobs.words_of(container)[-1], variables)


def _check_only_approves(job: Manifest, container: Any) -> None:
    differs = "its script differs from the known ones"
    *shell, script = jobs.words_of(container) or [""]
    if not re.fullmatch(r"(/usr)?(/bin/)?(ba)?sh -[eux]*c[eux]*", " ".join(shell)):
        raise EditError(differs)
    names = " ".join(text_at(each, "name") for each in list_at(container, "env"))
    if found := other_scripts.REDIRECTING_VARIABLES.search(names):
        raise EditError(f"{differs}, and it sets {found[0]}")
    if more := other_scripts.what_else_it_does(script):
        raise EditError(f"{differs}, and {more}")
    own = job.namespace or scripts.ITS_OWN
    if scripts.acts_in(script, jobs.environment_of(job, container, []).values, own) != (own,):
        raise EditError(f"{differs}, and may approve in another namespace")


def _digest(script: str) -> str:
    return hashlib.sha256(_commands(script).encode()).hexdigest()


def _only(fields: Any, known: Collection[str], kind: str = "") -> None:
    if extra := [key for key, value in mapping_at(fields).items() if key not in known and value]:
        raise EditError(f"it sets {kind}{listing(extra)}, which would be lost")
