"""What every kind of repository can do."""

from typing import NamedTuple, Protocol


class Store(Protocol):
    """Prints as its address, with no credentials."""

    def __hash__(self) -> int: ...

    def versions(self) -> list[str]:
        """In any order, and not all of them semver."""

    def read(self, version: str, file: str) -> bytes | None:
        """None if there is no such version or file."""


class Address(NamedTuple):
    """What a provider's URL says."""

    store: Store
    version: str
    """Empty for the latest."""
    file: str
