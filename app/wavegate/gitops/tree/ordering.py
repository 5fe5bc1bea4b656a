"""When Argo CD applies an object, and when it deletes a hook."""

import re
from typing import NamedTuple

from wavegate.gitops.tree.manifests import Manifest

HOOK = "argocd.argoproj.io/hook"
WAVE = "argocd.argoproj.io/sync-wave"
DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
HELM_HOOK = "helm.sh/hook"
HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"

PHASES = ("PreSync", "Sync", "PostSync")

_HELM_PHASES = {
    "pre-install": "PreSync",
    "pre-upgrade": "PreSync",
    "post-install": "PostSync",
    "post-upgrade": "PostSync",
}


class Moment(NamedTuple):
    phase: int
    wave: int

    def __str__(self) -> str:
        return f"wave {self.wave}" if PHASES[self.phase] == "Sync" else f"{PHASES[self.phase]} wave {self.wave}"


def words(annotation: str) -> list[str]:
    return annotation.replace(",", " ").split()


def is_wave(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,18}", text))


def is_hook(manifest: Manifest) -> bool:
    return bool(manifest.annotation(HOOK) or manifest.annotation(HELM_HOOK))


def moment_of(manifest: Manifest) -> Moment | None:
    """The first, for a hook of several phases. None for what a sync that goes well never applies."""
    named = words(manifest.annotation(HOOK)) or [
        _HELM_PHASES.get(each, each) for each in words(manifest.annotation(HELM_HOOK))
    ]
    phases = [index for index, phase in enumerate(PHASES) if phase in (named or ["Sync"])]
    waves = [int(text) for key in (WAVE, "helm.sh/hook-weight") if is_wave(text := manifest.annotation(key))]
    return Moment(phases[0], next(iter(waves), 0)) if phases else None


def delete_policies(manifest: Manifest) -> set[str]:
    helm = {each.title().replace("-", "") for each in words(manifest.annotation(HELM_DELETE_POLICY))}
    return {*words(manifest.annotation(DELETE_POLICY)), *helm} or {"BeforeHookCreation"}
