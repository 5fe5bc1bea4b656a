"""Builds the repository with every plan made in a copy, and drops the plans that would break something."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.hooking.placing import EditPlan, edits_in
from wavegate.gitops.lint.findings import LintFinding
from wavegate.gitops.lint.judging import judge
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.hooks import HookJob, hooks_for, root_of
from wavegate.gitops.model.manifests import Manifest, every_text, is_manual, list_at, may_share_namespace, text_at
from wavegate.gitops.model.repository import Repository

MAY_DEPEND_ON_AN_APPROVER = re.compile(rb"(?i)serviceaccount|NetworkPolicy")

_BETWEEN_APPLICATIONS = ("two-hooks", "blocked-egress")
_GRAVE_WARNINGS = ("missing-rbac", "misplaced-rbac", "wave-deadlock")
_ACCOUNT_AS_USER = "system:serviceaccount:"

_Fault = tuple[Iterable[str], str]
"""The kustomizations whose plans are to blame, and what they would do."""


class TrialOutcome(NamedTuple):
    after: Repository
    refused: dict[str, str]
    """The reasons, by kustomization."""
    to_do: list[Result]


def run(before: Repository, plans: Mapping[str, EditPlan]) -> TrialOutcome:
    refused: dict[str, str] = {}
    while kept := {path: plan for path, plan in plans.items() if path not in refused}:
        trial = _Trial(before, before.edited(edits_in(kept)), kept)
        if not (faults := list(trial.faults())):
            return TrialOutcome(trial.after, refused, list(dict.fromkeys(trial.to_do)))
        for paths, reason in reversed(faults):
            refused |= dict.fromkeys(paths, reason)
    return TrialOutcome(before, refused, [])


def serves(hooks: list[HookJob], subscription: Manifest) -> bool:
    """A script that names no Subscription approves an Automatic one's plans too."""
    scripted = (each for hook in hooks if hook.script for each in hook.intent.targets)
    takes_all = (not each.name and each.namespace == subscription.namespace for each in scripted)
    return bool(hooks_for(subscription, hooks)) or any(takes_all)


class _Trial:
    def __init__(self, before: Repository, after: Repository, plans: Mapping[str, EditPlan]) -> None:
        self.after, self._before, self._plans = after, before, plans
        self.to_do: list[Result] = []
        self._editors = {file: path for path, plan in plans.items() for file in plan.edits}
        self._removers = {place: path for path, plan in plans.items() for place in plan.going}

    def faults(self) -> Iterator[_Fault]:
        if self._removers:
            yield from self._unserved()
            yield from self._without_account()
        builds = self.after.roots_by_title
        for old in self._before.builds:
            if paths := self._blamed(old.files):
                yield from self._of_root(old, builds.get(old.title) or Build(old.root), paths)
        known = {each.application for each in (*self._before.builds, *self._before.failed)}
        for new in (each for each in builds.values() if each.application and each.application not in known):
            yield (
                self._blamed(new.files) or self._plans,
                f"a new Application, {new.application}, would deploy {new.root}",
            )

    def _of_root(self, old: Build, new: Build, paths: list[str]) -> Iterator[_Fault]:
        if new.failure:
            yield self._blamed([new.failure.place.file]) or paths, f"{old.title} would fail: {new.failure.cause}"
            return
        titles = {each.title for each in new.manifests}
        for each in (one for one in old.manifests if one.title not in titles and one.place not in self._removers):
            yield self._blamed([each.place.file]) or paths, f"{old.title} would lose {each.title}"
        grave = list(filter(_is_grave, judge(new, root_of(new))))
        known = set(map(_identity, judge(old, root_of(old)))) if grave else set()
        for finding in (each for each in grave if _identity(each) not in known):
            files = [each.place.file for each in finding.about]
            blamed = self._blamed(files)
            if blamed and finding.name in _BETWEEN_APPLICATIONS and not set(files) <= self._files_of(blamed):
                self.to_do.append(
                    Result(Level.WARN, f"{finding.place}: left to do", f"{finding.name}: {finding.message}")
                )
            else:
                yield blamed or paths, f"{old.title} would have {finding.name}: {finding.message}"

    def _blamed(self, files: list[str]) -> list[str]:
        return [self._editors[each] for each in files if each in self._editors]

    def _files_of(self, paths: list[str]) -> set[str]:
        known = self.after.builder.known
        return set(known.files_of(known.reached_from(known[paths[0]])))

    def _unserved(self) -> Iterator[_Fault]:
        """A Job that approves for a whole namespace may be all that an overlay's or a neighbour's operator has."""
        waiting: dict[object, list[Manifest]] = {}
        for build, root in ((each, root_of(each)) for each in self.after.builds):
            for each in (one for one in root.subscriptions if not serves(root.hooks, one)):
                for key in filter(None, (each.namespace, build.title)):
                    waiting.setdefault(key, []).append(each)
        for old in self._before.builds:
            for job, target in ((each.job, one) for each in root_of(old).hooks for one in each.intent.targets):
                near = [*waiting.get(old.title, ()), *waiting.get(target.namespace, ())]
                if job.place in self._removers and not target.name:
                    for each in [one for one in near if may_share_namespace(one.namespace, target.namespace)][:1]:
                        why = (
                            ""
                            if is_manual(each)
                            else ", whose plans need approval beside a Manual one; pin it as Manual"
                        )
                        yield (
                            [self._removers[job.place]],
                            f"nothing would approve for {each.title} at {each.place}{why}",
                        )

    def _without_account(self) -> Iterator[_Fault]:
        """An account goes wherever an overlay puts it. What names no namespace may be in any of its root."""
        going: dict[tuple[str, str], dict[str, Manifest]] = {}
        for old in self._before.builds:
            for each in (one for one in old.manifests if one.kind == "ServiceAccount" and one.place in self._removers):
                for key in product((each.namespace or old.title, old.title), each.names):
                    going.setdefault(key, {})[old.title] = each
        for build in (*self.after.builds, Build("", self.after.not_included)):
            own = {(each.namespace, each.name) for each in build.manifests if each.kind == "ServiceAccount"}
            for each, (namespace, name) in ((it, one) for it in build.manifests for one in _mentions(it)):
                if (namespace, name) not in own and (by_root := going.get((namespace or build.title, name))):
                    for account in [by_root[build.title]] if build.title in by_root else by_root.values():
                        yield (
                            [self._removers[account.place]],
                            f"{each.title} at {each.place} would lack {account.title}",
                        )


def _mentions(manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Give whatever in an object could be an account's name, with the namespace that it would be in."""
    # A Subscription names no account, though its package may be called like one.
    if manifest.is_olm("Subscription") or manifest.has_our_labels:
        return
    for subject in list_at(manifest.data, "subjects"):
        yield text_at(subject, "namespace") or manifest.namespace, text_at(subject, "name")
    passed_over = ("subjects", "roleRef") if manifest.kind == "Secret" else ("subjects", "roleRef", "metadata")
    for text in every_text(manifest.data | dict.fromkeys(passed_over)):
        namespace, _, name = text.removeprefix(_ACCOUNT_AS_USER).partition(":")
        yield (namespace, name) if text.startswith(_ACCOUNT_AS_USER) else (manifest.namespace, text)


def _is_grave(finding: LintFinding) -> bool:
    return finding.level is Level.FAIL or (finding.level is Level.WARN and finding.name in _GRAVE_WARNINGS)


def _identity(finding: LintFinding) -> tuple[str, ...]:
    """So that a fault of the old Job does not excuse the same in the new one."""
    return finding.name, *(each.title for each in finding.about)
