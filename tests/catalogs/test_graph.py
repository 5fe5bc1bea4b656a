"""The upgrade graph, against the answers of OLM's own resolver."""

import csv
import json

import pytest
from semver import Version

from tests.support.catalogs import entry, leaping, package, write_catalog
from tests.support.gitops import run
from tests.support.shared import shared
from wavegate.gitops.catalogs import reading
from wavegate.rules import olm_ranges
from wavegate.rules.upgrade_graph import BrokenChannelError, Entry, targets_of
from wavegate.rules.versions import version_in_name


@pytest.fixture(scope="module")
def answers():
    with shared("catalogs/next-hops.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    packages = {row["package"] for row in rows}
    catalogs = reading.load(
        [f"{name}={shared(f'catalogs/{name}')}" for name in {row["catalog"] for row in rows}], packages
    )
    return [(row, catalogs.serving(row["catalog"]).packages[row["package"]].graph(row["channel"])) for row in rows]


def test_it_agrees_with_olm_on_every_row(answers):
    assert len(answers) == 362
    for row, graph in answers:
        successors = graph.successors(row["installed"])
        assert successors[:1] == row["offered"].split(), row
        assert sorted(successors) == sorted(row["when_required"].replace(",", " ").split()), row


def test_a_route_follows_olms_answers_and_a_hook_never_leaves_them(answers):
    for row, graph in answers:
        for pin in graph.successors(row["installed"]):
            route = graph.route(row["installed"], pin)
            assert route.hops[-1] == pin
            assert route.needs_steering is (pin not in graph.offered(row["installed"]))
            for hops in (route.hops, graph.hops_of_a_hook(row["installed"], pin, step=True, steer=True)):
                assert all(
                    after in graph.successors(before)
                    for before, after in zip([row["installed"], *hops], hops, strict=False)
                )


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
    chain = package(
        "chain",
        entry("1.0.0"),
        entry("1.0.1", "1.0.0"),
        entry("1.1.0", "1.0.0", skips=["1.0.1"]),
        entry("2.0.0", "1.1.0"),
        entry("3.0.0", "2.0.0", channels=["fast"]),
        deprecations=[("olm.bundle", "chain.v1.1.0", "it \x1b[31mleaks")],
    )
    write_catalog(tmp_path / "catalog.yaml", chain, leaping("leap", "1.0.0", "1.1.0", "1.2.0"))

    def route(name, start, *flags, code=0):
        arguments = [name, "--catalog=catalog.yaml", "--channel=stable", f"--from={name}.v{start}", *flags]
        return run(tmp_path, "route", *arguments, code=code)

    return route


@pytest.mark.parametrize(
    ("name", "start", "end", "offered", "hops", "settings"),
    [
        ("chain", "1.0.0", "2.0.0", "1.1.0 2.0.0", "1.1.0 2.0.0", ["step"]),
        ("chain", "1.0.1", "1.1.0", "1.1.0 2.0.0", "1.1.0", []),
        ("chain", "2.0.0", "2.0.0", "", "", []),
        ("leap", "1.0.0", "1.1.0", "1.2.0", "1.1.0", ["steer"]),
        ("leap", "0.9.0", "1.2.0", "1.2.0", "1.2.0", []),
    ],
)
def test_route_as_json(route, name, start, end, offered, hops, settings):
    assert json.loads(route(name, start, f"--to={name}.v{end}", "--format=json").stdout) == {
        "offered": [f"{name}.v{each}" for each in offered.split()],
        "hops": [f"{name}.v{each}" for each in hops.split()],
        "steer": "steer" in settings,
        "settings": settings,
    }


def test_route_for_a_person(route):
    done = route("chain", "1.0.0")
    assert "  chain.v1.1.0 (deprecated: it \\x1b[31mleaks)\n    | replaces; a new major version\n" in done.stdout
    assert "2 hops to chain.v2.0.0; for the hook, set WAVEGATE_STEP=true" in done.stderr
    assert "steered, as OLM would offer leap.v1.2.0" in route("leap", "1.0.0", "--to=leap.v1.1.0").stdout


@pytest.mark.parametrize(
    ("name", "start", "flag", "why"),
    [
        ("chain", "1.0.0", "--to=chain.v1.0.1", "another entry skips"),
        ("chain", "1.0.0", "--to=chain.v3.0.0", "but in fast"),
        ("chain", "1.0.0", "--to=chain.v2.0.O", "did you mean chain.v2.0.0"),
        ("chain", "1.1.0", "--to=chain.v1.0.0", "no upgrades lead"),
        ("chain", "0.1.0", "--format=json", "nothing in the channel upgrades from"),
        ("chain", "1.0.0", "--channel=stabel", "did you mean stable"),
        ("chian", "1.0.0", "--format=json", "did you mean chain"),
    ],
)
def test_no_route_says_why(route, name, start, flag, why):
    assert why in route(name, start, flag, code=3).stderr


def test_releases_of_one_version_are_steps_in_their_numbers_order(tmp_path):
    documents = package("op", entry("1.0.0"), entry("1.0.0+2", "1.0.0"), entry("1.0.0+10", "1.0.0+2"))
    documents = json.loads(json.dumps(documents).replace("op.v1.0.0-", "op-v1.0.0-").replace("+", '", "release": "'))
    catalog = write_catalog(tmp_path / "catalog.yaml", documents)
    route = ("route", "op", "--catalog", catalog, "--channel=stable", "--from=op.v1.0.0", "--format=json")
    answer = json.loads(run(tmp_path, *route, code=0).stdout)
    assert (answer["hops"], answer["settings"]) == (["op-v1.0.0-2", "op-v1.0.0-10"], ["step"])
    assert str(version_in_name("op-v1.0.0-2")) == "1.0.0+2"
