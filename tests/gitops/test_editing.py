"""The editor, with kustomize as the judge of what an edit means."""

import subprocess

import pytest
import yaml

from tests.support.gitops import built, contents, subscription, write
from wavegate.gitops import writing
from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.kustomize import build
from wavegate.gitops.model.manifests import pin_of

OLD, NEW = "widgets.v1.2.3", "widgets.v1.3.0"
HEAD = f"# Was {OLD}.\napiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {{name: widgets}}\n"
PLAIN = "resources: [operator.yaml]\n"
OTHER = yaml.safe_dump(subscription(startingCSV="widgets.v1.0.0"))
PATCH = PLAIN + "patches:\n  - target: {kind: Subscription}\n"
# PIN marks the one place that must change.
LAYOUTS = {
    "plain": {"operator.yaml": HEAD + f"spec:\n  startingCSV:   PIN  # {OLD}\n  channel: {OLD}"},
    "quoted": {"operator.yaml": HEAD + "spec:\n  startingCSV: 'PIN'\n"},
    "next-line": {"operator.yaml": HEAD + f'spec:\n  startingCSV: # {OLD}\n    "PIN"\n'},
    "flow": {"operator.yaml": HEAD + f"spec: {{channel: {OLD}0, startingCSV: PIN}}\n"},
    "windows": {"operator.yaml": "\ufeff" + (HEAD + "spec:\n  startingCSV: PIN\n").replace("\n", "\r\n")},
    "patch-file": {
        "operator.yaml": OTHER,
        "kustomization.yaml": PATCH + "    path: pin.yaml\n",
        "pin.yaml": HEAD + "spec:\n  startingCSV: PIN\n",
    },
    "inline-patch": {
        "operator.yaml": OTHER,
        "kustomization.yaml": PATCH
        + "    patch: |\n      - op: add\n        path: /spec/startingCSV\n        value: PIN\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_pin_is_replaced_where_the_model_places_it(tmp_path, layout):
    files = {"kustomization.yaml": PLAIN} | LAYOUTS[layout]
    for folder, pin in (("written", OLD), ("patched", OLD), ("wanted", NEW)):
        write(tmp_path / folder, {name: text.replace("PIN", pin) for name, text in files.items()})
    top, disk = tmp_path / "written", Files()
    before = yaml.safe_load(built(top))

    [manifest] = build(disk, str(top / "kustomization.yaml")).manifests
    file, line = manifest.at(pin_of(manifest))
    editor = Editor(disk.read(file), file)
    editor.replace_scalar(line, OLD, NEW)
    diff = writing.diff({file: editor.data}, disk, str(top))
    writing.write({file: editor.data})

    subprocess.run(["git", "apply", "-"], cwd=tmp_path / "patched", input=diff.encode(), check=True)
    assert contents(top) == contents(tmp_path / "patched") == contents(tmp_path / "wanted")
    assert yaml.safe_load(built(top)) == before | {"spec": before["spec"] | {"startingCSV": NEW}}


def test_text_that_looks_like_a_number_gets_quotes():
    editor = Editor(b"channel: stable\n", "a.yaml")
    editor.replace_scalar(1, "stable", "1.10")
    assert editor.data == b"channel: '1.10'\n"


@pytest.mark.parametrize(
    "text",
    ["a: other\nb: old", "a: older", "old: a", "{a: old, b: old}", "a: &pin old\nb: *pin", "a: |\n  old\n  old\n"],
)
def test_what_is_not_one_value_at_that_line_is_refused(text):
    with pytest.raises(EditError, match=r"a\.yaml:1 does not hold old"):
        Editor(text.encode(), "a.yaml").replace_scalar(1, "old", "new")
