"""What a step is given, and how it reports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from wavegate.core import log
from wavegate.core.errors import WarnedError
from wavegate.core.results import Level, Result, Verdict, at_level
from wavegate.core.wording import Wording
from wavegate.kube.client import Client


class Report:
    """A run's results so far. It outlives a step, so that an interrupted one has still said what it knew."""

    def __init__(self) -> None:
        self.fail_on_warn = False
        """Whether warnings are fatal to the command or step that is running."""
        self.name = ""
        """The name of the first Preflight spec."""
        self.results: list[Result] = []
        self.pending: dict[str, str] = {}
        """What is still being waited for and why, by title."""
        self.subscriptions: set[str] = set()
        """The titles that are a Subscription's. A Preflight spec may give its checks any title."""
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

    def is_fatal(self, result: Result) -> bool:
        if result.level is Level.WARN:
            return self.fail_on_warn and not result.advisory
        return result.level is Level.FAIL

    def stop_at_a_warning(self, results: Iterable[Result], outcome: str = "stopped by a warning") -> None:
        """Enforce --fail-on-warn. The CLI does so after each step; what writes must do so before it writes."""
        fatal = [each for each in results if self.is_fatal(each)]
        # A failure outranks a warning, and ends the run with its own exit code.
        if fatal and not at_level(fatal, Level.FAIL):
            raise WarnedError(f"{outcome}: {fatal[0].line}")


class Context(NamedTuple):
    client: Client
    report: Report
    started_at: float
    """When the process started, on the monotonic clock."""
    dry_run: bool
    wording: Wording

    def may_write(self, results: Iterable[Result]) -> bool:
        """Tell whether a step with these results may go on. A failure stops it, as does a fatal warning."""
        return not any(self.report.is_fatal(each) for each in results)


class Follower(Protocol):
    """Follows the whole run for one step, to leave word of it in the cluster."""

    def start(self) -> None: ...

    def passed(self) -> None: ...

    def failed(self, verdict: Verdict) -> None: ...


Step = Callable[[Context], None]
"""Made from settings that are already checked, so that bad input in any step stops the run before the first."""
