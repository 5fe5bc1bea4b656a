"""What a lint rule gives back, and the annotation that sets it aside for a stated reason."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.text import suggestion
from wavegate.gitops.model.manifests import IGNORE, Manifest, Place, dig, ignored_on


class LintFinding(NamedTuple):
    name: str
    level: Level
    place: Place
    message: str
    about: tuple[Manifest, ...] = ()
    """Every object that the message names. An annotation on any of them can set it aside."""
    roots: tuple[str, ...] = ()
    """Those that have it."""
    overlays: str = ""
    """What follows the message when only some of the roots that use its file have the finding."""
    ignored_because: str = ""

    @property
    def result(self) -> Result:
        return Result(self.level, f"{self.place}: {self.name}", self.message + self.overlays)

    @property
    def data(self) -> dict[str, object]:
        objects = [
            {"kind": str(each.kind), "namespace": str(each.namespace), "name": str(each.name)} for each in self.about
        ]
        where = {"file": self.place.file, "line": self.place.line, "roots": list(self.roots), "objects": objects}
        return {"name": self.name, "level": self.level.value, **where}


def error(name: str, place: Place, message: str, *about: Manifest) -> LintFinding:
    return LintFinding(name, Level.FAIL, place, message, about)


def warning(name: str, place: Place, message: str, *about: Manifest) -> LintFinding:
    return LintFinding(name, Level.WARN, place, message, about)


def heeding_ignore(finding: LintFinding) -> LintFinding:
    for each in finding.about:
        if reason := ignored_on(each).get(finding.name):
            return finding._replace(level=Level.PASS, ignored_because=reason)
    return finding


def check_ignores(manifests: list[Manifest], known: Collection[str]) -> Iterator[LintFinding]:
    for each in manifests:
        if (text := dig(each.data, "metadata", "annotations", IGNORE)) is None:
            continue
        for name, reason in (ignored_on(each) or {"": ""}).items():
            start = f"{each.title} ignores {name!r}"
            if name not in known:
                message = f"{start}, which is not a finding{suggestion(name, known)}; write NAME: REASON"
                yield error("bad-ignore", each.at(text), message, each)
            elif not reason:
                yield error("bad-ignore", each.at(text), f"{start} with no reason; write {name}: REASON", each)
