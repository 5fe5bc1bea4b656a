"""`adopt` writes into git what a cluster runs, and nothing into the cluster."""

import json

import pytest
import yaml

from lab.stand_in import objects
from tests.support.gitops import WAVE, built, contents, group, init_folder, lint, overlay, run, subscription, write

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@pytest.fixture
def repository(tmp_path):
    init_folder(tmp_path / "wavegate")
    (tmp_path / ".git").mkdir()
    return tmp_path


@pytest.fixture
def adopt(admin, repository):
    def call(folder="operators", *flags, code=0):
        done = run(repository, "adopt", folder, "--write", *flags, variables=admin.environment, code=code)
        assert admin.writes() == []
        return json.loads(done.stdout)

    return call


def from_the_console(olm, *packages):
    for each in packages:
        olm.subscribe(each, approval="Automatic")
    olm.settle()


def specs(folder):
    found = yaml.safe_load_all(built(folder))
    return {
        each["metadata"]["name"]: each.get("spec", {})
        for each in found
        if each["kind"] in ("Subscription", "OperatorGroup")
    }


def messages(report, level):
    return {each["title"].rpartition("/")[2]: each["message"] for each in report.get(level, [])}


def test_each_is_pinned_where_it_is_and_a_rerun_changes_nothing(olm, adopt, repository):
    from_the_console(olm, "alpha", "needy")
    config = {"env": [{"name": "LOG_LEVEL", "value": "debug"}], "tolerations": [{"key": "infra", "operator": "Exists"}]}
    olm.api.patch("Subscription", "alpha", spec={"config": config, "startingCSV": "alpha.v1.0.0"})
    report = adopt()
    found = specs(repository / "operators")
    assert found.keys() == {"operators", "alpha", "needy"}
    assert found["alpha"] == objects.subscription_spec("alpha", "alpha.v1.2.0") | {"config": config}
    assert any("as a dependency" in each for each in messages(report, "pass").values())
    assert lint(repository, images=True) == []
    [group] = repository.glob("operators/*/operatorgroup.yaml")
    assert yaml.safe_load(group.read_text())["metadata"]["annotations"] == {WAVE: "-1"}
    assert adopt()["diff"] == ""

    from_the_console(olm, "solo")
    adopt()
    assert (specs(repository / "operators")["solo"]["startingCSV"], lint(repository)) == ("solo.v1.0.0", [])


@pytest.mark.parametrize(
    ("name", "value"),
    [("DB_PASSWORD", "open sesame"), ("HTTP_PROXY", "http://me:sesame@proxy:3128"), ("CODE", "Sesame1" * 4)],
)
def test_no_secret_reaches_git_or_the_output(olm, adopt, repository, name, value):
    from_the_console(olm, "solo", "gamma")
    config = {"env": [{"name": name, "value": value}], "nodeSelector": {"role": "infra"}}
    olm.api.patch("Subscription", "solo", spec={"config": config})
    applied = {"annotations": {LAST_APPLIED: json.dumps({"spec": {"config": config}})}}
    olm.api.patch("Subscription", "gamma", spec={"config": config}, metadata=applied)
    report = adopt()
    assert "esame" not in f"{report}{contents(repository / 'operators')}"
    assert {key: each.get("config") for key, each in specs(repository / "operators").items()} == {
        "operators": None,
        "solo": {"nodeSelector": {"role": "infra"}},
    }
    assert "would remove it" in messages(report, "warn")["gamma"]
    assert f"{name} may be secret" in messages(report, "warn")["solo"]


def test_what_is_anothers_or_does_not_run_is_left_out_and_said(olm, adopt, repository):
    from_the_console(olm, "solo", "gamma", "delta", "broken")
    olm.api.patch("Subscription", "gamma", metadata={"annotations": {"ingress.operator.openshift.io/owned": ""}})
    olm.api.patch("Subscription", "delta", metadata={"annotations": {"argocd.argoproj.io/tracking-id": "other:x"}})
    report = adopt()
    assert specs(repository / "operators").keys() == {"operators", "solo"}
    assert "OpenShift's ingress operator" in messages(report, "pass")["gamma"]
    assert messages(report, "warn").keys() == {"broken", "delta", f"Namespace {olm.api.namespace}"}
    assert any(each["message"].startswith("Subscription gamma: it is Automatic, but") for each in report["warn"])


def declared(olm, name, **more):
    return subscription(name, olm.api.namespace) | {
        "spec": objects.subscription_spec(name, approval="Automatic") | more
    }


def test_a_declared_one_is_edited_in_place(olm, adopt, repository):
    from_the_console(olm, "alpha", "solo")
    manifests = [
        group(namespace=olm.api.namespace),
        declared(olm, "alpha"),
        declared(olm, "solo", startingCSV="solo.v0.1.0"),
    ]
    text = "# Ours.\r\n" + yaml.safe_dump_all(manifests).replace("\n", "\r\n")
    write(repository, {"app/all.yaml": text, "app/kustomization.yaml": {"resources": ["all.yaml"]}})
    adopt()
    assert not (repository / "operators").exists()
    assert specs(repository / "app")["alpha"] == objects.subscription_spec("alpha", "alpha.v1.2.0")
    assert specs(repository / "app")["solo"] == objects.subscription_spec("solo", "solo.v1.0.0")
    assert (repository / "app/all.yaml").read_bytes().startswith(b"# Ours.\r\n")
    assert lint(repository) == []


def test_a_base_that_other_clusters_share_is_patched_in_this_ones_overlay(olm, adopt, repository):
    from_the_console(olm, "alpha")
    base = [group(namespace=olm.api.namespace), declared(olm, "alpha")]
    write(repository, {"base/all.yaml": base, "base/kustomization.yaml": {"resources": ["all.yaml"]}})
    for name in ("home", "work"):
        write(repository / name, overlay())
    before = built(repository / "work")
    assert "several roots declare it" in messages(adopt("."), "warn")["alpha"]
    adopt("home")
    assert specs(repository / "home")["alpha"] == objects.subscription_spec("alpha", "alpha.v1.2.0")
    assert (built(repository / "work"), lint(repository)) == (before, [])


def test_a_kustomization_that_would_move_it_is_refused(olm, adopt, repository):
    from_the_console(olm, "solo")
    write(repository, {"operators/kustomization.yaml": {"namespace": "elsewhere", "resources": []}})
    before = contents(repository)
    assert "would make Subscription elsewhere/solo" in str(adopt(code=3))
    assert contents(repository) == before
