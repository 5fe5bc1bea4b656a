"""`make demo`: a preflight, an approval, a refusal and its cure from git, on a real API server."""

import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import yaml

from lab import ROOT, programs
from lab.cluster import Cluster, control_plane, shipped_rules
from lab.processes import inherited
from lab.stand_in import catalog, crds
from lab.stand_in.catalog import Catalog, Release, chain
from lab.stand_in.controller import StandIn

NAMESPACE = "espresso"
CATALOG = Catalog(
    [
        *chain("espresso", "1.2.0", "1.2.1"),
        Release("espresso", "1.2.10", "espresso.v1.2.10", "espresso.v1.2.1", skip_range=("espresso.v1.2.0",)),
    ]
)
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
    - customResourceDefinition:
        checkName: OLM is installed
        customResourceDefinitionName: subscriptions.operators.coreos.com
"""

_WATCHED = sys.stdout.isatty()
_READING_SECONDS = 2.0 if _WATCHED else 0.0


def main() -> None:
    heading("wavegate")
    say("A real etcd and kube-apiserver, on loopback. OLM is played by a small stand-in, which starts no pods.")
    if not programs.are_installed():
        say("Fetching Kubernetes from conda-forge into .lab/ (once) ...")
    with tempfile.TemporaryDirectory(prefix="wavegate-demo-") as folder, control_plane(Path(folder)) as cluster:
        crds.install(cluster.api)
        olm = StandIn(cluster.new_namespace(NAMESPACE), CATALOG)
        olm.add_operator_group()
        cluster.grant(NAMESPACE, "wavegate", shipped_rules())
        reads_crds = {
            "apiGroups": ["apiextensions.k8s.io"],
            "resources": ["customresourcedefinitions"],
            "verbs": ["list"],
        }
        cluster.grant(NAMESPACE, "wavegate", [reads_crds], cluster_wide=True)
        bundles = shipped_rules("kustomize/components/inspect-plans/rbac.yaml")
        cluster.grant(NAMESPACE, "wavegate", bundles, within=catalog.NAMESPACE)
        say(f"Kubernetes {cluster.api.call('GET', '/version')['gitVersion']} is up. wavegate runs as a ServiceAccount.")
        with olm.running(pace=0.35 if _WATCHED else 0.02):
            play(cluster, olm, Path(folder))
    heading("Done")
    say("The cluster is gone again. To put the hook beside your own Subscription, read on in README.md.")


def play(cluster: Cluster, olm: StandIn, folder: Path) -> None:
    environment = cluster.pod_environment(NAMESPACE, "wavegate")

    def wavegate(arguments: str, *, expected_exit: int) -> None:
        print(f"\n{paint(f'$ wavegate {arguments}', '1')}", flush=True)
        command = [sys.executable, "-m", "wavegate", *shlex.split(arguments)]
        display = inherited("TERM", "NO_COLOR", "TZ")
        exit_code = subprocess.run(command, cwd=folder, env={**display, **environment}, check=False).returncode
        print(paint(f"exit {exit_code}", "31" if exit_code else "32"), flush=True)
        if exit_code != expected_exit:
            sys.exit(f"The demo expected exit {expected_exit}.")
        time.sleep(_READING_SECONDS)

    heading("1. A preflight")
    say("Before anything is approved, the cluster has to pass your troubleshoot.sh checks:")
    (folder / "preflight.yaml").write_text(PREFLIGHT)
    quote(PREFLIGHT)
    wavegate("preflight preflight.yaml", expected_exit=0)

    heading("2. An approval")
    say("Git adds a Subscription. The hook approves the one plan that matches, and holds the wave until it runs.")
    quote("+ installPlanApproval: Manual\n+ startingCSV: espresso.v1.2.0")
    olm.subscribe("espresso", "espresso.v1.2.0")
    wavegate("approve --expect espresso.v1.2.0", expected_exit=0)

    heading("3. A refusal")
    say("Git asks for 1.2.1, but OLM would jump past it to 1.2.10. The hook leaves that plan unapproved.")
    quote("- startingCSV: espresso.v1.2.0\n+ startingCSV: espresso.v1.2.1")
    olm.pin("espresso", "espresso.v1.2.1")
    wavegate("approve --expect espresso.v1.2.1 --grace 4s", expected_exit=3)

    heading("4. The same pin, from git alone")
    say("Git adds the steer component, which sets WAVEGATE_STEER. The hook now has OLM plan 1.2.1, and approves that.")
    quote("+ components: [../wavegate/components/steer]")
    environment.update(add_steer_component(cluster, folder))
    wavegate("approve --expect espresso.v1.2.1", expected_exit=0)

    with olm.paused:
        olm.settle()
    heading("What the cluster has now")
    for name, plan in sorted(olm.api.all("InstallPlan").items(), key=lambda item: item[1]["spec"]["generation"]):
        state = paint("approved", "32") if plan["spec"]["approved"] else paint("not approved", "33")
        print(f"  InstallPlan {name}  {' '.join(plan['spec']['clusterServiceVersionNames']):<17} {state}")


def add_steer_component(cluster: Cluster, folder: Path) -> dict[str, str]:
    """Grant the Role that kustomize builds with it, and return the Job's variables."""
    base, steer = (
        os.path.relpath(ROOT / "kustomize" / each, folder.resolve()) for each in ("base", "components/steer")
    )
    (folder / "kustomization.yaml").write_text(yaml.safe_dump({"resources": [base], "components": [steer]}))
    built = {each["kind"]: each for each in yaml.safe_load_all(cluster.kubectl("kustomize", folder))}
    # The new rules first, as it is the first that grant waits for.
    cluster.grant(NAMESPACE, "wavegate", built["Role"]["rules"][::-1])
    [container] = built["Job"]["spec"]["template"]["spec"]["containers"]
    return {each["name"]: each["value"] for each in container["env"]}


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
