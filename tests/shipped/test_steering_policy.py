"""The admission policy and the shipped rights, on a real API server, under the hooks' own tokens."""

import json
from functools import partial

import pytest
import urllib3
import yaml

from lab.api import Api, ApiError
from lab.cluster import control_plane, shipped_rules
from lab.processes import eventually
from lab.stand_in import crds, objects
from tests.shipped.set_up import SET_UP, built_hook, may
from tests.support.shared import real_olm_crds
from wavegate.rules import marks
from wavegate.steps.approve import constraint
from wavegate.steps.approve.bundles import PROPERTIES
from wavegate.steps.approve.decision.moves import Constrain, Requirement
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, GENERATED_BY, GENERATED_BY_KEPT, MARK
from wavegate.steps.approve.parsing import HOPS_ANNOTATION
from wavegate.steps.approve.writer import REASON_ANNOTATION

NAMESPACE = "confined"
CSV = "ClusterServiceVersion"
POD = {"apiVersion": "v1", "kind": "Pod", "name": "hook", "uid": "1"}
REQUIREMENTS = (Requirement("widgets", ("1.2.0+0.17.p", "1.1.0-rc.1")), Requirement("gears", ("2.0.0",)))
DEPLOYMENT = {"name": "d", "spec": {"selector": {}, "template": {}}}
RULES = [{"serviceAccountName": "a", "rules": [{"verbs": ["get"]}]}]
WEBHOOK = {
    "generateName": "w",
    "type": "MutatingAdmissionWebhook",
    "admissionReviewVersions": [],
    "sideEffects": "None",
}
FROM_GIT = {marks.HOOKED: "true", marks.IMAGE: "wavegate:1"}
METADATA_CHANGES = [
    {"labels": {"a": "b"}},
    {"finalizers": ["example.com/keep"]},
    {"annotations": {"olm.skipRange": "<9.0.0"}},
    {"ownerReferences": [POD | {"kind": "ConfigMap"}]},
]


def manifest(requirements=REQUIREMENTS, owner=POD):
    return constraint.manifest(Constrain("widgets", "widgets.v1.0.0", "widgets.v1.2.0", requirements), owner)


def merged(base, change):
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: merged(base.get(key), value) for key, value in change.items()}


def annotations(values):
    return {"metadata": {"annotations": values}}


def properties(old, new):
    text = manifest()["metadata"]["annotations"][PROPERTIES]
    assert old in text
    return annotations({PROPERTIES: text.replace(old, new, 1)})


def olm_rule(resource, *verbs, **more):
    return {"apiGroups": ["operators.coreos.com"], "resources": [resource], "verbs": list(verbs), **more}


def last_release(*more):
    """The Role of a hook that had the last release's component replan."""
    marker = olm_rule("clusterserviceversions", "wavegate-policy", resourceNames=[CONSTRAINT])
    return [*shipped_rules(), olm_rule("installplans", "delete"), olm_rule("subscriptions", "patch"), marker, *more]


class Account(Api):
    def __init__(self, cluster, name, rules=(), home=NAMESPACE):
        cluster.grant(home, name, rules)
        self.cluster, self.token = cluster, cluster.token(home, name)
        super().__init__(cluster.url, cluster.ca_file, self.token, NAMESPACE)

    def apply(self, body, query="fieldManager=wavegate-1"):
        with urllib3.PoolManager(ca_certs=str(self.cluster.ca_file)) as pool:
            response = pool.request(
                "PATCH",
                f"{self.cluster.url}{self.path(CSV, body['metadata']['name'])}?{query}",
                body=json.dumps(body),
                headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/apply-patch+yaml"},
            )
        if response.status >= 300:
            raise ApiError(response.status, response.data.decode())


def denied(reason=""):
    """By one of the policy's validations, and not by an error in one."""
    return pytest.raises(ApiError, match=f"wavegate-hook' denied request: (?!expression).*{reason}")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its own, as the set-up holds for a whole cluster."""
    with control_plane(tmp_path_factory.mktemp("policy")) as started:
        crds.install(started.api, real_olm_crds())
        started.kubectl("apply", "-k", SET_UP / "kubernetes")
        yield started


def from_the_component(cluster, folder, namespace):
    cluster.new_namespace(namespace)
    rbac = [each for each in built_hook(folder, namespace) if each["kind"] not in ("Job", "Subscription")]
    cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(rbac))
    for verb in ("patch", "delete"):
        eventually(partial(may, cluster, f"{namespace}:wavegate-widgets", verb, "installplans", namespace), "RBAC")
    return Account(cluster, "wavegate-widgets", home=namespace)


@pytest.fixture(scope="module")
def steering(cluster, tmp_path_factory):
    account = from_the_component(cluster, tmp_path_factory.mktemp("hook"), NAMESPACE)

    def is_in_force():
        try:
            account.apply(merged(manifest(), {"spec": {"replaces": "a"}}), "fieldManager=probe&dryRun=All")
        except ApiError as error:
            return "wavegate-hook" in str(error)
        return False

    eventually(is_in_force, "the policy")
    return account


@pytest.fixture(scope="module")
def replanning(cluster, steering):
    return Account(cluster, "replanning", last_release())


@pytest.fixture(scope="module")
def earlier(cluster, steering):
    constrain = olm_rule("clusterserviceversions", "create", "patch", "delete", resourceNames=[CONSTRAINT])
    return Account(cluster, "earlier", last_release(constrain))


@pytest.fixture(params=["steering", "replanning", "earlier"])
def hook(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def owner(cluster, steering):
    """An administrator, in a namespace with one Subscription and one pending plan."""
    api = cluster.api.within(NAMESPACE)
    spec = objects.subscription_spec("widgets", "widgets.v1.2.0")
    api.create("Subscription", "widgets", spec=spec, **annotations({GENERATED_BY: "install-1", "other": "kept"}))
    spec = {"approval": "Manual", "approved": False, "clusterServiceVersionNames": ["widgets.v1.2.0"]}
    api.create("InstallPlan", "plan", spec=spec)
    yield api
    for kind in (CSV, "Subscription", "InstallPlan"):
        for name in api.all(kind):
            api.patch(kind, name, metadata={"finalizers": None})
        for name in api.all(kind):
            api.delete(kind, name)


@pytest.mark.parametrize(
    "body",
    [
        manifest(),
        manifest(REQUIREMENTS[1:], None),
        manifest(tuple(Requirement(f"a-long-named-operator-{number}", ("1.2.3", "1.2.4")) for number in range(80))),
    ],
)
def test_the_hook_creates_and_lifts_its_constraint(steering, owner, body):
    steering.apply(body)
    assert owner.get(CSV, CONSTRAINT)["metadata"]["annotations"] == body["metadata"]["annotations"]
    steering.delete(CSV, CONSTRAINT)
    assert owner.all(CSV) == {}


def test_a_hook_of_another_namespace_is_denied_each_write_that_passes_at_home(cluster, steering, owner, tmp_path):
    stranger = from_the_component(cluster, tmp_path, "elsewhere")
    owner.patch("Subscription", "widgets", **annotations(FROM_GIT))
    for write in (
        lambda hook: hook.apply(manifest()),
        lambda hook: hook.apply(manifest(owner=POD | {"uid": "2"})),
        lambda hook: hook.delete(CSV, CONSTRAINT),
        lambda hook: hook.patch("Subscription", "widgets", **annotations({MARK: "uid"})),
        lambda hook: hook.patch(
            "Subscription", "widgets", **annotations({GENERATED_BY: None, GENERATED_BY_KEPT: "install-1"})
        ),
        lambda hook: hook.patch("Subscription", "widgets", **annotations(marks.failed("refused"))),
        lambda hook: hook.delete("InstallPlan", "plan"),
    ):
        with denied("only in a namespace where it may approve"):
            write(stranger)
        write(steering)
    with pytest.raises(ApiError, match=r"^403.*cannot patch resource"):
        stranger.patch("InstallPlan", "plan", spec={"approved": True})


def test_the_last_releases_hook_can_put_nothing_to_run_into_the_constraint(earlier):
    with denied("nothing to install"):
        earlier.apply(merged(manifest(), {"spec": {"install": {"spec": {"deployments": [DEPLOYMENT]}}}}))
    earlier.apply(manifest())


def test_a_second_apply_passes_after_olm_has_added_its_own(steering, owner):
    steering.apply(manifest())
    added = {
        "annotations": {"olm.operatorGroup": "all"},
        "labels": {"olm.managed": "true"},
        "finalizers": ["operators.coreos.com/csv-cleanup"],
    }
    owner.patch(CSV, CONSTRAINT, metadata=added, spec={"cleanup": {"enabled": False}, "apiservicedefinitions": {}})
    owner.set_status(CSV, CONSTRAINT, phase="Failed")
    steering.apply(manifest())
    steering.apply(manifest(owner=POD | {"uid": "2"}))
    assert owner.get(CSV, CONSTRAINT)["metadata"]["ownerReferences"] == [POD | {"uid": "2"}]
    with denied("nothing of the constraint"):
        steering.patch(CSV, CONSTRAINT, metadata={"finalizers": None})
    steering.delete(CSV, CONSTRAINT)
    assert "deletionTimestamp" in owner.get(CSV, CONSTRAINT)["metadata"]


@pytest.mark.parametrize(
    "change",
    [
        {"spec": {"install": {"spec": {"deployments": [DEPLOYMENT]}}}},
        {"spec": {"install": {"spec": {"permissions": RULES}}}},
        {"spec": {"install": {"spec": {"clusterPermissions": RULES}}}},
        {"spec": {"install": {"strategy": "other"}}},
        {"spec": {"webhookdefinitions": [WEBHOOK]}},
        {"spec": {"apiservicedefinitions": {"owned": [{"group": "g", "version": "v1", "kind": "K", "name": "ks"}]}}},
        {"spec": {"customresourcedefinitions": {"owned": [{"version": "v1", "kind": "K", "name": "ks.g"}]}}},
        {"spec": {"installModes": [{"type": "AllNamespaces", "supported": True}]}},
        {"spec": {"replaces": "widgets.v1.0.0"}},
        {"spec": {"version": "9.0.0"}},
        *({"metadata": each} for each in METADATA_CHANGES),
        {"metadata": {"ownerReferences": [POD | {"blockOwnerDeletion": True}]}},
        properties('"olm.constraint"', '"olm.package"'),
        properties('"properties": [', '"properties": [{"type": "olm.gvk", "value": {}}, '),
        properties('"widgets", ', '"widgets", "more": "x", '),
        properties('"}}]}}}]}', '"}}]}}}], "properties": []}'),
        properties("properties.exists", "true || properties.exists"),
    ],
)
def test_a_constraint_can_hold_nothing_more_at_first_or_later(steering, change):
    with denied():
        steering.apply(merged(manifest(), change))
    steering.apply(manifest())
    with denied():
        steering.apply(merged(manifest(), change))
    with denied():
        steering.patch(CSV, CONSTRAINT, **change)


def test_rbac_refuses_another_name_a_plain_post_and_a_hook_that_only_replans(steering, replanning):
    with pytest.raises(ApiError, match=r"^403.*cannot patch resource"):
        steering.apply(merged(manifest(), {"metadata": {"name": "other"}}))
    with pytest.raises(ApiError, match=r"^403.*cannot create resource"):
        steering.add(manifest())
    with pytest.raises(ApiError, match=r"^403.*cannot patch resource"):
        replanning.apply(manifest())


def test_the_hook_writes_steerings_annotations(hook, owner):
    for values in ({MARK: "uid"}, {GENERATED_BY: None, GENERATED_BY_KEPT: "install-1"}, {MARK: None}, {MARK: None}):
        hook.patch("Subscription", "widgets", **annotations(values))
    kept = owner.get("Subscription", "widgets")["metadata"]["annotations"]
    assert kept == {GENERATED_BY_KEPT: "install-1", "other": "kept"}


def test_the_mark_may_be_the_only_annotation(hook, owner):
    owner.patch("Subscription", "widgets", **annotations(None))
    hook.patch("Subscription", "widgets", **annotations({MARK: "uid"}))
    hook.patch("Subscription", "widgets", **annotations({MARK: None}))
    assert "annotations" not in owner.get("Subscription", "widgets")["metadata"]


def test_the_hook_gives_its_verdict(hook, owner):
    owner.patch("Subscription", "widgets", **annotations(FROM_GIT))
    expected = owner.get("Subscription", "widgets")["metadata"]["annotations"]
    working, failed, passed = marks.working("waiting", "1"), marks.failed("refused"), marks.passed("the pin")
    for changes in (working, marks.working("waiting", "2"), failed, working, passed, failed, passed):
        hook.patch("Subscription", "widgets", **annotations(changes))
        expected = {key: value for key, value in (expected | changes).items() if value is not None}
        assert owner.get("Subscription", "widgets")["metadata"]["annotations"] == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [(None, "true"), (None, "failed"), ("false", "true"), ("true", None), ("true", "false"), ("true", "")],
)
def test_only_git_says_whether_a_subscription_has_a_hook(steering, owner, old, new):
    owner.patch("Subscription", "widgets", **annotations({marks.HOOKED: old}))
    with denied("only change wavegate/hooked"):
        steering.patch("Subscription", "widgets", **annotations({marks.HOOKED: new}))


def test_the_hook_changes_nothing_else_of_a_subscription(hook, owner):
    owner.patch("Subscription", "widgets", **annotations(FROM_GIT))
    for change in (
        annotations({marks.IMAGE: "wavegate:2"}),
        annotations({marks.IMAGE: None}),
        annotations({"wavegate/versions": "<9.0.0"}),
        {"spec": {"source": "other"}},
        {"spec": {"startingCSV": None}},
        {"spec": {"config": {"env": [{"name": "A", "value": "b"}]}}},
        *({"metadata": each} for each in METADATA_CHANGES),
        annotations(None),
        annotations({"other": None}),
        annotations({GENERATED_BY: None}),
        annotations({GENERATED_BY: "install-2"}),
        annotations({GENERATED_BY_KEPT: "install-1"}),
        annotations({GENERATED_BY: None, GENERATED_BY_KEPT: "install-2"}),
    ):
        for body in (change, merged(annotations(marks.failed("refused")), change)):
            with denied():
                hook.patch("Subscription", "widgets", **body)


def test_the_hook_deletes_a_pending_plan(hook, owner):
    hook.delete("InstallPlan", "plan")
    assert owner.all("InstallPlan") == {}


def test_the_hook_approves_a_plan_and_cannot_take_that_back(hook, owner):
    notes = annotations({REASON_ANNOTATION: "the pin", HOPS_ANNOTATION: "a b"})
    hook.patch("InstallPlan", "plan", spec={"approved": True}, **notes)
    with denied("only approve"):
        hook.patch("InstallPlan", "plan", spec={"approved": False})
    assert owner.get("InstallPlan", "plan")["spec"]["approved"]


def test_an_approved_plan_stays(hook):
    hook.patch("InstallPlan", "plan", spec={"approved": True})
    with denied("only an unapproved"):
        hook.delete("InstallPlan", "plan")


def test_the_hook_changes_nothing_else_of_a_plan(hook):
    for change in (
        {"spec": {"approval": "Automatic"}},
        {"spec": {"approved": True, "clusterServiceVersionNames": ["other.v1.0.0"]}},
        *({"metadata": each} for each in METADATA_CHANGES),
    ):
        with denied("only approve"):
            hook.patch("InstallPlan", "plan", **change)


def test_a_role_with_no_marker_is_known_by_its_right_to_the_constraint(cluster, owner):
    rules = [
        olm_rule("clusterserviceversions", "create", "patch", resourceNames=[CONSTRAINT]),
        olm_rule("clusterserviceversions", "delete"),
        olm_rule("subscriptions", "*"),
        olm_rule("installplans", "patch"),
    ]
    account = Account(cluster, "by-hand", rules)
    owner.add(merged(manifest(), {"metadata": {"name": "other"}}))
    with denied("nothing to install"):
        account.apply(merged(manifest(), {"spec": {"replaces": "other"}}))
    with denied("no CSV but"):
        account.delete(CSV, "other")
    with denied("create or delete a Subscription"):
        account.delete("Subscription", "widgets")


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("olm", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]),
        ("argo-cd", [olm_rule("*", "*")]),
        ("tenant", [olm_rule("subscriptions", "*"), olm_rule("installplans", "*")]),
        (
            "applier",
            [*shipped_rules(), olm_rule("subscriptions", "create", "patch"), olm_rule("installplans", "delete")],
        ),
        ("garbage-collector", [olm_rule("*", "get", "list", "patch", "update", "delete")]),
    ],
)
def test_others_are_untouched(cluster, owner, name, rules):
    account = Account(cluster, name, rules)
    account.patch("Subscription", "widgets", spec={"channel": "other"})
    account.patch("InstallPlan", "plan", spec={"approval": "Automatic", "approved": True})
    account.delete("InstallPlan", "plan")
    assert owner.get("Subscription", "widgets")["spec"]["channel"] == "other"
    assert owner.all("InstallPlan") == {}
