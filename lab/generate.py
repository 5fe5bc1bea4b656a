"""`make generate`: writes each shipped file that has its source elsewhere in the checkout."""

import textwrap

import yaml

from lab import ROOT, config_schema, reference
from wavegate.config import removed
from wavegate.gitops import shipped
from wavegate.kube.resources import Permission
from wavegate.steps.approve import permissions

_CHECKS = {
    "subscription-health": "operators.coreos.com_Subscription",
    "application-health": "argoproj.io_Application",
}
_COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n"
_USUAL_WAVES = range(-20, 21)
_LATE_WAVE = 1_000_000
_NEXT_WAVE_OPENING = """\
# Made by `make generate`. Do not edit.
# Puts the ConfigMap of base/after.yaml in the wave after the Subscription's, or in a very late one if that is unusual.
"""
_NEXT_WAVE = """\
  - target: {{kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: {selector}}}
    patch: '[{{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "{wave}"}}]'
"""


def copies() -> dict[str, str]:
    """Return the text that each generated file must have, by its path in the checkout."""
    return {
        "manifests/job.yaml": _read("kustomize/base/job.yaml"),
        "manifests/rbac.yaml": _plain_rbac(),
        **_health_check("subscription-health"),
        **_health_check("application-health"),
        **_notifications(),
        "manifests/automation/config.schema.json": config_schema.generate(),
        "docs/reference.md": reference.page(),
        "kustomize/internal/next-wave/kustomization.yaml": _next_wave(),
        # A chart can read no file outside its own folder.
        "charts/wavegate/base.yaml": _for_chart(),
    }


def _plain_rbac() -> str:
    """What is applied to a namespace can bind the set-up's role right there, and so names no namespace."""
    account, binding = (yaml.safe_load(_read(f"kustomize/base/binding/{each}.yaml")) for each in ("account", "binding"))
    del account["metadata"]["namespace"], binding["subjects"][0]["namespace"]
    binding |= {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding"}
    binding["metadata"]["name"] += ".set-up"
    parts = [_dump(account), _read("kustomize/base/rbac.yaml"), _dump(binding)]
    return _header("kustomize/base") + "---\n".join(parts)


def _for_chart() -> str:
    """The chart fills in the namespace of each group of grants."""

    def grants(*needed: Permission) -> dict[str, list[str]]:
        return {str(each.resource): list(each.verbs) for each in needed}

    data = {
        "job": yaml.safe_load(_read("kustomize/base/job.yaml")),
        "setUpRole": shipped.SET_UP_ROLE,
        "grants": {
            "subscriptions": grants(*(each for each in permissions.OWN_ROLE if each != permissions.JOBS)),
            "release": grants(permissions.JOBS),
            "catalog": grants(permissions.BUNDLES),
            "cluster": grants(*permissions.INSPECTION),
        },
        "removed": {"replan": removed.SETTINGS["replan"], "steeringPolicy": removed.COMPONENTS["steering-policy"]},
    }
    return _header("kustomize/base and app/") + _dump(data)


def _dump(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, width=120)


def _next_wave() -> str:
    """kustomize cannot add, so each usual wave has a patch of its own."""
    waves = {"wavegate/after": _LATE_WAVE} | {f"wavegate/after=wave_{wave}": wave + 1 for wave in _USUAL_WAVES}
    patches = [_NEXT_WAVE.format(selector=selector, wave=wave) for selector, wave in waves.items()]
    return _NEXT_WAVE_OPENING + _COMPONENT + "".join(patches)


def _health_check(name: str) -> dict[str, str]:
    """In an ArgoCD resource it goes into extraConfig: a patch merges into that map, but would replace a list."""
    source = f"manifests/argocd/{name}.lua"
    entry = f"resource.customizations.health.{_CHECKS[name]}: |\n{textwrap.indent(_read(source), '  ')}"
    in_config_map = f"data:\n{textwrap.indent(entry, '  ')}"
    in_resource = f"spec:\n  extraConfig:\n{textwrap.indent(entry, '    ')}"
    return {
        f"manifests/argocd/{name}.yaml": _patch_file(source, "configmap argocd-cm", in_config_map),
        f"manifests/argocd/{name}-argocd.yaml": _patch_file(source, "argocd NAME", in_resource),
        f"kustomize/components/{name}/kustomization.yaml": _header(source)
        + "# Adds that health check to the ArgoCD resource or the argocd-cm of the kustomization that lists it.\n"
        + _COMPONENT
        + _patch_entry("{group: argoproj.io, kind: ArgoCD}", in_resource)
        + _patch_entry("{kind: ConfigMap, name: argocd-cm}", in_config_map),
    }


def _notifications() -> dict[str, str]:
    """The operator of Argo CD overwrites the ConfigMap from a resource of its own."""
    source = "manifests/argocd/notifications.yaml"
    spec = "spec:\n"
    for key, value in yaml.safe_load(_read(source))["data"].items():
        spec += f"  {key.partition('.')[0]}s:\n    {key}: |\n{textwrap.indent(value, ' ' * 6)}"
    target = "notificationsconfiguration default-notifications-configuration"
    return {"manifests/argocd/notifications-argocd.yaml": _patch_file(source, target, spec)}


def _patch_file(source: str, target: str, patch: str) -> str:
    return f"{_header(source)}# kubectl -n NAMESPACE patch {target} --type merge --patch-file THIS_FILE\n{patch}"


def _patch_entry(target: str, patch: str) -> str:
    whole = f"kind: Any\nmetadata: {{name: any}}\n{patch}"
    return f"  - target: {target}\n    patch: |\n{textwrap.indent(whole, ' ' * 6)}"


def _header(source: str) -> str:
    return f"# Made from {source} by `make generate`. Do not edit.\n"


def _read(path: str) -> str:
    return (ROOT / path).read_text()


def main() -> None:
    for path, text in copies().items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text)


if __name__ == "__main__":
    main()
