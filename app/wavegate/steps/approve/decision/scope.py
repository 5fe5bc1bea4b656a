"""Which Subscriptions a request covers, and whether they can be trusted to show what git has.

Argo CD creates the Job before it updates the Subscription, so the first read may show the old pin.
"""

from wavegate.core.scalars import format_duration
from wavegate.core.text import listing, suggestion
from wavegate.rules import approval_mode
from wavegate.steps.approve.decision.findings import Finding, Situation, refuse, refuse_if_it_lasts, wait
from wavegate.steps.approve.decision.memory import Memory
from wavegate.steps.approve.decision.snapshot import Request, Snapshot, Subscription

WHOLE_NAMESPACE = ""


def in_scope(snapshot: Snapshot) -> list[Subscription]:
    request = snapshot.request
    return [
        each
        for name, each in sorted(snapshot.subscriptions.items())
        if not each.deleting and (name in request.names or (request.every_pinned and _is_meant_as_pinned(each)))
    ]


def _is_meant_as_pinned(subscription: Subscription) -> bool:
    return bool(subscription.pin and (subscription.manual or subscription.misspelt_approval))


def approval_mistake(subscription: Subscription) -> Finding | None:
    """OLM is taking such a Subscription to the channel's head, whatever its pin."""
    if subscription.misspelt_approval:
        message, fix = f"it {subscription.misspelt_approval}", approval_mode.FIX
    elif subscription.pin and subscription.approval_unstated:
        message = f"it {approval_mode.UNSTATED}"
        fix = f"{approval_mode.FIX}, or Automatic if that is meant; the API server drops a misspelt key"
    else:
        return None
    return refuse_if_it_lasts("approval", message, fix, final=True)


def targets(snapshot: Snapshot, memory: Memory) -> dict[str, str]:
    return {each.name: _target(each, memory) for each in in_scope(snapshot)}


def _target(subscription: Subscription, memory: Memory) -> str:
    if subscription.binding_pin:
        return subscription.pin
    # With no pin, take one offer in a run: following each next one would walk to the channel's head.
    if subscription.manual and subscription.installed_csv in memory.approved:
        return subscription.installed_csv
    return subscription.current_csv


def not_ready_to_judge(situation: Situation) -> dict[str, Finding]:
    """One stale Subscription holds the whole namespace, since any plan there may carry its old pin."""
    snapshot = situation.snapshot
    if snapshot.request.require_verified and not snapshot.sees_csvs:
        return {WHOLE_NAMESPACE: refuse(f"cannot verify that an operator runs: {snapshot.unreadable['csvs']}")}
    findings = {}
    for name in dict.fromkeys([*snapshot.request.names, *situation.targets]):
        if finding := _not_current(situation, name):
            findings[name] = finding
    if finding := _nothing_matches(situation):
        findings[WHOLE_NAMESPACE] = finding
    return findings


def is_complete(situation: Situation) -> bool:
    """With no names and nothing expected, another Subscription of this sync may be about to appear."""
    request = situation.snapshot.request
    return not request.every_pinned or bool(request.expected or request.expected_somewhere) or _settled(situation)


def _not_current(situation: Situation, name: str) -> Finding | None:
    snapshot, request = situation.snapshot, situation.snapshot.request
    if name not in situation.targets:
        return _missing(situation, name)
    subscription = snapshot.subscriptions[name]
    pin, expect = subscription.pin, request.wording.name("expect")
    if mistake := approval_mistake(subscription):
        return _unless_settling(situation, mistake)
    # The same sync may be making it Manual, and until then its startingCSV pins nothing.
    if not subscription.manual and (name in request.expected or pin in request.expected_somewhere):
        return refuse_if_it_lasts(
            "automatic",
            f"{request.expected.get(name, pin)} is expected, but the Subscription is Automatic and so has no pin",
            f"set installPlanApproval: Manual; if Automatic is meant, leave {expect} out",
        )
    if _may_be_marked_anew(subscription, request) and not _settled(situation):
        return wait(f"allowing {format_duration(request.settle)} for Argo CD to mark it for this hook's image")
    if expected := request.expected.get(name):
        if pin == expected:
            return None
        return refuse_if_it_lasts(
            f"pin {pin}",
            f"its startingCSV is {pin or 'empty'}, but {expected} is expected",
            _make_them_agree(request),
        )
    if pin in request.expected_somewhere or name in situation.memory.updated or _settled(situation):
        return None
    return wait(f"allowing {format_duration(request.settle)} for Argo CD to update it")


def _may_be_marked_anew(subscription: Subscription, request: Request) -> bool:
    """A pass that is recorded before Argo CD's own write would not count."""
    marks = subscription.marks
    return bool(request.image and marks.image) and (marks.image != request.image or marks.is_replaced)


def _missing(situation: Situation, name: str) -> Finding:
    snapshot = situation.snapshot
    if name in snapshot.subscriptions:
        return _unless_settling(situation, refuse_if_it_lasts("deleting", "it is being deleted"))
    found = f"the namespace has: {listing(sorted(snapshot.subscriptions)) or 'none'}"
    return _unless_settling(
        situation,
        refuse_if_it_lasts(
            "missing",
            f"not found{suggestion(name, snapshot.subscriptions)}; {found}",
            "check the name and the namespace, and keep the hook in the Subscription's sync wave",
        ),
    )


def _nothing_matches(situation: Situation) -> Finding | None:
    snapshot, request = situation.snapshot, situation.snapshot.request
    if not situation.targets and not request.names:
        others = listing(f"{name} ({_why_left_out(each)})" for name, each in sorted(snapshot.subscriptions.items()))
        return _unless_settling(
            situation,
            refuse_if_it_lasts(
                "none",
                f"no Manual Subscription with a startingCSV; the namespace has: {others or 'none'}",
                "check the namespace, and keep the hook in the Subscription's sync wave",
            ),
        )
    pins = [snapshot.subscriptions[name].pin for name in situation.targets]
    if pins and (absent := [csv for csv in request.expected_somewhere if csv not in pins]):
        return refuse_if_it_lasts(
            f"pins {pins}",
            f"{listing(absent)} is expected, but the Subscriptions pin {listing(filter(None, pins)) or 'nothing'}",
            _make_them_agree(request),
        )
    return None


def _make_them_agree(request: Request) -> str:
    expect = request.wording.name("expect")
    return f"make {expect} and startingCSV agree, and keep the hook in the Subscription's sync wave"


def _why_left_out(subscription: Subscription) -> str:
    if subscription.deleting:
        return "being deleted"
    if subscription.manual:
        return "no startingCSV"
    if subscription.approval_unstated:
        return f"no {approval_mode.KEY}, which OLM reads as Automatic"
    return "Automatic"


def _unless_settling(situation: Situation, finding: Finding) -> Finding:
    request = situation.snapshot.request
    if request.expected or request.expected_somewhere or _settled(situation):
        return finding
    return finding._replace(cause="")


def _settled(situation: Situation) -> bool:
    return situation.timers.reached(situation.memory.started_at + situation.snapshot.request.settle)
