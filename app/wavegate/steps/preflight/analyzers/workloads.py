"""The status of Deployments, StatefulSets, Jobs and ReplicaSets."""

from collections.abc import Callable
from typing import NamedTuple

from wavegate.core.results import Level
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import IN_SCOPE, OWN, RawObject
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.outcomes import CheckOutcome, compares_counts, first_that_holds
from wavegate.steps.preflight.runtime.check import Evidence, EvidenceSource, PreflightCheck


class Workload(NamedTuple):
    namespace: str
    name: str
    counts: dict[str, int]
    """By the name that a `when` gives each."""
    fault: str


_Reader = Callable[[RawObject, RawObject], tuple[dict[str, int], str]]


def deployment(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _check("Deployment", "Deployment", _replicas("availableReplicas"), spec, outcomes)


def stateful_set(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    return _check("StatefulSet", "Statefulset", _replicas("readyReplicas"), spec, outcomes)


def job(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def read(wanted: RawObject, status: RawObject) -> tuple[dict[str, int], str]:
        counts = {name: status.get(name, 0) for name in ("succeeded", "failed")}
        unfinished = counts["succeeded"] < (wanted.get("completions") or 1)
        return counts, "is not complete" if unfinished and counts["failed"] else ""

    return _check("Job", "Job", read, spec, outcomes)


def replica_set(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def read(wanted: RawObject, status: RawObject) -> tuple[dict[str, int], str]:
        counts = {name: status.get(f"{name}Replicas", 0) for name in ("ready", "available")}
        return counts, "" if counts["available"] == wanted.get("replicas", 1) else "is not ready"

    return _check("ReplicaSet", "ReplicaSet", read, spec, outcomes)


def _replicas(healthy_field: str) -> _Reader:
    def read(_wanted: RawObject, status: RawObject) -> tuple[dict[str, int], str]:
        ready, replicas = status.get("readyReplicas", 0), status.get("replicas", 0)
        return {"": ready}, "" if replicas == status.get(healthy_field, 0) else f"has {ready}/{replicas} replicas"

    return read


def _check(kind: str, label: str, read: _Reader, spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    name, noun = spec["name"].text().strip(), kind.lower()
    namespaces = list(filter(None, [spec["namespace"].text().strip(), *spec["namespaces"].texts()]))
    selector = ",".join(spec["selector"].texts()) if kind == "ReplicaSet" else ""
    # Without a name the outcomes are ignored, except by replicasetStatus.
    uses_outcomes = bool(outcomes) and (bool(name) or kind == "ReplicaSet")
    titled = bool(spec["checkName"].text())

    def parse(raw: RawObject) -> Workload:
        metadata = raw["metadata"]
        return Workload(metadata["namespace"], metadata["name"], *read(raw.get("spec") or {}, raw.get("status") or {}))

    def collect(evidence: Evidence) -> list[Workload]:
        if not name:
            return evidence.list(Query(LIST[kind], labels=selector), parse, namespaces)
        found = (evidence.find(LIST[kind], each, name) for each in namespaces or [evidence.context.namespace])
        return [parse(raw) for raw in found if raw]

    def verdict(workload: Workload) -> CheckOutcome:
        holds = compares_counts(workload.counts)
        found = ", ".join(f"{count} {what or 'ready'}" for what, count in workload.counts.items())
        outcome = first_that_holds(outcomes, lambda when: when != "absent" and holds(when), found=found)
        return outcome if titled else outcome._replace(title=f"{workload.name} Status")

    def judge(workloads: list[Workload]) -> list[CheckOutcome]:
        if name and not workloads:
            absent = CheckOutcome(Level.FAIL, f'The {noun} "{name}" was not found')
            first = outcomes[0] if outcomes and outcomes[0].when == "absent" else absent
            return [first._replace(message=first.message or absent.message)]
        if uses_outcomes:
            return list(map(verdict, workloads)) or [CheckOutcome(Level.FAIL, f"No {noun} was found to check")]
        return [
            CheckOutcome(
                Level.FAIL, f"The {noun} {path} {each.fault}", title="" if titled else f"{path} {label} Status"
            )
            for each in workloads
            if each.fault and (path := f"{each.namespace}/{each.name}")
        ] or [CheckOutcome(Level.PASS, f"{len(workloads)} found, and none is unhealthy")]

    return PreflightCheck(
        f"{name or label} Status",
        (EvidenceSource(collect, (LIST[kind].within(*namespaces or [OWN if name else IN_SCOPE]),)),),
        judge,
    )
