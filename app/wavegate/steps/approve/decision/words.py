"""What to say of each state, and how long it may last before it is a refusal."""

import re
from collections.abc import Callable
from typing import Any

from wavegate.core.text import shorten
from wavegate.rules import approval_mode
from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, health, ordering, remedies, states, stepping
from wavegate.steps.approve.decision.findings import Answer, Finding, refuse, refuse_if_it_lasts, wait
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Csv, Snapshot, Subscription
from wavegate.steps.approve.decision.states import State

_DEPENDENCY = re.compile(
    rf"bundle (?!{CONSTRAINT} )\S+ requires an operator (?:with package: [^,]+|providing an API with .*?kind: \w+)"
)


def for_state(snapshot: Snapshot, subscription: Subscription, state: State) -> Finding:
    finding = _WORDS[type(state)](snapshot, subscription, state)
    if isinstance(state, states.Offer | states.NoOffer | states.OlmStuck):
        finding = diagnosis.unless_unpacking(snapshot, subscription, finding)
    if finding.fix and _would_be_steered(snapshot, subscription, state):
        return finding._replace(fix=f"{remedies.let_it_steer(snapshot)}; or {finding.fix}")
    return finding


def _would_be_steered(snapshot: Snapshot, subscription: Subscription, state: State) -> bool:
    if snapshot.steers or not states.is_steerable(state) or not subscription.binding_pin:
        return False
    # For the others, steering would most likely only confirm that there is no route.
    if isinstance(state, states.NoOffer):
        return diagnosis.silence_of(snapshot, subscription) is diagnosis.Silence.FAILING_TO_UNPACK
    return not isinstance(state, states.OfferBetween | states.PinMayBeBehind)


def _unpinned(snapshot: Snapshot, subscription: Subscription, _: states.Unpinned) -> Finding:
    offer = f" (OLM offers {subscription.current_csv})" if subscription.current_csv else ""
    fix = f"pin a version, or {snapshot.request.wording.advise('allow-unpinned')}"
    return refuse(f"it is Manual but has no startingCSV{offer}", fix)


def _pin_behind(snapshot: Snapshot, subscription: Subscription, state: State) -> Finding:
    pin, installed = subscription.pin, subscription.installed_csv
    csv = snapshot.csvs.get(installed)
    if isinstance(state, states.PinBehind) and csv and not health.is_running(snapshot, csv):
        return _way_back(snapshot, subscription, csv)
    message = f"git is behind the cluster: it pins {pin}, but {installed} is installed, and OLM cannot downgrade"
    fix = f"set startingCSV: {installed}"
    if csv and not snapshot.channel_of(subscription).lacks(pin):
        fix += f"; {remedies.back_out(snapshot, subscription, csv)}"
    # OLM may be yet to offer a rebuild, or a pin of a new numbering, if this sync has changed the channel.
    if isinstance(state, states.PinBehind) and ordering.is_downgrade(snapshot, subscription):
        return refuse(message, fix)
    return refuse_if_it_lasts("behind", f"{message}, unless it offers the pin as an upgrade", fix)


def _way_back(snapshot: Snapshot, subscription: Subscription, csv: Csv) -> Finding:
    """For a pin that was taken back after an upgrade that does not run."""
    pin, broken = subscription.pin, health.is_broken(snapshot, csv)
    message = (
        f"git is behind the cluster: it pins {pin}, but OLM has moved on to {csv.name} and cannot downgrade, "
        f"and {csv.name} {'is broken' if broken else 'is not running yet'}: {health.describe(snapshot, csv)}"
    )
    if snapshot.channel_of(subscription).lacks(pin):
        return refuse(message + stepping.missing_pin(snapshot, subscription), "pin a version that can be installed")
    fix = remedies.back_out(snapshot, subscription, csv)
    return refuse(message, fix) if broken else refuse_if_it_lasts("behind", message, fix, final=True)


def _no_offer(snapshot: Snapshot, subscription: Subscription, _: states.NoOffer) -> Finding:
    return diagnosis.why_no_offer(snapshot, subscription, subscription.pin)


def _other_offer(subscription: Subscription, detail: str, fix: str, *, final: bool) -> Finding:
    offer, installed = subscription.current_csv, subscription.installed_csv or "nothing"
    message = f"{installed} is installed and {subscription.pin} is pinned, but OLM offers {offer}{detail}"
    return refuse_if_it_lasts(f"offer {offer}", message, fix, final=final)


def _pin_not_listed(snapshot: Snapshot, subscription: Subscription, _: states.PinNotListed) -> Finding:
    missing = stepping.missing_pin(snapshot, subscription)
    return _other_offer(subscription, missing, "correct the pin or the channel", final=subscription.catalog_is_serving)


def _stale_offer(
    snapshot: Snapshot, subscription: Subscription, state: states.StaleOffer | states.FirstPinChanged
) -> Finding:
    why = state.why if isinstance(state, states.StaleOffer) else "from a plan made before the pin changed"
    fix = remedies.refresh_plan(snapshot, subscription.plan_name)
    return _other_offer(subscription, f", {why}", fix, final=frozen.stays_frozen(snapshot, subscription))


def _offer_between(snapshot: Snapshot, subscription: Subscription, _: states.OfferBetween) -> Finding:
    fix = _or_refresh(snapshot, subscription, stepping.why_not_step(snapshot, subscription))
    # The package server may only be restarting.
    may_pass = snapshot.request.stepping and snapshot.channel_of(subscription).unknown
    final = frozen.stays_frozen(snapshot, subscription) and not may_pass
    return _other_offer(subscription, ", which lies between them", fix, final=final)


def _offer_past_pin(snapshot: Snapshot, subscription: Subscription, _: states.OfferPastPin) -> Finding:
    fix = f"set startingCSV: {subscription.current_csv}, or use a channel or catalog that ends at the pin"
    # As long as the channel has it, OLM would choose it again.
    final = True
    if snapshot.channel_of(subscription).unknown:
        fix, final = _or_refresh(snapshot, subscription, fix), frozen.stays_frozen(snapshot, subscription)
    return _other_offer(subscription, ", which is past the pin", fix, final=final)


def _offer_unordered(snapshot: Snapshot, subscription: Subscription, _: states.OfferUnordered) -> Finding:
    offer, final = subscription.current_csv, frozen.stays_frozen(snapshot, subscription)
    if snapshot.channel_of(subscription).unknown:
        fix = _or_refresh(snapshot, subscription, f"check the pin's spelling, or set startingCSV: {offer}")
        return _other_offer(subscription, "", fix, final=final)
    fix = f"if the offer is the older one, set startingCSV: {offer} for one sync"
    return _other_offer(subscription, ", and their versions do not tell which comes first", fix, final=final)


def _or_refresh(snapshot: Snapshot, subscription: Subscription, fix: str) -> str:
    if not frozen.is_frozen(snapshot):
        return fix
    refresh = remedies.refresh_plan(snapshot, subscription.plan_name)
    stale = f"OLM does not look again while a plan is pending, so if the catalog or channel has changed, {refresh}"
    return f"{fix}. {stale}" if fix else stale


def _plan_not_recorded(snapshot: Snapshot, _: Subscription, state: states.PlanNotRecorded) -> Finding:
    plan, bundle, owner = state
    return refuse_if_it_lasts(
        f"stale {bundle.name}",
        f"InstallPlan {plan.name} holds {bundle.name}, "
        f"which Subscription {owner.name} does not name as its currentCSV yet",
        remedies.refresh_plan(snapshot, plan.name),
    )


def _stale_plan(snapshot: Snapshot, _: Subscription, state: states.StalePlan) -> Finding:
    plan, bundle, owner = state
    if bundle.name != owner.current_csv:
        problem = f"is stale: it holds {bundle.name}, but Subscription {owner.name} has moved on to {owner.current_csv}"
    elif snapshot.has_csv(owner, bundle.name):
        problem = f"holds {bundle.name}, which is being replaced"
    elif acceptance.is_from_old_catalog(bundle, owner):
        problem = (
            f"takes {bundle.name} from catalog {bundle.catalog}, but Subscription {owner.name} asks for {owner.catalog}"
        )
    else:
        problem = (
            f"is from an old channel or catalog: it holds {bundle.name}, "
            f"which {owner.channel_title} of Subscription {owner.name} does not list"
        )
    return refuse_if_it_lasts(
        f"stale {bundle.name}",
        f"InstallPlan {plan.name} {problem}",
        remedies.refresh_plan(snapshot, plan.name),
        final=frozen.stays_frozen(snapshot, owner),
    )


def _earlier_step(snapshot: Snapshot, _: Subscription, state: states.EarlierStep) -> Finding:
    plan, bundle, owner = state
    return refuse_if_it_lasts(
        f"earlier {bundle.name}",
        f"InstallPlan {plan.name} is from before this sync, and {bundle.name} may no longer lead to {owner.pin}",
        remedies.refresh_plan(snapshot, plan.name),
    )


def _step_leaps(_snapshot: Snapshot, _: Subscription, state: states.StepLeaps) -> Finding:
    plan, bundle, owner = state
    return refuse_if_it_lasts(
        f"leap {bundle.name}",
        f"InstallPlan {plan.name} jumps over versions to {bundle.name}, "
        f"which may be a dead end on the way to {owner.pin}",
        f"if wavegate route shows a way on from there, set startingCSV: {bundle.name} on {owner.name} for one sync",
    )


def _also_holds(state: states.Objection, detail: str, fix: str, *, final: bool = False) -> Finding:
    message = f"InstallPlan {state.plan.name} also holds {state.bundle.name}{detail}"
    return refuse_if_it_lasts(f"neighbour {state.bundle.name}", message, fix, final=final)


def _held_neighbour(
    snapshot: Snapshot, _: Subscription, state: states.HeldNeighbour | states.UninstalledNeighbour
) -> Finding:
    (plan, bundle, owner), request = state, snapshot.request
    fix = remedies.take_neighbour_along(owner, bundle.name)
    if stepping.is_between(snapshot, owner, bundle.name):
        fix = f"{stepping.why_not_step(snapshot, owner)}; or {fix}"
    elif not owner.installed_csv and owner.pin:
        fix += f"; if that pin is newer than the plan, {remedies.refresh_plan(snapshot, owner.plan_name or plan.name)}"
    # Another Application may be about to change the pin of a neighbour that is not in this run.
    pin_is_known = owner.name in request.expected or owner.pin in request.expected_somewhere or bool(owner.managed_by)
    return _also_holds(state, f", but Subscription {owner.name} pins {owner.pin or 'nothing'}", fix, final=pin_is_known)


def _automatic_neighbour(snapshot: Snapshot, _: Subscription, state: states.AutomaticNeighbour) -> Finding:
    name, setting = state.owner.name, snapshot.request.wording.name("automatic-neighbours")
    fix = f"make {name} Manual with startingCSV: {state.bundle.name}, or give the operators separate namespaces"
    return _also_holds(state, f" for Automatic Subscription {name}, and {setting} is refuse", fix)


def _leaving_neighbour(snapshot: Snapshot, _: Subscription, state: states.LeavingNeighbour) -> Finding:
    fix = f"once it is gone, {remedies.refresh_plan(snapshot, state.plan.name)}"
    return _also_holds(state, f" for Subscription {state.owner.name}, which is being deleted", fix)


def _misspelt_neighbour(_snapshot: Snapshot, _: Subscription, state: states.MisspeltNeighbour) -> Finding:
    fix = f"{approval_mode.FIX} there, or Automatic if that is meant"
    return _also_holds(state, f" for Subscription {state.owner.name}, which {state.owner.misspelt_approval}", fix)


def _downgraded_neighbour(_snapshot: Snapshot, _: Subscription, state: states.DowngradedNeighbour) -> Finding:
    fix = f"set startingCSV: {state.owner.installed_csv} on {state.owner.name}"
    return _also_holds(state, f", which would downgrade Subscription {state.owner.name}", fix)


def _stray_csv(snapshot: Snapshot, _: Subscription, state: states.StrayCsv) -> Finding:
    refresh = remedies.refresh_plan(snapshot, state.plan.name)
    fix = f"add a Subscription that pins it or, if its Subscription was deleted, {refresh}"
    return _also_holds(state, ", which has no Subscription and is no known dependency", fix)


def _beside_unowned_csv(snapshot: Snapshot, _: Subscription, state: states.BesideUnownedCsv) -> Finding:
    plan, bundle, csv_name = state
    if not frozen.is_orphan(snapshot, csv_name):
        return frozen.unclaimed(snapshot, snapshot.csvs[csv_name])
    return refuse_if_it_lasts(
        f"orphan {csv_name}",
        f"InstallPlan {plan.name} would install {bundle.name} beside {csv_name}, which no Subscription owns",
        remedies.delete_orphan(snapshot, csv_name),
    )


def _dependency_blocked(snapshot: Snapshot, subscription: Subscription, state: states.DependencyBlocked) -> Finding:
    finding = _WORDS[type(state.objection)](snapshot, subscription, state.objection)
    return finding._replace(message=f"OLM first offers {state.need}, and {finding.message}")


def _not_steered(snapshot: Snapshot, subscription: Subscription, state: states.NotSteered) -> Finding:
    finding = for_state(snapshot, subscription, state.state)
    return finding._replace(message=f"{finding.message}; {state.why}")


def _no_route(snapshot: Snapshot, subscription: Subscription, state: states.NoRoute) -> Finding:
    installed, pin = subscription.installed_csv, subscription.pin
    if installed and ordering.is_before(snapshot, subscription, pin, installed):
        return _pin_behind(snapshot, subscription, states.PinBehind())._replace(answer=Answer.REFUSE)
    fix = "pin a version that the catalog's upgrades lead to, and that fits the pins of its neighbours"
    if not snapshot.request.stepping and stepping.has_steps(snapshot, subscription):
        fix = f"{snapshot.request.wording.advise('step')} to install the versions in between, or {fix}"
    failure = subscription.conditions.get("ResolutionFailed")
    needs = " and ".join(sorted(set(_DEPENDENCY.findall(failure.message if failure else ""))))
    return refuse(
        f"there is no route from {installed or 'a first install'} to {pin} in {subscription.channel_title}: "
        f"OLM can make no plan that has {shorten(state.constraint.summary, 300)}"
        + (f", as {shorten(needs, 300)}" if needs else ""),
        fix,
    )


def _as_found(_snapshot: Snapshot, _: Subscription, state: states.PastApproval) -> Finding:
    return state.finding


_WORDS: dict[type[State], Callable[[Snapshot, Subscription, Any], Finding]] = {
    states.Unpinned: _unpinned,
    states.PinBehind: _pin_behind,
    states.PinMayBeBehind: _pin_behind,
    states.PinNotListed: _pin_not_listed,
    states.NoOffer: _no_offer,
    states.StaleOffer: _stale_offer,
    states.FirstPinChanged: _stale_offer,
    states.OfferBetween: _offer_between,
    states.OfferPastPin: _offer_past_pin,
    states.OfferUnordered: _offer_unordered,
    states.PlanNotRecorded: _plan_not_recorded,
    states.StalePlan: _stale_plan,
    states.EarlierStep: _earlier_step,
    states.StepLeaps: _step_leaps,
    states.HeldNeighbour: _held_neighbour,
    states.UninstalledNeighbour: _held_neighbour,
    states.AutomaticNeighbour: _automatic_neighbour,
    states.LeavingNeighbour: _leaving_neighbour,
    states.MisspeltNeighbour: _misspelt_neighbour,
    states.DowngradedNeighbour: _downgraded_neighbour,
    states.StrayCsv: _stray_csv,
    states.BesideUnownedCsv: _beside_unowned_csv,
    states.DependencyBlocked: _dependency_blocked,
    states.Acceptable: _as_found,
    states.NotYetSafe: _as_found,
    states.PastApproval: _as_found,
    states.OlmStuck: _as_found,
    states.BeingSteered: lambda _snapshot, _, state: wait(state.why),
    states.NotSteered: _not_steered,
    states.NoRoute: _no_route,
    states.GivenUp: lambda _snapshot, _, state: refuse(state.explanation),
    states.Rehearsed: lambda _snapshot, _, state: Finding(Answer.DONE, f"dry run: would {state.moves}"),
}
