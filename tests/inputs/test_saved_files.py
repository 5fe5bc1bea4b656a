"""Every kind of file and every variable, as people really save them."""

import gzip
import re

import pytest

from wavegate.config import commands, config_file
from wavegate.config.endpoints import Endpoints
from wavegate.config.settings import Settings, from_environment
from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.core.inputs import MAX_BYTES, gunzip, read_file
from wavegate.gitops.lint import command as lint
from wavegate.gitops.render import hooks, inputs
from wavegate.kube.kubeconfig import from_kubeconfig
from wavegate.steps import upgrade_check
from wavegate.steps.context import Report
from wavegate.steps.crds import definitions
from wavegate.steps.preflight import spec
from wavegate.steps.preflight.loading.documents import specs_in
from wavegate.steps.preflight.loading.values import render_spec
from wavegate.steps.providers import configuration, packages, releases
from wavegate.steps.providers.releases import ReleaseFile
from wavegate.steps.providers.stores import Downloader

CONFIG = """\
version: 1
timeout: 90
dryRun: true
steps:
  - upgradeCheck:
      namespace: shop
      target: 1.10
"""
SPEC = """\
apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
spec:
  analyzers:
    - clusterVersion:
        checkName: 1.10
        strict: true
        outcomes:
          - fail:
              when: < 1.10.0
              message: |
                Trop âgé.
                Upgrade.
"""
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
  labels:
    release: "1.10"
spec:
  group: example.com
  scope: Namespaced
  names:
    plural: widgets
    kind: Widget
  versions:
    - name: v1
      served: true
"""
CHANNEL = """\
manifests:
  - name: widgets
    version: 1.9
  - name: widgets
    version: 1.10
"""
CLUSTERCTL = """\
REPLICAS: 3
images:
  all:
    tag: 1.10
cert-manager:
  timeout: 90
  externallyProvisioned: true
"""
METADATA = """\
kind: Metadata
releaseSeries:
  - major: 1
    minor: 10
    contract: v1beta1
"""
COMPONENTS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  release: "${RELEASE}"
  note: |
    Café
    ${ABSENT:=open}
"""
MANIFESTS = """\
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: widgets
  namespace: shop
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  name: widgets
  source: main
  sourceNamespace: catalogs
  installPlanApproval: Manual
  startingCSV: widgets.v1.10.0
"""
KUBECONFIG = """\
# Café
current-context: 1.10
contexts:
  - name: 1.10
    context:
      cluster: lab
      user: me
      namespace: 2024
clusters:
  - name: lab
    cluster:
      server: https://127.0.0.1:1
      insecure-skip-tls-verify: false
users:
  - name: me
    user:
      token: 12345
"""


def read_spec(data):
    [check] = spec.merge(specs_in(data, "spec")).checks
    return check.title, check.strict, check.judge("v1.9.0").message.strip()


def read_values(path):
    return render_spec(b"{{ .Values.least }} {{ add .Values.nodes 1 }} {{ .Values.strict }}", "spec", [path], [])


def read_clusterctl(path):
    found = configuration.parse(read_file(path), path, {})
    return found.variables, found.images, found.cert_manager.timeout, found.cert_manager.external


def read_components(path, settings=None):
    settings = settings or configuration.parse(b"RELEASE: 1.10", "clusterctl.yaml", {})
    file = ReleaseFile(**dict.fromkeys(ReleaseFile._fields, "") | {"data": read_file(path), "origin": path})
    return [each.manifest["data"] for each in packages.template_of(file, "lab", settings).filled()]


def read_config(path):
    top_level, steps = config_file.parse(read_file(path), path)
    return top_level, [(command.name, own) for command, own in steps]


def read_for_lint(path):
    lint.run(Settings({"manifests": (path,)}), report := Report())
    return [each.message.partition(" ")[2][:26] for each in report.results]


def read_for_render(path):
    job = hooks.for_subscriptions(inputs.read([path]).subscriptions, image="wavegate", pins=True, inspect=False)
    return sorted(set(re.findall(r"sync-wave': '(\d)'|=(widgets[\w.]+)", str(job))))


def read_kubeconfig(path):
    found = from_kubeconfig(path, "")
    return found.url, found.namespace, found.authorization(), found.tls.verify_mode.name


KINDS = {
    "config": (
        CONFIG,
        read_config,
        ({"timeout": 90, "dry-run": True}, [("upgrade-check", {"namespace": "shop", "target": "1.10"})]),
    ),
    "spec": (SPEC, lambda path: read_spec(read_file(path)), ("1.10", True, "Trop âgé.\nUpgrade.")),
    "template": (
        SPEC.replace("< 1.10.0", "< {{ .Values.least }}"),
        lambda path: read_spec(render_spec(read_file(path), path, [], ["least=1.10.0"])),
        ("1.10", True, "Trop âgé.\nUpgrade."),
    ),
    "values": ('least: "1.10"\nnodes: 2\nstrict: true\n', read_values, b"1.10 3 true"),
    "crds": (
        CRD,
        lambda path: [(each.name, each.body()["metadata"]["labels"]) for each in definitions.load([path])],
        [("widgets.example.com", {"release": "1.10"})],
    ),
    "channel": (CHANNEL, lambda path: upgrade_check.latest_in_channel(path, "widgets"), "1.10"),
    "clusterctl": (CLUSTERCTL, read_clusterctl, ({"REPLICAS": "3"}, {"all": {"tag": "1.10"}}, 90, True)),
    "metadata": (METADATA, lambda path: releases.parse_metadata(read_file(path), path), {(1, 10): "v1beta1"}),
    "components": (COMPONENTS, read_components, [{"release": "1.10", "note": "Café\nopen\n"}]),
    "lint": (MANIFESTS, read_for_lint, ["shop/widgets has no Operat", "shop/widgets is Manual and"]),
    "render": (MANIFESTS, read_for_render, [("", "widgets.v1.10.0"), ("2", ""), ("3", "")]),
    "kubeconfig": (KUBECONFIG, read_kubeconfig, ("https://127.0.0.1:1", "2024", "Bearer 12345", "CERT_REQUIRED")),
}


def lines(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE).encode()


def with_aliases(text):
    """The first plain value comes through an alias, from a key that a merge overrides."""
    return re.sub(r"^( *)(\w+): ([\w/.]+)$", r"\1<<: {\2: &a \3}\n\1\2: *a", text, count=1, flags=re.MULTILINE).encode()


SAVINGS = {
    "clean": str.encode,
    "crlf": lines("\n", "\r\n"),
    "cr": lines("\n", "\r"),
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "empty-documents": lambda text: f"---\n# nothing\n---\n{text}---\n...\n".encode(),
    "anchors": with_aliases,
    "quoted": lines(r": ([0-9.]+|true|false)$", r': "\1"'),
    "unquoted": lines(r': "([0-9.]+)"$', r": \1"),
    "capital-booleans": lines(r": (true|false)$", lambda found: found[0].upper()),
    "stray-spaces": lines(r"^([-\w ]+): (.*)$", r"\1 :   \2  "),
}
REFUSED = {("crds", "unquoted"): "release must be text; put its value in quotes"}
AS_IN_HELM = {("values", "unquoted")}


def saved(folder, data):
    (folder / "input.yaml").write_bytes(data)
    return str(folder / "input.yaml")


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(log, "warning", logged.append)
    return logged


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_reads_as_the_clean_one_or_names_the_cause(tmp_path, warnings, kind, saving):
    text, read, expected = KINDS[kind]
    path = saved(tmp_path, SAVINGS[saving](text))
    if cause := REFUSED.get((kind, saving)):
        with pytest.raises(UsageError, match=cause):
            read(path)
    elif (kind, saving) in AS_IN_HELM:
        assert read(path) == b"1.1 3 true"
        assert warnings == [f"{path}:1: least: 1.10 is the number 1.1, as in Helm; if it is a version, quote it"]
    else:
        assert (read(path), warnings) == (expected, [])


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
UNREADABLE = {
    "windows-1252": ("a: Café au lait".encode("cp1252"), "not UTF-8 or UTF-16"),
    "utf-16-with-no-mark": ("a: b".encode("utf-16-le"), "not UTF-8 or UTF-16"),
    "tab": (b"a:\n\tb: c", "indent with spaces, not tabs"),
    "no-break-space": ("a: b\nc:\xa0d\ne: f".encode(), "no-break space"),
    "nesting": (b"a: " + b"[" * 101 + b"]" * 101, "nested deeper than the limit"),
    "aliases": (ALIASES.encode(), "aliases expanded"),
}


@pytest.mark.parametrize("fault", [*UNREADABLE, "size"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_unreadable_file_names_the_cause(tmp_path, kind, fault):
    data, cause = UNREADABLE.get(fault, (b"", "larger than the limit"))
    with (tmp_path / "input.yaml").open("wb") as file:
        file.write(data)
        file.truncate(len(data) or MAX_BYTES + 1)
    with pytest.raises(UsageError, match=cause):
        KINDS[kind][1](file.name)


def test_gzip_files_that_were_joined_are_not_read_in_part():
    with pytest.raises(ValueError, match="goes on after its end"):
        gunzip(gzip.compress(b"a: 1\n") * 2, MAX_BYTES)


TYPINGS = ["{}\r", " {} ", '"{}"', "'{}'\r", "\ufeff{}", '" {} "\r\n']
VALUES = ("shop", "90", "true", "all=warn", "two-hooks", "2026-01-31T12:00:00Z", "https://example.com")
NAMES = ("widgets.example.com", "4.20", "widgets=stable")


def sample(option):
    for text in (*VALUES, *NAMES, option.metavar.partition("|")[0]):
        try:
            return text, from_environment([option], {option.variable(): text})[option.name]
        except UsageError:
            continue
    raise AssertionError(f"no sample fits {option.flag}")


@pytest.mark.parametrize("typing", TYPINGS)
def test_every_variable_reads_as_the_clean_one(typing):
    for option in commands.EVERY_OPTION:
        text, expected = sample(option)
        for name in filter(None, (option.variable(), option.variable("PREFLIGHT_"), option.bash_variable)):
            assert from_environment([option], {name: typing.format(text)}, "PREFLIGHT_")[option.name] == expected
            assert from_environment([option], {name: typing.format("")}, "PREFLIGHT_") == {}


@pytest.mark.parametrize("text", ['"a b"', '"a","b"\r', "'a' 'b'", "a,\r\nb"])
def test_a_list_in_a_variable(text):
    option = commands.approve.SUBSCRIPTIONS
    assert from_environment([option], {option.variable(): text})[option.name] == ("a", "b")


@pytest.mark.parametrize("typing", TYPINGS)
def test_the_kubeconfig_variable(tmp_path, typing):
    environment = {"KUBECONFIG": typing.format(saved(tmp_path, KUBECONFIG.encode()))}
    assert Endpoints(environment, Deadline(0, 1)).find(Settings()).namespace == "2024"


def test_a_providers_variable_loses_its_line_ending_and_keeps_its_quotes(tmp_path, warnings):
    offline = Downloader(**dict.fromkeys(Downloader._fields))

    def read(text, value):
        environment = {"HOME": str(tmp_path), "RELEASE": value}
        settings = releases.select({}, "", "https://example.com", offline, environment).configuration
        return read_components(saved(tmp_path, text.encode()), settings)[0]["release"]

    assert (read(COMPONENTS, "1.10\r"), warnings) == ("1.10", [])
    assert read(COMPONENTS, "'1.10'") == "'1.10'"
    assert "the quotes around the value of RELEASE" in warnings[0]
