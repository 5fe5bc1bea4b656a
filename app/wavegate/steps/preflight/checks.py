"""What an analyzer is, once its part of a spec has been read."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from wavegate.core import log
from wavegate.core.results import Level
from wavegate.core.yamldoc import Node
from wavegate.kube.client import Client
from wavegate.kube.resources import Permission

T = TypeVar("T")


class Outcome(NamedTuple):
    level: Level
    message: str
    when: str = ""
    uri: str = ""


class Source(NamedTuple, Generic[T]):
    """Something to find out. It is collected once, however many checks read it, and only if one does."""

    collect: Callable[[Client], T]
    permissions: tuple[Permission, ...] = ()


class Check(NamedTuple):
    title: str
    sources: tuple[Source[Any], ...]
    judge: Callable[..., Outcome]
    """A pure function of what the sources collected, in their order. Raises ValueError when it cannot decide."""
    strict: bool = False


class Analyzer(NamedTuple):
    build: Callable[[Node, list[Outcome]], Check]
    fields: tuple[str, ...] = ()
    """Its own, beside those that every analyzer has."""


def notice_unknown_keys(node: Node, known: tuple[str, ...]) -> None:
    """Not an error: real specs carry fields that troubleshoot has always ignored."""
    for notice in node.unknown_keys(known):
        log.warning(f"{notice}; ignored")
