"""The weekly job: it finds its catalogs, keeps routes open, respects holds, promotes, and helps to decide."""

import base64
import json
from types import SimpleNamespace

import pytest
import yaml

from lab.pushing import BUNDLE_LABELS, Pusher, layer
from lab.stand_in.catalog import crd
from tests.support import servers
from tests.support.catalogs import chain, entry, leaping, needing, package, write_catalog
from tests.support.gitops import built, commit, contents, hooked, lint, overlay, pinned_at, run, write
from tests.support.shared import shared
from wavegate.gitops.catalogs import places
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.manifests import Manifest
from wavegate.rules import marks
from wavegate.steps.approve.decision.remedies import WAKE_ANNOTATION
from wavegate.steps.approve.decision.snapshot import GENERATED_BY_KEPT, MARK

FOLLOWING = {"metadata": {"annotations": {"wavegate/follows": "../test"}}}


def annotated(subscription, **notes):
    return subscription | {
        "metadata": subscription["metadata"] | {"annotations": {f"wavegate/{key}": each for key, each in notes.items()}}
    }


def catalog_source(name, image):
    metadata = {"name": name, "namespace": "catalogs"}
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "CatalogSource",
        "metadata": metadata,
        "spec": {"image": image},
    }


def pins(folder):
    specs = [each["spec"] for each in yaml.safe_load_all(built(folder)) if each["kind"] == "Subscription"]
    return " ".join(
        sorted(each["startingCSV"] + f"@{each['channel']}" * (each["channel"] != "stable") for each in specs)
    )


def two_clusters(*manifests, test=None, prod=None):
    return {
        "base/all.yaml": list(manifests),
        "base/kustomization.yaml": {"resources": ["all.yaml"]},
        "test/kustomization.yaml": {"resources": ["../base"], **(test or {})},
        "prod/kustomization.yaml": {"resources": ["../base"], **FOLLOWING, **(prod or {})},
    }


@pytest.fixture
def weekly(tmp_path):
    def command(name, *flags, code=0):
        return run(
            tmp_path / "r",
            name,
            ".",
            *flags,
            code=code,
            variables={"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)},
        ).stdout

    return command


@pytest.fixture(scope="module")
def registry():
    with servers.registry() as home:
        pusher = Pusher(host := f"127.0.0.1:{home.port}")

        def index(name, *packages):
            pusher.push(
                name,
                [layer({"configs/all.yaml": yaml.safe_dump_all(one for each in packages for one in each).encode()})],
            )
            return f"{host}/{name}"

        yield SimpleNamespace(index=index, pusher=pusher, host=host)


def test_with_three_sources_and_two_clusters_one_command_is_the_whole_job(tmp_path, weekly, registry):
    def publish(*versions):
        return [catalog_source(name, registry.index(f"{name}:v4.20", chain(name, *versions))) for name in "abc"]

    folder, operators = tmp_path / "r", [pinned_at("1.0.0", name, source=name) for name in "abc"]
    write(folder, two_clusters(*publish("1.0.0", "1.1.0"), *hooked(*operators)))
    commit(folder)
    for test, prod, newest in (("1.1.0", "1.0.0", "1.2.0"), ("1.2.0", "1.1.0", "1.2.0"), ("1.2.0", "1.2.0", "1.2.0")):
        weekly("bump", "--openshift=4.20", "--write", "--fail-on-warn")
        assert [pins(folder / each) for each in ("test", "prod")] == [
            f"a.v{each} b.v{each} c.v{each}" for each in (test, prod)
        ]
        before = contents(folder)
        weekly("bump", "--openshift=4.20", "--write")
        weekly("lint", "--catalog=auto", "--base=HEAD", "--fail-on-warn")
        assert {name: data for name, data in contents(folder).items() if ".git" not in name}.items() <= before.items()
        commit(folder)
        publish(*dict.fromkeys(["1.0.0", "1.1.0", newest]))


def test_each_cluster_has_its_own_image_of_one_source_and_readiness_finds_the_next(tmp_path, weekly, registry):
    for site, versions in (("east", ("1.0.0", "1.1.0")), ("west", ("1.0.0", "1.2.0"))):
        image = registry.index(f"{site}:v4.19", chain("op", *versions))
        registry.index(f"{site}:v4.20", leaping("op", versions[-1]))
        write(
            tmp_path / "r" / site,
            {"catalogs/main.yaml": catalog_source("main", image), "op/all.yaml": hooked(pinned_at("1.0.0"))},
        )
    found = json.loads(weekly("status", "--format=json"))["operators"]
    assert [(each["root"], each["newest"]) for each in found] == [("east/op", "op.v1.1.0"), ("west/op", "op.v1.2.0")]
    found = json.loads(weekly("readiness", "--openshift=4.20", "--format=json"))["operators"]
    assert [each["after"][0]["pin"] for each in found] == ["op.v1.1.0", "op.v1.2.0"]


def test_openshifts_own_sources_go_by_its_release(tmp_path, weekly):
    operator = Operator(Build("a"), Manifest(pinned_at("1.0.0", source="certified-operators"), None))
    image, _ = places.image_for(operator, [], places.CatalogRequest([], "4.20"))
    assert image == "registry.redhat.io/redhat/certified-operator-index:v4.20"
    write(tmp_path / "r", {"a.yaml": operator.subscription.data})
    assert "--openshift X.Y does not say which" in weekly("bump", code=2)
    assert "lint reaches no registry unasked" in weekly("lint", "--openshift=4.20", code=2)


def test_quays_only_route_to_its_next_minor_stays_open(tmp_path, weekly):
    catalog = f"--catalog={shared('catalogs/community-v4.21')}"

    def pin(version, **notes):
        own = pinned_at("", "project-quay", "stable-3.16", startingCSV=f"quay-operator.v{version}")
        write(tmp_path / "r", {"a.yaml": hooked(annotated(own, **notes))})

    pin("3.16.1")
    commit(tmp_path / "r")
    report = json.loads(weekly("bump", catalog, "--write", "--format=json"))
    assert [each["to"] for each in report["bumps"]] == ["quay-operator.v3.16.2"]
    assert "no route to the newer channel stable-3.17" in report["left"][0]["reason"]
    assert lint(tmp_path / "r", ".", catalog, "--base=HEAD") == []
    pin("3.16.3")
    assert [each[:2] for each in lint(tmp_path / "r", ".", catalog, "--base=HEAD")] == [("warn", "dead-end")]
    assert "a dead end: no route leads to the newer channel stable-3.17" in weekly("status", catalog)
    pin("3.16.1", ignore="dead-end: we stay on 3.16")
    said = weekly("bump", catalog, "--write")
    assert ("3.16.2" not in said, "see --to-channel" in said) == (True, False)
    weekly("lint", catalog, "--base=HEAD", "--fail-on-warn")


@pytest.fixture
def catalog(tmp_path):
    entries = [
        entry(each, before, channels=["stable", "2"])
        for before, each in (("", "1.0.0"), ("1.0.0", "1.1.0"), ("1.1.0", "1.2.0"))
    ]
    notice = [("olm.bundle", "op.v1.0.0", "It | leaks")]
    documents = package("op", *entries, entry("2.0.0", "1.2.0", channels=["2"]), deprecations=notice)
    return f"--catalog={write_catalog(tmp_path / 'c.yaml', documents)}"


@pytest.mark.parametrize(("versions", "pin"), [("<1.2.0", "1.1.0"), ("!1.2.0 !1.1.0", "1.0.0"), ("!1.1.0", "1.2.0")])
def test_a_pin_stays_within_its_versions(tmp_path, weekly, catalog, versions, pin):
    write(tmp_path / "r", {"a.yaml": hooked(annotated(pinned_at("1.0.0"), versions=versions))})
    listed = json.loads(weekly("datasource", catalog))["operators"]["op"]["releases"]
    assert (f"bump keeps it to {versions}" in weekly("status", catalog)) == (pin != "1.2.0")
    weekly("bump", catalog, "--write")
    assert f"op.v{pin}" in (tmp_path / "r/a.yaml").read_text()
    assert listed[-1]["version"] == pin


def test_a_channel_that_is_not_taken_says_why(tmp_path, weekly):
    apart = package("op", entry("1.0.0"), entry("2.0.0", channels=["2"]), entry("3.0.0", "1.0.0", channels=["3"]))
    catalog = f"--catalog={write_catalog(tmp_path / 'c.yaml', apart)}"
    write(tmp_path / "r", {"a.yaml": hooked(pinned_at("1.0.0"))})
    assert "nothing in the channel upgrades from op.v1.0.0" in weekly("bump", catalog, "--to-channel=op=2")
    said = weekly("bump", catalog, "--to-channel=op=3")
    assert "pass --policy major" in said
    assert "each newer version there is held back" in said


def test_a_mistyped_annotation_moves_nothing(tmp_path, weekly, catalog):
    astray = {"metadata": {"annotations": {"wavegate/follows": "../tset"}}}
    write(tmp_path / "r", two_clusters(*hooked(pinned_at("1.0.0")), prod=astray))
    write(tmp_path / "r", {"other/a.yaml": hooked(annotated(pinned_at("1.0.0"), versions="<1.2"))})
    commit(tmp_path / "r")
    assert json.loads(weekly("bump", catalog, "--format=json"))["bumps"] == []
    assert [each[1:3] for each in lint(tmp_path / "r")] == [
        ("bad-annotation", "other/a.yaml"),
        ("bad-annotation", "prod/kustomization.yaml"),
    ]


def test_a_channel_and_a_major_version_are_promoted_a_week_later(tmp_path, weekly, catalog):
    write(folder := tmp_path / "r", two_clusters(*hooked(pinned_at("1.2.0"))))
    commit(folder)
    weekly("bump", catalog, "--write", "--to-channel=op=2", "--policy=major")
    assert (pins(folder / "test"), pins(folder / "prod")) == ("op.v2.0.0@2", "op.v1.2.0")
    commit(folder)
    assert "As `test/kustomization.yaml` has it" in weekly("bump", catalog, "--write", "--format=markdown")
    assert pins(folder / "prod") == "op.v2.0.0@2"


def test_a_follower_gets_nothing_uncommitted_and_never_goes_back(tmp_path, weekly, catalog):
    def patch(version):
        return {"patches": overlay(startingCSV=f"op.v{version}")["kustomization.yaml"]["patches"]}

    folder, base = tmp_path / "r", hooked(pinned_at("1.0.0"))
    write(folder, two_clusters(*base, test=patch("1.1.0")))
    assert "has op in no commit" in weekly("bump", catalog, "--only=op", "--policy=patch")
    write(folder, two_clusters(*base, test=patch("1.0.0"), prod=patch("1.1.0")))
    commit(folder)
    write(folder, {"test/kustomization.yaml": {"resources": ["../base"], **patch("1.2.0")}})
    assert json.loads(weekly("bump", catalog, "--format=json", "--fail-on-warn"))["bumps"] == []


def test_status_in_each_format(tmp_path, weekly, catalog):
    eager = pinned_at("", installPlanApproval="Automatic", startingCSV="")
    write(tmp_path / "r", {"a/all.yaml": hooked(pinned_at("1.0.0")), "b/all.yaml": eager})
    first, second = json.loads(weekly("status", catalog, "--format=json"))["operators"]
    assert {
        "root": "a",
        "package": "op",
        "channel": "stable",
        "pin": "op.v1.0.0",
        "newest": "op.v1.2.0",
        "behind": 2,
    }.items() <= first.items()
    assert (second["pin"], second["newest"]) == (None, "op.v1.2.0")
    assert weekly("status", catalog).splitlines()[1].split()[:7] == [
        "a",
        "op",
        "stable",
        "op.v1.0.0",
        "op.v1.2.0",
        "2",
        "op.v1.0.0",
    ]
    assert "| `2` | `op.v1.0.0 is deprecated: It ¦ leaks; newer versions are in channel 2` |" in weekly(
        "status", catalog, "--format=markdown"
    )
    write(tmp_path / "r", {"c/kustomization.yaml": {"resources": ["gone.yaml"]}})
    assert "gone.yaml does not exist" in weekly("status", catalog, code=3)


def manifests_of(version, resources, *crds):
    rules = [{"apiGroups": [""], "resources": resources, "verbs": ["get"]}]
    spec = {"install": {"spec": {"clusterPermissions": [{"rules": rules}]}}}
    return [{"kind": "ClusterServiceVersion", "metadata": {"name": f"op.v{version}"}, "spec": spec}, *crds]


BUNDLES = {
    "1.0.0": manifests_of(
        "1.0.0", ["pods"], crd("gears", "v1alpha1"), crd("cogs", properties={"size": {"type": "string"}})
    ),
    "1.1.0": manifests_of(
        "1.1.0", ["pods", "secrets"], crd("gears", "v1"), crd("cogs", properties={"a": {"type": "string"}})
    ),
}
DESCRIBED = {
    "links": [
        {"name": "@admin", "url": "https://example.com/a b>[x](y)"},
        {"name": "Run", "url": "javascript:alert(1)"},
    ],
    "description": "# Op\n## Release notes\nFixes #1, <b>at last</b>.\n## Usage\nAs ever.",
}


@pytest.mark.parametrize("form", ["in the catalog", "in bundle images", "not at hand"])
def test_the_pull_request_says_what_changes(tmp_path, weekly, registry, form):
    def properties(version):
        api = needing(
            "gvk", {"group": "example.com", "kind": "Gear", "version": "v1" if version == "1.1.0" else "v1alpha1"}
        )
        objects = [
            needing("bundle.object", {"data": base64.b64encode(json.dumps(each).encode()).decode()})[0]
            for each in BUNDLES[version]
        ]
        return [*api, *needing("csv.metadata", DESCRIBED), *(objects if form == "in the catalog" else ())]

    documents = package(
        "op", entry("1.0.0", properties=properties("1.0.0")), entry("1.1.0", "1.0.0", properties=properties("1.1.0"))
    )
    for document, (version, manifests) in zip(documents[-2:], BUNDLES.items(), strict=True):
        files = {f"manifests/{index}.yaml": yaml.safe_dump(each).encode() for index, each in enumerate(manifests)}
        registry.pusher.push(f"bundle:{version}", [layer(files)], BUNDLE_LABELS)
        document["image"] = f"{registry.host}/bundle:{version}"
    place = (
        f"docker://{registry.index('rich:v1', documents)}"
        if "images" in form
        else write_catalog(tmp_path / "c.yaml", documents)
    )
    write(tmp_path / "r", {"a.yaml": hooked(pinned_at("1.0.0"))})
    body = weekly("bump", f"--catalog={place}", "--format=markdown")
    assert "- APIs removed:\n  - `example.com/v1alpha1/Gear`\n- APIs added:\n  - `example.com/v1/Gear`" in body
    assert "`op.v1.1.0: Fixes #1, <b>at last</b>.`" in body
    assert "  - `@admin` <https://example.com/a%20b%3E%5Bx%5D%28y%29>\n  - `Run` `javascript:alert(1)`" in body
    if form == "not at hand":
        assert "Permissions and CRDs were not compared" in body
    else:
        assert "- New cluster-wide permissions:\n  - `get secrets`\n" in body
        assert (
            "drops version v1alpha1"
            in body.partition("The hook refuses this by default")[2].partition("Changes to CRDs")[0]
        )
        assert "spec.size" in body.partition("Changes to CRDs")[2]


def test_an_overlay_is_promoted_though_a_clusters_root_includes_it(tmp_path, weekly, catalog):
    folder = tmp_path / "r"
    write(folder / "apps", two_clusters(*hooked(pinned_at("1.0.0"))))
    write(folder, {f"{each}/kustomization.yaml": {"resources": [f"../apps/{each}"]} for each in ("test", "prod")})
    for wanted in (("op.v1.2.0", "op.v1.0.0"), ("op.v1.2.0", "op.v1.2.0")):
        commit(folder)
        weekly("bump", catalog, "--write")
        assert (pins(folder / "test"), pins(folder / "prod")) == wanted


def test_an_overlay_speaks_only_for_its_own_operators(tmp_path, weekly):
    folder = tmp_path / "r"
    catalog = write_catalog(tmp_path / "c.yaml", chain("op", "1.0.0", "1.1.0"), chain("other", "1.0.0", "1.1.0"))
    write(folder / "apps", two_clusters(pinned_at("1.0.0")))
    roots = {"test": ["../apps/test"], "prod": ["../apps/prod", "other.yaml"]}
    write(folder, {f"{name}/kustomization.yaml": {"resources": each} for name, each in roots.items()})
    write(folder, {"prod/other.yaml": pinned_at("1.0.0", "other")})
    commit(folder)
    weekly("bump", f"--catalog={catalog}", "--write")
    assert pins(folder / "prod") == "op.v1.0.0 other.v1.1.0"


@pytest.mark.parametrize(
    ("on_subscription", "on_kustomization", "advice"),
    [
        ({"version": "<1.1.0"}, {}, "did you mean versions?"),
        ({"follows": "../test"}, {}, "move it to metadata.annotations"),
        ({}, {"wavegate/follow": "../test"}, "did you mean follows?"),
        ({}, {"wavegate/versions": "<1.1.0"}, "move it to the Subscription"),
    ],
)
def test_a_misplaced_annotation_moves_nothing(tmp_path, weekly, catalog, on_subscription, on_kustomization, advice):
    kustomization = {"resources": ["all.yaml"], "metadata": {"annotations": on_kustomization}}
    own = hooked(annotated(pinned_at("1.0.0"), **on_subscription))
    write(tmp_path / "r", {"all.yaml": own, "kustomization.yaml": kustomization})
    report = json.loads(weekly("bump", catalog, "--format=json"))
    assert (report["bumps"], advice in report["left"][0]["reason"]) == ([], True)
    assert [(each[1], advice in each[4]) for each in lint(tmp_path / "r")] == [("bad-annotation", True)]


def test_the_hooks_own_annotations_are_no_misspellings(tmp_path):
    written = [marks.VERDICT, marks.PASSED, marks.HEARD_AT, MARK, GENERATED_BY_KEPT, WAKE_ANNOTATION]
    own = annotated(pinned_at("1.0.0"), **{each.removeprefix("wavegate/"): "any" for each in written})
    write(tmp_path, {"all.yaml": hooked(own)})
    assert [each for each in lint(tmp_path) if each[1] == "bad-annotation"] == []


def test_readiness_edits_a_follower_only_after_its_leader(tmp_path, weekly):
    limited = package("op", entry("1.0.0", properties=needing("maxOpenShiftVersion", "4.19")), entry("1.1.0", "1.0.0"))
    catalog = write_catalog(tmp_path / "c.yaml", limited)
    command = ("readiness", "--openshift=4.20", f"--catalog={catalog}", f"--next-catalog={catalog}", "--write")
    write(folder := tmp_path / "r", two_clusters(*hooked(pinned_at("1.0.0"))))
    commit(folder)
    assert "which has committed only op.v1.0.0" in weekly(*command)
    assert (pins(folder / "test"), pins(folder / "prod")) == ("op.v1.1.0", "op.v1.0.0")
    commit(folder)
    assert "not edited" not in weekly(*command)
    assert pins(folder / "prod") == "op.v1.1.0"


@pytest.mark.parametrize(
    ("blocking", "free", "later", "leader", "is_edited"),
    [
        (["1.0.0"], "2026.1.0", ["2.0.0"], "2.0.0", True),
        (["1.0.0", "2026.1.0"], "2.0.0", [], "2026.1.0", False),
        (["1.0.0"], "1.1.0", [], "3.0.0", True),
    ],
    ids=["further-with-a-lower-number", "behind-with-a-higher-number", "in-no-catalog"],
)
def test_readiness_tells_by_the_edges_how_far_a_leader_is(tmp_path, blocking, free, later, leader, is_edited):
    def catalog(name, *versions):
        limits = dict.fromkeys(blocking, needing("maxOpenShiftVersion", "4.19"))
        pairs = zip(("", *versions), versions, strict=False)
        entries = (entry(each, before, properties=limits.get(each, ())) for before, each in pairs)
        return f"--{name}={write_catalog(tmp_path / f'{name}.yaml', package('op', *entries))}"

    flags = catalog("catalog", *blocking, free), catalog("next-catalog", *blocking, free, *later)
    test, prod = (overlay(startingCSV=f"op.v{each}")["kustomization.yaml"] for each in (leader, "1.0.0"))
    write(folder := tmp_path / "r", two_clusters(*hooked(pinned_at("1.0.0")), test=test, prod=prod))
    commit(folder)
    run(folder, "readiness", "prod", "--openshift=4.20", "--write", *flags, code=0)
    assert pins(folder / "prod") == (f"op.v{free}" if is_edited else "op.v1.0.0")


@pytest.mark.parametrize(("minimum", "pin"), [("1.33.0", "1.1.0"), ("1.32.4", "1.2.0")])
def test_no_pin_needs_a_newer_kubernetes_than_the_cluster_has(tmp_path, weekly, minimum, pin):
    newest = entry("1.2.0", "1.1.0", properties=needing("csv.metadata", {"minKubeVersion": minimum}))
    documents = package("op", entry("1.0.0"), entry("1.1.0", "1.0.0"), newest)
    flags = f"--catalog={write_catalog(tmp_path / 'c.yaml', documents)}", "--openshift=4.19"
    write(tmp_path / "r", {"a.yaml": hooked(pinned_at("1.0.0"))})
    assert json.loads(weekly("status", *flags, "--format=json"))["operators"][0]["newest"] == f"op.v{pin}"
    assert json.loads(weekly("bump", *flags, "--format=json"))["bumps"][0]["to"] == f"op.v{pin}"
    write(tmp_path / "r", {"a.yaml": hooked(pinned_at("1.2.0"))})
    assert [each[1] for each in lint(tmp_path / "r", ".", *flags)] == ["min-kube-version"] * (pin != "1.2.0")
