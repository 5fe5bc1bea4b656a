"""`bump` edits the lines that set a pin, and no others. kustomize and Helm are the judges."""

import json
import re
import subprocess

import pytest
import yaml

from lab.processes import inherited
from tests.shipped.charts import of_kind, parent_chart, rendered
from tests.support.catalogs import (
    chain,
    entry,
    forked,
    leaping,
    misleading,
    needing,
    package,
    rebuilt,
    requiring,
    with_releases,
    write_catalog,
)
from tests.support.gitops import APPROVE, REMOTE_GEARS, built, contents, group, run, subscription, write

OLD, NEW = "widgets.v1.2.3", "widgets.v1.4.0"
WIDGETS = leaping("widgets", "1.2.3", "1.2.4", "1.4.0")
HEAD = "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {name: widgets, namespace: shop}\n"
SPEC = (
    "spec:\n  name: widgets\n  channel: stable\n  source: main\n  sourceNamespace: olm\n  installPlanApproval: Manual\n"
)
PLAIN = f"{HEAD}{SPEC}  startingCSV: {OLD}\n"
TARGET = {"kind": "Subscription"}
BARE = "no-operator-group,no-approver,restart-policy,hooked-annotation"
"""What lint says of these manifests before any bump, as they hold only what bears on a pin."""


def operator(name="widgets", version="1.2.3", namespace="shop", **spec):
    return subscription(
        name, namespace, **{"channel": "stable", "source": "main", "startingCSV": f"{name}.v{version}", **spec}
    )


def hook(*arguments, **variables):
    container = {
        "name": "wavegate",
        "args": ["approve", *arguments],
        "env": [{"name": f"WAVEGATE_{name.upper()}", "value": value} for name, value in variables.items()],
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "approve", "namespace": "shop", "annotations": {"argocd.argoproj.io/hook": "Sync"}},
        "spec": {"template": {"spec": {"containers": [container]}}},
    }


class Repository:
    def __init__(self, folder):
        self.folder, self.catalog = folder / "repository", folder / "catalog.yaml"
        self.folder.mkdir()

    def holds(self, files, *packages):
        write(self.folder, files)
        write_catalog(self.catalog, *(packages or [WIDGETS]))
        return self

    def run(self, *arguments, path=".", code=0):
        return run(self.folder, "bump", path, "--catalog", self.catalog, *arguments, code=code)

    def bump(self, *arguments, path="."):
        """Write, and give the new pins and the reasons for what was left."""
        report = json.loads(self.run("--write", "--format=json", *arguments, path=path).stdout)
        if report["bumps"] and (self.folder / ".git").exists():
            run(self.folder, "lint", ".", "--catalog", self.catalog, "--base=HEAD", f"--skip={BARE}", code=0)
        return [each["to"] for each in report["bumps"]], "\n".join(each["reason"] for each in report["left"])

    def leaves_alone(self, *arguments, path="."):
        before = contents(self.folder)
        pins, reasons = self.bump(*arguments, path=path)
        assert (pins, contents(self.folder)) == ([], before)
        return reasons

    def commit(self):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        for words in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Pin")):
            subprocess.run(["git", *words], cwd=self.folder, env=inherited(), check=True)
        return self


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def overlay(**settings):
    return {
        "base/operator.yaml": PLAIN.replace(OLD, "widgets.v1.0.0"),
        "base/kustomization.yaml": {"resources": ["operator.yaml"]},
        "app/kustomization.yaml": yaml.safe_dump({"resources": ["../base"], **settings}),
    }


def alone(*manifests, **settings):
    return {"app/all.yaml": list(manifests), "app/kustomization.yaml": {"resources": ["all.yaml"], **settings}}


MERGE = f"{HEAD}spec:\n  startingCSV: {OLD}\n"
OPERATIONS = f"- op: replace\n  path: /spec/startingCSV\n  value: {OLD}\n"
CONFIGURED = hook()
CONFIGURED["spec"]["template"]["spec"] = {
    "containers": [
        {"name": "wavegate", "args": ["--config=/c/c.yaml"], "volumeMounts": [{"name": "c", "mountPath": "/c"}]}
    ],
    "volumes": [{"name": "c", "configMap": {"name": "c"}}],
}
VERSIONS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "versions"}, "data": {"pin": OLD}}
COPY = {
    "source": {"kind": "ConfigMap", "fieldPath": "data.pin"},
    "targets": [{"select": TARGET, "fieldPaths": ["spec.startingCSV"]}],
}
GENERATOR = {"name": "versions", "literals": [f"pin={OLD}"]}
TEST = f"- {{op: test, path: /spec/startingCSV, value: {OLD}}}"
LAYOUTS = {
    "an anchor": {
        "app/a.yaml": f"{HEAD}{SPEC}  note: &pin {OLD}\n  startingCSV: *pin\n",
        "app/kustomization.yaml": {"resources": ["a.yaml"]},
    },
    "a replacement": alone(operator(version="1.0.0"), VERSIONS, replacements=[COPY]),
    "a generator's literal": overlay(configMapGenerator=[GENERATOR], replacements=[COPY]),
    "a patch that tests the pin": alone(operator(), patches=[{"patch": TEST, "target": TARGET}]),
    "a base": overlay() | {"base/operator.yaml": PLAIN},
    "a merge patch in a file": overlay(patches=[{"path": "pin.yaml"}]) | {"app/pin.yaml": MERGE},
    "an inline merge patch": overlay(patches=[{"patch": MERGE}]),
    "a JSON patch in a file": overlay(patches=[{"path": "pin.yaml", "target": TARGET}]) | {"app/pin.yaml": OPERATIONS},
    "a JSON patch in a block": overlay()
    | {
        "app/kustomization.yaml": "resources: [../base]\npatches:\n- target: {kind: Subscription}\n  patch: |-\n"
        + "".join(f"    {line}\n" for line in OPERATIONS.splitlines())
    },
    "a component": overlay(components=["../pin"])
    | {
        "pin/kustomization.yaml": {
            "apiVersion": "kustomize.config.k8s.io/v1alpha1",
            "kind": "Component",
            "patches": [{"path": "pin.yaml"}],
        },
        "pin/pin.yaml": MERGE,
    },
    "a flag": alone(operator(), hook("widgets", "--expect", OLD)),
    "a flag with its value": alone(operator(), hook(f"--expect={OLD}")),
    "a variable": alone(operator(), hook(expect=f"shop/widgets={OLD}")),
    "a config file": alone(
        operator(), CONFIGURED, configMapGenerator=[{"name": "c", "namespace": "shop", "files": ["c.yaml"]}]
    )
    | {"app/c.yaml": f"version: 1\nsteps:\n  - approve:\n      expect: [widgets={OLD}]\n"},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_only_the_pin_changes_wherever_it_is_set(repository, files):
    repository.holds(files)
    before, manifests = contents(repository.folder), built(repository.folder / "app")
    assert OLD in manifests
    assert repository.bump() == ([NEW], "")
    assert contents(repository.folder) == {
        name: data.replace(OLD.encode(), NEW.encode()) for name, data in before.items()
    }
    after = built(repository.folder / "app")
    assert (after.count(NEW), after.count(OLD)) == (manifests.count(OLD), 0)
    assert repository.leaves_alone() == ""


def test_under_the_approve_component_only_the_subscription_changes(repository):
    repository.holds(alone(operator(), components=["approve"]))
    (repository.folder / "app/approve").symlink_to(APPROVE)
    before = built(repository.folder / "app")
    assert before.count(OLD) == 1
    assert repository.bump() == ([NEW], "")
    assert built(repository.folder / "app") == before.replace(OLD, NEW)


def test_a_rendered_hook_stays_as_render_would_write_it(repository):
    repository.holds({"all.yaml": [operator(), operator("gears")]}, WIDGETS, leaping("gears", "1.2.3", "1.3.0"))
    write(repository.folder, {"hook.yaml": run(repository.folder, "render", "all.yaml", code=0).stdout})
    assert repository.bump() == ([NEW, "gears.v1.3.0"], "")
    assert (repository.folder / "hook.yaml").read_text() == run(repository.folder, "render", "all.yaml").stdout


def test_the_charts_values_follow_the_pin(repository):
    values = f"approver:\n  enabled: true\n  expect:\n    widgets: '{OLD}' # tested\n"
    other = values.replace(OLD, "widgets.v1.0.0")
    repository.holds(
        {"app/operator.yaml": PLAIN, "values.yaml": values, "values-old.yaml": other},
        chain("widgets", "1.2.3", "1.3.0", "1.4.0"),
    )
    assert repository.bump() == ([NEW], "")
    assert (repository.folder / "values-old.yaml").read_text() == other
    [job] = of_kind(rendered(yaml.safe_load((repository.folder / "values.yaml").read_text())), "Job")
    [container] = job["spec"]["template"]["spec"]["containers"]
    assert {"name": "WAVEGATE_EXPECT", "value": f"widgets={NEW}"} in container["env"]


@pytest.mark.parametrize("values", [{"step": False}, {"env": [{"name": "WAVEGATE_STEP", "value": "false"}]}])
def test_the_charts_values_can_turn_steps_off(repository, values):
    files = {
        "app/operator.yaml": PLAIN,
        "values.yaml": {"approver": {"enabled": True, "subscriptions": ["widgets"], **values}},
    }
    pins, reasons = repository.holds(files, chain("widgets", "1.2.3", "1.3.0", "1.4.0")).bump()
    assert pins == ["widgets.v1.3.0"]
    assert "WAVEGATE_STEP is false" in reasons


@pytest.mark.parametrize("pin", [OLD, "{{ .Values.pin | quote }}"])
def test_a_parent_charts_pin_is_edited_in_its_template_or_its_values(repository, pin):
    template = PLAIN.replace(OLD, pin).replace("shop", '"{{ .Release.Namespace }}"')
    values = {"wavegate": {"approver": {"enabled": True, "expect": {"widgets": OLD}}}}
    chart = parent_chart(repository.folder)
    repository.holds({"templates/all.yaml": template, "values.yaml": values | {"pin": OLD}}).commit()

    def output():
        # The hook's checksum follows from the rest.
        return re.sub(r"checksum: \w+", "checksum", yaml.safe_dump(rendered(chart=chart)))

    before = output()
    assert before.count(OLD) == 2
    assert repository.bump()[0] == [NEW]
    assert output() == before.replace(OLD, NEW)
    repository.leaves_alone()


def test_a_pin_that_a_template_puts_together_moves_by_its_version(repository):
    template = f"{{{{ if .Values.enabled }}}}\n{PLAIN.replace('1.2.3', '{{ .Values.version }}')}{{{{ end }}}}"
    chart = {"Chart.yaml": {"name": "a", "version": "1.2.3"}, "templates/a.yaml": template}
    repository.holds(chart | {"values.yaml": "enabled: true\nversion: 1.2.3\nimage: 1.2.3\n"})
    before = contents(repository.folder)
    assert repository.bump() == ([NEW], "")
    assert contents(repository.folder) == before | {"values.yaml": b"enabled: true\nversion: 1.4.0\nimage: 1.2.3\n"}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + f'# was {OLD}\n{HEAD}{SPEC}  startingCSV:   "{OLD}"  # {OLD}'.replace("\n", "\r\n"),
        json.dumps(yaml.safe_load(PLAIN)),
        f"---\n{HEAD}spec: {{name: widgets, installPlanApproval: Manual, startingCSV: '{OLD}'}}\n...\n",
    ],
    ids=["from Windows", "JSON", "flow"],
)
def test_every_other_byte_stays_and_so_does_the_mode(repository, text):
    path = repository.holds({"operator.yaml": text}).folder / "operator.yaml"
    path.chmod(0o751)
    repository.bump()
    assert path.read_bytes().decode() == text.replace(f'"{OLD}"', f'"{NEW}"').replace(f"'{OLD}'", f"'{NEW}'")
    assert path.stat().st_mode & 0o777 == 0o751


def test_without_write_it_prints_a_diff_that_applies(repository):
    repository.holds({"operator.yaml": PLAIN})
    diff = repository.run().stdout
    repository.run("--write", "--dry-run")
    assert contents(repository.folder) == {"operator.yaml": PLAIN.encode()}
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=repository.folder, env=inherited(), check=True)
    assert contents(repository.folder) == {"operator.yaml": PLAIN.replace(OLD, NEW).encode()}


CHOOSING = {
    "Chart.yaml": {"name": "a", "version": "1.0.0"},
    "values.yaml": {"pin": OLD},
    "templates/a.yaml": PLAIN.replace(OLD, "{{ .Values.pin }}"),
    "templates/b.yaml": '{{ if contains "1.2" .Values.pin }}\n' + yaml.safe_dump(group()) + "{{ end }}",
}
UNSAFE = {
    "a remote base": ({"kustomization.yaml": {"resources": [REMOTE_GEARS]}}, "if a remote base sets it, patch it here"),
    "a value that chooses an object": (CHOOSING, "would change what Chart.yaml deploys"),
    "a channel that is a number": ({"a.yaml": PLAIN.replace("stable", "1.40")}, "as a number; quote it"),
    "a hook's unknown config": (alone(operator(), CONFIGURED), "may expect the present pin"),
    "no pin": ({"a.yaml": HEAD + SPEC}, "it has no pin"),
    "an unknown package": ({"a.yaml": operator("widget")}, "did you mean widgets"),
    "an unknown channel": ({"a.yaml": operator(channel="fast")}, "has no channel fast"),
}


@pytest.mark.parametrize(("files", "reason"), UNSAFE.values(), ids=UNSAFE)
def test_what_cannot_be_edited_safely_is_left_with_a_reason(repository, files, reason):
    assert reason in repository.holds(files, WIDGETS, leaping("gears", "1.0.0", "1.1.0")).leaves_alone()


def test_one_that_is_left_alone_does_not_stop_another_namespace(repository):
    files = {f"chart/{name}": each for name, each in CHOOSING.items()} | {"b/b.yaml": operator(namespace="depot")}
    assert repository.holds(files).bump()[0] == [NEW]
    assert OLD in (repository.folder / "chart/values.yaml").read_text()


def test_a_base_outside_the_path_is_not_edited(repository):
    assert "is outside app" in repository.holds(LAYOUTS["a base"]).leaves_alone(path="app")


def test_a_shared_line_gets_the_newest_pin_that_every_overlay_can_take(repository):
    careful = {
        "slow/hook.yaml": hook("--step=false"),
        "slow/kustomization.yaml": {"resources": ["../base", "hook.yaml"]},
    }
    repository.holds(LAYOUTS["a base"] | careful, chain("widgets", "1.2.3", "1.3.0", "1.4.0")).commit()
    pins, reasons = repository.bump(path="base")
    assert pins == ["widgets.v1.3.0"] * 2
    assert "base/operator.yaml:10 also serves shop/widgets in slow/kustomization.yaml" in reasons


@pytest.mark.parametrize(
    ("policy", "flags", "pins", "reason"),
    [
        ("minor", ("--steer=false",), [], "the policy is minor; pass --policy major"),
        ("minor", (), [NEW], "pass --policy major"),
        ("patch", (), ["widgets.v1.2.4"], "the policy is patch"),
        ("patch", ("--steer=false",), [], "--steer is false"),
        ("major", (), ["widgets.v2.0.0"], ""),
        ("major", ("--major=refuse",), [NEW], "stops at a new major version"),
    ],
)
def test_the_policy_and_the_hook_limit_the_version(repository, policy, flags, pins, reason):
    repository.holds(alone(operator(), hook(*flags)), leaping("widgets", "1.2.3", "1.2.4", "1.4.0", "2.0.0"))
    found, reasons = repository.bump("--policy", policy)
    assert found == pins
    assert reason in reasons


def test_a_deprecated_version_is_passed_through_but_never_pinned(repository):
    notices = [("olm.bundle", f"widgets.v{each}", "it leaks") for each in ("1.3.0", "1.5.0")]
    catalog = chain("widgets", "1.2.3", "1.3.0", "1.4.0", "1.5.0", deprecations=notices)
    report = json.loads(repository.holds(alone(operator(), hook()), catalog).run("--format=json").stdout)
    [bump], [left] = report["bumps"], report["left"]
    assert (bump["hops"], bump["deprecations"]) == (["widgets.v1.3.0", NEW], ["widgets.v1.3.0 is deprecated: it leaks"])
    assert (left["csv"], left["reason"]) == ("widgets.v1.5.0", "it is deprecated: it leaks")


def test_a_version_that_does_not_fit_the_operator_group_is_held(repository):
    modes = needing("csv.metadata", {"installModes": [{"type": "OwnNamespace", "supported": True}]})
    catalog = package("widgets", entry("1.2.3"), entry("1.4.0", "1.2.3", properties=modes))
    assert "targetNamespaces" in repository.holds(alone(operator(), group()), catalog).leaves_alone()


def test_by_default_it_takes_no_lower_number_even_where_the_graph_leads_to_one(repository):
    repository.holds({"a.yaml": PLAIN}, chain("widgets", "1.2.3", "1.1.0")).leaves_alone()


@pytest.mark.parametrize(
    ("catalog", "pin", "policy", "expected", "reason"),
    [
        (rebuilt("widgets"), "1.2.0", "patch", "widgets.v1.2.0-1", ""),
        (rebuilt("widgets"), "1.2.0-1", "major", "", ""),
        (chain("widgets", "2026.4.1", "2026.5.1", "2.0.0", "2.1.0"), "2026.4.1", "major", "widgets.v2.1.0", ""),
        (chain("widgets", "0.0.3", "0.1.2", "0.0.5", "0.0.6"), "0.0.3", "minor", "widgets.v0.0.6", ""),
        (with_releases("widgets", "1.0.0", "1.0.0+2", "1.0.0+10"), "1.0.0", "patch", "widgets-v1.0.0-10", ""),
        (forked("widgets"), "1.0.0", "minor", "widgets.v1.3.0", ""),
        (forked("widgets"), "1.2.0", "minor", "", "nothing in the channel upgrades from widgets.v1.2.0"),
        (forked("widgets"), "1.2.1", "minor", "widgets.v1.3.0", ""),
        (misleading("widgets"), "1.0.0", "minor", "widgets.v1.1.0", "has no route to its channel's head"),
    ],
)
def test_the_newest_pin_is_the_one_nearest_the_head(repository, catalog, pin, policy, expected, reason):
    pins, reasons = repository.holds(alone(operator(version=pin), hook()), catalog).commit().bump("--policy", policy)
    assert pins == expected.split()
    assert reason in reasons if reason else not reasons


def test_with_no_channel_it_goes_on_from_the_default_ones_head(repository):
    catalog = package("widgets", entry("1.2.3"), entry("1.3.0", "1.2.3"), entry("1.4.0", "1.3.0", channels=["fast"]))
    own = operator()
    del own["spec"]["channel"]
    assert repository.holds(alone(own, hook()), catalog).commit().bump() == ([NEW], "")


def test_a_second_run_waits_for_a_commit_before_the_next_hop(repository):
    repository.holds(alone(operator(), hook("--step=false")), chain("widgets", "1.2.3", "1.3.0", "1.4.0")).commit()
    assert repository.bump()[0] == ["widgets.v1.3.0"]
    assert "it is 2 hops away, and --step is false" in repository.leaves_alone()
    assert repository.commit().bump() == ([NEW], "")


def test_a_subscription_that_is_not_committed_waits(repository):
    repository.holds({"a.yaml": operator(version="1.4.0")}).commit().holds({"b.yaml": operator(namespace="depot")})
    assert "not committed yet" in repository.leaves_alone()


GEARS = leaping("gears", "1.2.3", "1.3.0")


@pytest.mark.parametrize("other_root", [False, True])
def test_one_of_two_in_a_namespace_moves_alone(repository, other_root):
    files = alone(operator(), hook()) | {"other/gears.yaml": operator("gears")}
    repository.holds(files if other_root else alone(operator(), operator("gears"), hook()), WIDGETS, GEARS).commit()
    assert repository.bump("--only=shop/widgets") == ([NEW], "")


def test_beside_a_hook_that_may_not_steer_a_neighbour_is_not_checked(repository):
    repository.holds(alone(operator(), operator("gears"), hook("--steer=false")), WIDGETS, GEARS)
    assert "--steer is false, so the sync fails if" in repository.run("--only=widgets").stderr


def test_a_neighbour_stays_within_the_range_of_the_version_that_is_taken(repository):
    widgets = package("widgets", entry("1.2.3"), entry("1.4.0", "1.2.3", properties=requiring("gears", "<2.0.0")))
    repository.holds(alone(operator(), operator("gears"), hook()), widgets, leaping("gears", "1.2.3", "2.0.0")).commit()
    pins, reasons = repository.bump("--policy=major")
    assert pins == [NEW]
    assert "requires gears <2.0.0" in reasons


@pytest.mark.parametrize(("versions", "pins"), [("<1.3.0", ["widgets.v1.2.4"]), (">=1.0.0", [NEW])])
def test_a_neighbours_required_range_is_kept(repository, versions, pins):
    gears = package("gears", entry("1.2.3", properties=requiring("widgets", versions)))
    assert repository.holds(alone(operator(), operator("gears"), hook()), WIDGETS, gears).bump()[0] == pins


def test_a_version_waits_for_the_neighbour_that_it_requires(repository):
    gears = package("gears", entry("1.2.3"), entry("1.3.0", "1.2.3", properties=requiring("widgets", ">=1.4.0")))
    repository.holds(alone(operator(), operator("gears"), hook()), WIDGETS, gears)
    assert "gears.v1.3.0 requires widgets >=1.4.0" in repository.leaves_alone("--only=gears")
    assert sorted(repository.bump()[0]) == ["gears.v1.3.0", NEW]


CHANNELS = package(
    "widgets", entry("1.2.3"), entry("1.2.4", "1.2.3"), entry("1.4.0", skip_range="<1.4.0", channels=["1.40"])
)


def test_a_new_channel_is_mentioned_and_taken_only_on_request(repository):
    repository.holds(alone(operator(version="1.2.4"), hook()), CHANNELS).commit()
    assert "newer versions are in channel 1.40" in repository.leaves_alone()
    assert repository.bump("--to-channel=widgets=1.40") == ([NEW], "")
    [found] = of_kind(yaml.safe_load_all(built(repository.folder / "app")), "Subscription")
    assert found == operator(version="1.4.0", channel="1.40")
    assert repository.leaves_alone("--to-channel=widgets=1.40") == ""


def test_leaving_a_channel_with_a_pending_plan_takes_a_hook_that_steers(repository):
    repository.holds(alone(operator(), hook("--steer=false")), CHANNELS)
    assert "--steer is false" in repository.leaves_alone("--to-channel=widgets=1.40")
    repository.holds(alone(operator(), hook()), CHANNELS)
    assert repository.bump("--to-channel=widgets=1.40")[0] == [NEW]


def test_the_channel_alone_does_not_move_away_from_a_pending_plan(repository):
    both = entry("1.2.3", channels=["stable", "1.40"])
    catalog = package("widgets", both, entry("1.2.4", "1.2.3"), entry("1.4.0", "1.2.3", channels=["1.40"]))
    repository.holds(alone(operator(), hook("--steer=false")), catalog)
    assert "--steer is false" in repository.leaves_alone("--to-channel=widgets=1.40")


def test_a_pin_that_the_catalog_lacks_does_not_pass_for_the_newest(repository):
    repository.holds(alone(operator(version="9.9.9"), hook()))
    assert "widgets.v9.9.9 is not in channel stable" in repository.leaves_alone()


def test_a_subscription_with_no_channel_heeds_the_default_ones_deprecation(repository):
    own = operator()
    del own["spec"]["channel"]
    catalog = chain("widgets", "1.2.3", "1.4.0", deprecations=[("olm.channel", "stable", "it ends")])
    repository.holds(alone(own, hook("--rules=deprecated=refuse")), catalog)
    assert "stops at the deprecated channel stable of widgets; " in repository.leaves_alone()


def test_without_a_commit_it_warns_that_the_next_run_goes_further(repository):
    def warnings():
        [bump] = json.loads(repository.run("--format=json").stdout)["bumps"]
        return str(bump["findings"])

    repository.holds(alone(operator(), hook("--step=false")), chain("widgets", "1.2.3", "1.3.0", "1.4.0"))
    assert "sync-first" in warnings()
    repository.commit()
    assert warnings() == "{}"


def test_the_markdown_keeps_a_catalogs_text_as_text(repository):
    notice = "Ask @admin | see [this](https://example.com) `now`\n\n<img src=x> #1"
    catalog = chain("widgets", "1.2.3", "1.3.0", "2.0.0", deprecations=[("olm.package", "", notice)])
    repository.holds(alone(operator(), hook()), catalog)
    lines = repository.run("--policy=major", "--format=markdown").stdout.splitlines()
    assert lines[4] == (
        f"| `shop/widgets` | `app/kustomization.yaml` | `{OLD}` | `widgets.v2.0.0` "
        "| 2, by way of `widgets.v1.3.0` | **A new major version** |"
    )
    assert lines[-1] == (
        "| `shop/widgets` | `package widgets is deprecated: "
        "Ask @admin ¦ see [this](https://example.com) 'now' <img src=x> #1` |"
    )
    assert "is not one of" in run(repository.folder, "lint", ".", "--format=markdown", code=2).stderr


def test_fail_on_warn_writes_nothing(repository):
    repository.holds({"a.yaml": PLAIN, "b.yaml": operator("unknown", namespace="depot")})
    repository.run("--write", "--fail-on-warn", code=4)
    assert (repository.folder / "a.yaml").read_text() == PLAIN


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({}, (), "holds no manifests"),
        ({"a.yaml": VERSIONS}, (), "holds no Subscription"),
        (
            {"a.yaml": PLAIN, "b/kustomization.yaml": "resources:\n\t- a"},
            (),
            "b/kustomization.yaml:2",
        ),
        ({"a.yaml": operator(installPlanApproval="Automatic")}, (), "holds no Manual Subscription"),
        ({"a.yaml": PLAIN}, ("--only=widget",), "did you mean widgets"),
        ({"a.yaml": PLAIN}, ("--to-channel=fast",), "write NAME=CHANNEL"),
        ({"a.yaml": PLAIN}, ("--to-channel=widgets=fast",), "has no channel fast"),
        ({"a.yaml": PLAIN}, ("--from-cluster",), "either --catalog or --from-cluster"),
    ],
)
def test_bad_input_is_an_error(repository, files, flags, message):
    assert message in repository.holds(files).run("--write", *flags, code=2).stderr
