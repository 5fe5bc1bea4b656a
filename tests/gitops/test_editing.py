"""Edits to the byte, with kustomize as the judge of what they mean."""

import subprocess

import pytest
import yaml

from tests.support.catalogs import leaping, write_catalog
from tests.support.gitops import built, contents, run, subscription, write

OLD, NEW = "widgets.v1.2.3", "widgets.v1.3.0"
HEAD = f"# Was {OLD}.\napiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {{name: widgets}}\n"
OWN = "name: widgets\n  installPlanApproval: Manual\n  "
PLAIN = "resources: [operator.yaml]\n"
OTHER = yaml.safe_dump(subscription(namespace=None, startingCSV="widgets.v1.0.0"))
PATCH = PLAIN + "patches:\n  - target: {kind: Subscription}\n"
# PIN marks the one place that must change.
LAYOUTS = {
    "plain": {"operator.yaml": HEAD + f"spec:\n  {OWN}startingCSV:   PIN  # {OLD}\n  note: {OLD}"},
    "quoted": {"operator.yaml": HEAD + f"spec:\n  {OWN}startingCSV: 'PIN'\n"},
    "next-line": {"operator.yaml": HEAD + f'spec:\n  {OWN}startingCSV: # {OLD}\n    "PIN"\n'},
    "flow": {
        "operator.yaml": HEAD
        + f"spec: {{name: widgets, installPlanApproval: Manual, note: {OLD}0, startingCSV: PIN}}\n"
    },
    "windows": {"operator.yaml": "\ufeff" + (HEAD + f"spec:\n  {OWN}startingCSV: PIN\n").replace("\n", "\r\n")},
    "old-mac": {"operator.yaml": (HEAD + f"spec:\n  {OWN}startingCSV: PIN\n").replace("\n", "\r")},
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
def test_a_pin_is_replaced_where_it_takes_effect(tmp_path, layout):
    files = {"kustomization.yaml": PLAIN} | LAYOUTS[layout]
    for folder, pin in (("written", OLD), ("patched", OLD), ("wanted", NEW)):
        write(tmp_path / folder, {name: text.replace("PIN", pin) for name, text in files.items()})
    top = tmp_path / "written"
    before = yaml.safe_load(built(top))
    bump = ("bump", ".", "--catalog", write_catalog(tmp_path / "catalog.yaml", leaping("widgets", "1.2.3", "1.3.0")))
    diff = run(top, *bump, code=0).stdout
    run(top, *bump, "--write", code=0)

    subprocess.run(["git", "apply", "-"], cwd=tmp_path / "patched", input=diff.encode(), check=True)
    assert contents(top) == contents(tmp_path / "patched") == contents(tmp_path / "wanted")
    assert yaml.safe_load(built(top)) == before | {"spec": before["spec"] | {"startingCSV": NEW}}
