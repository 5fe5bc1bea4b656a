"""Says in which overlays a finding holds, where its place is in a base that others use without that fault."""

from collections import Counter

from wavegate.core.text import listing
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.model.files import folder_of
from wavegate.gitops.model.kustomize import Build


def named(by_build: dict[Build, list[Finding]]) -> list[Finding]:
    users = Counter(file for build in by_build for file in build.input_files)
    holders: dict[object, dict[str, None]] = {}
    for build, findings in by_build.items():
        for each in findings:
            holders.setdefault(each.identity, {})[folder_of(build.root)] = None
    found = []
    for each in (finding for findings in by_build.values() for finding in findings):
        folders = holders[each.identity]
        is_partial = len(folders) < users[each.place.file]
        found.append(each._replace(overlays=f" (in {listing(folders, limit=3)})") if is_partial else each)
    return found
