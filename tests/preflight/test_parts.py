"""Templates, paths, image names, connection strings and pod defaults."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavegate.formats.go_templates.execution import render
from wavegate.images.registry import parse_image
from wavegate.steps.preflight.collectors import databases, pods
from wavegate.steps.preflight.model import paths

DATA = {"name": "web", "n": 2, "list": ["a", "b"], "map": {"y": 2, "x": True}, "none": None}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ .name }} {{.n}} {{ .list }} {{ .map }} {{ .absent }}", "web 2 [a b] map[x:true y:2] <no value>"),
        ("a  {{- /* }} */ -}}\n b", "ab"),
        ('{{ "}}" }}{{ -3 }}', "}}-3"),
        ('{{ .name | upper | printf "%s-%03d-%q" "x" 7 }}', 'x-007-"WEB"'),
        ("{{ if gt .n 2 }}big{{ else if eq .n 1 2 }}small{{ else }}none{{ end }}", "small"),
        ("{{ range $i, $v := .list }}{{ $i }}{{ $v }}{{ $.n }}{{ end }}", "0a21b2"),
        ("{{ range .none }}x{{ else }}empty{{ end }}{{ range .map }}{{ . }}{{ end }}", "emptytrue2"),
        ("{{ with .map }}{{ .y }}{{ end }}{{ (.none).deep | default 5 }}", "25"),
        ("{{ $t := 0 }}{{ range .list }}{{ $t = add $t 1 }}{{ end }}{{ $t }}", "2"),
        ("{{ and .none .none.deep }} {{ or .none (len .list) }}", "<no value> 2"),
        (
            "{{ mul -1 5 }} {{ sub 2 7 }} {{ add -4 1 }} {{ add1 -1 }} {{ min -1 -2 }} {{ max -1 -2 }}",
            "-5 -5 -3 0 -2 -1",
        ),
        ("{{ div -7 2 }} {{ div 7 -2 }} {{ mod -7 2 }} {{ mod 7 -2 }} {{ int -1.9 }}", "-3 -3 -1 1 -1"),
        ("{{ add 9223372036854775807 1 }} {{ div 9007199254740993 1 }}", "-9223372036854775808 9007199254740993"),
        ('{{ add .none "x" "-3" "010" true }} {{ atoi "-08" }} {{ float64 "x" }} {{ +3 }} {{ 1e3 }}', "6 -8 0 3 1000"),
        ("{{ addf 0.1 0.2 }} {{ subf 1 2.5 }} {{ mulf -2 1.5 }} {{ divf -1 4 }}", "0.3 -1.5 -3 -0.25"),
        ("{{ floor -1.5 }} {{ ceil -1.5 }} {{ round 2.5 0 }} {{ round -2.4 0 }}", "-2 -1 3 -3"),
        ('{{ toJson (list "<é>" 2.0) }} {{ toYaml (list "7" "é") }}', '["\\u003cé\\u003e",2] - "7"\n- é'),
        ('{{ define "t" }}<{{ . }}>{{ end }}{{ include "t" .name | quote }}', '"<web>"'),
        ('{{ toYaml .map | nindent 2 }}|{{ join "," .list }}|{{ index .list 1 }}', '\n  x: true\n  "y": 2|a,b|b'),
        ('{{ join "," .name }}|{{ join "," (list "a" nil 1) }}|{{ join "," .none }}|{{ join "," 7 }}', "web|a,1||7"),
        ('{{ print "a" 1 2 "b" }}|{{ print true false }}', "a1 2b|true false"),
        ('{{ has 1 (list true) }} {{ has "a" .list }} {{ has "a" .none }}', "false true false"),
    ],
)
def test_templates(template, text):
    assert render(template, DATA) == text


@pytest.mark.parametrize(
    "template",
    [
        "{{ .name",
        "{{ if .n }}",
        "{{ end }}",
        "{{ sha256sum .name }}",
        "{{ .none.deep }}",
        "{{ $x }}",
        "{{ (len .list }}",
        "{{ upper }}",
        "{{ div 1 0 }}",
        "{{ mod 1 0 }}",
        "{{ .name 1 }}",
        "{{ semverCompare `newest` `1.0.0` }}",
        '{{ required "set it" .none }}',
        '{{ define "t" }}{{ include "t" . }}{{ end }}{{ include "t" . }}',
        "{{ range .list }}{{ with $ }}" * 20 + "{{ end }}" * 40,
    ],
    ids=lambda template: template[:30],
)
def test_a_template_that_cannot_be_rendered_is_an_error(template):
    with pytest.raises(ValueError, match="bad template"):
        render(template, DATA)


@pytest.mark.parametrize(
    ("constraint", "inside", "outside"),
    [
        (">=1.25-0", "v1.25.0-gke.1", "1.24.9"),
        (">= 1.25", "1.30.0", "1.30.0-gke.1"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1.2.x", "1.2.9", "1.3.0"),
        ("^1.2", "1.9.0", "2.0.0"),
        ("^0.2.1", "0.2.5", "0.3.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        ("1.2 - 1.4 || 3", "3.1.0", "1.5.0"),
        (">1.0.0, !=1.5.0", "1.6.0", "1.5.0"),
    ],
)
def test_semver_compare(constraint, inside, outside):
    template = "{{ range .versions }}{{ semverCompare $.constraint . }} {{ end }}"
    assert render(template, {"constraint": constraint, "versions": [inside, outside]}) == "true false "


PIECES = [
    "{{",
    "}}",
    "-",
    " ",
    ".",
    "n",
    "list",
    "if",
    "range",
    "else",
    "end",
    "(",
    ")",
    "|",
    "$",
    ":=",
    '"',
    "len",
    "index",
    "1",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_action_renders_or_is_refused(pieces):
    with contextlib.suppress(ValueError):
        assert isinstance(render("{{ " + " ".join(pieces) + " }}", DATA), str)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [("a/*.log", "a/b.log", True), ("*.log", "a/b.log", False), ("a/[^b].log", "a/b.log", False), ("a/?", "a/[", True)],
)
def test_a_wildcard_stops_at_a_slash(pattern, path, expected):
    assert paths.matches(pattern, path) is expected


SEGMENTS = st.lists(st.sampled_from(["a", "b", "a.log", "*", "?", "*.log", "[ab]"]), min_size=1, max_size=2).map(
    "/".join
)


@given(SEGMENTS, SEGMENTS)
def test_a_collector_that_could_make_a_wanted_file_is_never_taken_to_be_unread(written, wanted):
    names = ["a", "b", "a.log"]
    for path in [*names, *(f"{first}/{second}" for first in names for second in names)]:
        assert paths.may_overlap(written, wanted) or not (paths.matches(written, path) and paths.matches(wanted, path))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("nginx:1.25", ("index.docker.io", "library/nginx", "1.25")),
        ("docker.io/team/app", ("index.docker.io", "team/app", "latest")),
        ("registry:5000/a/b:1@sha256:ab", ("registry:5000", "a/b", "sha256:ab")),
    ],
)
def test_image_names(text, parts):
    assert parse_image(text) == parts


def test_a_go_dsn_may_have_anything_in_its_password():
    assert databases.mysql_address("app:p@ss/w:rd@tcp([::1]:3307)/db?tls=true")[1:] == (
        "::1",
        3307,
        "app",
        "p@ss/w:rd",
        "db",
        {"tls": "true"},
    )


def security_of(container=None, **pod):
    [made] = pods.restricted({"containers": [{"securityContext": container}], "securityContext": pod}, 1234)[
        "containers"
    ]
    return made["securityContext"]


def test_a_pod_is_restricted_unless_its_spec_says_otherwise():
    seccomp = {"seccompProfile": {"type": "RuntimeDefault"}}
    restricted = {**seccomp, "runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    assert security_of() == {**restricted, "runAsUser": 1234}
    assert security_of(runAsUser=7) == restricted
    assert security_of(runAsUser=0) == seccomp
    assert security_of({"privileged": True}) == {"privileged": True}
    assert security_of({"capabilities": {"add": ["NET_ADMIN"]}}) == {**seccomp, "capabilities": {"add": ["NET_ADMIN"]}}
