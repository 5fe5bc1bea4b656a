"""Checks of OpenShift itself. With no outcomes of its own, each but the version asks for a healthy, resting cluster."""

from collections.abc import Callable, Mapping

from wavegate.core.results import Level
from wavegate.core.text import listing, shorten
from wavegate.formats import json_shapes
from wavegate.formats.go_templates import Struct
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.errors import NotFoundError
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.rules.version_ranges import in_range, parse_with_suffix
from wavegate.steps.preflight.model.outcomes import (
    CheckOutcome,
    by_truth,
    compares_counts,
    first_that_holds,
    rendered,
    split_comparison,
)
from wavegate.steps.preflight.runtime.check import API_GROUPS, Evidence, EvidenceSource, PreflightCheck
from wavegate.steps.preflight.runtime.collector import CollectionError

_VERSIONS = Resource("config.openshift.io", "v1", "clusterversions")
_OPERATORS = Resource("config.openshift.io", "v1", "clusteroperators")
_POOLS = Resource("machineconfiguration.openshift.io", "v1", "machineconfigpools")

_NO_POOLS = "there are no pools here, as with any hosted control plane"

_STATUS = {
    "conditions?": [{"type": str, "status": str}],
    "desired?": dict,
    "history?": [{"version?": str}],
    "machineCount?": int,
    "updatedMachineCount?": int,
}

_States = Mapping[str, Callable[[RawObject], bool]]


def version(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(objects: list[RawObject]) -> CheckOutcome:
        # The desired version is not reached until its update has completed.
        history = _status(objects[0]).get("history") or ()
        text = next((each.get("version") or "" for each in history if each.get("state") == "Completed"), "")
        if (running := parse_with_suffix(text)) is None:
            raise ValueError("the cluster has not completed its installation")
        return first_that_holds(
            outcomes, lambda when: in_range(running, when), found=f"OpenShift is {text}", context=Struct(Version=text)
        )

    return PreflightCheck("OpenShift Version", (_all(_VERSIONS),), judge)


def cluster_upgrade(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(objects: list[RawObject]) -> CheckOutcome:
        status = _status(objects[0])
        desired = (status.get("desired") or {}).get("version", "")
        latest = (status.get("history") or [{}])[0]
        upgrading = _is(objects[0], "Progressing") or latest.get("state") != "Completed"
        found = f"an upgrade to {desired} is under way" if upgrading else "no upgrade is under way"
        listed = outcomes or [CheckOutcome(Level.FAIL, ""), CheckOutcome(Level.PASS, "")]
        # The fault is what is asked about here, so a bare pass stands for false and a bare fail for true.
        spelt_out = [each._replace(when=each.when or str(each.level is not Level.PASS)) for each in listed]
        return by_truth(spelt_out, result=upgrading, found=found, context=Struct(Version=desired))

    return PreflightCheck("Cluster Upgrade", (_all(_VERSIONS),), judge)


def cluster_operators(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    states: _States = {
        "unavailable": lambda raw: not _is(raw, "Available"),
        "degraded": lambda raw: _is(raw, "Degraded"),
        "progressing": lambda raw: _is(raw, "Progressing"),
    }
    return _counting("Cluster Operators", _OPERATORS, states, ("unavailable", "degraded"), spec, outcomes)


def machine_config_pools(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def is_updating(raw: RawObject) -> bool:
        status, paused = _status(raw), (raw.get("spec") or {}).get("paused")
        return _is(raw, "Updating") or (
            not paused and (status.get("updatedMachineCount") or 0) < (status.get("machineCount") or 0)
        )

    states: _States = {
        "updating": is_updating,
        "degraded": lambda raw: _is(raw, "Degraded"),
        "paused": lambda raw: bool((raw.get("spec") or {}).get("paused")),
    }
    return _counting("Machine Config Pools", _POOLS, states, ("updating", "degraded"), spec, outcomes)


def _counting(
    title: str, resource: Resource, states: _States, faults: tuple[str, ...], spec: Node, outcomes: list[CheckOutcome]
) -> PreflightCheck:
    names = spec["names"].texts()
    listed = outcomes or [
        *(CheckOutcome(Level.FAIL, "", f"{fault} > 0") for fault in faults),
        CheckOutcome(Level.PASS, ""),
    ]

    def judge(objects: list[RawObject]) -> CheckOutcome:
        if not objects:
            # The user's own question must be answered. Ours must not hold every approval on such a cluster.
            if outcomes or names:
                raise ValueError(f"{_NO_POOLS}; exclude this check")
            return CheckOutcome(Level.WARN, f"not checked: {_NO_POOLS}")
        by_name = {each["metadata"]["name"]: each for each in objects}
        if absent := [name for name in names if name not in by_name]:
            raise ValueError(f"there is no {listing(absent)}; the cluster has: {listing(by_name, limit=50)}")
        members = {state: [name for name in names or by_name if test(by_name[name])] for state, test in states.items()}
        found = "; ".join(
            f"{state}: {listing(name + _own_reason(by_name[name], state) for name in who)}"
            for state, who in members.items()
            if who
        )
        holds = compares_counts({state: len(who) for state, who in members.items()})
        outcome = first_that_holds(listed, holds, found=found or f"none is {' or '.join(states)}")
        matched = members[split_comparison(outcome.when, "")[0]] if outcome.when else []
        return rendered(outcome, Struct(Names=matched, ConcatenatedNames=", ".join(matched)))

    return PreflightCheck(title, (_all(resource),), judge)


def _own_reason(raw: RawObject, state: str) -> str:
    """Each state but `paused` is named after a condition."""
    for each in _status(raw).get("conditions") or ():
        if each["type"] == state.removeprefix("un").title():
            words = ": ".join(str(each[key]) for key in ("reason", "message") if each.get(key))
            return f" ({shorten(words, 200)})" if words else ""
    return ""


def _all(resource: Resource) -> EvidenceSource[list[RawObject]]:
    permission = Permission(resource, ("list",))

    def collect(evidence: Evidence) -> list[RawObject]:
        try:
            found = evidence.once(resource, lambda: evidence.list(Query(permission), lambda raw: raw))
        except NotFoundError as error:
            if resource != _POOLS or _VERSIONS.group not in API_GROUPS.collect(evidence):
                raise CollectionError(f"the cluster does not serve {resource}; is it OpenShift?") from error
            found = []
        if not found and resource != _POOLS:
            raise CollectionError(f"the cluster has no {resource}")
        json_shapes.check(found, [{"spec?": dict, "status?": _STATUS}], f"the list of {resource}")
        return found

    return EvidenceSource(collect, (permission,))


def _status(raw: RawObject) -> RawObject:
    return raw.get("status") or {}


def _is(raw: RawObject, condition: str) -> bool:
    return any((each["type"], each["status"]) == (condition, "True") for each in _status(raw).get("conditions") or ())
