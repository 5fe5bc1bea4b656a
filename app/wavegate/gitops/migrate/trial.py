"""Tries a change in memory on every root that includes it, and says what it would break."""

import os
from collections import Counter
from collections.abc import Collection

from wavegate.core.results import Level
from wavegate.gitops.lint import subjects
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.lint.judging import judge
from wavegate.gitops.migrate.neighbourhood import Neighbourhood
from wavegate.gitops.migrate.replacing import RENDERED
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import Manifest, is_manual, pin_of
from wavegate.gitops.model.roots import Root, root_of

_BETWEEN_PARTS = ("two-hooks", "blocked-egress")


def new_problem(roots: list[Build], near: Neighbourhood, files: Files, strict: Collection[str] = ()) -> str:
    """Empty if there is none. The findings named in `strict` count though they are only warnings."""
    rebuilt = []
    for before in roots:
        after = build(files, before.root, only=before.only)
        if gap := next((each for each in after.unevaluated if each.fails_kustomize), None):
            return f"{gap.what} at {gap.place} would fail"
        old_titles = {each.title for each in before.manifests}
        added = [each for each in after.manifests if each.title not in old_titles]
        if mistakes := [each for each in after.component_errors if each not in before.component_errors]:
            return mistakes[0][1]
        if stray := after.stray_patches[len(before.stray_patches) :]:
            return f"the patch at {stray[0]} would also change the hook"
        root = root_of(after)
        problem = (
            _taken_elsewhere(added, after, roots, near)
            or _stale_copy(added, after, root)
            or _new_error(added, before, after, root, strict)
        )
        if problem:
            return problem
        rebuilt.append(after)
    if twice := _duplicates(rebuilt) - _duplicates(roots):
        return "{} would hold {} twice".format(*min(twice))
    return ""


def errors_of_the_whole(before: Build, files: Files) -> list[Finding]:
    """List lint's new errors in a root whose parts were tried one by one, such as an approver that stays in one."""
    after = build(files, before.root)
    errors = _errors(after, root_of(after), ())
    known = {(each.name, each.message) for each in _errors(before, root_of(before), ())} if errors else set()
    return [each for each in errors if each.name in _BETWEEN_PARTS and (each.name, each.message) not in known]


def _taken_elsewhere(added: list[Manifest], after: Build, roots: list[Build], near: Neighbourhood) -> str:
    for each in added:
        # The component's Job is named after its Subscription, so a twin of it is the same operator on another cluster.
        is_rendered_job = each.kind == "Job" and each.namespace and os.path.basename(each.place.file) == RENDERED
        if not (is_rendered_job or after.only):
            continue
        for other in (one for one in near.deploying(each.title) if one not in roots):
            if other.root == after.root:
                return f"{after.root} would hold {each.title} twice"
            if is_rendered_job:
                twin = next(one for one in other.manifests if one.title == each.title)
                return f"{each.title} would also be deployed from {twin.place}"
    return ""


def _stale_copy(added: list[Manifest], after: Build, root: Root) -> str:
    """Not left to lint's errors, which a gap in the build turns into warnings."""
    titles = {each.title for each in added}
    for target in (target for hook in root.hooks if hook.job.title in titles for target in hook.intent.targets):
        covered = target.chosen_from(root.subscriptions)
        if not covered or set(target.expected) - {pin_of(each) for each in covered if is_manual(each)}:
            return f"{after.root} would change Subscription {target.name} after the hook has copied from it"
    return ""


def _new_error(added: list[Manifest], before: Build, after: Build, root: Root, strict: Collection[str]) -> str:
    new = _errors(after, root, strict)
    known = Counter(each.name for each in _errors(before, root_of(before), strict)) if new else Counter()
    new_jobs = subjects.by_title([each for each in added if each.kind == "Job"])
    for finding in new:
        known[finding.name] -= 1
        # That the old Job had the same fault does not excuse the new one.
        if known[finding.name] < 0 or subjects.named_in(finding, new_jobs):
            return f"{after.root} would have {finding.name}: {finding.message}"
    return ""


def _errors(one: Build, root: Root, strict: Collection[str]) -> list[Finding]:
    return [each for each in judge(one, root, []) if each.level is Level.FAIL or each.name in strict]


def _duplicates(builds: list[Build]) -> set[tuple[str, str]]:
    """Give each root and title that would make kustomize fail. The parts of one root count together."""
    counts = Counter((one.root, each.title) for one in builds for each in one.manifests)
    return {key for key, count in counts.items() if count > 1}
