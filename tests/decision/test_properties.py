"""For any snapshot, no plan is approved that holds a CSV which the rules do not allow.

The rules are stated again here on integers, with nothing borrowed from the code under test.
"""

import random
import re
from collections import Counter

import pytest

from tests.support.scenes import NO_CSVS, Timeline, bundle, channel, csv, plan, scene, sub
from wavegate.rules.marks import Marks
from wavegate.steps.approve.decision.decide import if_done
from wavegate.steps.approve.decision.memory import Memory
from wavegate.steps.approve.decision.moves import Annotate, Constrain, DeletePlan, Lift
from wavegate.steps.approve.decision.snapshot import Channel, Constraint, Copy, Pod

PACKAGES = "abcd"
# In order, with a name that is a prefix of another, and a change of major version.
VERSIONS = ["1.2.0", "1.2.1", "1.2.10", "2.0.0"]
SOURCES = ["olm/lab", "olm/mirror"]
PHASES = ["Succeeded"] * 6 + ["Pending", "Installing", "Failed", "Replacing"]
PLAN_PHASES = ["RequiresApproval"] * 8 + ["", "Installing", "Complete", "Failed"]


def name(package, index):
    return f"{package}.v{VERSIONS[index]}"


def rank(csv_name):
    return VERSIONS.index(csv_name[3:])


def random_scene(rng):
    """Mostly plausible, so that many are approved, with anything at all mixed in."""

    def any_of(package):
        return name(package, rng.randrange(len(VERSIONS)))

    def usually(value, package):
        return value if rng.random() < 0.8 else rng.choice(["", any_of(package)])

    objects, offers, channels = [], {}, {}
    sources = {package: rng.choice(SOURCES) for package in PACKAGES}
    for package in PACKAGES:
        installed = rng.choice(["", name(package, 0), name(package, 1)])
        offers[package] = name(package, rng.randrange(rank(installed) + 1 if installed else 0, len(VERSIONS)))
        if rng.random() < 0.35:
            continue
        pin = rng.choice([offers[package]] * 3 + [installed, any_of(package)])
        objects.append(
            sub(
                package,
                pin,
                installed,
                usually(offers[package], package),
                f"p{rng.randrange(3)}",
                conditions={"InstallPlanPending": ("", "")} if rng.random() < 0.9 else {},
                manual=rng.random() < 0.75,
                marks=Marks("true"),
                # Git may have changed the source, the channel or the catalog since the plans were made.
                catalog=sources[package] if rng.random() < 0.9 else rng.choice(SOURCES),
            )
        )
        objects += [csv(each, rng.choice(PHASES)) for each in [usually(installed, package)] if each]
        channels[package] = channel(*(name(package, index) for index in range(len(VERSIONS)) if rng.random() < 0.8))
        if rng.random() < 0.1:
            channels[package] = Channel(unknown="not to be had", missing=rng.random() < 0.5)
    for index in range(rng.randint(1, 3)):
        held = [usually(offers[each], each) or any_of(each) for each in rng.sample(PACKAGES, rng.randint(1, 3))]
        bundles = [bundle(each, rng.sample(PACKAGES, rng.randrange(3)), catalog=sources[each[0]]) for each in held]
        objects.append(plan(f"p{index}", *bundles, generation=rng.randrange(4), phase=rng.choice(PLAN_PHASES)))
    subscribed = sorted(channels)
    blind = rng.random() < 0.15
    return scene(
        *(each for each in objects if not (blind and hasattr(each, "succeeded"))),
        **(
            {"names": tuple(rng.sample(subscribed, rng.randint(1, len(subscribed))))}
            if subscribed and rng.random() < 0.6
            else {}
        ),
        step=rng.choice(["off", "checked", "unchecked"]),
        steer=rng.random() < 0.6,
        may_not_steer="delete installplans" if rng.random() < 0.2 else "",
        constraint=Constraint("c", rng.choice(PACKAGES)) if rng.random() < 0.1 else None,
        allow_unpinned=rng.random() < 0.3,
        automatic_neighbours=rng.choice(["allow", "refuse"]),
        major=rng.choice(["warn", "refuse"]),
        channels=channels,
        pods={each.name: [Pod("x", down=True)] for each in objects if rng.random() < 0.1 and not blind},
        copies=[Copy(bundle(any_of(rng.choice(PACKAGES))), "elsewhere")] if rng.random() < 0.1 else [],
        unreadable=NO_CSVS if blind else {},
    )


def is_in_channel(snapshot, csv_name):
    """None if that cannot be told."""
    listed = snapshot.channels[csv_name[0]]
    return None if listed.unknown and not listed.missing else csv_name in listed.versions


def grounds(snapshot, held, source):
    """The rule that allows a CSV which has a Subscription, or None."""
    request, owner = snapshot.request, snapshot.subscriptions[held[0]]
    exists = not snapshot.sees_csvs or owner.installed_csv in snapshot.csvs
    if held != owner.current_csv and not (held == owner.installed_csv and exists):
        return None
    completed = [name for each in snapshot.plans.values() if each.phase == "Complete" for name in each.bundles]
    is_live = held in (snapshot.csvs if snapshot.sees_csvs else [owner.installed_csv, *completed])
    is_pin = owner.manual and held == owner.pin
    if not is_live and (source != owner.catalog or (not is_pin and is_in_channel(snapshot, held) is False)):
        return None
    return allowance(request, snapshot, owner, held)


def allowance(request, snapshot, owner, held):
    if request.major == "refuse" and owner.installed_csv and held[3] != owner.installed_csv[3]:
        return None
    if not owner.manual:
        return "automatic" if request.automatic_neighbours == "allow" or owner.name in request.names else None
    if not owner.pin:
        return "unpinned" if request.allow_unpinned and owner.name in request.names else None
    if held == owner.pin:
        return "pin"
    trusted = request.step == "unchecked" or (
        request.step == "checked" and is_in_channel(snapshot, owner.pin) and is_in_channel(snapshot, held)
    )
    return (
        "hop" if trusted and owner.installed_csv and rank(owner.installed_csv) <= rank(held) < rank(owner.pin) else None
    )


def all_grounds(snapshot, approved):
    found = {
        held: grounds(snapshot, held, each.catalog)
        for held, each in approved.bundles.items()
        if held[0] in snapshot.subscriptions
    }
    for _ in PACKAGES:
        needed = {package for held, why in found.items() if why for package in approved.bundles[held].requires}
        found |= {held: "dependency" for held in approved.bundles if held not in found and held[0] in needed}
    return [found.get(held) for held in approved.bundles]


@pytest.fixture(scope="module")
def decisions():
    rng = random.Random(20261225)
    made = []
    for _ in range(16_000):
        snapshot, timeline = random_scene(rng), Timeline()
        made += [(snapshot, timeline.at(now, snapshot)) for now in (0, 1000)]
    return made


def test_every_csv_in_an_approved_plan_is_allowed(decisions):
    used = Counter()
    for snapshot, decision in decisions:
        if decision.approval:
            found = all_grounds(snapshot, decision.approval.plan)
            assert None not in found, (snapshot, decision.approval)
            used.update(found)
    # The generator must reach every rule, or the assertion above says little.
    assert min(used[rule] for rule in ("pin", "hop", "automatic", "unpinned", "dependency")) >= 20, used


def test_only_a_pending_plan_that_brings_something_new_is_approved(decisions):
    for snapshot, decision in decisions:
        if decision.approval:
            chosen = decision.approval.plan
            installing = {
                held for each in snapshot.plans.values() if each.phase == "Installing" for held in each.bundles
            }
            assert chosen.phase == "RequiresApproval"
            assert chosen.bundles.keys() - snapshot.csvs.keys()
            assert installing.isdisjoint(chosen.bundles)


def test_done_means_that_every_pin_is_installed_and_succeeded(decisions):
    done = [(snapshot, decision) for snapshot, decision in decisions if decision.answer == "done"]
    assert len(done) >= 100
    for snapshot, decision in done:
        assert decision.findings
        for owner in map(snapshot.subscriptions.get, decision.findings):
            assert owner.installed_csv == (owner.pin if owner.manual and owner.pin else owner.current_csv)
            assert not snapshot.sees_csvs or snapshot.csvs[owner.installed_csv].phase == "Succeeded"
            assert owner.installed_csv not in snapshot.pods


def test_the_quick_answer_is_the_same(decisions):
    pairs = [(if_done(snapshot, Memory(0.0), 0), decision) for snapshot, decision in decisions[::2]]
    pairs = [(quick, full) for quick, full in pairs if quick]
    assert len(pairs) >= 50
    for quick, full in pairs:
        assert (quick.answer, quick.findings) == (full.answer, full.findings)


def test_nothing_is_first_installed_where_its_package_already_serves_from_elsewhere(decisions):
    approvals = [(snapshot, each.approval) for snapshot, each in decisions if each.approval and snapshot.copies]
    assert len(approvals) >= 20
    for snapshot, approval in approvals:
        package = snapshot.copies[0].bundle.package
        if any(held[0] == package for held in approval.plan.bundles):
            assert any(each[0] == package for each in snapshot.csvs)


def test_advice_that_holds_a_command_ends_with_it(decisions):
    findings = [finding for _, decision in decisions for finding in decision.findings.values()]
    commands = [each.explanation.partition("kubectl ")[2] for each in findings if "kubectl " in each.explanation]
    assert len(commands) >= 1000
    word = r"(?:[-\w./=]*\w-?|'[^']*')"
    for command in set(commands):
        assert re.fullmatch(rf"{word}(?: {word}| && kubectl)*", command), command


def test_the_order_of_objects_does_not_matter(decisions):
    for snapshot, decision in decisions[:6000:2]:
        backwards = {
            field: dict(reversed(getattr(snapshot, field).items())) for field in ("subscriptions", "plans", "csvs")
        }
        again = Timeline().at(0, snapshot._replace(**backwards))
        assert (again.answer, again.approval) == (decision.answer, decision.approval)


def moves(decisions, kind):
    found = [(snapshot, each.move) for snapshot, each in decisions if isinstance(each.move, kind)]
    assert len(found) >= 50
    return found


def test_nothing_is_steered_without_the_setting_and_the_rights(decisions):
    for snapshot, _ in moves(decisions, DeletePlan | Annotate | Constrain | Lift):
        assert snapshot.request.steer
        assert not snapshot.may_not_steer


def test_a_deleted_plan_is_pending_recorded_and_not_one_for_a_neighbour_to_approve(decisions):
    for snapshot, move in moves(decisions, DeletePlan):
        assert (move.plan.phase, move.plan.approved) == ("RequiresApproval", False)
        waiting = [each for each in snapshot.subscriptions.values() if each.plan_name == move.plan.name]
        assert all("InstallPlanPending" in each.conditions for each in waiting if each.state == "UpgradePending")
        # Each neighbour's own hook, at its most lenient, is the judge.
        for neighbour in snapshot.subscriptions.keys() - in_the_run(snapshot):
            lenient = {"step": "unchecked", "allow_unpinned": True, "automatic_neighbours": "allow", "major": "warn"}
            request = snapshot.request._replace(names=(neighbour,), every_pinned=False, **lenient)
            approval = Timeline().at(0, snapshot._replace(request=request)).approval
            assert approval is None or approval.plan != move.plan


def in_the_run(snapshot):
    request = snapshot.request
    pinned = {name for name, each in snapshot.subscriptions.items() if each.manual and each.pin}
    return pinned if request.every_pinned else set(request.names)


def test_a_constraint_names_only_what_is_installed_and_allows_only_what_git_does(decisions):
    for snapshot, move in moves(decisions, Constrain):
        assert snapshot.constraint is None
        for package, versions in move.requirements:
            owner, allowed = snapshot.subscriptions[package], {f"{package}.v{each}" for each in versions}
            assert owner.installed_csv in snapshot.csvs
            if package != move.subscription:
                assert owner.installed_csv in allowed <= {owner.installed_csv, owner.pin}
                continue
            assert owner.pin in allowed
            for hop in allowed - {owner.pin}:
                assert snapshot.request.stepping
                assert is_in_channel(snapshot, hop)
                assert rank(owner.installed_csv) < rank(hop) < rank(owner.pin)
        held = {package for package, _ in move.requirements}
        assert all(
            each.name in held
            for each in snapshot.subscriptions.values()
            if each.manual and each.installed_csv in snapshot.csvs
        )
