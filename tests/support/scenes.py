"""Short ways to write a namespace for the decision. Names are `package.vVERSION` unless a test says otherwise."""

from wavegate.steps.approve import parsing
from wavegate.steps.approve.decision.decide import decide
from wavegate.steps.approve.decision.findings import FINAL_SECONDS
from wavegate.steps.approve.decision.memory import Memory
from wavegate.steps.approve.decision.snapshot import (
    Bundle,
    Channel,
    Condition,
    Csv,
    Plan,
    Request,
    Snapshot,
    Subscription,
)

GRACE = Request().grace
NO_CSVS = {"csvs": "may not list clusterserviceversions"}


def bundle(name, requires=(), **fields):
    package, _, version = name.partition(".v")
    return Bundle(name, package, version, provides=frozenset({package}), requires=frozenset(requires))._replace(
        **fields
    )


def sub(name, pin="", installed="", current=None, plan="", conditions=None, **fields):
    current = installed if current is None else current
    state = "" if not current else "AtLatestKnown" if current == installed else "UpgradePending"
    conditions = {kind: Condition(*detail) for kind, detail in (conditions or {}).items()}
    made = Subscription(name, f"uid-{name}", name, "stable", "olm/lab", pin, True, False, False, current, installed)
    blamed = parsing.csvs_blamed_in(conditions["ResolutionFailed"].message if "ResolutionFailed" in conditions else "")
    return made._replace(state=state, plan_name=plan, conditions=conditions, blamed_csvs=blamed, **fields)


def plan(name, *bundles, generation=1, phase="RequiresApproval", **fields):
    bundles = [bundle(each) if isinstance(each, str) else each for each in bundles]
    made = Plan(name, {each.name: each for each in bundles}, generation=generation, phase=phase)
    return made._replace(**{"approved": phase in ("Installing", "Complete", "Failed"), **fields})


def csv(name, phase="Succeeded", replaces="", requires=(), **fields):
    return Csv(bundle(name, requires, replaces=replaces), phase)._replace(**fields)


def channel(*names):
    return Channel({name: bundle(name).version for name in names})


def scene(*objects, **settings):
    """Keywords set fields of the request, or else of the snapshot. It steps and steers only if told to."""
    asked = {key: settings.pop(key) for key in Request._fields if key in settings}
    request = Request(every_pinned="names" not in asked, settle=0, step="off", steer=False)._replace(**asked)

    def of(kind):
        return {each.name: each for each in objects if isinstance(each, kind)}

    return Snapshot("ns", request, of(Subscription), of(Plan), of(Csv), ("group",))._replace(**settings)


class Timeline:
    """Carries the memory from one decision to the next, as the loop does."""

    def __init__(self, **memory):
        self.memory = Memory(0.0, **memory)

    def at(self, now, snapshot):
        decision = decide(snapshot, self.memory, now)
        self.memory = decision.memory
        return decision


def at_once(snapshot, **memory):
    return Timeline(**memory).at(0, snapshot)


def in_the_end(snapshot, **memory):
    """The decision once nothing has changed for longer than any grace."""
    timeline = Timeline(**memory)
    timeline.at(0, snapshot)
    return timeline.at(10 * GRACE, snapshot)


def approved(decision):
    return decision.approval.plan.name if decision.approval else None


def said(decision):
    return " ".join(" ".join((each.explanation, *each.warnings)) for each in decision.findings.values())


def warned(decision):
    return " ".join(warning for each in decision.findings.values() for warning in each.warnings)


def check(decision, answer, *fragments):
    assert decision.answer == answer, said(decision)
    for fragment in fragments:
        assert fragment in said(decision)


def check_refused_after(seconds, snapshot, *fragments):
    timeline = Timeline()
    check(timeline.at(0, snapshot), "wait")
    check(timeline.at(seconds - 1, snapshot), "wait")
    check(timeline.at(seconds, snapshot), "refuse", *fragments)


def check_refused_after_grace(snapshot, *fragments):
    check_refused_after(GRACE, snapshot, *fragments)


def check_refused_promptly(snapshot, *fragments):
    check_refused_after(FINAL_SECONDS, snapshot, *fragments)
