"""What a step is given, and how it reports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from wavegate.core import log
from wavegate.core.results import Level, Result, Verdict
from wavegate.core.wording import Wording
from wavegate.kube.client import Client


class Report:
    """A run's results so far. It outlives a step, so that an interrupted one has still said what it knew."""

    def __init__(self) -> None:
        self.name = ""
        """The name of the first Preflight spec."""
        self.results: list[Result] = []
        self.pending: dict[str, str] = {}
        """What is still being waited for and why, by title."""
        self.goals_reached: dict[tuple[str, str], str] = {}
        """What to tell Argo CD of each Subscription that runs and still awaits word, by namespace and name."""
        self.summaries: list[str] = []
        """A phrase from each step that went well, for the verdict."""
        self.output: str | None = None
        """All that goes to stdout, in a format that one command has to itself."""
        self.text = ""
        """What a command prints for people, in place of its results unless one is a failure."""
        self.data: dict[str, object] = {}
        """The same for programs: further keys beside `pass`, `warn` and `fail`."""

    def wait(self, title: str, why: str) -> None:
        """Note what is pending, and log it if that is news."""
        if self.pending.get(title) != why:
            self.pending[title] = why
            log.info(f"{title}: {why}")


class Context(NamedTuple):
    client: Client
    report: Report
    started_at: float
    """When the process started, on the monotonic clock."""
    dry_run: bool
    fail_on_warn: bool
    """Whether warnings are fatal. Before a write ask `may_write`; after each step, the CLI enforces it."""
    wording: Wording

    def may_write(self, results: Iterable[Result]) -> bool:
        """Tell whether a step with these results may go on. A failure stops it, as does a fatal warning."""
        return not any(
            each.level is Level.FAIL or (self.fail_on_warn and each.level is Level.WARN and not each.advisory)
            for each in results
        )


class Follower(Protocol):
    """Follows the whole run for one step, to leave word of it in the cluster."""

    def start(self) -> None: ...

    def passed(self) -> None: ...

    def failed(self, verdict: Verdict) -> None: ...


Step = Callable[[Context], None]
"""Made from settings that are already checked, so that bad input in any step stops the run before the first."""
