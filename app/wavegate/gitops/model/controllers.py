"""Recognises the objects that are no workload, and have some controller approve InstallPlans."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.gitops.model import policies, scripts
from wavegate.gitops.model.manifests import Manifest, dig, every_text, list_at, text_at, texts_at
from wavegate.gitops.model.scripts import ANYWHERE, ITS_OWN

_RUNS_SCRIPTS = ("tekton.dev/", "argoproj.io/", "template.openshift.io/")
_MUTATES = ("kyverno.io/", "mutations.gatekeeper.sh/")


class Order(NamedTuple):
    """What an object tells its controller to approve."""

    namespaces: tuple[str, ...]
    evidence: str
    is_certain: bool = False
    checks_pin: bool = False


def orders_in(manifest: Manifest) -> Iterator[Order]:
    version, spec = text_at(manifest.data, "apiVersion"), dig(manifest.data, "spec")
    own = manifest.namespace or ITS_OWN
    if manifest.kind == "InstallPlanApprover":
        namespaces = tuple(texts_at(spec, "targetNamespaces")) or (ANYWHERE,)
        is_on = text_at(spec, "autoApprove").lower() != "false"
        yield Order(namespaces, "has its operator approve plans", is_certain=is_on, checks_pin=True)
    elif manifest.is_olm("InstallPlan") and text_at(spec, "approved").lower() == "true":
        yield Order((own,), "is approved in git")
    elif version.startswith(_MUTATES) or manifest.kind == "MutatingAdmissionPolicy":
        if re.search(r"(?i)installplan", str(spec)) and re.search(r"\bapproved\b", str(spec)) and _mutates(manifest):
            yield Order((ANYWHERE,), "sets the approval of InstallPlans")
    elif version.startswith(_RUNS_SCRIPTS):
        for script in filter(scripts.approves, every_text(manifest.data | {"metadata": None})):
            yield Order(scripts.approves_in(script, {}, own), "holds a script that approves plans")
    else:
        for policy, action in policies.policies_in(manifest.data):
            yield from _policy(policy) if action == "enforce" else ()


def _mutates(manifest: Manifest) -> bool:
    """A Kyverno policy may only validate."""
    rules = list_at(manifest.data, "spec", "rules")
    return not rules or any(dig(each, "mutate") for each in rules)


def _policy(data: Any) -> Iterator[Order]:
    kind, spec = text_at(data, "kind"), dig(data, "spec")
    if kind == "OperatorPolicy":
        namespace = text_at(spec, "subscription", "namespace")
        if "{{" in namespace:
            namespace = ANYWHERE
        yield Order((namespace,), "has the policy controller approve plans", is_certain=bool(namespace))
    elif kind == "ConfigurationPolicy":
        if any(re.search(r"(^|kind: *)InstallPlan\b", each) for each in every_text(spec)):
            yield Order((ANYWHERE,), "enforces an InstallPlan's fields")
        elif any(map(scripts.approves, every_text(spec))):
            yield Order((ANYWHERE,), "holds a script that approves plans")
