"""Reports what happens in one namespace: in the log as it changes, and in the report as it ends."""

from wavegate.core import log
from wavegate.core.results import Level, Result
from wavegate.core.scalars import format_duration
from wavegate.core.text import listing
from wavegate.steps.approve.decision.decide import Decision
from wavegate.steps.approve.decision.findings import FINAL_SECONDS, Answer, Finding, wait
from wavegate.steps.approve.decision.moves import Annotate, Approval, Move
from wavegate.steps.approve.decision.scope import WHOLE_NAMESPACE
from wavegate.steps.context import Report


def title_of(namespace: str, subscription_name: str) -> str:
    return f"Subscription {namespace}/{subscription_name}" if subscription_name else f"Namespace {namespace}"


class Progress:
    def __init__(self, report: Report, namespace: str, grace: float, *, alone: bool) -> None:
        self.outcomes: dict[str, Finding] = {}
        """The final answers, by Subscription."""
        self._report = report
        self._namespace = namespace
        self._grace = grace
        self._alone = alone
        self._logged: dict[str, str] = {}
        self._warned: set[str] = set()

    def title(self, name: str) -> str:
        return title_of(self._namespace, name)

    def unread(self) -> None:
        title = self.title(WHOLE_NAMESPACE)
        self._report.pending[title] = "allowing time for Argo CD to update its Subscriptions"
        self._logged[title] = ""

    def show(self, decision: Decision) -> None:
        """Log each change of state, and keep on record what an interruption would have to say."""
        for title in self._logged:
            self._report.pending.pop(title, None)
        self.outcomes = {}
        for name, finding in decision.findings.items():
            title = self.title(name)
            if name != WHOLE_NAMESPACE:
                self._report.subscriptions.add(title)
            if finding.answer in (Answer.DONE, Answer.REFUSE):
                self.outcomes[name] = finding
            else:
                self._report.pending[title] = finding.explanation
            # An approval gets a line of its own, and so does the end of the run.
            if finding.answer is Answer.APPROVE or (self._alone and decision.answer in (Answer.DONE, Answer.REFUSE)):
                self._logged[title] = ""
                continue
            line = self._line(finding)
            if self._logged.get(title) != line:
                self._logged[title] = line
                write = log.warning if finding.answer is Answer.REFUSE else log.info
                write(f"{title}: {line}", namespace=self._namespace, subscription=name, state=finding.answer.value)

    def hold(self, decision: Decision, why: str) -> None:
        """Show those that could be approved as waiting."""
        findings = {name: wait(why) if each.approval else each for name, each in decision.findings.items()}
        self.show(decision._replace(answer=Answer.WAIT, findings=findings))

    def note(self, result: Result) -> None:
        if result not in self._report.results:
            self._report.results.append(result)
            (log.info if result.level is Level.PASS else log.warning)(result.line, namespace=self._namespace)

    def _line(self, finding: Finding) -> str:
        if finding.answer is not Answer.WAIT:
            return finding.message
        if not finding.cause:
            return f"waiting: {finding.message}"
        seconds = min(self._grace, FINAL_SECONDS) if finding.final else self._grace
        return f"waiting up to {format_duration(seconds)}: {finding.message}"

    def warn(self, name: str, finding: Finding) -> list[Result]:
        """Report each of its warnings once in a run, and return them all."""
        results = [
            Result(Level.WARN, self.title(name), warning, advisory=warning in finding.advisories)
            for warning in (*finding.warnings, *finding.advisories)
        ]
        for result in results:
            if result.message not in self._warned:
                self._warned.add(result.message)
                self._report.results.append(result)
                log.warning(result.line, namespace=self._namespace)
        return results

    def approval(self, approval: Approval, action: str) -> None:
        twins = f"; left alone, with the same contents: {listing(approval.twins)}" if approval.twins else ""
        title = f"InstallPlan {self._namespace}/{approval.plan.name}"
        result = Result(Level.PASS, title, f"{action}: {'; '.join(approval.reasons)}{twins}")
        self._report.results.append(result)
        log.info(result.line, namespace=self._namespace, plan=approval.plan.name)

    def move(self, move: Move) -> None:
        result = Result(Level.PASS, self.title(WHOLE_NAMESPACE), str(move))
        if not isinstance(move, Annotate):
            self._report.results.append(result)
        log.info(result.line, namespace=self._namespace)

    def conclude(self) -> None:
        """Report each Subscription that has its answer."""
        for name, finding in self.outcomes.items():
            level = Level.PASS if finding.answer is Answer.DONE else Level.FAIL
            self._report.results.append(Result(level, self.title(name), finding.explanation))
            self.warn(name, finding)
