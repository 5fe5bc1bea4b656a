"""The pure parts: substitution, images, clusterctl.yaml, `latest`, rendering and validation."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.stand_in.crds import accepting_anything
from wavegate.core.errors import UsageError
from wavegate.formats import envsubst
from wavegate.steps.providers import configuration, manifests, naming, releases, validation

VALUES = {"V": "aB/c.aB", "E": "", "W": "c", "U": "é"}


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("${V} ${ V } ${ V} ${V }", "aB/c.aB " * 3 + "aB/c.aB"),
        ("${E=d}${E:=d}${E:-d}${X:?d}${X:+d}${W:+d}", "dddddc"),
        ('${X:=a${W}b}${X:=:8443}${X:=""}${X:=${Y}}', 'acb:8443""'),
        ("${#V} ${#U}", "7 2"),
        ("${V^} ${V^^} ${V,,} ${W,}", "AB/c.aB AB/C.AB ab/c.ab c"),
        ("${V:3} ${V:3:1} ${V:99}|${V:5:99} ${V: -2}", "c.aB c |aB aB/c.aB"),
        ("${V#*B} ${V##*B}|${V%a*} ${V%%a*}|${V#[^b]?}", "/c.aB |aB/c. |/c.aB"),
        ("${V/aB/x} ${V//aB/x} ${V/#aB/x} ${V/%aB/x}", "x/c.aB x/c.x x/c.aB aB/c.x"),
        (r"${V/\//\\} ${V//aB/} ${V/#aB/} ${V/${W}/${W^}}", r"aB\c.aB /c. aB/c.aB aB/C.aB"),
        (r"$$ $${V} $V $(V) \$ \\ $", r"$ ${V} $V $(V) \$ \\ $"),
    ],
)
def test_substitution(text, expanded):
    assert envsubst.expand(envsubst.parse(text), VALUES.get) == expanded


@pytest.mark.parametrize(
    "text", ["${V-d}", "${V+d}", "${V?}", "${}", "${a.b}", "${V", "${V/a}", "${ V:=d }", "${V:=" * 5000]
)
def test_a_malformed_form_fails_the_file(text):
    with pytest.raises(envsubst.MalformedError):
        envsubst.parse(text)


def test_only_a_first_use_with_no_argument_requires_a_variable():
    template = envsubst.parse('${Z:=} ${Y^^} ${A:=""} ${B/a/b} ${C:=${D}} ${C} ${F} ${F:=x} ${E}')
    assert envsubst.missing(template, VALUES.get) == ["F", "Y", "Z"]


@given(st.lists(st.sampled_from(["${", "}", "V", "U", "X", *"$:=-/\\#%^,*[]1 "]), max_size=12).map("".join))
def test_any_text_expands_or_is_malformed_and_masking_hides_every_value(text):
    with contextlib.suppress(envsubst.MalformedError):
        template = envsubst.parse(text)
        envsubst.expand(template, VALUES.get)
        assert envsubst.expand_masked(template, VALUES.get) == envsubst.expand_masked(
            template, {"V": "other", "U": "values"}.get
        )
    assert envsubst.expand(envsubst.parse(text.replace("$", "$$")), VALUES.get) == text


@pytest.mark.parametrize(
    ("image", "result"),
    [
        ("host:5000/a/b:1", "mirror/x/b:2"),
        ("host/special@sha256:00", "mirror/x/renamed:3@sha256:00"),
        ("nginx", "mirror/x/nginx:2"),
    ],
)
def test_image_overrides_merge_field_by_field(image, result):
    overrides = {
        "all": {"repository": "mirror/x/", "tag": "1"},
        "p": {"tag": "2"},
        "p/special": {"name": "renamed", "tag": "3"},
    }
    assert manifests.overridden_image(image, "p", overrides) == result
    assert manifests.overridden_image(image, "p", {}) == image


def test_variables_ignore_case_and_the_environment_wins_even_if_empty():
    parsed = configuration.parse(b"my-key: 1.10\nOTHER: file\nflag: true", "c", {"OTHER": "", "HOME": "/absent"})
    assert [parsed.variable(name) for name in ("MY_KEY", "other", "FLAG", "none")] == ["1.10", "", "true", None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("providers: [{name: x, type: Infra, url: /a}]", "did you mean|is not one of"),
        ("providers: [{name: x, type: CoreProvider, url: /a}]", "only go together"),
        ("providers: [{name: X, type: AddonProvider, url: /a}]", "lower-case"),
        ("images: {all: {respository: x}}", r"c:1: images.all.respository: unknown key \(did you mean repository"),
        ("cert-manager: {version: 1.14}", "'1.14' is not a version"),
    ],
)
def test_a_wrong_config_names_the_field(text, cause):
    with pytest.raises(UsageError, match=cause):
        configuration.parse(text.encode(), "c", {})


def test_all_seven_types_have_their_labels_and_order():
    wanted = naming.wanted({flag: ["x:v1.0.0"] for flag in reversed(naming.FLAGS.values())} | {"core": []})
    assert [each.provider.label for each in wanted] == [
        "cluster-api",
        *(
            f"{prefix}-x"
            for prefix in ("bootstrap", "control-plane", "infrastructure", "ipam", "runtime-extension", "addon")
        ),
    ]


@pytest.mark.parametrize(
    ("tags", "contract", "latest"),
    [
        ("v1.0.0 v2.0.0-alpha.1 junk", "v1alpha4", "v1.0.0"),
        ("v1.0.0 v1.9.0 v1.10.0", "v1beta1", "v1.10.0"),
        ("v1.10.0 v2.0.0-alpha.1", "v1beta2", "v2.0.0-alpha.1"),
        ("v1.9.0", "v1beta2", "v1.9.0"),
        ("v1.9.0 v2.0.0", "v1beta1", "v1.9.0"),
        ("junk", "v1beta1", None),
    ],
)
def test_latest(tags, contract, latest):
    metadata = {(1, 0): "v1beta1", (1, 9): "v1beta1", (1, 10): "v1beta1", (2, 0): "v1beta2"}
    assert releases.latest(tags.split(), contract, lambda _: metadata) == latest


def test_relocation_order_and_placeholders():
    text = b"""
kind: List
items:
  - {apiVersion: r/v1, kind: RoleBinding, metadata: {name: a, namespace: kube-system},
     subjects: [{kind: Group, name: g}, {name: s, namespace: other}]}
  - {apiVersion: r/v1, kind: ClusterRole, metadata: {name: a, namespace: old}, aggregationRule: {a: b}, rules: []}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a, namespace: old},
     spec: {dnsNames: [s.old.svc.old.x]}}
"""
    found = manifests.documents(text, "c", "addon-x", {})
    placed = manifests.for_provider(
        found, "addon-x", "new", lambda each: each["kind"] in ("RoleBinding", "Certificate")
    )
    namespace, certificate, binding, role = (each.manifest for each in placed)
    assert (namespace["kind"], namespace["metadata"]["name"]) == ("Namespace", "new")
    assert certificate["spec"]["dnsNames"] == ["s.new.svc.old.x"]
    assert [each.get("namespace") for each in (binding["metadata"], *binding["subjects"])] == ["new", None, "new"]
    assert "namespace" not in role["metadata"]
    assert "rules" not in role


@pytest.mark.parametrize(
    ("kind", "plural", "fits"),
    [
        ("Policy", "policies", True),
        ("Gateway", "gateways", True),
        ("Index", "indices", True),
        ("Metal3Data", "metal3datas", True),
        ("Box", "box", False),
    ],
)
def test_crd_names(kind, plural, fits):
    crd = accepting_anything(kind, "example.com/v1", plural)
    assert bool(list(validation.crd_names("p", [crd]))) is not fits
    crd["metadata"]["annotations"] = {"clusterctl.cluster.x-k8s.io/skip-crd-name-preflight-check": ""}
    assert list(validation.crd_names("p", [crd])) == []
