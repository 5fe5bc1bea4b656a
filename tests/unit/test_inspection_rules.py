"""The pure parts of plan inspection and of the upgrade gate."""

import json

import pytest

from tests.support.scenes import at_once, check, check_refused_after_grace, plan, scene, sub
from wavegate.core.errors import UsageError
from wavegate.rules.severities import Concern, Rule
from wavegate.steps import upgrade_check
from wavegate.steps.approve import bundles, parsing
from wavegate.steps.approve.decision.snapshot import Inspection
from wavegate.steps.approve.inspection import rbac
from wavegate.steps.approve.inspection.checks import max_openshift, min_kube_version

A = "a.v1.0.0"


def pending(inspection, watched=("",), **fields):
    return scene(sub("a", A, current=A), plan("p", A, **fields), inspections={"p": inspection}, watched=watched)


@pytest.mark.parametrize(
    ("watched", "needed"),
    [
        (("",), {"AllNamespaces"}),
        (("ns",), {"OwnNamespace"}),
        (("x",), {"SingleNamespace"}),
        (("x", "y"), {"MultiNamespace"}),
        (("x", "ns"), {"MultiNamespace", "OwnNamespace"}),
    ],
)
def test_the_install_modes_that_a_group_needs(watched, needed):
    check(at_once(pending(Inspection(install_modes={A: frozenset(needed)}), watched)), "approve")
    for mode in needed:
        check_refused_after_grace(pending(Inspection(install_modes={A: frozenset(needed - {mode})}), watched), mode)


def test_a_group_that_selects_nothing_yet_is_waited_for():
    check_refused_after_grace(pending(Inspection(install_modes={A: frozenset({"AllNamespaces"})}), ()), "selects no")


def test_findings_belong_to_the_contents_that_were_read():
    inspection = Inspection(1, (Concern(Rule.CRD_SCOPE, "CRD x", "changes scope"),))
    check(at_once(pending(inspection, contents=1)), "refuse", "CRD x changes scope")
    assert pending(inspection, contents=2).inspection_of(plan("p", A, contents=2)) is None


def test_a_plan_whose_bundle_is_still_unpacking_is_not_approved():
    check(at_once(pending(Inspection(), unpacking=True)), "wait")


@pytest.mark.parametrize(
    ("group", "watched"),
    [
        ({"spec": {"selector": {}}}, ("",)),
        ({"spec": {"targetNamespaces": ["x"]}, "status": {"namespaces": [""]}}, ("x",)),
        ({"spec": {"selector": {"matchLabels": {"a": "b"}}}, "status": {"namespaces": ["y"]}}, ("y",)),
    ],
)
def test_a_groups_spec_comes_before_its_status(group, watched):
    assert parsing.watched_namespaces({"metadata": {}, **group}) == watched


@pytest.mark.parametrize(
    ("minimum", "server", "rule"),
    [
        ("1.29.0", "v1.29.0-gke.100", None),
        ("v1.29.1", "v1.29.0+abc", "min-kube-version"),
        ("1.25", "v1.29.0", "min-kube-version"),
        ("1.25.0", "x", "not-checked"),
    ],
)
def test_min_kube_version(minimum, server, rule):
    assert getattr(min_kube_version.too_old(A, minimum, server), "rule", None) == rule


@pytest.mark.parametrize(
    ("value", "openshift", "blocks"),
    [
        ("4.10", "4.9.1", False),
        ('"4.10"', "4.10.3", True),
        ("4.23", "5.0.1", True),
        ("5.0", "4.22.0", False),
        ('"x"', "4.1.0", True),
        ('"4.20.0"', "4.18.0", False),
        ('"4.20.1"', "4.18.0", True),
        ('"4.20.0-rc.1"', "4.18.0", True),
    ],
)
def test_max_openshift_version(value, openshift, blocks):
    text = f'{{"properties": [{{"type": "olm.maxOpenShiftVersion", "value": {value}}}]}}'
    bundle = bundles.of_plan({"status": {"bundleLookups": [{"identifier": A, "properties": text}]}})[A]
    assert bool(max_openshift.blocks_upgrade(A, bundle.max_openshift, openshift)) is blocks


def allowed(cluster_wide=True, **rule):
    defaults = {} if "nonResourceURLs" in rule else {"apiGroups": ["apps"], "resources": ["deployments"]}
    return rbac.of_rules([{**defaults, "verbs": ["get"], **rule}], cluster_wide=cluster_wide)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        (allowed(verbs=["*"]), allowed()),
        (allowed(apiGroups=["*"]), allowed()),
        (allowed(resources=["*/scale"]), allowed(resources=["deployments/scale"])),
        (allowed(), allowed(resourceNames=["one"])),
        (allowed(), allowed(cluster_wide=False)),
        (allowed(nonResourceURLs=["/metrics/*"]), allowed(nonResourceURLs=["/metrics/slis"])),
    ],
)
def test_a_wider_rule_covers_a_narrower_one_only(wide, narrow):
    assert (rbac.beyond(narrow, wide), rbac.beyond(wide, narrow)) == (set(), wide)


@pytest.mark.parametrize(
    ("entries", "latest"),
    [
        ([{"version": "1.9.0"}, {"version": "1.10.0"}, {"version": "latest"}], "1.10.0"),
        ([{"version": "3.0.0"}, {"name": "mine", "version": "1.0.0"}, {"name": "other", "version": "4.0.0"}], "1.0.0"),
        ([{"version": "1.0.0+a"}, {"version": "1.0.0+b"}], "1.0.0+a"),
        ([{"version": "1.5.0"}, {"version": "2.0.0-rc.1"}], "2.0.0-rc.1"),
        ([{"version": "1.5.0"}, {"version": "02.0.0"}], "'02.0.0' is not a version"),
        ([{"name": "other", "version": "1.0.0"}], "pass --package with one of: other"),
    ],
)
def test_the_latest_in_a_channel(tmp_path, entries, latest):
    (tmp_path / "stable").write_text(json.dumps({"manifests": entries}))
    if latest[0].isdigit():
        assert upgrade_check.latest_in_channel(str(tmp_path / "stable"), "mine") == latest
    else:
        with pytest.raises(UsageError, match=latest):
            upgrade_check.latest_in_channel(str(tmp_path / "stable"), "mine")
