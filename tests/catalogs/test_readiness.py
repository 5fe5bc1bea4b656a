"""What an upgrade of OpenShift asks of each operator."""

import json

import pytest

from tests.support.catalogs import (
    chain,
    entry,
    leaping,
    misleading,
    needing,
    package,
    rebuilt,
    requiring,
    with_releases,
    write_catalog,
)
from tests.support.gitops import commit, contents, hooked, pinned_at, run, write
from tests.support.shared import shared
from wavegate.gitops.catalogs import places
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.catalogs.platforms import platforms_between
from wavegate.gitops.model import repository
from wavegate.gitops.readiness.assessments import Era, assess

UP_TO_19 = needing("maxOpenShiftVersion", "4.19")
FROM_20 = needing("csv.metadata", {"minKubeVersion": "1.33.0"})
ONE = package("op", entry("1.0.0"))
LIMITED = package("op", entry("1.0.0", properties=UP_TO_19), entry("1.1.0", "1.0.0"))
TRAPPED = package("op", entry("1.0.0", properties=UP_TO_19), entry("1.1.0", "1.0.0", properties=FROM_20))
LATER = package("op", entry("1.2.0", skip_range=">=1.1.0 <1.2.0", properties=FROM_20))
RENAMED = package("op", entry("1.1.0", skip_range="<1.1.0", channels=["candidate", "stable-2"]))


def assessed(folder, now, following, subscription=None, **variables):
    write(folder, {"app.yaml": hooked(subscription or pinned_at("1.0.0"), **variables)})
    builds = repository.read(str(folder / "app.yaml")).builds
    operators = operators_in(builds)
    catalogs = [
        places.load_for(operators, places.CatalogRequest([str(write_catalog(folder / "c.yaml", each))]), builds)
        for each in (now, following)
    ]
    return assess(operators, list(map(Era, platforms_between("", "4.20"), catalogs)))[0]


def edits(assessment):
    return [
        " ".join(filter(None, ["after" if each.side else "before", each.channel, each.pin, *each.settings]))
        for each in assessment.changes
    ]


@pytest.mark.parametrize(
    ("now", "following", "status", "reason", "expected"),
    [
        (ONE, ONE, "ready", "has op.v1.0.0", []),
        (package("op", entry("1.0.0", properties=needing("maxOpenShiftVersion", "4.20"))), ONE, "ready", "", []),
        (ONE, leaping("other", "1.0.0"), "blocked", "no package op", []),
        (ONE, LATER, "blocked", "no upgrades", []),
        (ONE, leaping("op", "1.1.0"), "edits", "has no op.v1.0.0", ["after op.v1.1.0"]),
        (LIMITED, LIMITED, "edits", "olm.maxOpenShiftVersion 4.19", ["before op.v1.1.0"]),
        (LIMITED, LATER, "edits", "olm.maxOpenShiftVersion", ["before op.v1.1.0", "after op.v1.2.0"]),
        (TRAPPED, TRAPPED, "blocked", "op.v1.1.0 has minKubeVersion 1.33.0", []),
        (
            package("op", entry("1.0.0", properties=needing("maxOpenShiftVersion", "4.21.1"))),
            ONE,
            "blocked",
            "4.21.1",
            [],
        ),
        (leaping("op", "1.0.0", "1.0.1"), leaping("op", "1.1.0"), "edits", "", ["after op.v1.1.0"]),
        (
            package(
                "op",
                entry("1.0.0", properties=UP_TO_19),
                entry("1.1.0", "1.0.0", properties=UP_TO_19),
                entry("1.2.0", "1.1.0"),
            ),
            leaping("op", "1.2.0"),
            "edits",
            "",
            ["before op.v1.2.0"],
        ),
    ],
)
def test_a_pinned_operator(tmp_path, now, following, status, reason, expected):
    found = assessed(tmp_path, now, following)
    assert (found.status, edits(found)) == (status, expected)
    assert reason in found.reason


def test_a_channel_that_goes_is_left_for_its_like_and_beforehand_if_that_can_be_done(tmp_path):
    old = entry("1.0.0", channels=["stable-1"])
    subscription = pinned_at("1.0.0", channel="stable-1")
    assert edits(assessed(tmp_path, package("op", old), RENAMED, subscription)) == ["after stable-2 op.v1.1.0"]
    both = package("op", old, entry("1.1.0", skip_range="<1.1.0", channels=["candidate", "stable-2"]))
    assert edits(assessed(tmp_path, both, RENAMED, subscription)) == ["before stable-2 op.v1.1.0"]


def test_a_hook_that_refuses_a_major_version_is_told_what_to_change(tmp_path):
    found = assessed(tmp_path, leaping("op", "1.0.0", "1.0.1"), leaping("op", "2.0.0"), major="refuse")
    assert edits(found) == ["after op.v2.0.0 major"]


def test_without_a_pin_the_head_is_assumed(tmp_path):
    automatic = pinned_at("", startingCSV="", installPlanApproval="Automatic")
    found = assessed(tmp_path, LIMITED, LATER, automatic)
    assert (found.status, found.reason) == ("ready", "OLM goes from op.v1.1.0 to op.v1.2.0 after the upgrade")
    assert "channel's head" in found.notes[0]
    assert edits(assessed(tmp_path, ONE, RENAMED, automatic)) == ["after candidate"]
    assert assessed(tmp_path, ONE, ONE, pinned_at("1.0.0", startingCSV="")).status == "not-checked"


@pytest.mark.parametrize(
    ("current", "target"), [("", "4"), ("", "1.33"), ("", "latest"), ("4.21", "4.20"), ("5.1", "4.23")]
)
def test_a_release_that_makes_no_sense_is_bad_input(tmp_path, current, target):
    flags = [f"--openshift={target}", *([f"--current-openshift={current}"] if current else [])]
    assert "release" in run(tmp_path, "readiness", ".", *flags, code=2).stderr


def real(folder, now, following, openshift, *more, code):
    flags = ["--catalog", shared(f"catalogs/{now}"), "--next-catalog", shared(f"catalogs/{following}")]
    return run(folder, "readiness", ".", *flags, "--openshift", openshift, *more, code=code).stdout


def test_gatekeeper_moves_to_a_channel_that_stays(tmp_path):
    write(tmp_path, {"app.yaml": hooked(pinned_at("3.17.0", "gatekeeper-operator-product", "3.17"))})
    text = real(tmp_path, "gatekeeper-v4.19", "gatekeeper-v4.22", "4.22", code=0)
    assert text.startswith("Before the upgrade to OpenShift 4.22:")
    assert 'set channel: "3.19" and startingCSV: gatekeeper-operator-product.v3.19.2' in text
    assert "for the hook" not in text
    assert "has no channel 3.17" in text


def test_a_package_that_the_community_catalog_drops_blocks(tmp_path):
    manifests = hooked(pinned_at("3.5.7", "coherence-operator"), pinned_at("1.1.2", "cat-facts-operator"))
    write(tmp_path, {"app.yaml": manifests})
    found = json.loads(real(tmp_path, "community-v4.20", "community-v4.21", "4.21", "--format=json", code=3))
    assert [each["status"] for each in found["operators"]] == ["blocked", "ready"]


def test_a_hook_that_stops_at_a_deprecation_is_told_what_to_change(tmp_path):
    following = package("op", entry("1.1.0", skip_range="<1.1.0"), deprecations=[("olm.package", "", "It ends.")])
    assert edits(assessed(tmp_path, ONE, following, rules="deprecated=refuse")) == ["after op.v1.1.0 rules"]


def test_an_explicit_false_is_named_where_it_is_in_the_way(tmp_path):
    now = leaping("op", "1.0.0", "1.0.1")
    assert edits(assessed(tmp_path, now, leaping("op", "1.1.0"), steer="false")) == ["after op.v1.1.0 steer"]
    entries = entry("1.0.0", properties=UP_TO_19), entry("1.1.0", "1.0.0")
    past = package("op", *entries, entry("1.2.0", "1.1.0", skip_range="<1.2.0", properties=FROM_20))
    assert edits(assessed(tmp_path, past, past)) == ["before op.v1.1.0"]
    found = assessed(tmp_path, past, past, steer="false")
    assert found.status == "blocked"
    assert "WAVEGATE_STEER is false" in found.reason


@pytest.mark.parametrize(
    ("now", "following", "pin", "expected"),
    [
        (misleading("op"), chain("op", "1.3.0"), "1.0.0", ["before op.v1.1.0", "before op.v1.3.0"]),
        (chain("op", "2026.5.1", "2.0.0", "2.1.0"), chain("op", "2.1.0"), "2026.5.1", ["before op.v2.1.0"]),
        (rebuilt("op"), chain("op", "1.2.0-1"), "1.2.0", ["before op.v1.2.0-1"]),
        (
            with_releases("op", "1.0.0", "1.0.0+1", "1.0.0+2"),
            with_releases("op", "1.0.0+2"),
            "1.0.0",
            ["before op-v1.0.0-2"],
        ),
    ],
)
def test_each_edit_is_one_that_a_hook_takes_along_the_edges(tmp_path, now, following, pin, expected):
    assert edits(assessed(tmp_path, now, following, pinned_at(pin))) == expected


def test_no_edit_goes_back_from_a_rebuild(tmp_path):
    assert assessed(tmp_path, rebuilt("op"), chain("op", "1.2.0"), pinned_at("1.2.0-1")).status == "blocked"


def catalogs(folder, **by_flag):
    return [f"--{flag.replace('_', '-')}={write_catalog(folder / flag, *each)}" for flag, each in by_flag.items()]


def pins_in(folder):
    return sorted(each.pin for each in operators_in(repository.read(str(folder)).builds))


def test_write_makes_one_syncs_edits_and_the_later_ones_only_after_the_upgrade(tmp_path):
    write(folder := tmp_path / "repository", {"app.yaml": hooked(pinned_at("1.0.0"))})
    commit(folder)
    command = [
        "readiness",
        ".",
        "--openshift=4.20",
        "--write",
        *catalogs(tmp_path, catalog=[LIMITED], next_catalog=[LATER]),
    ]
    assert "+  startingCSV: op.v1.1.0" in run(folder, *command, "--dry-run", code=0).stdout
    assert pins_in(folder) == ["op.v1.0.0"]
    for _ in range(2):
        run(folder, *command, code=0)
        assert pins_in(folder) == ["op.v1.1.0"]
    assert "not committed yet" in run(folder, *command, "--current-openshift=4.20", code=3).stdout
    commit(folder)
    run(folder, *command, "--current-openshift=4.20", code=0)
    assert pins_in(folder) == ["op.v1.2.0"]


def test_write_moves_no_overlay_that_was_not_asked_about(tmp_path, with_programs):
    above = {"resources": ["../base"]}
    files = {"base/all.yaml": hooked(pinned_at("1.0.0")), "base/kustomization.yaml": {"resources": ["all.yaml"]}}
    write(folder := tmp_path / "r", files | {"a/kustomization.yaml": above, "b/kustomization.yaml": above})
    commit(folder)
    before, flags = contents(folder), catalogs(tmp_path, catalog=[LIMITED], next_catalog=[LIMITED])
    assert "not edited" in run(folder, "readiness", "a", "--openshift=4.20", "--write", *flags, code=3).stdout
    assert contents(folder) == before


NEEDY = package(
    "op",
    entry("1.0.0", properties=UP_TO_19 + requiring("lib", "<2.0.0")),
    entry("1.1.0", "1.0.0", properties=requiring("lib", ">=2.0.0")),
)


def test_a_neighbour_that_the_new_version_needs_moves_in_the_same_sync(tmp_path):
    write(folder := tmp_path / "r", {"app.yaml": hooked(pinned_at("1.0.0"), pinned_at("1.0.0", "lib"))})
    both = [NEEDY, chain("lib", "1.0.0", "2.0.0")]
    flags = catalogs(tmp_path, catalog=both, next_catalog=both)
    body = run(folder, "readiness", ".", "--openshift=4.20", "--write", "--format=markdown", *flags, code=0).stdout
    assert pins_in(folder) == ["lib.v2.0.0", "op.v1.1.0"]
    assert ("### Before the upgrade to OpenShift 4.20" in body, "| `lib.v2.0.0` |" in body) == (True, True)


def test_a_neighbour_that_cannot_follow_blocks(tmp_path):
    write(folder := tmp_path / "r", {"app.yaml": hooked(pinned_at("1.0.0"), pinned_at("1.0.0", "lib"))})
    both = [NEEDY, chain("lib", "1.0.0")]
    flags = catalogs(tmp_path, catalog=both, next_catalog=both)
    assert "requires lib >=2.0.0" in run(folder, "readiness", ".", "--openshift=4.20", "--write", *flags, code=3).stdout
    assert pins_in(folder) == ["lib.v1.0.0", "op.v1.0.0"]


def test_an_upgrade_by_two_releases_has_edits_on_the_way(tmp_path):
    first = entry("1.0.0", properties=UP_TO_19)
    write(folder := tmp_path / "r", {"app.yaml": hooked(pinned_at("1.0.0"))})
    command = ["readiness", ".", "--current-openshift=4.18", "--openshift=4.20", "--format=json"]
    command += catalogs(tmp_path, catalog=[package("op", first)], next_catalog=[LATER])
    assert json.loads(run(folder, *command, code=3).stdout)["operators"][0]["status"] == "blocked"
    [found] = json.loads(run(folder, *command, *catalogs(tmp_path, between_catalog=[LIMITED]), code=0).stdout)[
        "operators"
    ]
    planned = [[(each["openshift"], each["pin"]) for each in found[key]] for key in ("before", "between", "after")]
    assert planned == [[], [("4.19", "op.v1.1.0")], [("4.20", "op.v1.2.0")]]


@pytest.mark.parametrize(("versions", "expected"), [("<1.2.0", ["before op.v1.1.0"]), ("<1.1.0", [])])
def test_it_keeps_to_the_versions_that_are_allowed(tmp_path, versions, expected):
    newer = entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0", skip_range="<1.2.0")
    catalog = package("op", entry("1.0.0", properties=UP_TO_19), *newer)
    held = pinned_at("1.0.0")
    held["metadata"]["annotations"] = {"wavegate/versions": versions}
    found = assessed(tmp_path, catalog, catalog, held)
    assert edits(found) == expected
    assert ("wavegate/versions is <1.1.0; widen" in found.reason) == (found.status == "blocked") == (not expected)
