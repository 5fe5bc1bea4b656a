"""What `wavegate datasource` lets Renovate propose."""

import json
import re

import pytest

from lab import ROOT
from tests.support.catalogs import (
    chain,
    entry,
    leaping,
    misleading,
    needing,
    package,
    rebuilt,
    with_releases,
    write_catalog,
)
from tests.support.gitops import group, hooked, pinned_at, run, subscription, write


def application(folder, name, pin, variables=(), **spec):
    write(folder / name, {"all.yaml": hooked(pinned_at(pin, "widgets", **spec), **dict(variables))})


def listed(folder, *names):
    done = run(folder, "datasource", *names, "--catalog=main=catalog.yaml", code=0)
    return {
        each["version"]: each["isDeprecated"] for each in json.loads(done.stdout)["operators"]["widgets"]["releases"]
    }


@pytest.mark.parametrize(
    ("variables", "versions"), [({"steer": "false"}, ["1.0.0", "1.2.0"]), ({}, ["1.0.0", "1.1.0", "1.2.0"])]
)
def test_only_what_the_hook_can_reach_is_listed(tmp_path, variables, versions):
    write_catalog(tmp_path / "catalog.yaml", leaping("widgets", "0.9.0", "1.0.0", "1.1.0", "1.2.0"))
    application(tmp_path, "app", "1.0.0", variables)
    assert list(listed(tmp_path, "app")) == versions


def test_other_channels_are_left_out_and_deprecations_marked(tmp_path):
    entries = (
        entry("1.0.0", channels=("stable", "fast")),
        entry("1.1.0", "1.0.0"),
        entry("2.0.0", "1.0.0", skip_range="<2.0.0", channels=["fast"]),
    )
    deprecations = [("olm.bundle", "widgets.v1.1.0", "It leaks.")]
    write_catalog(tmp_path / "catalog.yaml", package("widgets", *entries, deprecations=deprecations))
    application(tmp_path, "app", "1.0.0")
    assert listed(tmp_path, "app") == {"1.0.0": False, "1.1.0": True}


def test_a_version_has_to_suit_every_pin_below_it(tmp_path):
    entries = entry("1.0.0"), entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0")
    write_catalog(tmp_path / "catalog.yaml", package("widgets", *entries))
    application(tmp_path, "test", "1.1.0")
    application(tmp_path, "production", "1.0.0", {"step": "false"})
    assert list(listed(tmp_path, "test")) == ["1.1.0", "1.2.0"]
    assert list(listed(tmp_path, "test", "production")) == ["1.0.0", "1.1.0"]


def test_a_version_that_does_not_fit_the_operator_group_is_not_listed(tmp_path):
    modes = needing("csv.metadata", {"installModes": [{"type": "OwnNamespace", "supported": True}]})
    catalog = package("widgets", entry("1.0.0"), entry("1.1.0", "1.0.0", properties=modes))
    write_catalog(tmp_path / "catalog.yaml", catalog)
    own = subscription(channel="stable", source="main", startingCSV="widgets.v1.0.0")
    write(tmp_path / "app", {"all.yaml": [own, group()]})
    assert list(listed(tmp_path, "app")) == ["1.0.0"]


def test_another_catalogs_versions_are_never_listed(tmp_path):
    write_catalog(tmp_path / "catalog.yaml", leaping("widgets", "1.0.0", "1.1.0"))
    application(tmp_path, "app", "1.0.0", source="certified")
    application(tmp_path, "other", "1.0.0")
    assert listed(tmp_path, "app", "other") == {}


@pytest.mark.parametrize(
    ("catalog", "pin", "versions"),
    [
        (misleading("widgets"), "1.0.0", "1.0.0 1.1.0"),
        (rebuilt("widgets"), "1.2.0", "1.2.0 1.2.0-1"),
        (rebuilt("widgets"), "1.2.0-1", "1.2.0-1"),
        (leaping("widgets", "2026.5.1", "2.0.0", "2.1.0"), "2.0.0", "2.0.0 2.1.0"),
        (chain("widgets", "2026.5.1", "2.0.0", "2.1.0"), "2026.5.1", "2026.5.1 2.0.0 2.1.0"),
    ],
)
def test_the_edges_tell_what_is_an_upgrade(tmp_path, catalog, pin, versions):
    write_catalog(tmp_path / "catalog.yaml", catalog)
    application(tmp_path, "app", pin)
    assert list(listed(tmp_path, "app")) == versions.split()


def test_a_pin_with_a_release_is_split_as_renovate_splits_it(tmp_path):
    write_catalog(tmp_path / "catalog.yaml", with_releases("widgets", "1.0.0+1", "1.0.0+2", "1.0.0+10", "1.1.0+1"))
    application(tmp_path, "app", "", startingCSV="widgets-v1.0.0-2")
    assert list(listed(tmp_path, "app")) == ["1.0.0-2", "1.0.0-10", "1.1.0-1"]
    [manager] = json.loads((ROOT / "manifests/automation/renovate.json").read_text())["customManagers"]
    pattern = manager["matchStrings"][0].replace("(?<", "(?P<")
    assert re.findall(pattern, (tmp_path / "app/all.yaml").read_text()) == [("widgets", "1.0.0-2")]


@pytest.mark.parametrize(
    ("catalog", "newest", "versions"),
    [
        (with_releases("widgets", "1.2.0", "1.3.0+1"), "widgets-v1.3.0-1", ["1.2.0"]),
        (rebuilt("widgets"), "widgets.v1.2.0-1", ["1.2.0", "1.2.0-1"]),
    ],
)
def test_an_upgrade_that_renovate_cannot_make_is_said_aloud(tmp_path, catalog, newest, versions):
    write_catalog(tmp_path / "catalog.yaml", catalog)
    application(tmp_path, "app", "1.2.0")
    assert list(listed(tmp_path, "app")) == versions
    assert (
        f"cannot go from widgets.v1.2.0 to {newest}"
        in run(tmp_path, "datasource", "app", "--catalog=catalog.yaml").stderr
    )
