"""Catalogs in each form that they come in."""

import base64
import json

import pytest
import yaml

from tests.support.catalogs import entry, leaping, package, write_catalog
from tests.support.gitops import run, write
from wavegate.core.errors import UsageError
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.manifests import Manifest

DOCUMENTS = [*leaping("other", "1.0.0"), *leaping("op", "1.0.0", "1.1.0"), {"schema": "example.com/note", "a": "é😀"}]
FORMS = {
    "yaml": yaml.safe_dump_all(DOCUMENTS, allow_unicode=True),
    "yaml with a mark first and last": yaml.safe_dump_all(DOCUMENTS, explicit_start=True) + "---\n",
    "yaml in flow style": yaml.safe_dump_all(DOCUMENTS, default_flow_style=True, explicit_start=True),
    "json lines": "\n".join(map(json.dumps, DOCUMENTS)),
    "json with no space": "".join(map(json.dumps, DOCUMENTS)),
    "indented json": "".join(json.dumps(each, indent=4, ensure_ascii=False) + "\n" for each in DOCUMENTS),
}


def load(path, name="op"):
    return reading.load([str(path)], [name])[""]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize("chunk", [7, 2**20])
def test_every_form_reads_the_same_wherever_it_is_cut(tmp_path, monkeypatch, form, encoding, newline, chunk):
    monkeypatch.setattr(reading, "_CHUNK", chunk)
    (tmp_path / "index").write_text(FORMS[form], encoding, newline=newline)
    catalog = load(tmp_path)
    assert (list(catalog.packages), catalog.package_names) == (["op"], {"op", "other"})
    assert catalog.packages["op"].graph("stable").offered("op.v1.0.0") == ["op.v1.1.0"]


def test_stdin(tmp_path):
    flags = ["--catalog=-", "--from=op.v1.0.0", "--format=json"]
    done = run(tmp_path, "route", "op", *flags, stdin=FORMS["indented json"], code=0)
    assert json.loads(done.stdout)["hops"] == ["op.v1.1.0"]


def test_indexignore_is_followed_at_every_level(tmp_path):
    write_catalog(tmp_path / "op/catalog.yaml", leaping("op", "1.0.0"))
    write(tmp_path, {"README.md": "Some: text: here", "op/objects/csv.yaml": "kind: CSV"})
    with pytest.raises(UsageError, match=r"README\.md:1"):
        load(tmp_path)
    write(tmp_path, {".indexignore": "**/*\n!*.yaml\n"})
    with pytest.raises(UsageError, match=r"csv\.yaml:1: has no `schema`.*\.indexignore"):
        load(tmp_path)
    write(tmp_path, {"op/.indexignore": "objects/\n"})
    assert list(load(tmp_path).packages) == ["op"]


def test_what_a_bundle_says_in_the_old_form_and_the_new(tmp_path):
    spec = {"minKubeVersion": "1.30.0", "installModes": [{"type": "AllNamespaces", "supported": True}]}
    manifest = base64.b64encode(json.dumps({"kind": "ClusterServiceVersion", "spec": spec}).encode()).decode()
    old = [{"type": "olm.bundle.object", "value": {"data": manifest}}]
    new = [
        {"type": "olm.csv.metadata", "value": spec},
        {"type": "olm.package.required", "value": {"packageName": "b", "versionRange": ">1.0.0"}},
        {"type": "olm.maxOpenShiftVersion", "value": "MAX"},
    ]
    notices = [("olm.package", None, "gone\n"), ("olm.channel", "stable", "old"), ("olm.bundle", "op.v1.0.0", "bad")]
    made = package("op", entry("1.0.0", properties=old), entry("1.1.0", "1.0.0", properties=new), deprecations=notices)
    (tmp_path / "c.json").write_text("".join(map(json.dumps, made)).replace('"MAX"', "4.10"))
    found = load(tmp_path).packages["op"]
    first, second = found.releases.values()
    assert first.needs == second.needs == ("1.30.0", {"AllNamespaces"})
    assert (second.required_ranges, second.bundle.max_openshift) == ((("b", ">1.0.0"),), {"4.10"})
    assert (found.deprecation, found.channel_deprecations) == ("gone", {"stable": "old"})
    assert found.release_deprecations == {"op.v1.0.0": "bad"}


def test_a_source_has_its_own_catalog_or_the_unnamed_one(tmp_path):
    paths = [write_catalog(tmp_path / name, leaping(name, "1.0.0")) for name in "ab"]
    operators = [
        Operator(Build("a"), Manifest({"spec": {"name": name, "source": source}}, None))
        for name, source in (("a", "mine"), ("b", "theirs"))
    ]
    assert places.load_for(operators, places.CatalogRequest([f"mine={paths[0]}"]), []).of(operators[1]) is None
    catalogs = places.load_for(operators, places.CatalogRequest([f"mine={paths[0]}", str(paths[1])]), [])
    assert [list(catalogs.of(each).packages) for each in operators] == [["a"], ["b"]]


def test_a_json_document_over_the_limit_is_refused(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps({"schema": "other", "text": "x" * 17 * 2**20}))
    with pytest.raises(UsageError, match="larger than the limit"):
        load(tmp_path / "c.json")


CHANNEL = "schema: olm.channel\npackage: op\nname: stable\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no catalog"),
        (f"schema: x\n---\n{CHANNEL}entries: [\n---\n", r"index:7: not valid YAML"),
        (f"schema: x\n---\n{CHANNEL}entries: [a]", r"index:3: olm.channel is not as expected: .entries\[0\]"),
        ('{"schema": "x"}\n{\n"schema": nul,\n"a": 1}\n', "index:3: not valid JSON"),
        ('{"schema": "x"}\n{"schema": "olm.bun', "index:2: not valid JSON"),
        (f"{CHANNEL}entries: [name: op.v1]", "index:1: .* no such bundle"),
        ("{schema: olm.bundle}", "not valid JSON"),
        ("schema: olm.bundle\npackage: op\nname: a\nproperties: []", "has no olm.package property"),
        (FORMS["yaml"] + "---\n" + FORMS["yaml"], "has stable twice"),
    ],
)
def test_a_bad_catalog_names_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "index").write_text(text)
    with pytest.raises(UsageError, match=message):
        load(tmp_path)
