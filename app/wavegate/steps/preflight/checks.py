"""What analyzers and collectors are, once their part of a spec has been read."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from wavegate.core import log
from wavegate.core.errors import WavegateError
from wavegate.core.results import Level
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import Permission
from wavegate.steps.preflight import paths

if TYPE_CHECKING:
    from wavegate.steps.preflight.evidence import Evidence
    from wavegate.steps.preflight.site import Site

T = TypeVar("T")

Files = dict[str, bytes]
"""By path from the root of what troubleshoot calls the bundle. They are never written to disk."""


class CollectionError(WavegateError):
    """What a check needs could not be collected."""


class Outcome(NamedTuple):
    level: Level
    message: str
    when: str = ""
    uri: str = ""
    title: str = ""
    """If not the check's."""


class Source(NamedTuple, Generic[T]):
    """Something that a check reads. It is fetched only if a check does."""

    collect: Callable[["Evidence"], T]
    permissions: tuple[Permission, ...] = ()
    files: tuple[str, ...] = ()
    """The patterns of the collected files that it reads."""


class Check(NamedTuple):
    title: str
    sources: tuple[Source[Any], ...]
    judge: Callable[..., Outcome | Sequence[Outcome]]
    """A pure function of what the sources collected, in their order. Raises ValueError when it cannot decide."""
    strict: bool = False


class Collector(NamedTuple):
    writes: tuple[str, ...]
    """Patterns that cover every file it may make."""
    collect: Callable[["Site"], Files]
    permissions: tuple[Permission, ...] = ()
    seconds: float = 60.0
    acts: bool = False
    """Whether it starts or sends something. Such a one runs though no analyzer reads it, but never in a dry run."""
    combine: Callable[[bytes, bytes], bytes] | None = None
    """For a kind whose every collector writes the same path. Otherwise two versions of a file are an error."""
    title: str = ""
    must_succeed: bool = False
    """In a spec with no analyzers, the collectors are the checks."""

    def may_write(self, pattern: str) -> bool:
        """Also if the pattern names one of its folders, which is a mistake to point out."""
        return any(paths.may_overlap(written, pattern) or written.startswith(f"{pattern}/") for written in self.writes)


class Kind(NamedTuple):
    """A line in the table of analyzers or of collectors."""

    builder: str
    """As `module.function`. Named and not imported, so that a spec pays only for the kinds that it uses."""
    fields: str = ""
    """Its own, beside those that all have."""

    def load(self, package: str) -> Callable[..., Any]:
        from importlib import import_module

        module, _, function = self.builder.partition(".")
        build: Callable[..., Any] = getattr(import_module(f"{package}.{module}"), function)
        return build


def notice_unknown_keys(node: Node, known: Sequence[str]) -> None:
    """Not an error: real specs carry fields that troubleshoot has always ignored."""
    for notice in node.unknown_keys(known):
        log.warning(f"{notice}; ignored")


def required(node: Node) -> str:
    if not (text := node.text().strip()):
        raise node.error("is required")
    return text
