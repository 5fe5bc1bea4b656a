"""Everything that ships builds, is accepted in a `restricted` namespace, and passes checkov."""

import functools
import json

import pytest
import yaml

from lab import ROOT
from lab.processes import inherited, run
from lab.tools import tool
from tests.shipped.charts import EXAMPLE, of_kind, rendered
from wavegate.gitops import shipped
from wavegate.steps.approve import permissions

PATCHES = [path for path in sorted(ROOT.glob("manifests/argocd/*.yaml")) if "--patch-file" in path.read_text()]
SOURCES = [
    str(path.relative_to(ROOT))
    for pattern in ("manifests/**/*.yaml", "kustomize/base", "kustomize/cluster", "kustomize/examples/*/", "charts/*/")
    for path in sorted(ROOT.glob(pattern))
    if path not in PATCHES
]
COMPONENT_ROLES = [str(path.relative_to(ROOT)) for path in sorted(ROOT.glob("kustomize/components/*/rbac.yaml"))]
# The hook needs its token, OpenShift assigns the UID, and only whoever builds the image knows its digest.
MAY_BE_SKIPPED = {"CKV_K8S_38", "CKV_K8S_40", "CKV_K8S_43", "CKV_K8S_15"}
# Pod Security only warns about a Job, and only when asked to.
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}


@functools.cache
def built(source):
    if source.startswith("charts/"):
        return rendered(EXAMPLE)
    path = ROOT / source
    text = run(tool("kustomize"), "build", path) if path.is_dir() else path.read_text()
    return list(filter(None, yaml.safe_load_all(text)))


def moved(manifests, namespace):
    return yaml.safe_dump_all({**each, "metadata": {**each["metadata"], "namespace": namespace}} for each in manifests)


@pytest.fixture(scope="module")
def submit(cluster):
    cluster.new_namespace("shipped", **RESTRICTED)
    strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
    return lambda manifests: cluster.kubectl("apply", *strictly, "-f", "-", stdin=moved(manifests, "shipped"))


@pytest.mark.parametrize("source", SOURCES)
def test_the_api_server_accepts_it(cluster, submit, source):
    served = {group["name"] for group in cluster.api.call("GET", "/apis")["groups"]}

    def is_an_operators(manifest):
        group = manifest["apiVersion"].rpartition("/")[0]
        return "." in group and not group.endswith((".k8s.io", "operators.coreos.com")) and group not in served

    manifests = [each for each in built(source) if not is_an_operators(each)]
    assert submit(manifests).count("(server dry run)") == len(manifests) > 0


@pytest.mark.parametrize("source", [*SOURCES, *COMPONENT_ROLES])
def test_only_the_set_up_grants_steerings_rights_and_nothing_grants_to_a_group(source):
    def allows(rule, needed, verb):
        wanted = {"apiGroups": needed.resource.group, "resources": needed.resource.plural, "verbs": verb}
        return all({value, "*"} & set(rule.get(key, [])) for key, value in wanted.items())

    guarded = [(each, verb) for each in (*permissions.STEERING, permissions.POLICY_MARKER) for verb in each.verbs]
    rules = [rule for each in of_kind(built(source), "Role", "ClusterRole") for rule in each["rules"]]
    held = [(each, verb) for each, verb in guarded if any(allows(rule, each, verb) for rule in rules)]
    assert held == (guarded if source == "kustomize/cluster" else [])
    own = {each["metadata"]["name"] for each in of_kind(built(source), "Role", "ClusterRole")}
    for binding in of_kind(built(source), "RoleBinding", "ClusterRoleBinding"):
        assert {each["kind"] for each in binding["subjects"]} == {"ServiceAccount"}
        assert binding["roleRef"]["name"] in {*own, shipped.SET_UP_ROLE}


# The others are for kinds that only the GitOps operator serves.
@pytest.mark.parametrize("path", [each for each in PATCHES if "-argocd" not in each.name], ids=lambda each: each.name)
def test_the_api_server_accepts_a_patch_of_a_config_map(cluster, path):
    api = cluster.new_namespace(path.stem)
    api.create("ConfigMap", "argocd-cm", data={"other": "kept"})
    cluster.kubectl("-n", path.stem, "patch", "configmap", "argocd-cm", "--type=merge", "--patch-file", path)
    assert api.get("ConfigMap", "argocd-cm")["data"] == {"other": "kept", **yaml.safe_load(path.read_text())["data"]}


def test_a_lax_job_would_be_noticed(submit):
    job = yaml.safe_load((ROOT / "manifests/job.yaml").read_text())
    del job["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    with pytest.raises(RuntimeError, match="would violate PodSecurity"):
        submit([job])


def test_checkov_passes_it_all_but_for_the_skips_that_give_a_reason(tmp_path):
    files = {f"/{source.replace('/', '-')}.yaml": built(source) for source in SOURCES}
    for name, manifests in files.items():
        # What names no namespace gets one when it is applied, but checkov would assume `default`.
        placed = ({**each, "metadata": {"namespace": "shipped", **each["metadata"]}} for each in manifests)
        (tmp_path / name[1:]).write_text(yaml.safe_dump_all(placed))
    flags = ("--framework=kubernetes", "--skip-download", "--soft-fail", "--output=json")
    environment = {"HOME": str(tmp_path), "CKV_SKIP_PACKAGE_UPDATE_CHECK": "true", **inherited("PATH")}
    results = json.loads(run(tool("checkov"), f"--directory={tmp_path}", *flags, environment=environment))["results"]
    assert [(each["file_path"], each["resource"], each["check_id"]) for each in results["failed_checks"]] == []
    assert results["parsing_errors"] == []
    assert {each["file_path"] for each in results["passed_checks"]} == set(files)
    assert {each["check_id"] for each in results["skipped_checks"]} == MAY_BE_SKIPPED
    assert len(results["skipped_checks"]) == len(MAY_BE_SKIPPED) * sum(
        len(of_kind(each, "Job")) for each in files.values()
    )
    assert "No comment provided" not in {each["check_result"]["suppress_comment"] for each in results["skipped_checks"]}
