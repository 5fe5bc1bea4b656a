"""What a lint rule gives back."""

from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.model.manifests import Manifest, Place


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
