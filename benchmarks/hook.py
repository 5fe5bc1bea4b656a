"""wavegate beside the bash approver, each under its Job's limits, against one real API server. Needs root."""

import argparse
import secrets
import statistics
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks import containers
from lab import ROOT, images
from lab.api import Object
from lab.cluster import BASH_JOB_RULES, Cluster, control_plane, shipped_rules
from lab.programs import program
from lab.stand_in import crds
from lab.stand_in.controller import StandIn

ONE_REQUEST = """
import http.client, os, ssl
home = os.environ.get("WAVEGATE_SERVICE_ACCOUNT_DIR", "/var/run/secrets/kubernetes.io/serviceaccount")
tls = ssl.create_default_context(cafile=home + "/ca.crt")
connection = http.client.HTTPSConnection("127.0.0.1", os.environ["KUBERNETES_SERVICE_PORT"], context=tls)
connection.request("GET", "/version", headers={"Authorization": "Bearer " + open(home + "/token").read()})
connection.getresponse().read()
"""


class Contender(NamedTuple):
    name: str
    image: str
    container: Object
    rules: list[Object]
    variables: dict[str, str]
    options: tuple[str, ...] = ()


class Sample(NamedTuple):
    seconds: float
    """Until it exits or, with a plan waiting, until the API server receives the approval."""
    requests: float
    writes: float
    peak_mib: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the bash approver's manifest")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if reason := images.why_unavailable():
        sys.exit(f"The benchmark {reason}.")

    toolbox = images.build_with("localhost/wavegate-lab/toolbox:1", program("kubectl"))
    bash = Contender("bash Job", toolbox, containers.container_of(arguments.baseline), BASH_JOB_RULES, {})
    ours = containers.container_of(ROOT / "kustomize/base/job.yaml")
    contenders = [
        bash,
        bash._replace(name="bash Job, SLEEP=0", variables={"SLEEP": "0"}),
        Contender("wavegate", image := images.build_wavegate(), ours, shipped_rules(), {}),
    ]
    floor = Contender("bare Python, one request", image, ours, [], {}, ("--entrypoint=python",))
    floor = floor._replace(container=ours | {"command": ["-c", ONE_REQUEST]})
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        crds.install(cluster.api)
        for title, pin, field in (
            ("Nothing to do: until exit", "alpha.v1.0.0", [*contenders, floor]),
            ("A plan waiting: until approval", "alpha.v1.1.0", contenders),
        ):
            rounds = [[_measure(cluster, each, pin) for each in field] for _ in range(arguments.rounds)]
            _print_table(title, field, rounds)


def _measure(cluster: Cluster, contender: Contender, pin: str) -> Sample:
    olm = StandIn(cluster.new_namespace(f"bench-{secrets.token_hex(4)}"))
    namespace = olm.api.namespace
    olm.add_operator_group()
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", pin)
    cluster.grant(namespace, "hook", contender.rules)
    variables = {"SUBSCRIPTION": "alpha", "WAVEGATE_EXPECT": pin, **contender.variables}
    with olm.running(pace=0.25):
        ended = containers.run(cluster, namespace, contender.image, contender.container, variables, *contender.options)
    if olm.approved()[-1] != [pin]:
        raise RuntimeError(f"{contender.name} did not bring about {pin}")

    requests = cluster.requests_by(namespace, "hook")
    writes = [each for each in requests if each["verb"] not in ("get", "list", "watch")]
    received = [datetime.fromisoformat(each["requestReceivedTimestamp"]).timestamp() for each in writes]
    seconds = min(received) - ended.started_at if received else ended.seconds
    return Sample(seconds, len(requests), len(writes), ended.peak_mib)


def _print_table(title: str, contenders: list[Contender], rounds: list[list[Sample]]) -> None:
    print(f"\n{title} (median of {len(rounds)})\n")
    print("| | Seconds | Range | Times faster | Requests | Writes | Peak MiB |\n|---|---|---|---|---|---|---|")
    baseline = statistics.median(samples[0].seconds for samples in rounds)
    for contender, samples in zip(contenders, zip(*rounds, strict=True), strict=True):
        median = Sample(*map(statistics.median, zip(*samples, strict=True)))
        spread = f"{min(samples).seconds:.2f} to {max(samples).seconds:.2f}"
        print(
            f"| {contender.name} | {median.seconds:.2f} | {spread} | {baseline / median.seconds:.1f} "
            f"| {median.requests:g} | {median.writes:g} | {median.peak_mib:.0f} |"
        )


if __name__ == "__main__":
    main()
