"""Which versions lead to a pin, as far as a hook can tell. It sees a channel's entries and its head, but no edges."""

from collections.abc import Callable, Sequence
from functools import cmp_to_key
from typing import TYPE_CHECKING, NamedTuple

from wavegate.rules.versions import compare, is_surely_before, release_of

if TYPE_CHECKING:
    from semver import Version


class ListedChannel(NamedTuple):
    """A channel, as OLM's package server lists it."""

    entries: Sequence[str]
    """Highest version first."""
    heads: Sequence[str]
    """There are several for a Subscription that names no channel."""
    versions_of: "Callable[[str, str], tuple[Version, Version] | None]"
    """The versions of two CSVs, if both are known."""

    def is_earlier_release(self, first: str, second: str) -> bool:
        """By major, minor and patch alone."""
        pair = self.versions_of(first, second)
        return pair is not None and release_of(pair[0]) < release_of(pair[1])

    def is_of_an_old_numbering(self, csv_name: str) -> bool:
        """Every upgrade leads toward the head, so a number above the head's comes before all those that are not."""
        return bool(self.heads) and all(self.is_earlier_release(head, csv_name) for head in self.heads)

    def may_be_renumbered(self, installed: str, pin: str) -> bool:
        """Tell whether the pin's channel ends below the installed version, as after a change from calendar versions."""
        return pin in self.entries and self.is_of_an_old_numbering(installed) and not self.is_of_an_old_numbering(pin)

    def is_behind(self, installed: str, pin: str) -> bool:
        """Tell whether the numbers put the pin before the installed version. Only OLM's offer of it outweighs that."""
        if self.is_of_an_old_numbering(pin) != self.is_of_an_old_numbering(installed):
            return self.is_earlier_release(pin, installed) and not self.may_be_renumbered(installed, pin)
        return self._is_surely_before(pin, installed)

    def is_step(self, installed: str, csv_name: str, pin: str) -> bool:
        """Tell whether a CSV that OLM offers is sure to come before the pin."""
        if csv_name == pin or self.is_behind(installed, pin):
            return False
        if list(self.heads) == [pin] and csv_name in self.entries:
            return True
        # The channel leaps to that number and back, and nothing tells on which side of the leap the pin is.
        if self.is_of_an_old_numbering(csv_name) and not self.is_of_an_old_numbering(installed):
            return False
        return self._is_surely_before(csv_name, pin)

    def is_cautious(self, installed: str, step: str, pin: str) -> bool:
        """Tell whether a step keeps the ways to the pin open: it jumps over nothing, or lands just before the pin."""
        return step not in self._between(installed, pin)[1:-1]

    def choices(self, installed: str, pin: str, offer: str) -> list[list[str]]:
        """List what to ask OLM for, in turn, until it can plan one. Of each choice it takes the latest that it can.

        Each allows twice as many steps as the one before, since a choice that OLM cannot plan takes seconds to fail.
        """
        steps = self._between(installed, pin)
        cautious = [pin, *steps[-1:]]
        if offer in self.entries and offer not in (installed, *steps) and self.is_step(installed, offer, pin):
            cautious.append(offer)
        counts = [1]
        while counts[-1] < len(steps) - 1:
            counts.append(counts[-1] * 2)
        return [list(dict.fromkeys([*cautious, *reversed(steps[:count])])) for count in counts]

    def _between(self, installed: str, pin: str) -> list[str]:
        """The earliest first."""
        steps = [
            each
            for each in self.entries
            if each != installed and self.is_step(installed, each, pin) and not self._is_surely_before(each, installed)
        ]
        return sorted(steps, key=cmp_to_key(self._compare))

    def _is_surely_before(self, first: str, second: str) -> bool:
        if self.is_of_an_old_numbering(first) != self.is_of_an_old_numbering(second):
            return self.is_of_an_old_numbering(first)
        pair = self.versions_of(first, second)
        if pair is None:
            return False
        # The order in the list counts only within one release, and is slow to look up.
        are_listed = release_of(pair[0]) == release_of(pair[1]) and first in self.entries and second in self.entries
        in_order = are_listed and self.entries.index(second) < self.entries.index(first)
        return is_surely_before(*pair, are_listed_in_order=in_order)

    def _compare(self, first: str, second: str) -> int:
        if self.is_of_an_old_numbering(first) != self.is_of_an_old_numbering(second):
            return -1 if self.is_of_an_old_numbering(first) else 1
        pair = self.versions_of(first, second)
        return compare(*pair) if pair else 0
