import json
import shutil
import subprocess

import pytest
import yaml

from tests.support.gitops import (
    APPROVE,
    REMOTE,
    REMOTE_GEARS,
    REMOTE_JOB,
    SCRIPT,
    bash_approver,
    built,
    contents,
    group,
    homelab,
    init_folder,
    lint,
    overlay,
    run,
    script_job,
    subscription,
    write,
)
from wavegate import __version__
from wavegate.formats import yamldoc
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate.recognition import subscription_named_by
from wavegate.gitops.model.manifests import manifests_in

IMAGE = "registry.example.com:5000/wavegate:1.0"
BOTH = ["operator.yaml", "approver.yaml"]


def migrate(folder, *arguments, component=APPROVE, code=0):
    return run(folder, "migrate", *arguments, "--component", component, "--image", IMAGE, code=code)


def reasons(done):
    return {each["title"].split("/")[0]: each["message"] for each in json.loads(done.stdout).get("warn", [])}


def app(approver=None, more=(), **settings):
    return {
        "operator.yaml": [group(), subscription(), *more],
        "approver.yaml": approver or bash_approver(),
        "kustomization.yaml": {"resources": BOTH, **settings},
    }


def policy(**selector):
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": {"podSelector": selector}}


def walled(policy, namespace="walled"):
    metadata = {"name": "egress", "namespace": namespace}
    return {"operator.yaml": [subscription(namespace=namespace), policy | {"metadata": metadata}]}


def job_of(text):
    """The one hook's image and Subscription."""
    [job] = [each for each in yaml.safe_load_all(text) if each["kind"] == "Job"]
    pod = job["spec"]["template"]
    return pod["spec"]["containers"][0]["image"], pod["metadata"]["annotations"]["wavegate/subscription"]


def test_a_repository_of_26_copies(tmp_path):
    repository, patched = tmp_path / "repository", tmp_path / "patched"
    homelab(repository)
    shutil.copytree(repository, patched)
    diff = migrate(repository, ".").stdout
    assert contents(repository) == contents(patched)

    done = migrate(repository, ".", "--write", "--format=json")
    assert "migrated 24 kustomizations, 2 left alone" in done.stderr
    assert "op00x, which its kustomization does not hold" in reasons(done)["op00"]
    assert "no kustomization includes it" in reasons(done)["op03"]
    subprocess.run(["git", "apply", "-"], cwd=patched, input=diff.encode(), check=True)
    assert contents(repository) == contents(patched)
    assert {each[2].split("/")[0] for each in lint(repository)} == {"op00", "op02", "op03"}

    output = built(repository / "op01/overlays/home")
    assert job_of(output) == (IMAGE, "op01")
    assert "installplan-approver" not in output
    assert lint(tmp_path, "-", stdin=output) == []

    assert "migrated 0 " in migrate(repository, ".", "--write", "--fail-on-warn", code=4).stderr
    assert contents(repository) == contents(patched)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_else_stays_byte_for_byte(tmp_path, newline):
    operator = "# Licence.\n" + yaml.safe_dump(group()) + "---  # the operator\n" + yaml.safe_dump(subscription())
    tail = "# About the next one.\n---\nkind:    ConfigMap   # odd spacing\napiVersion: 'v1'\nmetadata: {name: é}"
    before = "\ufeff# Shop.\nresources:\n    - all.yaml  # all\n\n# Pinned.\nimages:\n    - name: a\n      newTag: '2'"
    files = {"all.yaml": operator + bash_approver() + tail, "kustomization.yaml": before}
    write(tmp_path, {name: text.replace("\n", newline) for name, text in files.items()})
    (tmp_path / "all.yaml").chmod(0o640)
    migrate(tmp_path, ".", "--write", component=REMOTE)
    added = f"\n    - name: wavegate\n      newName: {IMAGE[:-4]}\n      newTag: '1.0'\ncomponents:\n    - {REMOTE}\n"
    after = {"all.yaml": operator + tail, "kustomization.yaml": before + added}
    assert contents(tmp_path) == {name: text.replace("\n", newline).encode() for name, text in after.items()}
    assert (tmp_path / "all.yaml").stat().st_mode & 0o777 == 0o640


def test_layouts_of_a_kustomization(tmp_path):
    layouts = {
        "flow": "resources: [operator.yaml, approver.yaml] # kept\ncomponents: []\n",
        "flow-first": "resources: ['./approver.yaml', operator.yaml] # kept\nimages: [{name: a, newTag: b}]\n",
        "flow-lines": "resources: [\n  approver.yaml, # kept\n  operator.yaml,\n]\ncomponents: [\n]\n",
        "empty-key": "---\ncomponents:\nresources:\n- operator.yaml\n- approver.yaml # kept\n",
    }
    for name, text in layouts.items():
        reworded = bash_approver().replace('echo "Processing', '# A remark.\n              echo "Looking at')
        write(tmp_path / name, app(reworded) | {"kustomization.yaml": text})
    assert reasons(migrate(tmp_path, ".", "--write", "--format=json", component=REMOTE)) == {}
    for name in layouts:
        text = (tmp_path / name / "kustomization.yaml").read_text()
        assert "# kept" in text
        assert (yaml.safe_load(text)["resources"], yaml.safe_load(text)["components"]) == (["operator.yaml"], [REMOTE])
        assert not (tmp_path / name / "approver.yaml").exists()


@pytest.mark.parametrize("flags", [[], ["--component=wavegate"], ["--component=wavegate/", f"--image={IMAGE}"]])
def test_the_folder_that_init_wrote_is_all_that_is_listed(tmp_path, flags):
    init_folder(tmp_path / "wavegate")
    write(tmp_path / "app", app())
    done = run(tmp_path, "migrate", ".", "--write", "--fail-on-warn", *flags, code=0)
    assert ("--image is not used" in done.stderr) == (len(flags) == 2)
    own = yaml.safe_load((tmp_path / "app/kustomization.yaml").read_text())
    assert own == {"resources": ["operator.yaml"], "components": ["../wavegate"]}
    output = built(tmp_path / "app")
    assert job_of(output) == (f"registry.example.com/wavegate:{__version__}", "widgets")
    assert lint(tmp_path, images=True) == lint(tmp_path, "-", stdin=output, images=True) == []


def test_several_subscriptions_get_a_hook_each_and_its_image_in_every_overlay(tmp_path):
    second = "---" + bash_approver("gears.io").rpartition("\n---")[2]
    operators = [
        group(),
        subscription(),
        subscription("gears.io"),
        subscription("eager", installPlanApproval="Automatic"),
    ]
    together = bash_approver() + second + "---\n" + yaml.safe_dump_all(operators)
    write(tmp_path / "base", {"all.yaml": together, "kustomization.yaml": {"resources": ["all.yaml"]}})
    migrate(tmp_path, ".", "--write", "--fail-on-warn")
    mirror = {"resources": ["../base"], "images": [{"name": IMAGE[:-4], "newName": "mirror.example.com/w"}]}
    write(tmp_path, {"mirror/kustomization.yaml": mirror})
    for folder, image in (("base", IMAGE), ("mirror", "mirror.example.com/w:1.0")):
        made = list(yaml.safe_load_all(built(tmp_path / folder)))
        found = {each["metadata"]["name"]: each["metadata"] for each in made if each["kind"] == "Subscription"}
        named = [found[each].get("annotations", {}).get("wavegate/image") for each in ("widgets", "gears.io", "eager")]
        assert named == [image, image, None]
        hooks = [job_of(yaml.safe_dump(each)) for each in made if each["kind"] == "Job"]
        assert hooks == [(image, "gears.io"), (image, "widgets")]
    assert lint(tmp_path) == []


def several(folder, names, namespace):
    """A base whose bash approvers share an account, which is named after the first."""
    jobs = ["---" + bash_approver(each, namespace).rpartition("\n---")[2] for each in names[1:]]
    approver = "".join([bash_approver(names[0], namespace), *jobs]).replace("installplan-approver-job", names[0])
    approver = approver.replace("name: installplan-approvers", f"name: {names[0]}")
    write(folder, app(approver) | {"operator.yaml": [subscription(each, namespace) for each in names]})


def test_applications_under_one_root_get_what_the_root_does_to_them(tmp_path):
    several(tmp_path / "all/a", ["a"], "openshift-operators")
    several(tmp_path / "all/b", ["b"], "openshift-operators")
    write(tmp_path, {"all/kustomization.yaml": {"resources": ["a", "b"], "commonAnnotations": {"team": "shop"}}})
    bump = {
        "target": {"name": "b", "kind": "Subscription"},
        "patch": "- {op: add, path: /spec/startingCSV, value: b.v2.0.0}",
    }
    write(tmp_path, {"kustomization.yaml": {"resources": ["all"], "patches": [bump]}})
    said = json.loads(migrate(tmp_path, ".", "--write", "--fail-on-warn", "--format=json").stdout)["pass"]
    assert [each["message"] for each in said] == [f"now uses {APPROVE}"] * 2
    assert [each for each in lint(tmp_path, "-", stdin=built(tmp_path)) if each[0] == "fail"] == []


def test_two_applications_under_one_root_may_share_a_namespace(tmp_path):
    several(tmp_path / "a", ["a1", "a2"], "east")
    several(tmp_path / "b", ["b1", "b2"], "west")
    write(tmp_path, {"kustomization.yaml": {"resources": ["a", "b"], "namespace": "openshift-operators"}})
    migrate(tmp_path, ".", "--write", "--fail-on-warn")
    jobs = [each["metadata"]["name"] for each in yaml.safe_load_all(built(tmp_path)) if each["kind"] == "Job"]
    assert jobs == ["wavegate-a1", "wavegate-a2", "wavegate-b1", "wavegate-b2"]


def test_an_account_that_another_root_uses_where_an_overlay_puts_it_stays(tmp_path):
    write(tmp_path / "app/base", app())
    write(tmp_path / "app/live", {"kustomization.yaml": {"resources": ["../base"], "namespace": "mall"}})
    user = script_job("date")
    user["metadata"]["namespace"] = "mall"
    user["spec"]["template"]["spec"]["serviceAccountName"] = "installplan-approver-job"
    write(tmp_path / "other", {"job.yaml": user})
    assert "Job mall/nod at other/job.yaml" in reasons(migrate(tmp_path, ".", "--format=json"))["app"]


def test_what_is_not_fully_understood_is_left_alone(tmp_path):
    def altered(old, new):
        assert old in bash_approver()
        return app(bash_approver().replace(old, new))

    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p", "namespace": "shop"},
        "spec": {"serviceAccountName": "installplan-approver-job"},
    }
    selected = policy(matchLabels={"app": "installplan-approver"})
    expression = policy(matchExpressions=[{"key": "app", "operator": "Exists"}])
    in_base = {"a.yaml": [subscription(), subscription("gears")], "kustomization.yaml": {"resources": ["a.yaml"]}}
    patch = {"target": {"kind": "Job"}, "patch": "- {op: add, path: /spec/backoffLimit, value: 3}"}
    cases = {
        "script": (altered("exit 1", "exit 0"), "script differs"),
        "busy-echo": (altered('echo "Processing', 'echo "$(date) Processing'), "script differs"),
        "container": (
            altered("      containers:\n", "      containers:\n        - {name: more, image: more}\n"),
            "further containers",
        ),
        "variable": (
            altered("          env:\n", "          env:\n            - {name: HTTP_PROXY, value: x}\n"),
            "HTTP_PROXY",
        ),
        "placement": (altered("      dnsPolicy:", "      nodeName: a\n      dnsPolicy:"), "nodeName"),
        "subjects": (altered("subjects:\n", "subjects:\n  - {kind: User, name: someone}\n"), "other subjects"),
        "account": (app(more=[pod]), "Pod shop/p at account/operator.yaml"),
        "patch": (above(app(), patches=[patch]), "patch/live/kustomization.yaml"),
        "policy": (app(bash_approver(namespace="walled")) | walled(selected), "network-policy component"),
        "expression": (app(bash_approver(namespace="fenced")) | walled(expression, "fenced"), "expression/operator"),
        "in-a-base": (above(in_base, resources=["../base", "a.yaml"]) | {"live/a.yaml": bash_approver()}, "the base"),
        "wave": (app(patches=LATER) | {"operator.yaml": [subscription(wave=0)]}, "in the Subscription's own file"),
        "plugin": (above(app(), transformers=["plugin.yaml"]), "plugin.yaml does not exist"),
        "unpinned": (app() | {"operator.yaml": [subscription(startingCSV=None)]}, "not Manual with a startingCSV"),
        "one-line": (app() | {"kustomization.yaml": json.dumps({"resources": BOTH})}, "cannot be edited safely"),
        "old-mac": (app() | {"kustomization.yaml": "resources:\r- operator.yaml\r- approver.yaml\r"}, "line break"),
        "suspended": (altered("suspend: false", "suspend: True"), "it is suspended"),
        "plain": ({"approver.yaml": bash_approver()}, "in no kustomization"),
    }
    for name, (files, _) in cases.items():
        write(tmp_path / name, files)
    before = contents(tmp_path)
    found = reasons(migrate(tmp_path, ".", "--write", "--format=json"))
    assert {name: found.get(name) for name, (_, why) in cases.items() if why not in found.get(name, "")} == {}
    assert contents(tmp_path) == before

    (tmp_path / ".git").mkdir()
    assert list(reasons(migrate(tmp_path, "patch/base", "--write", "--format=json"))) == ["patch"]


def test_what_does_not_concern_the_job_raises_no_warning(tmp_path):
    shutil.copytree(APPROVE.parents[1], tmp_path / "vendor")
    for name, selector in (("all", {}), ("others", {"matchLabels": {"app": "shop"}})):
        write(tmp_path / name, app(bash_approver(namespace=name)) | walled(policy(**selector), name))
    done = migrate(tmp_path, ".", "--fail-on-warn", component="vendor/components/approve")
    assert "would migrate 2 kustomizations, 0 left alone" in done.stderr


def test_missing_flags_stop_it_before_any_write(tmp_path):
    write(tmp_path, app())
    before = contents(tmp_path)
    assert "--image" in run(tmp_path, "migrate", ".", "--write", "--component", APPROVE, code=2).stderr
    assert "--component" in run(tmp_path, "migrate", ".", "--write", "--image", IMAGE, code=2).stderr
    assert "not the folder" in migrate(tmp_path, ".", "--write", component="nowhere", code=2).stderr
    for name, said in (("network-policy", "not the folder"), ("approve-live", "has been removed")):
        assert said in migrate(tmp_path, ".", "--write", component=APPROVE.with_name(name), code=2).stderr
    for flag in ("--image-in=image", "--inspect-plans"):
        assert "has been removed" in migrate(tmp_path, ".", "--write", flag, code=2).stderr
    assert migrate(tmp_path, ".", "--write", "--dry-run").stdout.startswith("--- a/kustomization.yaml")
    assert contents(tmp_path) == before


def test_fail_on_warn_changes_the_exit_code_and_says_what_was_written(tmp_path):
    write(tmp_path / "known", app())
    write(tmp_path / "altered", app(bash_approver().replace("exit 1", "exit 0")))
    verdict = migrate(tmp_path, ".", "--write", "--fail-on-warn", code=4).stderr
    assert "migrated 1 kustomization, 1 left alone" in verdict
    assert "script differs" in verdict
    assert not (tmp_path / "known/approver.yaml").exists()


@pytest.mark.parametrize("source", ["file", "folder", "url"])
def test_every_overlay_builds_and_keeps_its_operator(tmp_path, source):
    def others(folder):
        found = [
            each for each in yaml.safe_load_all(built(folder)) if each["kind"] in ("Subscription", "OperatorGroup")
        ]
        return sorted(found, key=lambda each: each["kind"])

    overlays = {"same": {}, "newer": {"startingCSV": "widgets.v2.0.0"}, "eager": {"installPlanApproval": "Automatic"}}
    for name, spec in overlays.items():
        write(tmp_path / name, overlay(**spec))
    write(tmp_path / "base", {"operator.yaml": [group(), subscription(wave=0)]})
    write(tmp_path / "base", {"kustomization.yaml": {"resources": ["operator.yaml"]}})
    before = {name: others(tmp_path / name) for name in overlays}
    reference = {"file": "approver.yaml", "folder": "job", "url": REMOTE_JOB}[source]
    files = {"file": {"approver.yaml": bash_approver()}, "url": {}}.get(
        source, {"job/a.yaml": bash_approver(), "job/kustomization.yaml": {"resources": ["a.yaml"]}}
    )
    write(tmp_path / "base", files | {"kustomization.yaml": {"resources": ["operator.yaml", reference]}})
    migrate(tmp_path, ".", "--write", "--other-scripts", "--fail-on-warn")
    assert "git.example.com" not in (tmp_path / "base/kustomization.yaml").read_text()
    for name in overlays:
        # The component's marks are the one change.
        before[name][1]["metadata"]["annotations"] |= {"wavegate/hooked": "true", "wavegate/image": IMAGE}
        assert others(tmp_path / name) == before[name]
        assert job_of(built(tmp_path / name)) == (IMAGE, "widgets")


def test_every_approver_that_stays_is_named_and_counted_apart_from_missing_files(tmp_path):
    by_url = {"kustomization.yaml": {"resources": ["operator.yaml", REMOTE_JOB]}}
    write(tmp_path / "unpinned", by_url | {"operator.yaml": [subscription(namespace="a", startingCSV=None)]})
    write(tmp_path / "remote", {"kustomization.yaml": {"resources": [REMOTE_JOB]}})
    write(tmp_path / "script", app([script_job()]))
    write(tmp_path / "gone", {"kustomization.yaml": {"resources": ["gone.yaml"]}})
    ingress = policy(matchLabels={"app": "installplan-approver"})
    ingress["spec"]["policyTypes"] = ["Ingress"]
    write(tmp_path / "ingress", app(bash_approver(namespace="walled")) | walled(ingress))
    done = migrate(tmp_path, ".", "--format=json")
    assert "migrate 1 kustomization, 3 left alone, 1 not read" in done.stderr
    assert "not Manual with a startingCSV" in reasons(done)["unpinned"]


def test_a_file_that_cannot_be_parsed_stops_it_before_any_write(tmp_path):
    write(tmp_path / "good", app())
    write(tmp_path / "bad", app() | {"operator.yaml": "a: b\n  c: d\n"})
    before = contents(tmp_path)
    assert "bad/operator.yaml:2" in migrate(tmp_path, ".", "--write", code=2).stderr
    assert contents(tmp_path) == before


APPROVING = """
until plan=$(oc get sub widgets -n "$NAMESPACE" -o jsonpath='{.status.installPlanRef.name}' 2>/dev/null); do
  echo "it's not there yet ($((tries + 1)))"; sleep 5  # isn't it
done
oc get installPlan --no-headers | awk '{print $1}'
[ -n "$plan" ] && oc patch installplan "$plan" --type merge \\
  -p '{"spec": {"approved": true}}'
"""


def own_approver(script=APPROVING):
    namespace = {"name": "NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}
    return [script_job(script, env=[namespace])]


def test_a_script_that_only_approves_is_offered_and_then_replaced(tmp_path):
    write(tmp_path / "app", app(own_approver()))
    before = contents(tmp_path)
    assert "--other-scripts replaces it" in reasons(migrate(tmp_path, ".", "--write", "--format=json"))["app"]
    assert contents(tmp_path) == before
    migrate(tmp_path, ".", "--write", "--other-scripts")
    assert job_of(built(tmp_path / "app"))[0] == IMAGE


@pytest.mark.parametrize(
    "script", [APPROVING.replace("widgets", "gears"), "S=gears" + APPROVING.replace("widgets", "$S")]
)
def test_a_script_for_another_subscription_is_left_alone(tmp_path, script):
    write(tmp_path / "app", app(own_approver(script)))
    done = migrate(tmp_path, ".", "--other-scripts", "--format=json")
    assert "reads Subscription gears" in reasons(done)["app"]


@pytest.mark.parametrize(
    "more",
    [
        "oc delete csv old",
        "echo \"it's $(oc delete csv old) isn't it\"",
        "x=`curl example.com`",
        "oc wait deployment/widgets --for=condition=Available",
        "oc get ip -o name | xargs oc delete",
        "oc get ip > /data/plans",
        "oc get ip --context other",
        "oc get ip -n elsewhere",
        "oc get ip -A",
        'oc patch ip x -p \'{"spec": {"approved": true, "approval": "Automatic"}}\'',
        "$TOOL get ip",
        "PATH=/data oc get ip",
        "oc get ip \\\n -n elsewhere",
        "oc get ip/a secret/b",
        "for name do rm x; done",
        "printf -v 'a[$(rm x)]' b",
        "oc patch ip x --patch '{}' -p '{\"spec\": {\"approved\": true}}'",
        "awk 'BEGIN { system(\"rm x\") }'",
        "(rm x)",
        "sleep 1 & rm x",
        "echo 'unfinished",
    ],
)
def test_a_script_that_may_do_more_is_not_shown_to_only_approve(more):
    [job] = manifests_in(yamldoc.read_documents(yaml.safe_dump_all(own_approver(APPROVING + more)).encode(), "job"))
    with pytest.raises(EditError, match="differs from the known ones, and"):
        subscription_named_by(job)


def with_catalog_job(*more, **settings):
    own = {"resources": ["operator.yaml", REMOTE_JOB], "namespace": "shop", **settings}
    return {"operator.yaml": [group(), subscription(), *more], "kustomization.yaml": own}


def above(base, **settings):
    return {f"base/{name}": each for name, each in base.items()} | {
        "live/kustomization.yaml": {"resources": ["../base"]} | settings
    }


def setting(kind, path, value, name=""):
    return [
        {"target": {"kind": kind, "name": name}, "patch": yaml.safe_dump([{"op": "add", "path": path, "value": value}])}
    ]


LATER = setting("Subscription", "/metadata/annotations/argocd.argoproj.io~1sync-wave", "3")
EAGER = subscription("gears", installPlanApproval="Automatic")


# Functions, as `app` needs ../shared, and only a running test can skip.
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (lambda: with_catalog_job(EAGER), "for which of several Subscriptions"),
        (
            lambda: above(with_catalog_job(), resources=["../base", "more.yaml"]) | {"live/more.yaml": EAGER},
            "shop/gears at app/live/more.yaml:1, whose plans need approval beside a Manual one",
        ),
        (
            lambda: above(with_catalog_job(), resources=["../base", REMOTE_GEARS]),
            "shop/gears",
        ),
        (lambda: above(app() | {"operator.yaml": [group(), subscription(wave=0)]}, patches=LATER), "wave-deadlock"),
        (lambda: above(app(), patches=setting("Role", "/rules", [])), "would also change the hook"),
        (lambda: above(app(), patches=setting("Role", "/absent/key", "a", "wave.*")), "would fail"),
        (lambda: app(kind="Component"), "Component that nothing uses"),
    ],
    ids=[
        "automatic-neighbour",
        "one-in-an-overlay",
        "remote-neighbour",
        "moved-wave",
        "patched-role",
        "failing-patch",
        "unused",
    ],
)
def test_a_job_stays_where_the_hook_would_mean_something_else(tmp_path, files, reason):
    write(tmp_path / "app", files())
    before = contents(tmp_path)
    assert reason in reasons(migrate(tmp_path, ".", "--write", "--other-scripts", "--format=json"))["app"]
    assert contents(tmp_path) == before


def test_a_job_stays_until_its_subscription_has_a_namespace(tmp_path):
    approver = bash_approver().replace("  namespace: shop\n", "\n")
    write(tmp_path / "base", app(approver) | {"operator.yaml": [subscription(namespace=None)]})
    assert "give the Subscription a namespace" in reasons(migrate(tmp_path, ".", "--format=json"))["base"]
    write(tmp_path, {"live/kustomization.yaml": {"resources": ["../base"], "namespace": "shop"}})
    migrate(tmp_path, ".", "--write", "--fail-on-warn")
    assert job_of(built(tmp_path / "live")) == (IMAGE, "widgets")


def test_an_approver_that_is_a_component_is_replaced_where_it_is_used(tmp_path):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": ["job.yaml"]}
    write(tmp_path / "nod", {"job.yaml": script_job(), "kustomization.yaml": component})
    own = {"resources": ["operator.yaml"], "components": ["../nod"]}
    write(tmp_path / "app", {"operator.yaml": [group(), subscription()], "kustomization.yaml": own})
    migrate(tmp_path, ".", "--write", "--other-scripts", "--fail-on-warn")
    assert job_of(built(tmp_path / "app"))[0] == IMAGE


@pytest.mark.parametrize("sibling", ["subscription", "remote", "account"])
def test_what_a_sibling_under_one_root_needs_stays_though_nothing_names_a_namespace(tmp_path, sibling):
    if sibling == "account":
        write(tmp_path / "a", app(bash_approver().replace("  namespace: shop\n", "\n")))
        other = script_job("date") | {"metadata": {"name": "nod"}}
        other["spec"]["template"]["spec"]["serviceAccountName"] = "installplan-approver-job"
    else:
        write(tmp_path / "a", {"kustomization.yaml": {"resources": ["operator.yaml", REMOTE_JOB]}})
        other = subscription("gears", namespace=None)
    write(tmp_path / "a", {"operator.yaml": [subscription(namespace=None)]})
    listed = REMOTE_GEARS if sibling == "remote" else "other.yaml"
    write(tmp_path / "b", {"other.yaml": other, "kustomization.yaml": {"resources": [listed]}})
    write(tmp_path, {"kustomization.yaml": {"resources": ["a", "b"]}})
    assert " at b/" in reasons(migrate(tmp_path, ".", "--other-scripts", "--format=json"))["a"]


@pytest.mark.parametrize(("own", "other"), [("shop", None), (None, "shop")])
def test_a_sibling_that_names_no_namespace_may_share_any(tmp_path, own, other):
    write(tmp_path / "a", with_catalog_job(namespace=own) | {"operator.yaml": subscription(namespace=own)})
    write(tmp_path / "b", {"b.yaml": subscription("gears", other), "kustomization.yaml": {"resources": ["b.yaml"]}})
    write(tmp_path, {"kustomization.yaml": {"resources": ["a", "b"]}})
    assert "gears at b/b.yaml" in reasons(migrate(tmp_path, ".", "--other-scripts", "--format=json"))["a"]


def test_an_approver_that_stays_in_a_sibling_is_named_as_work_to_do(tmp_path):
    write(tmp_path / "a", app())
    files = {"b.yaml": [subscription("gears"), script_job(SCRIPT + "rm x")]}
    write(tmp_path / "b", files | {"kustomization.yaml": {"resources": ["b.yaml"]}})
    write(tmp_path, {"kustomization.yaml": {"resources": ["a", "b"]}})
    done = migrate(tmp_path, ".", "--format=json")
    assert "1 kustomization, 1 left alone, 1 left to do" in done.stderr
    assert reasons(done)["b"].startswith("two-hooks: Job shop/nod")


def test_a_template_that_is_no_yaml_stops_nothing(tmp_path):
    write(tmp_path / "app", app())
    write(tmp_path / "other", {"p.yaml": "a: {% if b %}", "kustomization.yaml": {"patches": [{"path": "p.yaml"}]}})
    assert "1 kustomization, 0 left alone" in migrate(tmp_path, ".").stderr
