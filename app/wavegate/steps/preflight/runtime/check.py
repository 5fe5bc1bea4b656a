"""What an analyzer makes of its part of a spec: the sources to read, and a function that judges them."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from wavegate.kube.resources import Permission
from wavegate.steps.preflight.model.outcomes import Outcome
from wavegate.steps.preflight.runtime.evidence import Evidence

T = TypeVar("T")


class Source(NamedTuple, Generic[T]):
    """Something that a check reads. It is fetched only if a check does."""

    collect: Callable[[Evidence], T]
    permissions: tuple[Permission, ...] = ()
    files: tuple[str, ...] = ()
    """The patterns of the collected files that it reads."""


class Check(NamedTuple):
    title: str
    sources: tuple[Source[Any], ...]
    judge: Callable[..., Outcome | Sequence[Outcome]]
    """A pure function of what the sources collected, in their order. Raises ValueError when it cannot decide."""
    strict: bool = False
