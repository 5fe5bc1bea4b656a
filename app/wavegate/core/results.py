"""The one result type, in troubleshoot.sh's shape."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from wavegate.core.text import redact


class Level(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"


class Result(NamedTuple):
    level: Level
    title: str
    message: str
    uri: str = ""
    strict: bool = False
    advisory: bool = False
    """A warning that --fail-on-warn lets through."""

    @property
    def line(self) -> str:
        return f"{self.title}: {self.message}"


class Verdict(NamedTuple):
    """How a run ended."""

    exit_code: int
    line: str
    results: list[Result]


def at_level(results: Iterable[Result], level: Level) -> list[Result]:
    return [result for result in results if result.level is level]


def as_document(results: Iterable[Result]) -> dict[str, list[dict[str, str | bool]]]:
    """Group results under `pass`, `warn` and `fail`. Like troubleshoot, leave out whatever is empty."""
    document: dict[str, list[dict[str, str | bool]]] = {level.value: [] for level in Level}
    for result in results:
        item: dict[str, str | bool] = {"title": redact(result.title), "message": redact(result.message)}
        if result.uri:
            item["uri"] = redact(result.uri)
        if result.strict:
            item["strict"] = True
        document[result.level].append(item)
    return {level: items for level, items in document.items() if items}
