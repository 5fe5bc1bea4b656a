"""The upgrade graph, against the answers of OLM's own resolver."""

import csv
import json
import random
from itertools import pairwise, product

import pytest
from semver import Version

from tests.support.catalogs import (
    chain,
    entry,
    forked,
    leaping,
    misleading,
    needing,
    package,
    rebuilt,
    with_releases,
    write_catalog,
)
from tests.support.gitops import run
from tests.support.recordings import offers
from tests.support.shared import shared
from wavegate.gitops.catalogs import reading
from wavegate.rules import olm_ranges
from wavegate.rules.upgrade_graph import BrokenChannelError, Entry, UpgradeGraph, targets_of
from wavegate.rules.versions import version_in_name


@pytest.fixture(scope="module")
def answers():
    with shared("catalogs/next-hops.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    packages = {row["package"] for row in rows}
    catalogs = reading.load(
        [f"{name}={shared(f'catalogs/{name}')}" for name in {row["catalog"] for row in rows}], packages
    )
    return [(row, catalogs[row["catalog"]].packages[row["package"]].graph(row["channel"])) for row in rows]


def test_it_agrees_with_olm_on_every_row(answers):
    assert len(answers) == 362
    for row, graph in answers:
        successors = list(graph.successors(row["installed"]))
        assert successors[:1] == row["offered"].split(), row
        assert sorted(successors) == sorted(row["when_required"].replace(",", " ").split()), row


def recorded_channel(folder, shape):
    """Its graph, and what real OLM offered to each of its CSVs."""

    def csv_name(version):
        return f"op.v{version}".replace("+", "-") if version else ""

    channel = offers()[shape]
    catalog = write_catalog(folder / "c.yaml", package("op", *(entry(**each) for each in channel["entries"])))
    graph = reading.load([str(catalog)], ["op"])[""].packages["op"].graph("stable")
    return graph, {csv_name(installed): csv_name(offer) for installed, offer in channel["offers"].items()}


@pytest.mark.parametrize("shape", offers())
@pytest.mark.own_recordings
def test_it_offers_what_real_olm_offered(tmp_path, shape):
    graph, offered = recorded_channel(tmp_path, shape)
    assert {each: graph.offer(each) for each in offered} == offered


# Where numbers dip, only the channel's edges tell the way, and a hook cannot see those.
@pytest.mark.parametrize("shape", [each for each in offers() if each != "numbers that dip"])
@pytest.mark.own_recordings
def test_a_hook_reaches_each_pin_that_real_olms_offers_lead_to(tmp_path, shape):
    graph, offered = recorded_channel(tmp_path, shape)
    assert any(offered.values())
    for start in offered:
        pin = start
        while pin := offered[pin]:
            hops = graph.hops_of_a_hook(start, pin)
            assert hops[-1:] == [pin], (start, pin)
            assert follows_edges(graph, start, hops)


def follows_edges(graph, start, hops):
    return all(after in graph.successors(before) for before, after in pairwise([start, *hops]))


def test_a_route_follows_olms_answers(answers):
    for row, graph in answers:
        for pin in graph.successors(row["installed"]):
            route = graph.route(row["installed"], pin)
            assert route.hops[-1] == pin
            assert route.needs_steering is (pin not in graph.offered(row["installed"]))
            assert follows_edges(graph, row["installed"], route.hops)


def real_channels():
    for folder in (each for each in sorted(shared("catalogs").iterdir()) if each.is_dir()):
        names = reading.load([str(folder)], ())[""].package_names
        for each in reading.load([str(folder)], names)[""].packages.values():
            for channel in filter(each.is_usable, each.channels):
                yield each.entries_of(channel), each.graph(channel)


def test_in_real_catalogs_a_hook_reaches_each_pin_that_has_a_route_and_takes_no_step_toward_another():
    reached, missed = 0, []
    for entries, graph in real_channels():
        for start, pin in product(entries, graph.targets):
            hops = graph.hops_of_a_hook(start, pin)
            assert follows_edges(graph, start, hops)
            if not graph.route(start, pin).hops:
                assert hops == [], (start, pin)
            elif hops[-1:] == [pin]:
                reached += 1
            else:
                missed.append(graph.pins_of_a_hook(start, pin))
    assert reached == 7005
    # The channel leaps to a number above its head's and back, which only its edges tell.
    assert missed == [["aws-neuron-operator.v0.1.2", "aws-neuron-operator.v0.0.5"]] * 12


def test_a_hook_keeps_out_of_the_dead_end_that_olm_offers(tmp_path):
    graph = reading.load([str(write_catalog(tmp_path / "c.yaml", forked("op")))], ["op"])[""].packages["op"].graph("")
    assert graph.offered("op.v1.0.0") == ["op.v1.2.0"]
    assert graph.hops_of_a_hook("op.v1.0.0", "op.v1.3.0") == ["op.v1.1.0", "op.v1.3.0"]


@pytest.mark.parametrize(
    ("expression", "inside", "outside"),
    [
        (">=2.1.x <2.2.1", "2.1.0 2.2.0 2.2.1-rc1", "2.0.9 2.2.1"),
        (">= 1.0.0 < 2.0.0", "1.0.0 1.0.0+1 2.0.0-202601", "1.0.0-0 2.0.0+1"),
        ("1.2.x || >3.x", "1.2.9 4.0.0", "1.3.0 3.9.0"),
        ("<=1.x !1.1.0", "1.9.0", "2.0.0 1.1.0"),
        ("<v2.0.0", "", "1.0.0"),
        ("<2.0", "", "1.0.0"),
        ("<2.0.0 ||", "", "1.0.0"),
        ("", "", "1.0.0"),
    ],
)
def test_ranges(expression, inside, outside):
    held = [each for each in f"{inside} {outside}".split() if olm_ranges.holds(expression, Version.parse(each))]
    assert held == inside.split()


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ([Entry("a"), Entry("b")], "2 heads"),
        ([Entry("a", "b"), Entry("b", "a")], "no head"),
        ([Entry("a", "b"), Entry("b", "c"), Entry("c", "b")], "cycle"),
    ],
)
def test_a_channel_that_olm_cannot_order(entries, problem):
    with pytest.raises(BrokenChannelError, match=problem):
        targets_of(entries)


@pytest.fixture
def route(tmp_path):
    plain = package(
        "chain",
        entry("1.0.0"),
        entry("1.0.1", "1.0.0"),
        entry("1.1.0", "1.0.0", skips=["1.0.1"]),
        entry("2.0.0", "1.1.0"),
        entry("3.0.0", "2.0.0", channels=["fast"]),
        deprecations=[("olm.bundle", "chain.v1.1.0", "it \x1b[31mleaks")],
    )
    others = (
        leaping("leap", "1.0.0", "1.1.0", "1.2.0"),
        chain("anew", "2026.4.1", "2026.5.1", "2.0.0", "2.1.0"),
        chain("dip", "0.0.3", "0.1.2", "0.0.5", "0.0.6"),
        forked("fork"),
        misleading("trap"),
        rebuilt("again"),
    )
    write_catalog(tmp_path / "catalog.yaml", plain, *others)

    def route(name, start, *flags, code=0):
        arguments = [name, "--catalog=catalog.yaml", "--channel=stable", f"--from={name}.v{start}", *flags]
        return run(tmp_path, "route", *arguments, code=code)

    return route


@pytest.mark.parametrize(
    ("name", "start", "end", "offered", "hops", "steer"),
    [
        ("chain", "1.0.0", "2.0.0", "1.1.0 2.0.0", "1.1.0 2.0.0", False),
        ("chain", "1.0.1", "1.1.0", "1.1.0 2.0.0", "1.1.0", False),
        ("chain", "2.0.0", "2.0.0", "", "", False),
        ("leap", "1.0.0", "1.1.0", "1.2.0", "1.1.0", True),
        ("fork", "1.0.0", "1.3.0", "1.2.0", "1.1.0 1.3.0", True),
        ("anew", "2026.5.1", "2.1.0", "2.0.0 2.1.0", "2.0.0 2.1.0", False),
        ("leap", "0.9.0", "1.2.0", "1.2.0", "1.2.0", False),
    ],
)
def test_route_as_json(route, name, start, end, offered, hops, steer):
    assert json.loads(route(name, start, f"--to={name}.v{end}", "--format=json").stdout) == {
        "offered": [f"{name}.v{each}" for each in offered.split()],
        "hops": [f"{name}.v{each}" for each in hops.split()],
        "steer": steer,
        "settings": [],
    }


def test_route_for_a_person(route):
    done = route("chain", "1.0.0")
    assert "  chain.v1.1.0 (deprecated: it \\x1b[31mleaks)\n    | replaces; a new major version\n" in done.stdout
    assert done.stderr.endswith("2 hops to chain.v2.0.0\n")
    assert "steered, as OLM would offer leap.v1.2.0" in route("leap", "1.0.0", "--to=leap.v1.1.0").stdout


@pytest.mark.parametrize(
    ("name", "start", "end", "verdict"),
    [
        ("fork", "1.0.0", "1.3.0", "2 hops to fork.v1.3.0"),
        ("anew", "2026.4.1", "2.1.0", "3 hops to anew.v2.1.0"),
        ("dip", "0.0.3", "0.0.6", "3 hops to dip.v0.0.6"),
        ("dip", "0.0.3", "0.0.5", "leads to dip.v0.0.5; first merge and sync the pin dip.v0.1.2"),
        ("trap", "1.0.0", "1.3.0", "nothing leads to trap.v1.3.0; first merge and sync the pin trap.v1.1.0"),
        ("again", "1.1.0", "", "2 hops to again.v1.2.0-1"),
        ("again", "1.2.0-1", "", "0 hops to again.v1.2.0-1"),
        ("again", "1.2.0-1", "1.2.0", "a downgrade: it leads away from the channel's head"),
    ],
)
def test_route_says_whether_one_sync_takes_it(route, name, start, end, verdict):
    assert route(name, start, *([f"--to={name}.v{end}"] if end else [])).stderr.endswith(f"{verdict}\n")


@pytest.mark.parametrize(
    ("name", "start", "flag", "why"),
    [
        ("chain", "1.0.0", "--to=chain.v1.0.1", "chain.v1.1.0 skips chain.v1.0.1"),
        ("chain", "1.0.0", "--to=chain.v3.0.0", "but in fast"),
        ("chain", "1.0.0", "--to=chain.v2.0.O", "did you mean chain.v2.0.0"),
        ("chain", "1.1.0", "--to=chain.v1.0.0", "it goes back from chain.v1.1.0"),
        ("chain", "0.1.0", "--format=json", "nothing in the channel upgrades from"),
        ("chain", "1.0.0", "--channel=stabel", "did you mean stable"),
        ("chian", "1.0.0", "--format=json", "did you mean chain"),
    ],
)
def test_no_route_says_why(route, name, start, flag, why):
    assert why in route(name, start, flag, code=3).stderr


def test_releases_of_one_version_are_steps_in_their_numbers_order(tmp_path):
    catalog = write_catalog(tmp_path / "catalog.yaml", with_releases("op", "1.0.0", "1.0.0+2", "1.0.0+10", "1.1.0+1"))
    graph = reading.load([str(catalog)], ["op"])[""].packages["op"].graph("stable")
    assert graph.hops_of_a_hook("op.v1.0.0", "op-v1.0.0-10") == ["op-v1.0.0-2", "op-v1.0.0-10"]
    route = ("route", "op", "--catalog", catalog, "--channel=stable", "--from=op.v1.0.0")
    assert run(tmp_path, *route, code=0).stderr.endswith("3 hops to op-v1.1.0-1\n")
    assert str(version_in_name("op-v1.0.0-2")) == "1.0.0+2"


def test_the_short_cuts_for_long_channels_change_no_hop():
    chance = random.Random(1)
    for _ in range(60):
        versions = {f"op.v1.{each}.0": Version(1, each) for each in range(14)}
        names, entries = list(versions), []
        for index, name in enumerate(names[2:], start=2):
            skips = (names[index - 1],) * (chance.random() < 0.1)
            span = f">=1.{max(0, index - chance.randint(1, 7))}.0 <1.{index + chance.choice([0, 0, 0, 3])}.0"
            entries.append(Entry(name, names[index - 1], skips, span if chance.random() < 0.5 else ""))
        quick, slow = UpgradeGraph([entries], versions), UpgradeGraph([entries], versions)
        assert quick._in_order
        slow._in_order = []
        for start, pin, step, steer in product(names[:6], names[2:], (True, False), (True, False)):
            hops = [each.hops_of_a_hook(start, pin, step=step, steer=steer) for each in (quick, slow)]
            assert hops[0] == hops[1], (entries, start, pin, step, steer)


def test_a_bundle_with_the_property_olm_deprecated_is_never_installed(tmp_path):
    withdrawn = entry("1.2.0", "1.1.0", skip_range="<1.2.0", properties=needing("deprecated", {}))
    write_catalog(tmp_path / "catalog.yaml", package("op", entry("1.0.0"), entry("1.1.0", "1.0.0"), withdrawn))
    route = ("route", "op", "--catalog=catalog.yaml", "--from=op.v1.0.0")
    assert run(tmp_path, *route, code=0).stderr.endswith("1 hop to op.v1.1.0\n")
    assert "has the property olm.deprecated" in run(tmp_path, *route, "--to=op.v1.2.0", code=3).stderr
