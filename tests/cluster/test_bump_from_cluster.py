"""`bump --from-cluster` writes into git what a real hook then approves, and nothing into the cluster."""

import json

import yaml

from lab.stand_in import objects
from lab.stand_in.catalog import Catalog, Release
from tests.support.gitops import contents, subscription, write


def installed(olm, folder, *in_git, **of_the_upgrade):
    """Two operators run 1.0.0, and one plan offers 1.1.0 of both."""
    olm.catalog = Catalog(
        [
            release
            for name in ("one", "two")
            for release in (
                Release(name, "1.0.0", f"{name}.v1.0.0"),
                Release(name, "1.1.0", f"{name}.v1.1.0", f"{name}.v1.0.0", **of_the_upgrade),
                Release(name, "1.2.0", f"{name}.v1.2.0", f"{name}.v1.1.0"),
            )
        ]
    )
    olm.install("one.v1.0.0", "two.v1.0.0")
    for name in in_git:
        spec = objects.subscription_spec(name, f"{name}.v1.0.0")
        write(folder, {f"{name}.yaml": subscription(name, olm.api.namespace) | {"spec": spec}})


def test_the_bumped_pins_are_what_the_hook_approves(olm, inspecting, tmp_path):
    reads_secrets = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    installed(olm, tmp_path, "one", "two", spec={"clusterPermissions": [reads_secrets]})
    body = (
        inspecting("bump", tmp_path, "--from-cluster", "--write", "--format=markdown").ends(0, "bumped 2 of 2").stdout
    )
    assert "| `one.v1.0.0` | `one.v1.1.0` | 1 |" in body
    assert "| warn | `cluster-permissions: " in body
    after = contents(tmp_path)
    inspecting("bump", tmp_path, "--from-cluster", "--write").ends(0, "bumped 0 of 2")
    assert contents(tmp_path) == after
    assert inspecting.writes() == []

    for name in ("one", "two"):
        olm.pin(name, yaml.safe_load(after[f"{name}.yaml"])["spec"]["startingCSV"])
    inspecting("approve", "--dry-run").ends(0, "would approve")


def reasons(command, folder, *arguments):
    before = contents(folder)
    report = json.loads(command("bump", folder, "--from-cluster", "--write", *arguments).ends(0).stdout)
    assert contents(folder) == before
    return "\n".join(each["reason"] for each in report["left"])


def test_one_moves_while_its_neighbour_stays(olm, inspecting, tmp_path):
    installed(olm, tmp_path, "one", "two")
    assert "the policy is patch" in reasons(inspecting, tmp_path, "--policy=patch")
    inspecting("bump", tmp_path, "--from-cluster", "--only=one").ends(0, "would bump 1 of 1")
    (tmp_path / "two.yaml").unlink()
    inspecting("bump", tmp_path, "--from-cluster").ends(0, "would bump 1 of 1")


def test_a_plan_that_the_hook_would_refuse_is_not_pinned(olm, inspecting, tmp_path):
    installed(olm, tmp_path, "one", "two", "absent", spec={"minKubeVersion": "1.99.0"})
    found = reasons(inspecting, tmp_path)
    assert "min-kube-version" in found
    assert "has no Manual Subscription absent" in found
