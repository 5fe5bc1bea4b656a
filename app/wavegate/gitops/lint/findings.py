"""What a lint rule gives back."""

from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.model.manifests import Place


class Finding(NamedTuple):
    name: str
    level: Level
    place: Place
    message: str
    is_about_missing_object: bool = False
    """Whether one more object could make it untrue."""
    doubt: str = ""
    """What follows the message when something unevaluated could make it untrue."""
    ignored_because: str = ""
    overlays: str = ""
    """What follows the message when only some of the roots that use its file have the finding."""

    @property
    def identity(self) -> tuple[str, Place, str]:
        return self.name, self.place, self.message

    @property
    def result(self) -> Result:
        return Result(self.level, f"{self.place}: {self.name}", self.message + self.overlays + self.doubt)


def error(name: str, place: Place, message: str, *, is_about_missing_object: bool = False) -> Finding:
    return Finding(name, Level.FAIL, place, message, is_about_missing_object)


def warning(name: str, place: Place, message: str, *, is_about_missing_object: bool = False) -> Finding:
    return Finding(name, Level.WARN, place, message, is_about_missing_object)
