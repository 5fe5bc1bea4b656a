"""`make sweep`: every disturbance of every scene. `--sample N` takes a seeded few of each scene."""

import argparse
import contextlib
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.cluster import control_plane
from lab.management import Management, management_cluster
from lab.stand_in import crds
from lab.sweep import scenes, trials
from lab.sweep.trials import Disturbance, Event, Outcome

_AT_ONCE = 8

_Finding = tuple[str, Disturbance, Outcome]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a scene's name, or a disturbance's")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        parts = [
            pool.submit(_on_a_cluster, Path(folder, "shared"), scenes.SHARING_A_CLUSTER, options, alone=False),
            pool.submit(_on_a_cluster, Path(folder, "own"), {"providers": scenes.Providers()}, options, alone=True),
        ]
        findings = [finding for part in parts for finding in part.result()]
    struck = [(name, disturbance) for name, disturbance, outcome in findings if outcome.struck]
    for counted in (Counter(name for name, _ in struck), Counter(str(each.what) for _, each in struck)):
        print(", ".join(f"{name}: {count}" for name, count in counted.items()))
    wrong = sum(bool(outcome.problem) for *_, outcome in findings)
    print(f"{len(findings)} runs, {len(struck)} of them disturbed, {wrong} wrong")
    sys.exit(bool(wrong))


def _on_a_cluster(
    folder: Path, stages: Mapping[str, scenes.Stage], options: argparse.Namespace, *, alone: bool
) -> list[_Finding]:
    with contextlib.ExitStack() as stack:
        if alone:
            management = stack.enter_context(management_cluster(folder))
        else:
            management = Management(stack.enter_context(control_plane(folder)))
            crds.install(management.api)
        everyone = {"kind": "Group", "name": "system:serviceaccounts"}
        role = {"kind": "ClusterRole", "name": "cluster-admin"}
        management.api.create("ClusterRoleBinding", "hooks", roleRef=role, subjects=[everyone])
        findings = [_attempt(management, name, stage, Disturbance(Event.NONE)) for name, stage in stages.items()]
        chosen = list(_chosen(findings, options))
        print(f"{len(chosen)} runs to go for: {', '.join(stages)}", flush=True)
        # A restart would disturb every other run too.
        restarts = [each for each in chosen if each[1].what is Event.RESTART]
        for batch, workers in (
            ([each for each in chosen if each not in restarts], 1 if alone else _AT_ONCE),
            (restarts, 1),
        ):
            with ThreadPoolExecutor(workers) as pool:
                findings += pool.map(lambda each: _attempt(management, each[0], stages[each[0]], each[1]), batch)
    return findings


def _chosen(undisturbed: list[_Finding], options: argparse.Namespace) -> Iterator[tuple[str, Disturbance]]:
    chance = random.Random(options.seed)
    for name, _, outcome in undisturbed:
        every = [each for each in trials.disturbances(outcome.requests) if options.only in ("", name, each.what)]
        if name in scenes.WITH_READS_SPARED:
            every = [each for each in every if each.what in (*trials.AT_WRITES, Event.TWIN)]
        yield from ((name, each) for each in chance.sample(every, min(options.sample or len(every), len(every))))


def _attempt(management: Management, name: str, stage: scenes.Stage, disturbance: Disturbance) -> _Finding:
    outcome = trials.run(management, stage, disturbance)
    if outcome.problem:
        requests = [each for each in outcome.requests if disturbance.concerns(each)][disturbance.at - 1 :]
        where = f" ({requests[0].method} {requests[0].target})" if requests and disturbance.at else ""
        print(f"WRONG {name}, {disturbance.what} at {disturbance.at}{where}: {outcome.problem}", flush=True)
    return name, disturbance, outcome


if __name__ == "__main__":
    main()
