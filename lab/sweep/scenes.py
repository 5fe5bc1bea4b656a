"""The situations that the sweep disturbs, and what must hold of each afterwards."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import urllib3
import yaml

from lab import sample_providers
from lab.api import ApiError
from lab.management import Management
from lab.processes import eventually
from lab.stand_in import catalog, constraint
from lab.stand_in.controller import StandIn

ACCOUNT = "hook"
MARK = "wavegate/steering"


class Scene(NamedTuple):
    namespace: str
    arguments: list[str]
    exit_code: int
    verdict: str
    """What the last line must say."""
    problem: Callable[[bool], str]
    """What is wrong with the cluster, if anything. It is told whether a run was killed with no chance to clean up."""
    olm: StandIn | None = None


Stage = Callable[[Management, Path], contextlib.AbstractContextManager[Scene]]


def _namespace(management: Management) -> str:
    api = management.cluster.new_namespace(f"s{secrets.token_hex(5)}")
    api.create("ServiceAccount", ACCOUNT)
    return api.namespace


def _approving(
    prepare: Callable[[StandIn], None], pin: str, verdict: str, approved: list[list[str]], *flags: str
) -> Stage:
    @contextlib.contextmanager
    def stage(management: Management, _folder: Path) -> Iterator[Scene]:
        olm = StandIn(management.api.within(_namespace(management)))
        olm.add_operator_group()
        prepare(olm)
        succeeds = "is running" in verdict

        def problem(_killed: bool) -> str:
            if olm.approved() != approved:
                return f"approved {olm.approved()}"
            if left := _left_by_steering(olm):
                return left
            return f"the CSVs are {olm.phases()}" if succeeds and set(olm.phases().values()) != {"Succeeded"} else ""

        arguments = ["approve", f"--expect={pin}", "--grace=20", *flags]
        with olm.running(pace=0.05):
            yield Scene(olm.api.namespace, arguments, 0 if succeeds else 3, verdict, problem, olm)

    return stage


def _left_by_steering(olm: StandIn) -> str:
    def is_thawed() -> bool:
        statuses = [each["status"] for each in olm.api.all("Subscription").values()]
        return all(each.get("currentCSV") and "ResolutionFailed" not in str(each) for each in statuses)

    if constraint.NAME in olm.phases():
        return "left the constraint"
    if any(MARK in (each["metadata"].get("annotations") or {}) for each in olm.api.all("Subscription").values()):
        return "left its mark"
    try:
        eventually(is_thawed, "OLM's offers", seconds=20)
    except TimeoutError:
        return "left OLM frozen"
    return ""


def _leaping(pin: str, *installed: str) -> Callable[[StandIn], None]:
    def prepare(olm: StandIn) -> None:
        versions = ("1.0.0", "1.1.0", "1.2.0")
        alone = catalog.Release("op", "1.0.5", "op.v1.0.5")
        olm.catalog = catalog.Catalog([alone, *catalog.leaping("op", *versions), *catalog.leaping("other", *versions)])
        _bumped(pin, *installed)(olm)

    return prepare


def _first_pin_changed(olm: StandIn) -> None:
    olm.subscribe("gamma", "gamma.v0.1.0")
    olm.settle()
    olm.pin("gamma", "gamma.v0.2.0")


def _first_install(olm: StandIn) -> None:
    olm.subscribe("needy", "needy.v1.0.0")
    olm.settle()


def _bumped(pin: str, *installed: str) -> Callable[[StandIn], None]:
    def prepare(olm: StandIn) -> None:
        olm.install(*installed)
        olm.pin(pin.partition(".")[0], pin)

    return prepare


@contextlib.contextmanager
def _crds(management: Management, folder: Path) -> Iterator[Scene]:
    """One is new, one is upgraded, and one is as it should be."""
    api, namespace = management.api, _namespace(management)
    wanted = [catalog.crd(f"{namespace}{letter}s", properties={"size": {"type": "integer"}}) for letter in "abc"]
    api.add(catalog.crd(f"{namespace}bs"))
    api.add(wanted[2])
    (folder / "crds.yaml").write_text(yaml.safe_dump_all(wanted))

    def problem(_killed: bool) -> str:
        for crd in wanted:
            live = api.get("CustomResourceDefinition", crd["metadata"]["name"])
            if live["spec"]["versions"] != crd["spec"]["versions"]:
                return f"{crd['metadata']['name']} is not as in the file"
            api.call("GET", f"/apis/lab.example.com/v1/{crd['spec']['names']['plural']}")
        return ""

    try:
        yield Scene(namespace, ["crds", str(folder / "crds.yaml")], 0, "done: CRDs", problem)
    finally:
        for crd in wanted:
            with contextlib.suppress(ApiError):
                api.delete("CustomResourceDefinition", crd["metadata"]["name"])


@contextlib.contextmanager
def _collector(management: Management, folder: Path) -> Iterator[Scene]:
    """No kubelet runs, so a stand-in ends the pod. No garbage collector runs, so an owner must do for a killed run."""
    api = management.api.within(_namespace(management))
    api.create("ServiceAccount", "default")
    spec = {"collectors": [{"run": {"collectorName": "probe", "image": "probe", "command": ["true"]}}]}
    (folder / "spec.yaml").write_text(
        yaml.safe_dump({"apiVersion": "troubleshoot.sh/v1beta2", "kind": "Preflight", "spec": spec})
    )
    stop = threading.Event()

    def end_pods() -> None:
        while not stop.wait(0.1):
            with contextlib.suppress(ApiError, urllib3.exceptions.HTTPError):
                for name, pod in api.all("Pod").items():
                    if name != ACCOUNT and pod["status"]["phase"] == "Pending":
                        ended = {"name": pod["spec"]["containers"][0]["name"], "state": {"terminated": {"exitCode": 0}}}
                        api.set_status("Pod", name, phase="Succeeded", containerStatuses=[ended])

    def problem(killed: bool) -> str:
        pods = [each["metadata"] for name, each in api.all("Pod").items() if name != ACCOUNT]
        leaked = [each["name"] for each in pods if not (killed and each.get("ownerReferences"))]
        return f"left pod {leaked[0]}" if leaked else ""

    thread = threading.Thread(target=end_pods)
    thread.start()
    try:
        yield Scene(api.namespace, ["preflight", str(folder / "spec.yaml")], 0, "nothing was analysed", problem)
    finally:
        stop.set()
        thread.join()


class Providers:
    """Needs a cluster to itself. The first install, which must be undisturbed, sets the state for all others."""

    def __init__(self) -> None:
        self._expected: dict[str, object] = {}

    @contextlib.contextmanager
    def __call__(self, management: Management, folder: Path) -> Iterator[Scene]:
        management.reset()
        config = sample_providers.write(folder)

        def problem(_killed: bool) -> str:
            state = management.state()
            self._expected = self._expected or dict(state)
            differing = [path for path in state.keys() | self._expected if state.get(path) != self._expected.get(path)]
            return f"{differing[0]} differs from an undisturbed install's" if differing else ""

        arguments = ["providers", "init", f"--config={config}", "-c", "-", "-n", "shared", "--wait-providers"]
        yield Scene(_namespace(management), arguments, 0, "installed", problem)


SHARING_A_CLUSTER: dict[str, Stage] = {
    "first install": _approving(_first_install, "needy.v1.0.0", "is running", [["helper.v3.0.0", "needy.v1.0.0"]]),
    "upgrade": _approving(
        _bumped("gamma.v0.2.0", "gamma.v0.1.0"), "gamma.v0.2.0", "is running", [["gamma.v0.1.0"], ["gamma.v0.2.0"]]
    ),
    "unsafe plan": _approving(
        _bumped("dropper.v1.1.0", "dropper.v1.0.0"), "dropper.v1.1.0", "drops version v1", [["dropper.v1.0.0"]]
    ),
    "shared plan, with steering off": _approving(
        _bumped("gamma.v0.2.0", "delta.v0.1.0", "gamma.v0.1.0"),
        "gamma.v0.2.0",
        "also holds delta",
        [["delta.v0.1.0", "gamma.v0.1.0"]],
        "--steer=false",
        "--grace=0",
    ),
    "changed first pin": _approving(_first_pin_changed, "gamma.v0.2.0", "is running", [["gamma.v0.2.0"]]),
    "offer past the pin": _approving(
        _leaping("op.v1.1.0", "op.v1.0.0", "other.v1.0.0"),
        "op.v1.1.0",
        "is running",
        [["op.v1.0.0", "other.v1.0.0"], ["op.v1.1.0"]],
        "op",
    ),
    "two hops beside a neighbour": _approving(
        _bumped("alpha.v1.2.0", "alpha.v1.0.0", "gamma.v0.1.0"),
        "alpha.v1.2.0",
        "is running",
        [["alpha.v1.0.0", "gamma.v0.1.0"], ["alpha.v1.1.0"], ["alpha.v1.2.0"]],
        "alpha",
    ),
    "no route": _approving(_leaping("op.v1.0.5", "op.v1.0.0"), "op.v1.0.5", "no route", [["op.v1.0.0"]]),
    "crds": _crds,
    "collector": _collector,
}
WITH_READS_SPARED = ("two hops beside a neighbour",)
"""Their many reads are of the same kinds as those of the shorter scenes."""
