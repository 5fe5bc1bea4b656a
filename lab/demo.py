"""`make demo`: an install, an upgrade, a refusal and its cure, each by a commit, under a real Argo CD."""

import difflib
import os
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from lab import argocd, gitops
from lab.application import Repository
from lab.cluster import Cluster
from lab.processes import run
from lab.stand_in.catalog import Catalog, Release, chain

CATALOG = Catalog(
    [
        *chain("espresso", "1.1.0", "1.2.0", "1.2.1"),
        Release("espresso", "1.2.10", "espresso.v1.2.10", "espresso.v1.2.1", skip_range=("espresso.v1.2.0",)),
    ]
)
OPERATOR = """\
apiVersion: v1
kind: Namespace
metadata: {name: espresso}
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: espresso, namespace: espresso}
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: espresso, namespace: espresso}
spec:
  name: espresso
  source: lab
  sourceNamespace: olm
  channel: stable
  installPlanApproval: Manual
  startingCSV: espresso.v1.1.0
"""
KUSTOMIZATION = """\
resources:
  - operator.yaml
configMapGenerator:
  - {name: wavegate-preflights, files: [preflight.yaml]}
components:
  - ../wavegate
  - ../wavegate/components/preflights-from-configmap
"""
PREFLIGHT = """\
apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
metadata: {name: espresso}
spec:
  analyzers:
    - clusterVersion:
        outcomes:
          - fail: {when: "< 1.27.0", message: Espresso needs Kubernetes 1.27.}
          - pass: {message: Kubernetes is new enough.}
"""

_WATCHED = sys.stdout.isatty()
_READING_SECONDS = 2.0 if _WATCHED else 0.0


def main() -> None:
    heading("wavegate")
    say("A real API server, git repository and Argo CD. Stand-ins play OLM, and run the hook's Job as a local process.")
    if not argocd.are_installed():
        say("Fetching Kubernetes and Argo CD from conda-forge into .lab/ (once) ...")
    with (
        tempfile.TemporaryDirectory(prefix="wavegate-demo-") as folder,
        gitops.whole_cluster(Path(folder, "cluster"), CATALOG, pace=0.2 if _WATCHED else 0.02) as (cluster, _),
    ):
        play(cluster, Repository(Path(folder, "gitops")))
    heading("Done")
    say("The cluster is gone again. To put the hook beside your own Subscription, read on in README.md.")


def play(cluster: Cluster, repository: Repository) -> None:
    folder = repository.folder / "espresso"

    def edit(name: str, old: str, new: str) -> None:
        before = (folder / name).read_text()
        (folder / name).write_text(after := before.replace(old, new))
        quote("\n".join(line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"))

    def commit(expected_health: str) -> None:
        print(f"\n{paint('$ git commit', '1')}", flush=True)
        state = gitops.commit_and_show(cluster.api, cluster.folder, repository, "espresso")
        if state.health != expected_health:
            sys.exit(f"The demo expected the Application to be {expected_health}.")
        time.sleep(_READING_SECONDS)

    heading("1. A first install")
    say("Git adds a Subscription and the hook, which runs a preflight check and approves the one plan that matches.")
    run(
        sys.executable,
        "-m",
        "wavegate",
        "init",
        repository.folder / "wavegate",
        "--image=registry.example.com/wavegate",
    )
    cluster.kubectl("apply", "-k", repository.folder / "wavegate/cluster/kubernetes")
    folder.mkdir()
    for name, text in {"operator": OPERATOR, "kustomization": KUSTOMIZATION, "preflight": PREFLIGHT}.items():
        (folder / f"{name}.yaml").write_text(text)
    quote("+   installPlanApproval: Manual\n+   startingCSV: espresso.v1.1.0")
    commit("Healthy")

    heading("2. An upgrade")
    say("Git asks for the next version. The Application is Progressing until that version runs.")
    edit("operator.yaml", "v1.1.0", "v1.2.0")
    commit("Healthy")

    heading("3. A refusal")
    say("Git names a version that does not exist. The hook approves nothing, and says why.")
    edit("operator.yaml", "v1.2.0", "v1.21.0")
    commit("Degraded")

    heading("4. Its cure")
    say("Git asks for 1.2.1. OLM would jump past it to 1.2.10, so the hook has OLM plan 1.2.1, and approves that.")
    edit("operator.yaml", "v1.21.0", "v1.2.1")
    commit("Healthy")

    heading("What the cluster has now")
    plans = cluster.api.within("espresso").listed("InstallPlan")
    for plan in sorted(plans, key=lambda each: each["spec"]["generation"]):
        state = paint("approved", "32") if plan["spec"]["approved"] else paint("not approved", "33")
        versions = " ".join(plan["spec"]["clusterServiceVersionNames"])
        print(f"  InstallPlan {plan['metadata']['name']}  {versions:<17} {state}")


def paint(text: str, colour: str) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if _WATCHED and not os.environ.get("NO_COLOR") else text


def heading(text: str) -> None:
    print(f"\n{paint(f'== {text} '.ljust(78, '='), '1;36')}", flush=True)


def say(text: str) -> None:
    print(textwrap.fill(text, 78, break_on_hyphens=False), flush=True)


def quote(text: str) -> None:
    print()
    for line in text.splitlines():
        print("  " + paint(line, {"+": "32", "-": "31"}.get(line[0], "2")), flush=True)
    time.sleep(_READING_SECONDS)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nStopped, and cleaned up.")
