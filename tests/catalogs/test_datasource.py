"""What `wavegate datasource` lets Renovate propose."""

import json
import shutil

import pytest

from lab import ROOT
from tests.support.catalogs import entry, leaping, needing, package, write_catalog
from tests.support.gitops import group, run, subscription, write


def application(folder, name, pin, *components, **spec):
    shutil.copytree(ROOT / "kustomize", folder / "wavegate", dirs_exist_ok=True)
    used = [f"../wavegate/components/{each}" for each in ("approve", *components)]
    kustomization = {"namespace": "shop", "resources": ["subscription.yaml"], "components": used}
    spec = {"channel": "stable", "source": "main", "startingCSV": f"widgets.v{pin}", **spec}
    write(folder / name, {"kustomization.yaml": kustomization, "subscription.yaml": subscription(**spec)})


def listed(folder, *names):
    done = run(folder, "datasource", *names, "--catalog=main=catalog.yaml", code=0)
    return {
        each["version"]: each["isDeprecated"] for each in json.loads(done.stdout)["operators"]["widgets"]["releases"]
    }


@pytest.mark.parametrize(
    ("components", "versions"), [((), ["1.0.0", "1.2.0"]), (("steer",), ["1.0.0", "1.1.0", "1.2.0"])]
)
def test_only_what_the_hook_can_reach_is_listed(tmp_path, components, versions):
    write_catalog(tmp_path / "catalog.yaml", leaping("widgets", "0.9.0", "1.0.0", "1.1.0", "1.2.0"))
    application(tmp_path, "app", "1.0.0", *components)
    assert list(listed(tmp_path, "app")) == versions


def test_other_channels_are_left_out_and_deprecations_marked(tmp_path):
    entries = (
        entry("1.0.0", channels=("stable", "fast")),
        entry("1.1.0", "1.0.0"),
        entry("2.0.0", "1.0.0", channels=["fast"]),
    )
    deprecations = [("olm.bundle", "widgets.v1.1.0", "It leaks.")]
    write_catalog(tmp_path / "catalog.yaml", package("widgets", *entries, deprecations=deprecations))
    application(tmp_path, "app", "1.0.0")
    assert listed(tmp_path, "app") == {"1.0.0": False, "1.1.0": True}


def test_a_version_has_to_suit_every_pin_below_it(tmp_path):
    entries = entry("1.0.0"), entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0")
    write_catalog(tmp_path / "catalog.yaml", package("widgets", *entries))
    application(tmp_path, "test", "1.1.0")
    application(tmp_path, "production", "1.0.0")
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
    assert listed(tmp_path, "app") == {}
