"""Tries a change in memory on every root that includes it, and says what it would break."""

from collections import Counter

from wavegate.core.results import Level
from wavegate.gitops.lint import subjects
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.lint.judging import judge
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.roots import root_of

_BETWEEN_PARTS = ("two-hooks", "blocked-egress")
_UNACCEPTABLE = (
    "hooked-annotation",
    "silent-hook",
    "missing-rbac",
    "misplaced-rbac",
    "unknown-subscription",
    "wave-deadlock",
)
"""These count even as warnings, which is what a gap in the build makes of errors."""


def check(roots: list[Build], files: Files, change: str) -> None:
    """Raise LeftAloneError if these files would break one of the roots. `change` starts its message."""
    rebuilt = [build(files, each.root, only=each.only) for each in roots]
    for before, after in zip(roots, rebuilt, strict=True):
        if problem := _new_failure(before, after) or _new_error(before, after):
            raise LeftAloneError(f"{change}, {problem}")
    if twice := _duplicates(rebuilt) - _duplicates(roots):
        raise LeftAloneError("{}, {} would hold {} twice".format(change, *min(twice)))


def _new_failure(before: Build, after: Build) -> str:
    if gap := next((each for each in after.unevaluated if each.fails_kustomize), None):
        return f"{gap.what} at {gap.place} would fail"
    if mistakes := [each for each in after.component_errors if each not in before.component_errors]:
        return mistakes[0][1]
    if stray := after.stray_patches[len(before.stray_patches) :]:
        return f"the patch at {stray[0]} would also change the hook"
    return ""


def errors_of_the_whole(before: Build, files: Files) -> list[Finding]:
    """List lint's new errors in a root whose parts were tried one by one, such as an approver that stays in one."""
    after = build(files, before.root)
    errors = [each for each in _findings(after) if each.level is Level.FAIL and each.name in _BETWEEN_PARTS]
    known = {(each.name, each.message) for each in _findings(before)} if errors else set()
    return [each for each in errors if (each.name, each.message) not in known]


def _new_error(before: Build, after: Build) -> str:
    new = list(filter(_is_grave, _findings(after)))
    if not new:
        return ""
    # The change may close a gap, and so make sure of a fault that was there all along.
    known = Counter(each.name for each in _findings(before) if _is_grave(each) or each.doubt)
    old_titles = {each.title for each in before.manifests}
    new_jobs = subjects.by_title(
        [each for each in after.manifests if each.kind == "Job" and each.title not in old_titles]
    )
    for finding in new:
        known[finding.name] -= 1
        # That the old Job had the same fault does not excuse the new one.
        if known[finding.name] < 0 or subjects.named_in(finding, new_jobs):
            return f"{after.root} would have {finding.name}: {finding.message}"
    return ""


def _findings(one: Build) -> list[Finding]:
    return judge(one, root_of(one), [])


def _is_grave(finding: Finding) -> bool:
    return finding.level is Level.FAIL or (finding.level is Level.WARN and finding.name in _UNACCEPTABLE)


def _duplicates(builds: list[Build]) -> set[tuple[str, str]]:
    """Give each root and title that would make kustomize fail. The parts of one root count together."""
    counts = Counter((one.root, each.title) for one in builds for each in one.manifests)
    return {key for key, count in counts.items() if count > 1}
