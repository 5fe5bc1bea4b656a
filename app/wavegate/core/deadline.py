"""The one deadline that bounds every request and every wait."""

import time
from typing import NamedTuple

from wavegate.core.errors import DeadlineError
from wavegate.core.scalars import format_duration


class Deadline(NamedTuple):
    started_at: float
    """On the monotonic clock."""
    seconds: float

    @property
    def ends_at(self) -> float:
        return self.started_at + self.seconds

    def remaining(self) -> float:
        return max(0.0, self.ends_at - time.monotonic())

    def within(self, seconds: float) -> "Deadline":
        """The earlier of this deadline and one `seconds` from now."""
        inner = Deadline(time.monotonic(), seconds)
        return inner if inner.ends_at < self.ends_at else self

    def error(self, during: str = "") -> DeadlineError:
        return DeadlineError(f"timed out after {format_duration(self.seconds)}{f' during {during}' if during else ''}")
