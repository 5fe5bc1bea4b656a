"""clusterResource: one field of one object, built in or custom."""

from fractions import Fraction
from typing import Any

from wavegate.core.results import Level
from wavegate.core.text import listing
from wavegate.formats.go_yaml import go_yaml
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import Permission, RawObject, Resource, plural_of
from wavegate.rules.quantities import parse_quantity
from wavegate.steps.preflight.analyzers import compare, text
from wavegate.steps.preflight.model.builtin_kinds import BY_FILE_NAME, Listable
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.outcomes import CheckOutcome, by_truth, first_that_holds, split_comparison
from wavegate.steps.preflight.runtime.check import Evidence, EvidenceSource, PreflightCheck
from wavegate.steps.preflight.runtime.collector import CollectionError

_BUILT_IN = {each.kind.lower(): each for each in BY_FILE_NAME.values()} | {
    "pv": BY_FILE_NAME["pvs"],
    "pvc": BY_FILE_NAME["pvcs"],
}


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    kind, name, api_version = required(spec["kind"]), required(spec["name"]), spec["apiVersion"].text().strip()
    namespace, path = spec["namespace"].text().strip() or "default", spec["yamlPath"].text().strip()
    expected, regex, groups = (spec[field].text() for field in ("expectedValue", "regex", "regexGroups"))
    built_in = _BUILT_IN.get(kind.lower())
    if built_in and api_version not in ("", built_in.permission.resource.api_version):
        built_in = None

    def collect(evidence: Evidence) -> tuple[RawObject | None, str]:
        listable = built_in or _discover(evidence, kind, api_version)
        where = namespace if listable.namespaced else ""
        found = evidence.find(listable.permission, where, name)
        return found and listable.typed(found), f" in namespace {where}" if where else ""

    def judge(collected: tuple[RawObject | None, str]) -> CheckOutcome:
        found, where = collected
        if found is None:
            return CheckOutcome(Level.FAIL, f"{kind} {name}{where} does not exist")
        value, subject = compare.at_path(found, path), f"{path} of {kind} {name}"
        if expected:
            equal = compare.same(value, compare.read_yaml(expected.encode(), "expectedValue"))
            described = f"{subject} is as expected" if equal else f"{subject} is not as expected"
            return by_truth(outcomes, result=equal, found=described, otherwise=Level.FAIL)
        if regex or groups:
            analyse = text.by_regex if regex else text.by_groups
            return analyse(regex or groups, go_yaml(value).encode(), outcomes, subject)
        return first_that_holds(
            outcomes, lambda when: _holds(when, value), found=f"{subject} is {value}", otherwise=Level.FAIL
        )

    permission = built_in.permission if built_in else _guessed(kind, api_version)
    source = EvidenceSource(
        collect, (permission.within(namespace) if built_in and built_in.namespaced else permission,)
    )
    return PreflightCheck(spec["collectorName"].text() or f"{kind} {name}", (source,), judge)


def _holds(when: str, value: Any) -> bool:
    subject, comparison, bound = split_comparison(when, ">= 2")
    if subject:
        raise ValueError(f"{when!r} is not a condition such as '>= 2'")
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError("the field is missing, or is no number or quantity")
    return comparison(Fraction(value) if isinstance(value, int) else parse_quantity(value), parse_quantity(bound))


def _guessed(kind: str, api_version: str) -> Permission:
    """For `render`, which has no cluster to ask."""
    name, _, group = kind.partition(".")
    plural = name if group and name.islower() and name.endswith("s") else plural_of(name)
    return Permission(Resource(api_version.rpartition("/")[0] or group or "*", "", plural), ("list",))


def _discover(evidence: Evidence, kind: str, api_version: str) -> Listable:
    """`kind` is Kind, Kind.group or plural.group."""
    name, _, group = kind.lower().partition(".")
    versions = [api_version] if api_version else evidence.api_versions(group)
    found = {
        each.permission.resource.group: each
        for version in reversed(versions)
        for each in evidence.listables(version, lenient=not (api_version or group))
        if name in (each.kind.lower(), each.permission.resource.plural)
    }
    if "" in found and found[""].kind == "Secret":
        raise CollectionError(
            "Secrets are read only by the secret collector, which keeps their values out of the output"
        )
    if len(found) > 1:
        raise CollectionError(f"several groups have a kind {kind} ({listing(sorted(found))}); add apiVersion")
    if not found:
        raise CollectionError(f"the cluster serves no kind {kind}{f' in {api_version}' if api_version else ''}")
    return next(iter(found.values()))
