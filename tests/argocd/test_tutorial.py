"""The tutorial, typed into the shell of `make practice`. OLM and the kubelet are stand-ins."""

import re
import shutil
import subprocess

from lab import ROOT
from lab.practice import practice_cluster
from tests.support.specs import FAILING, preflight

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
COMMANDS_AND_OUTPUT = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", TUTORIAL, re.DOTALL)


def test_each_command_prints_what_the_tutorial_shows(tmp_path):
    repository = tmp_path / "gitops"
    with practice_cluster(tmp_path) as variables:

        def shell(commands):
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            return subprocess.run(["bash", "-ec", commands], cwd=repository, env=variables, check=False, **streams)

        for commands, shown in COMMANDS_AND_OUTPUT:
            done = shell(commands)
            print(commands, done.stdout, sep="")
            assert done.returncode == (1 if "Sync failed" in shown else 0)
            assert re.search(".*".join(map(re.escape, re.split("[…\n]", shown))), done.stdout, re.DOTALL), shown
            assert "WARN" not in done.stdout.upper()

        approved = "{.items[?(@.spec.approved==true)].spec.clusterServiceVersionNames[*]}"
        names = shell(f"kubectl -n espresso get installplans -o 'jsonpath={approved}'").stdout.split()
        assert sorted(names) == ["espresso.v1.0.0", "espresso.v1.0.1", "espresso.v1.1.0", "espresso.v1.1.1"]
        assert "wavegate-constraint" not in shell("kubectl -n espresso get clusterserviceversions").stdout

        # Another namespace, with a preflight that fails.
        shutil.copytree(repository / "espresso", other := repository / "other")
        (other / "operator.yaml").write_text(
            re.sub(
                r"(namespace:|Namespace\nmetadata:\n  name:) espresso",
                r"\1 other",
                (other / "operator.yaml").read_text(),
            )
        )
        (other / "preflight.yaml").write_text(preflight(FAILING))
        with (other / "kustomization.yaml").open("a") as file:
            file.write("  - ../wavegate/components/preflights-from-configmap\n")
            file.write("configMapGenerator: [{name: wavegate-preflights, files: [preflight.yaml]}]\n")
        done = shell("lab-sync other")
        assert done.returncode == 1
        assert re.search("Application other: OutOfSync, Degraded\n.*too old", done.stdout), done.stdout
