"""Turns Preflight documents into one list of collectors and one of checks."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wavegate.core import log
from wavegate.core.results import Level
from wavegate.core.text import MASK, concealing, passwords_in, redact, suggestion
from wavegate.formats.yamldoc import Node, dump
from wavegate.steps.preflight import analyzers, collectors
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.outcomes import CheckOutcome
from wavegate.steps.preflight.runtime.check import PreflightCheck
from wavegate.steps.preflight.runtime.collector import Collector

_SPEC_FIELDS = ("analyzers", "collectors", "remoteCollectors", "uploadResultsTo", "uri")
_LONGEST_CONDITION = 2000
_ANALYZER_FIELDS = ("annotations", "checkName", "exclude", "outcomes", "strict")
_COLLECTOR_FIELDS = ("collectorName", "exclude")
_ON_DEMAND = ("clusterInfo", "clusterResources")
_SECRET_FIELDS = ("body", "clientKey", "headers", "secretAccessKey", ".dockerconfigjson")
_SECRET_VARIABLE = r"(?i)pass|secret|token|key|credential"


class Spec(NamedTuple):
    name: str
    collectors: list[Collector]
    checks: list[PreflightCheck]
    has_analyzers: bool
    is_switched_off: bool
    """Whether all that it holds is excluded, as a chart's values may do."""
    scope: list[str]
    """The namespaces that clusterResources is narrowed to."""
    excluded: frozenset[str]
    """Which of clusterInfo and clusterResources are turned off."""

    def wants(self, collector: Collector) -> bool:
        patterns = (pattern for check in self.checks for source in check.sources for pattern in source.files)
        return collector.acts or collector.must_succeed or any(map(collector.may_write, patterns))


def merge(documents: Sequence[Node]) -> Spec:
    checks: list[PreflightCheck] = []
    entries: list[tuple[str, Node]] = []
    unanalysed: list[Node] = []
    has_analyzers = False
    for document in documents:
        if document["kind"].text().strip() == "HostPreflight":
            name = document["metadata"]["name"].text()
            checks.append(_unsupported(f"HostPreflight {name}", f"{document.place}: host checks"))
            continue
        body = _body(document)
        has_analyzers = has_analyzers or bool(body["analyzers"].items())
        own = list(_entries(body["collectors"]))
        entries += own
        unanalysed += [node for _, node in own if not body["analyzers"].items()]
        checks += [_check(kind, node) for kind, node in _entries(body["analyzers"]) if not _is_excluded(node)]

    included = [(kind, node) for kind, node in entries if not _is_excluded(node)]
    if has_analyzers and not checks:
        # They were there for the analyzers, so no pod is started for nothing.
        included = [(kind, node) for kind, node in included if node in unanalysed]
    distinct = _distinct(included, unanalysed)
    return Spec(
        name=documents[0]["metadata"]["name"].text(),
        collectors=[
            _collector(kind, node)._replace(must_succeed=node in unanalysed)
            for kind, node in distinct
            if kind in collectors.COLLECTORS
        ],
        checks=[*checks, *_unknown_collectors(distinct)],
        has_analyzers=has_analyzers,
        is_switched_off=not checks and not included,
        scope=_scope(included),
        excluded=frozenset(_ON_DEMAND) & {kind for kind, _ in entries} - {kind for kind, _ in included},
    )


def _distinct(entries: list[tuple[str, Node]], must_succeed: list[Node]) -> list[tuple[str, Node]]:
    """Identical collectors run once. The last of them is kept, so those that must succeed go last."""
    ordered = sorted(entries, key=lambda entry: entry[1] in must_succeed)
    return list({json.dumps([kind, node.data()], sort_keys=True): (kind, node) for kind, node in ordered}.values())


def _scope(entries: list[tuple[str, Node]]) -> list[str]:
    """One clusterResources collector that names no namespace undoes the narrowing of all others."""
    scopes = [node["namespaces"].texts() or [""] for kind, node in entries if kind == "clusterResources"]
    scope = [name for each in scopes for name in each]
    return [] if "" in scope else scope


def _unknown_collectors(entries: list[tuple[str, Node]]) -> list[PreflightCheck]:
    return [
        _unsupported(f"Collector {kind}", f"{node.place}: {kind} collectors", suggestion(kind, collectors.COLLECTORS))
        for kind, node in entries
        if kind not in collectors.COLLECTORS and kind not in _ON_DEMAND
    ]


def _body(document: Node) -> Node:
    body = document["spec"]
    notice_unknown_keys(body, _SPEC_FIELDS)
    if body["uploadResultsTo"].text():
        log.warning(f"{body['uploadResultsTo'].place}: results are never uploaded")
    if not body["analyzers"].items():
        # Beside collectors, it would leave a spec that passes.
        _reject_misspelling(body, "analyzers")
        # A bare `analyzers:` is what a template leaves when its values turn every one off.
        is_emptied = "analyzers" in body.mapping() and body["analyzers"].is_null
        if not body["collectors"].items() and not is_emptied:
            raise body.error("has no analyzers and no collectors, so it would check nothing")
    return body


def _reject_misspelling(parent: Node, key: str) -> None:
    for other, node in parent.mapping().items():
        if other != key and suggestion(other, [key]):
            raise node.error(f"did you mean {key}?")


def _entries(section: Node) -> Iterator[tuple[str, Node]]:
    for entry in section.items():
        keys = {key: node for key, node in entry.mapping().items() if key != "docString"}
        if not (kinds := {key: node for key, node in keys.items() if node.is_null or node.is_mapping or node.is_list}):
            raise entry.error("expected a kind, with its fields below it")
        notice_unknown_keys(entry, (*kinds, "docString"))
        yield from kinds.items()


def _is_excluded(node: Node) -> bool:
    if excluded := node["exclude"].boolean():
        log.info(f"{node.place}: excluded")
    return excluded


def _collector(kind: str, node: Node) -> Collector:
    row = collectors.COLLECTORS[kind]
    notice_unknown_keys(node, (*_COLLECTOR_FIELDS, *row.fields.split()))
    collector: Collector = row.load(collectors.__name__)(node)
    name = node["collectorName"].text() or node["name"].text()
    return collector._replace(title=f"{kind}/{name}" if name else kind)


def _check(kind: str, node: Node) -> PreflightCheck:
    if (row := analyzers.ANALYZERS.get(kind)) is None:
        check = _unsupported(
            f"Analyzer {kind}", f"{node.place}: {kind} analyzers", suggestion(kind, analyzers.ANALYZERS)
        )
    else:
        notice_unknown_keys(node, (*_ANALYZER_FIELDS, *row.fields.split()))
        outcomes = [outcome for item in node["outcomes"].items() for outcome in _outcomes(item)]
        check = row.load(analyzers.__name__)(node, outcomes)
    return check._replace(title=node["checkName"].text() or check.title, strict=node["strict"].boolean())


def _outcomes(item: Node) -> Iterator[CheckOutcome]:
    levels = item.mapping()
    # Unlike other unknown keys, a misspelt `fail` would let the `pass` after it decide.
    for key, node in levels.items():
        if key not in tuple(Level):
            raise node.error(f"expected fail, warn or pass{suggestion(key, Level)}")
    for level in (Level.FAIL, Level.WARN, Level.PASS):
        if (outcome := levels.get(level)) is not None:
            if not outcome["when"].text():
                # It would make the outcome hold always.
                _reject_misspelling(outcome, "when")
            notice_unknown_keys(outcome, ("message", "uri", "when"))
            message, when, uri = (outcome[field].text().strip() for field in ("message", "when", "uri"))
            if len(when) > _LONGEST_CONDITION:
                raise outcome["when"].error(f"longer than the limit of {_LONGEST_CONDITION} characters")
            yield CheckOutcome(level, message, when, uri)


def _unsupported(title: str, what: str, hint: str = "") -> PreflightCheck:
    return PreflightCheck(title, (), lambda: CheckOutcome(Level.FAIL, f"{what} are not supported{hint}"))


def merged_yaml(documents: Sequence[Node]) -> str:
    """The merged spec with its secrets masked, for `preflight --dry-run`."""
    spec = {
        section: [
            _masked(entry.data(("when", "value", "message")))
            for document in documents
            for entry in document["spec"][section].items()
        ]
        for section in ("collectors", "analyzers")
    }
    heading = {
        "apiVersion": "troubleshoot.sh/v1beta2",
        "kind": "Preflight",
        "metadata": {"name": documents[0]["metadata"]["name"].text()},
    }
    return dump({**heading, "spec": {section: entries for section, entries in spec.items() if entries}})


def _masked(value: Any, field: str = "", *, secret: bool = False) -> Any:
    if isinstance(value, dict):
        hidden = (
            ("value",) if field == "env" and re.search(_SECRET_VARIABLE, str(value.get("name"))) else _SECRET_FIELDS
        )
        return {key: _masked(inner, key, secret=secret or key in hidden) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(item, field, secret=secret) for item in value]
    if secret:
        return MASK
    if isinstance(value, str) and field in ("uri", "url", "proxy"):
        value = concealing(value, passwords_in(value), shortest=1)
    return redact(value) if isinstance(value, str) else value
