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
_USUAL_WAVES = range(-20, 21)
_LATE_WAVE = 1_000_000
_NEXT_WAVE_OPENING = """\
# Made by `make generate`. Do not edit.
# Puts the ConfigMap of base/after.yaml in the wave after the Subscription's, or in a very late one if that is unusual.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
"""
_NEXT_WAVE = """\
  - target: {{kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: {selector}}}
    patch: '[{{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "{wave}"}}]'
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
        "kustomize/internal/next-wave/kustomization.yaml": _next_wave(),
        # A chart can read no file outside its own folder.
        "charts/wavegate/base.yaml": _header("kustomize/base") + for_chart,
        "charts/wavegate/steering-policy.yaml": policy,
    }


def _next_wave() -> str:
    """kustomize cannot add, so each usual wave has a patch of its own."""
    patches = [_NEXT_WAVE.format(selector="wavegate/after", wave=_LATE_WAVE)]
    for wave in _USUAL_WAVES:
        patches.append(_NEXT_WAVE.format(selector=f"wavegate/after=wave_{wave}", wave=wave + 1))
    return _NEXT_WAVE_OPENING + "".join(patches)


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
