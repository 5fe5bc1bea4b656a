"""Reading one analyzer's or collector's part of a spec."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from wavegate.core import log
from wavegate.formats.yamldoc import Node


class SpecKind(NamedTuple):
    """A line in the table of analyzers or of collectors."""

    builder: str
    """The function that reads it, as `module.function`. It is named and not imported, to save start-up time."""
    fields: str = ""
    """The fields that it takes beside those that all have, separated by spaces."""

    def load(self, package: str) -> Callable[..., Any]:
        module, _, function = self.builder.partition(".")
        build: Callable[..., Any] = getattr(import_module(f"{package}.{module}"), function)
        return build


def notice_unknown_keys(node: Node, known: Sequence[str]) -> None:
    """Warn, but do not fail: real specs carry fields that troubleshoot has always ignored."""
    for notice in node.unknown_keys(known):
        log.warning(f"{notice}; ignored")


def required(node: Node) -> str:
    if not (text := node.text().strip()):
        raise node.error("is required")
    return text
