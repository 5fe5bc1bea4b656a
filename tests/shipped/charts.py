"""Runs Helm as a user does, with none of the machine's settings."""

import shutil
import subprocess
import tempfile

import yaml

from lab import ROOT
from lab.tools import tool

CHART = ROOT / "charts/wavegate"
EXAMPLE = yaml.safe_load((CHART / "ci/example-values.yaml").read_text())


def helm(*arguments, values=None):
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [tool("helm"), *arguments, "--values=-"],
            input=yaml.safe_dump(values or {}),
            env={"HOME": home},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=150,
        )


def rendered(values=None, *, chart=CHART, release="shop", namespace="home"):
    done = helm("template", release, chart, f"--namespace={namespace}", values=values)
    assert done.returncode == 0, done.stdout
    return list(filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader)))


def with_preflight(*analyzers, collectors=(), **more):
    """Each analyzer and collector is one line of YAML."""
    parts = {"analyzers": list(map(yaml.safe_load, analyzers)), "collectors": list(map(yaml.safe_load, collectors))}
    return {"troubleshoot": {"preflights": {"check": parts | more}}}


def parent_chart(folder, *manifests, **dependency):
    shutil.copytree(CHART, folder / "charts/wavegate")
    dependencies = [{"name": "wavegate", "version": "*", **dependency}]
    heading = {"apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": dependencies}
    (folder / "Chart.yaml").write_text(yaml.safe_dump(heading))
    (folder / "templates").mkdir()
    (folder / "templates/all.yaml").write_text(yaml.safe_dump_all(manifests))
    return folder


def of_kind(manifests, *kinds):
    return [each for each in manifests if each["kind"] in kinds]
