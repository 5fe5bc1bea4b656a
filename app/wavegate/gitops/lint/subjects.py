"""Tells which objects a finding is about. A rule names each of them by its title."""

from itertools import pairwise

from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.model.manifests import Manifest

Titles = dict[str, list[Manifest]]


def by_title(manifests: list[Manifest]) -> Titles:
    titles: Titles = {}
    for each in manifests:
        titles.setdefault(each.title, []).append(each)
    return titles


def named_in(finding: Finding, titles: Titles) -> list[Manifest]:
    words = [each.strip(",;:()") for each in finding.message.split()]
    return [each for pair in pairwise(words) for each in titles.get(" ".join(pair), ())]
