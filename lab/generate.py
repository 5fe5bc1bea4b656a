"""`make generate`: writes each shipped file that has its source elsewhere in the checkout."""

import textwrap

import yaml

from lab import ROOT, health
from wavegate.config import schema

_IN_CONFIG_MAP = """\
# kubectl -n argocd patch configmap argocd-cm --type merge --patch-file THIS_FILE
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.operators.coreos.com_Subscription: |
"""
_IN_RESOURCE = """\
# kubectl -n openshift-gitops patch argocd openshift-gitops --type merge --patch-file THIS_FILE
# That replaces the whole list. If the instance has other checks, add this entry to them instead.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
spec:
  resourceHealthChecks:
    - group: operators.coreos.com
      kind: Subscription
      check: |
"""


def copies() -> dict[str, str]:
    """Return the text that each generated file must have, by its path in the checkout."""
    job, rbac = _read("kustomize/base/job.yaml"), _read("kustomize/base/rbac.yaml")
    [role] = [each for each in yaml.safe_load_all(rbac) if each["kind"] == "Role"]
    for_chart = yaml.safe_dump({"job": yaml.safe_load(job), "rules": role["rules"]}, sort_keys=False, width=120)
    policy = _read("kustomize/components/steering-policy/policy.yaml")
    return {
        "manifests/job.yaml": job,
        "manifests/rbac.yaml": rbac,
        "manifests/steering/policy.yaml": policy,
        "manifests/argocd/subscription-health.yaml": _with_health_check(_IN_CONFIG_MAP, depth=4),
        "manifests/argocd/subscription-health-argocd.yaml": _with_health_check(_IN_RESOURCE, depth=8),
        "manifests/automation/config.schema.json": schema.generate(),
        # A chart can read no file outside its own folder.
        "charts/wavegate/base.yaml": _header("kustomize/base") + for_chart,
        "charts/wavegate/steering-policy.yaml": policy,
    }


def _with_health_check(opening: str, *, depth: int) -> str:
    return _header(health.SHIPPED) + opening + textwrap.indent(_read(health.SHIPPED), " " * depth)


def _header(source: str) -> str:
    return f"# Made from {source} by `make generate`. Do not edit.\n"


def _read(path: str) -> str:
    return (ROOT / path).read_text()


def main() -> None:
    for path, text in copies().items():
        (ROOT / path).write_text(text)


if __name__ == "__main__":
    main()
