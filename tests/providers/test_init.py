"""`providers init` on a real API server, with small made-up providers."""

import base64
import json

import pytest
import yaml

from lab import sample_providers
from lab.proxy import proxy
from lab.stand_in.crds import accepting_anything


def edit(config, **keys):
    config.write_text(json.dumps(json.loads(config.read_text()) | keys))


def cloud(config, objects, version="v1.0.0", **options):
    sample_providers.release(config.parent, "infrastructure-cloud", version, objects, **options)


def installed(management):
    return {name: each["version"] for name, each in management.api.all("Provider").items()}


def test_defaults_come_only_in_a_first_run_and_what_is_installed_satisfies(management, init, config):
    init("-c", "-").ends(0)
    assert set(installed(management)) == {"cluster-api", "bootstrap-kubeadm"}
    run = init("-i", "Cloud").ends(0, "installed infrastructure-cloud v1.0.0")
    assert "Next steps" not in run.stdout
    cloud(config, sample_providers.components("cloud"), "v1.1.0")
    init("-i", "cloud").ends(0, "3 providers are installed")
    assert installed(management) == dict.fromkeys(
        ("cluster-api", "bootstrap-kubeadm", "infrastructure-cloud"), "v1.0.0"
    )
    secret = management.api.within("cloud-system").get("Secret", "cloud")
    assert base64.b64decode(secret["data"]["key"]) == b"s3cr3t-key"
    init("-i", "cloud", "-n", "elsewhere").ends(3, "2 instances (v1.0.0 in cloud-system, v1.1.0 in elsewhere)")


def test_it_is_a_step_that_the_runs_namespace_and_config_do_not_reach(management, hook, config, tmp_path):
    step = {"config": str(config), "infrastructure": ["cloud:v1.0.0"], "controlPlane": "-", "waitProviders": True}
    (tmp_path / "run.yaml").write_text(
        yaml.safe_dump({"version": 1, "namespace": "no", "steps": [{"providers": step}]})
    )
    variables = {"NAMESPACE": "no", "WAVEGATE_NAMESPACE": "no", "WAVEGATE_CONFIG": str(tmp_path / "run.yaml")}
    assert "Available: cloud" in hook(CLOUD_KEY="k", **variables).ends(0).messages("pass")
    hook("providers", "init", WAVEGATE_CLUSTERCTL_CONFIG=str(config), **variables).ends(0, "providers are installed")
    assert "no" not in management.api.all("Namespace")


def test_validation_comes_before_any_write_and_can_be_made_a_warning(management, hook, init, config):
    misnamed = {"apiVersion": "apiextensions.k8s.io/v1", **accepting_anything("Box", "example.com/v1", "crates")}
    cloud(config, [*sample_providers.components("cloud"), misnamed], contract="v1beta2")
    failures = " ".join(init("-i", "cloud").ends(3).messages("fail"))
    assert "has contract v1beta2, but a v1beta1 core provider accepts only v1beta1" in failures
    assert "CRD crates.example.com should be named boxes.example.com" in failures
    init("-i", "cloud", "--validate=false", "--fail-on-warn").ends(4, "nothing was installed")
    assert hook.writes() == []
    assert len(init("-i", "cloud", "--validate=false").ends(0).messages("warn")) == 2
    assert "infrastructure-cloud" in installed(management)


def test_crds_that_were_left_behind_are_replaced_only_if_that_is_safe(management, hook, init):
    management.api.add(accepting_anything("Cluster", "cluster.x-k8s.io/v1alpha4", "clusters"))
    failures = " ".join(init().ends(3).messages("fail"))
    assert "stores Clusters as v1alpha4" in failures
    assert "drops version v1alpha4" in failures
    assert hook.writes() == []


NAMESPACE = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n"
BROKEN = {
    "kind: [": "not valid YAML",
    "# nothing": "holds no objects",
    "just text": "not a Kubernetes object",
    NAMESPACE * 2: "components.yaml:3: a second Namespace",
    "{apiVersion: v1, kind: Secret, metadata: {name: a}}": "set WAVEGATE_TARGET_NAMESPACE=NAME",
    NAMESPACE + "{apiVersion: example.com/v1, kind: Odd, metadata: {name: a}}": "has the kind Odd of example.com/v1",
    NAMESPACE + "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}": "lacks the field 'spec'",
    NAMESPACE + "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {}}": "spec.ports: Required value",
    NAMESPACE
    + "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  labels:\n    k: ${CLOUD_KEY}!": "metadata.labels: Invalid",
    NAMESPACE + "a: ${CLOUD_KEY}: b": "after substitution",
    "a: !${CLOUD_KEY}": "needs quotes",
    "a: b\nc: ${V-d}": "components.yaml:2: a ${...} is malformed",
    "${ZED} ${ALPHA} ${OK:=1}": "variables are not set: ALPHA, ZED (for infrastructure-cloud)",
}


def test_bad_input_names_its_cause_and_leaves_the_cluster_untouched(management, init, config):
    for arguments, cause in [
        (["-i", "cloud:"], "write a version"),
        (["-i", "cloud:latest"], "write a version"),
        (["-i", ":v1.0.0"], "write NAME or NAME:VERSION"),
        (["--core", "-"], "cannot do without a core"),
        (["-i", "clod"], "unknown provider (did you mean cloud?)"),
        (["-i", "talos"], "that name goes with --bootstrap, --control-plane"),
        (["-i", "cloud:1.0.0"], "has no metadata.yaml for that version (did you mean v1.0.0?)"),
    ]:
        init(*arguments).ends(2, cause)
    for text, cause in BROKEN.items():
        (config.parent / "infrastructure-cloud/v1.0.0/components.yaml").write_text(text)
        run = init("-i", "cloud").ends(2, cause)
        assert "s3cr3t" not in run.log + run.stdout
    assert management.state() == {}


def test_a_dry_run_prints_the_objects_with_no_value(management, hook, init):
    run = init("-i", "cloud", "--dry-run", "--format=human", LEVEL="s3cr3t-level").ends(0, "dry run: would install")
    objects = list(yaml.safe_load_all(run.stdout))
    assert "s3cr3t" not in run.stdout + run.log
    assert "--level=<LEVEL>" in run.stdout
    assert [each["stringData"] for each in objects if each["kind"] == "Secret"] == [{"key": "***"}]
    assert objects[-1]["type"] == "CoreProvider"
    assert hook.writes() == []
    init("-i", "cloud").ends(0)
    assert len(objects) == len(management.state())


@pytest.mark.parametrize("trace", ["CustomResourceDefinition", "Deployment"])
def test_somebody_elses_cert_manager_is_waited_for_and_never_touched(management, init, config, trace):
    theirs = yaml.safe_load_all((config.parent / "cert-manager/v1.0.0/components.yaml").read_text())
    manifest = next(each for each in theirs if each["kind"] == trace)
    api = management.api.within("default" if manifest["metadata"].pop("namespace", "") else "")
    api.add(manifest)
    edit(config, **{"cert-manager": {"url": "/absent/cert-manager/latest/x.yaml", "timeout": "1500ms"}})
    try:
        init().ends(5, "cert-manager: it does not accept", "404")
        assert not [path for path in management.state() if "clusterctl" not in path and "issuers" not in path]
        assert "clusterctl" not in json.dumps(api.get(trace, manifest["metadata"]["name"]))
    finally:
        api.delete(trace, manifest["metadata"]["name"])


def test_another_cert_manager_is_known_by_its_deployments_name_too(management, init, config):
    namespace, theirs, *_ = yaml.safe_load_all((config.parent / "cert-manager/v1.0.0/components.yaml").read_text())
    management.api.add(
        namespace | {"metadata": {"name": "cert-manager", "labels": {"clusterctl.cluster.x-k8s.io": ""}}}
    )
    api = management.api.within("cert-manager")
    api.add(theirs | {"metadata": {"name": "cert-manager"}})
    edit(config, **{"cert-manager": json.loads(config.read_text())["cert-manager"] | {"timeout": "1s"}})
    try:
        init().ends(5, "never overwritten")
        assert "labels" not in api.get("Deployment", "cert-manager")["metadata"]
    finally:
        api.delete("Deployment", "cert-manager")


def test_what_clusterctl_would_install_is_installed_whatever_default_holds(management, init, config):
    namespace, deployment, *_ = sample_providers.components("cloud")
    other = sample_providers.components("other")[1]
    management.api.within("default").add(
        other | {"metadata": {"name": "core", "labels": {"clusterctl.cluster.x-k8s.io": ""}}}
    )
    deployment["spec"]["fieldOfANewerRelease"] = True
    cloud(config, [namespace, deployment])
    init("-i", "cloud").ends(0, "it is created instead")
    assert "cloud" in management.api.within("cloud-system").all("Deployment")

    issuer = sample_providers.components("more")[3]
    issuer["metadata"]["name"] = "Bad_Name"
    sample_providers.release(config.parent, "bootstrap-more", "v1.0.0", [namespace, issuer])
    url = f"{config.parent}/bootstrap-more/latest/components.yaml"
    edit(config, providers=[{"name": "more", "type": "BootstrapProvider", "url": url}])
    init("-b", "more", "-n", "more").ends(2, "Issuer Bad_Name")
    assert "more" not in management.api.all("Namespace")


def test_providers_wait_for_cert_managers_webhook(management, init):
    management.webhooks_answer = False
    run = init()
    run.logs("failed calling webhook")
    assert "core-system" not in management.api.all("Namespace")
    management.webhooks_answer = True
    run.ends(0)


def test_waiting_names_what_is_not_available_also_in_a_rerun(management, init):
    management.deployments_start = False
    for _ in range(2):
        run = init("--wait-providers", "--wait-provider-timeout=1").ends(5, "not Available")
        assert {each["title"] for each in json.loads(run.stdout)["fail"]} >= {
            "Deployment boot-system/boot",
            "Deployment core-system/core",
        }
    run = init("--wait-providers")
    run.logs("not Available")
    management.deployments_start = True
    run.ends(0)


def test_a_run_killed_after_any_write_ends_as_one_that_was_left_alone(management, init):
    """Each run gets one write further than any before it, and is killed before it hears the answer."""
    arguments = ["-i", "cloud", "-n", "shared"]
    init(*arguments).ends(0)
    undisturbed = management.state()
    management.reset()
    seen, runs = set(), []

    def kill_after_a_new_write(request):
        if request.is_write and request.target not in seen:
            seen.add(request.target)
            runs[-1].process.kill()

    with proxy(management.cluster, after=kill_after_a_new_write) as through:
        while not runs or runs[-1].process.wait(60) == -9:
            runs.append(init(*arguments, **through))
    runs[-1].ends(0)
    assert len(runs) > len(undisturbed)
    assert management.state() == undisturbed
