"""Argo CD's and Helm's order: when an object is applied, when a hook is deleted, and the annotations that say so."""

import re
from enum import IntEnum
from typing import NamedTuple

from wavegate.gitops.model.manifests import Manifest

HOOK = "argocd.argoproj.io/hook"
WAVE = "argocd.argoproj.io/sync-wave"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
HELM_HOOK = "helm.sh/hook"
HELM_WEIGHT = "helm.sh/hook-weight"
HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"

SKIP_DRY_RUN = "SkipDryRunOnMissingResource=true"

HELM_TIMEOUT = 300
"""How many seconds Helm waits for a hook, unless told otherwise."""

_HELM_PHASES = {f"{when}-{what}": f"{when.title()}Sync" for when in ("pre", "post") for what in ("install", "upgrade")}
_HELM_POLICIES = {
    "BeforeHookCreation": "before-hook-creation",
    "HookSucceeded": "hook-succeeded",
    "HookFailed": "hook-failed",
}


class SyncPhase(IntEnum):
    PreSync = 0
    Sync = 1
    PostSync = 2


class Moment(NamedTuple):
    """A point in a sync. Earlier ones compare as less."""

    phase: SyncPhase
    wave: int

    @property
    def next_wave(self) -> "Moment":
        return self._replace(wave=self.wave + 1)

    def __str__(self) -> str:
        return f"wave {self.wave}" if self.phase is SyncPhase.Sync else f"{self.phase.name} wave {self.wave}"


def _words(annotation: str) -> list[str]:
    return annotation.replace(",", " ").split()


def sync_options(manifest: Manifest) -> list[str]:
    return _words(manifest.annotation(SYNC_OPTIONS))


def is_wave(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,18}", text))


def is_hook(manifest: Manifest) -> bool:
    return bool(manifest.annotation(HOOK) or manifest.annotation(HELM_HOOK))


def moment_of(manifest: Manifest) -> Moment | None:
    """Say when Argo CD first applies an object. Return None for what a sync that goes well never applies."""
    named = _words(manifest.annotation(HOOK)) or [
        _HELM_PHASES.get(each, each) for each in _words(manifest.annotation(HELM_HOOK))
    ]
    phases = [phase for phase in SyncPhase if phase.name in (named or [SyncPhase.Sync.name])]
    waves = [int(text) for key in (WAVE, HELM_WEIGHT) if is_wave(text := manifest.annotation(key))]
    return Moment(phases[0], next(iter(waves), 0)) if phases else None


def helm_weight_of(manifest: Manifest) -> int | None:
    """Return the weight by which Helm orders this hook among others, or None if Helm takes it for no hook."""
    if not manifest.annotation(HELM_HOOK):
        return None
    return int(text) if is_wave(text := manifest.annotation(HELM_WEIGHT)) else 0


def delete_policies(manifest: Manifest) -> set[str]:
    """Argo CD adds Helm's policies to its own. All are returned by Argo CD's names."""
    helm = {each.title().replace("-", "") for each in _words(manifest.annotation(HELM_DELETE_POLICY))}
    return {*_words(manifest.annotation(DELETE_POLICY)), *helm} or {"BeforeHookCreation"}


def annotations_for(moment: Moment, helm_weight: int | None, *, is_job: bool) -> dict[str, str]:
    """Annotate a hook's Job, or an object that the Job needs. `helm_weight` is the Job's, or None without Helm."""
    wave = {WAVE: str(moment.wave)}
    # Outside the Sync phase, what the Job needs must be hooks too: before it, plain resources do not exist yet.
    if not is_job and moment.phase is SyncPhase.Sync:
        return wave
    # The Job stays for its log. Its permissions go.
    policies = ["BeforeHookCreation"] if is_job else list(_HELM_POLICIES)
    found = {HOOK: moment.phase.name, DELETE_POLICY: ",".join(policies), **wave}
    if helm_weight is not None:
        found[HELM_HOOK] = (
            "pre-install,pre-upgrade" if moment.phase is SyncPhase.PreSync else "post-install,post-upgrade"
        )
        found[HELM_WEIGHT] = str(helm_weight if is_job else helm_weight - 1)
        found[HELM_DELETE_POLICY] = ",".join(_HELM_POLICIES[each] for each in policies)
        if is_job:
            found["helm.sh/hook-output-log-policy"] = "hook-failed,hook-succeeded"
    return found
