"""The kustomize components, built by kustomize."""

import copy
import os
import re
import shutil

import pytest
import yaml

from lab import ROOT
from lab.processes import run
from lab.programs import program
from lab.stand_in import objects
from lab.tools import tool
from tests.support import gitops
from tests.support.gitops import write
from tests.support.shared import real_subscriptions
from wavegate.gitops import shipped
from wavegate.rules import marks

WAVE = "argocd.argoproj.io/sync-wave"
SHIPPED = sorted(each.name for each in (ROOT / "kustomize/components").iterdir())
EVERY = (
    "approve",
    "inspect-objects",
    "cluster-reader",
    "network-policy",
    "preflights-from-configmap",
    "preflights-from-secret",
)


def subscription(name, **metadata):
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "Subscription",
        "metadata": {"name": name, **metadata},
        "spec": objects.subscription_spec(name, f"{name}.v1.0.0"),
    }


def operator(folder, manifest, components=("approve",), **fields):
    folder.mkdir(exist_ok=True)
    paths = [
        each if "://" in each else os.path.relpath(ROOT / "kustomize/components" / each, folder) for each in components
    ]
    (folder / "operator.yaml").write_text(yaml.safe_dump(manifest))
    (folder / "kustomization.yaml").write_text(
        yaml.safe_dump({"resources": ["operator.yaml"], "components": paths, **fields})
    )
    return folder


def build(folder):
    return list(yaml.load_all(run(program("kubectl"), "kustomize", folder), yaml.CSafeLoader))


def together(folder, bases):
    (folder / "kustomization.yaml").write_text(yaml.safe_dump({"resources": [each.name for each in bases]}))
    return build(folder)


def binds_the_set_up(manifest):
    return manifest.get("roleRef", {}).get("name") == shipped.SET_UP_ROLE


def granted_to(built, namespace, account):
    """The components whose ClusterRoles are bound to it."""
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": namespace}]
    bound = [each["roleRef"]["name"] for each in built if each.get("subjects") == subjects]
    roles = [each["metadata"] for each in built if each["kind"] == "ClusterRole" and each["metadata"]["name"] in bound]
    return sorted(each["labels"]["app.kubernetes.io/component"] for each in roles)


def without_hash(manifest):
    """lint leaves that out of the binding's name."""
    if not binds_the_set_up(manifest):
        return manifest
    return manifest | {"metadata": manifest["metadata"] | {"name": manifest["metadata"]["name"].rpartition("-")[0]}}


def subscription_of(job):
    """As the kubelet resolves it. The hook must have no copy of the pin, which a patch would leave stale."""
    pod = job["spec"]["template"]
    variables = {each["name"]: each for each in pod["spec"]["containers"][0]["env"]}
    assert "WAVEGATE_EXPECT" not in variables
    assert marks.JOB_VARIABLE in variables
    path = variables["WAVEGATE_SUBSCRIPTIONS"]["valueFrom"]["fieldRef"]["fieldPath"]
    return pod["metadata"]["annotations"][re.fullmatch(r"metadata\.annotations\['(.*)'\]", path)[1]]


def check_hook(built, manifest, namespace):
    """Each of the hook's objects is in the Subscription's namespace and wave, and they refer to each other."""
    name = f"wavegate-{manifest['metadata']['name']}"
    own = {
        each["kind"]: each
        for each in built
        if (each["metadata"]["name"], each["metadata"].get("namespace")) == (name, namespace)
    }
    assert own.keys() == {"ServiceAccount", "Role", "RoleBinding", "Job"}
    wave = (manifest["metadata"].get("annotations") or {}).get(WAVE, "0")
    for each in own.values():
        assert each["metadata"]["annotations"][WAVE] == wave
        assert each["metadata"]["labels"] == {"app.kubernetes.io/name": "wavegate"}
    after = f"wavegate.after-{manifest['metadata']['name']}"
    [later] = [each["metadata"] for each in built if each["metadata"]["name"] == after]
    assert later.get("namespace") == namespace
    assert int(later["annotations"][WAVE]) == (int(wave) + 1 if abs(int(wave)) <= 20 else 1_000_000)
    pod = own["Job"]["spec"]["template"]["spec"]
    assert (
        pod["serviceAccountName"]
        == own["RoleBinding"]["subjects"][0]["name"]
        == own["RoleBinding"]["roleRef"]["name"]
        == name
    )
    assert subscription_of(own["Job"]) == manifest["metadata"]["name"]
    [binding] = [each for each in built if binds_the_set_up(each) and each["subjects"][0]["name"] == name]
    assert binding["subjects"][0]["namespace"] == (namespace or "no.namespace")
    assert binding["metadata"]["annotations"][WAVE] == wave
    return pod


@pytest.mark.parametrize(
    ("metadata", "fields", "namespace"),
    [
        ({"namespace": "own", "annotations": {WAVE: "-3"}, "labels": {"a": "b"}}, {}, "own"),
        ({}, {"namespace": "top"}, "top"),
        ({}, {}, None),
    ],
)
def test_the_hook_follows_its_subscription(tmp_path, metadata, fields, namespace):
    manifest = subscription("my-op", **metadata)
    check_hook(build(operator(tmp_path, manifest, **fields)), manifest, namespace)


def listing(name="op", **fields):
    """A kustomization with the one line, and a Subscription that names no namespace."""
    own = {"resources": ["operator.yaml"], "components": ["../wavegate"], **fields}
    return {"operator.yaml": subscription(name), "kustomization.yaml": own}


def over(*bases, **fields):
    return {"kustomization.yaml": {"resources": [f"../{each}" for each in bases], **fields}}


def setting(field, value):
    patch = f"- {{op: replace, path: /spec/{field}, value: {value}}}"
    return [{"target": {"kind": "Subscription"}, "patch": patch}]


NEW_PIN = setting("startingCSV", "op.v2.0.0")
AS_WRITTEN = ("op.v1.0.0", "Manual")
# The folders, of which root is built, and the pin and mode of each Subscription by its namespace and name.
LAYOUTS = {
    "a namespace line": ({"root": listing(namespace="east")}, {("east", "op"): AS_WRITTEN}),
    "a namespace line over the Subscription's own": (
        {"root": listing(namespace="east") | {"operator.yaml": subscription("op", namespace="west")}},
        {("east", "op"): AS_WRITTEN},
    ),
    "a pin patched beside it": (
        {"root": listing(namespace="east", patches=NEW_PIN)},
        {("east", "op"): ("op.v2.0.0", "Manual")},
    ),
    "a pin patched in an overlay": (
        {"base": listing(), "root": over("base", namespace="east", patches=NEW_PIN)},
        {("east", "op"): ("op.v2.0.0", "Manual")},
    ),
    "prefixes and a suffix": (
        {"base": listing(namespace="east", namePrefix="a-"), "root": over("base", namePrefix="b-", nameSuffix="-c")},
        {("east", "b-a-op-c"): AS_WRITTEN},
    ),
    "an overlay that switches to Automatic": (
        {"base": listing(namespace="east"), "root": over("base", patches=setting("installPlanApproval", "Automatic"))},
        {("east", "op"): ("op.v1.0.0", "Automatic")},
    ),
    "a second base in the namespace": (
        {"one": listing(), "two": listing("my-op"), "root": over("one", "two", namespace="east")},
        {("east", "op"): AS_WRITTEN, ("east", "my-op"): ("my-op.v1.0.0", "Manual")},
    ),
    "one base in two namespaces": (
        {
            "base": listing(),
            "east": over("base", namespace="east"),
            "west": over("base", namespace="west", patches=NEW_PIN),
            "root": over("east", "west"),
        },
        {("east", "op"): AS_WRITTEN, ("west", "op"): ("op.v2.0.0", "Manual")},
    ),
    # Two hooks in one namespace need Subscriptions whose names differ by the time that the component is listed.
    "one Subscription under two prefixes": (
        {
            "base": listing(namespace="east", components=[]),
            "a": over("base", namePrefix="a-"),
            "b": over("base", namePrefix="b-"),
            "hooked-a": over("a", components=["../wavegate"]),
            "hooked-b": over("b", components=["../wavegate"]),
            "root": over("hooked-a", "hooked-b"),
        },
        {("east", "a-op"): AS_WRITTEN, ("east", "b-op"): AS_WRITTEN},
    ),
}


@pytest.fixture(scope="module")
def submit(cluster):
    for name in ("east", "west"):
        cluster.new_namespace(name)
    return lambda text: cluster.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=text)


def built_with_init(folder, folders, builder="kubectl"):
    gitops.run(folder, "init", "wavegate", "--image=registry.example.com/own:2", code=0)
    for name, files in folders.items():
        write(folder / name, files)
    command = (program("kubectl"), "kustomize") if builder == "kubectl" else (tool("kustomize"), "build")
    return run(*command, folder / "root")


@pytest.mark.parametrize("builder", ["kubectl", "kustomize"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_one_line_works_beside(tmp_path, submit, layout, builder):
    folders, wanted = LAYOUTS[layout]
    text = built_with_init(tmp_path, folders, builder)
    built = list(yaml.load_all(text, yaml.CSafeLoader))
    assert submit(text).count("(server dry run)") == len(built) == 7 * len(wanted)
    by_name = {(each["kind"], each["metadata"]["namespace"], each["metadata"]["name"]): each for each in built}
    bindings = list(filter(binds_the_set_up, built))
    assert len({each["metadata"]["name"] for each in bindings}) == len(wanted)
    found = {}
    for job in (each for each in built if each["kind"] == "Job"):
        namespace, pod = job["metadata"]["namespace"], job["spec"]["template"]["spec"]
        own = by_name["Subscription", namespace, subscription_of(job)]
        found[namespace, subscription_of(job)] = (own["spec"]["startingCSV"], own["spec"]["installPlanApproval"])
        image = own["metadata"]["annotations"][marks.IMAGE]
        assert image == pod["containers"][0]["image"] == "registry.example.com/own:2"
        account = pod["serviceAccountName"]
        assert {(kind, namespace, account) for kind in ("ServiceAccount", "Role")} <= by_name.keys()
        subjects = [{"kind": "ServiceAccount", "name": account, "namespace": namespace}]
        binding = by_name["RoleBinding", namespace, account]
        assert (binding["roleRef"]["name"], binding["subjects"]) == (account, subjects)
        assert [each["kind"] for each in bindings if each["subjects"] == subjects] == ["ClusterRoleBinding"]
    assert found == wanted


def optional(*names):
    return [f"../wavegate/components/{each}" for each in names]


GENERATED = {
    key: [{"name": "wavegate-preflights", "literals": ["spec.yaml=text"]}]
    for key in ("configMapGenerator", "secretGenerator")
}


@pytest.mark.parametrize("metadata", [{}, {"namespace": "west"}])
@pytest.mark.parametrize("in_the_overlay", [False, True])
def test_the_optional_components_follow_a_prefix_and_a_namespace_line(tmp_path, submit, metadata, in_the_overlay):
    roles = optional("cluster-reader", "inspect-objects")
    beside = optional("network-policy", "preflights-from-configmap", "preflights-from-secret")
    beside += [] if in_the_overlay else roles
    base = listing(namespace="east", namePrefix="a-", components=["../wavegate", *beside], **GENERATED)
    folders = {
        "base": base | {"operator.yaml": subscription("op", **metadata)},
        "root": over("base", components=roles if in_the_overlay else []),
    }
    text = built_with_init(tmp_path, folders)
    submit(text)
    built = list(yaml.load_all(text, yaml.CSafeLoader))
    names = {(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in built}
    [pod] = [each["spec"]["template"]["spec"] for each in built if each["kind"] == "Job"]
    secret, config_map = pod["volumes"]
    assert {
        ("ConfigMap", "east", config_map["configMap"]["name"]),
        ("Secret", "east", secret["secret"]["secretName"]),
        ("NetworkPolicy", "east", "a-wavegate-op-egress"),
    } <= names
    bindings = [each for each in built if each["kind"] == "ClusterRoleBinding"]
    assert [each["subjects"] for each in bindings] == 3 * [
        [{"kind": "ServiceAccount", "name": pod["serviceAccountName"], "namespace": "east"}]
    ]
    assert granted_to(built, "east", pod["serviceAccountName"]) == ["cluster-reader", "inspect-objects"]


@pytest.mark.parametrize("builder", ["kubectl", "kustomize"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_hook_gets_cluster_roles_of_its_own(tmp_path, submit, layout, builder):
    folders = copy.deepcopy(LAYOUTS[layout][0])
    for files in folders.values():
        if listed := files["kustomization.yaml"].get("components"):
            listed += optional("cluster-reader", "inspect-objects")
    text = built_with_init(tmp_path, folders, builder)
    submit(text)
    built = list(yaml.load_all(text, yaml.CSafeLoader))
    jobs = [each for each in built if each["kind"] == "Job"]
    for job in jobs:
        account = job["metadata"]["namespace"], job["spec"]["template"]["spec"]["serviceAccountName"]
        assert granted_to(built, *account) == ["cluster-reader", "inspect-objects"]
    for kind, count in (("ClusterRole", 2), ("ClusterRoleBinding", 3)):
        assert len({each["metadata"]["name"] for each in built if each["kind"] == kind}) == count * len(jobs)


def test_real_subscriptions(tmp_path):
    pinned = {each["metadata"]["name"]: each for each in real_subscriptions() if each["spec"].get("startingCSV")}
    chosen = list(pinned.values())[::2]
    built = together(tmp_path, [operator(tmp_path / str(index), each) for index, each in enumerate(chosen)])
    assert len(chosen) > 10
    for manifest in chosen:
        check_hook(built, manifest, manifest["metadata"].get("namespace"))


def test_every_component_twice_in_one_namespace(tmp_path, cluster):
    generated = [{"name": "wavegate-preflights", "literals": ["spec.yaml=text"]}]
    manifests = [subscription(name, namespace="default", annotations={WAVE: "-1"}) for name in ("a", "b")]
    bases = [
        operator(
            tmp_path / each["metadata"]["name"], each, EVERY, configMapGenerator=generated, secretGenerator=generated
        )
        for each in manifests
    ]
    built = together(tmp_path, bases)
    names = {(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in built}
    later = {each["metadata"]["name"] for each in built if each["metadata"]["annotations"][WAVE] != "-1"}
    assert later == {"wavegate.after-a", "wavegate.after-b"}
    for manifest in manifests:
        secret, config_map = check_hook(built, manifest, "default")["volumes"]
        account = f"wavegate-{manifest['metadata']['name']}"
        assert {
            ("ConfigMap", "default", config_map["configMap"]["name"]),
            ("Secret", "default", secret["secret"]["secretName"]),
            ("NetworkPolicy", "default", f"{account}-egress"),
        } <= names
        assert granted_to(built, "default", account) == ["cluster-reader", "inspect-objects"]
    cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=yaml.safe_dump_all(built))


def test_it_works_as_a_remote_git_reference(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    remote = tmp_path / "remote"
    shutil.copytree(ROOT / "kustomize", remote / "kustomize")
    git = ["git", "-C", remote, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "components"], ["tag", "v1"]):
        run(*git, *command)
    manifest = subscription("op", namespace="own")
    folder = operator(tmp_path / "app", manifest, [f"file://{remote}//kustomize/components/approve?ref=v1"])
    check_hook(build(folder), manifest, "own")


def test_inspect_objects_grants_the_groups_that_a_patch_names(tmp_path):
    target = {"kind": "ClusterRole", "labelSelector": "app.kubernetes.io/component=inspect-objects"}
    patches = [{"target": target, "patch": "- {op: replace, path: /rules/0/apiGroups, value: [example.com]}"}]
    components = ("approve", "inspect-objects")
    built = build(operator(tmp_path, subscription("op", namespace="ops"), components, patches=patches))
    [role] = [each for each in built if each["kind"] == "ClusterRole"]
    assert role["rules"] == [{"apiGroups": ["example.com"], "resources": ["*"], "verbs": ["list"]}]
    assert granted_to(built, "ops", "wavegate-op") == ["inspect-objects"]


def test_the_image_is_followed_into_annotations(tmp_path):
    def named(manifests):
        found = [each["metadata"] for each in manifests if each["kind"] == "Subscription"]
        return {each["name"]: each["annotations"]["wavegate/image"] for each in found}

    operator(tmp_path / "hooked", subscription("hooked"), images=[{"name": "wavegate", "newName": "first"}])
    plain = subscription("plain", annotations={"wavegate/image": "wavegate:1"})
    operator(tmp_path / "plain", plain, (), images=[{"name": "wavegate", "newName": "never"}])
    images = [{"name": "first", "newTag": "2"}, {"name": "wavegate", "digest": "sha256:12"}]
    top = tmp_path / "kustomization.yaml"
    top.write_text(yaml.safe_dump({"resources": ["hooked", "plain"], "images": images}))
    assert named(build(tmp_path)) == {"hooked": "first:2", "plain": "wavegate@sha256:12"}


def test_make_components_names_the_image_once_and_the_policy_takes_a_port(tmp_path):
    run("make", "-C", ROOT, "components", "IMAGE=registry.example.com/own", f"INTO={tmp_path}/wavegate")
    target = {"kind": "NetworkPolicy", "labelSelector": "app.kubernetes.io/component=network-policy"}
    patches = [{"target": target, "patch": "- {op: replace, path: /spec/egress/0/ports/1/port, value: 2040}"}]
    components = (tmp_path / "wavegate", tmp_path / "wavegate/components/network-policy")
    manifest = subscription("op", namespace="own")
    built = build(operator(tmp_path / "app", manifest, map(str, components), patches=patches))
    assert check_hook(built, manifest, "own")["containers"][0]["image"].startswith("registry.example.com/own:")
    by_kind = {each["kind"]: each for each in built}
    assert [each["port"] for each in by_kind["NetworkPolicy"]["spec"]["egress"][0]["ports"]] == [443, 2040]
