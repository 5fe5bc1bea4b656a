"""Turns Preflight documents into checks."""

from collections.abc import Iterator

from wavegate.core import log
from wavegate.core.results import Level
from wavegate.core.text import suggestion
from wavegate.core.yamldoc import Node
from wavegate.steps.preflight.analyzers import ANALYZERS
from wavegate.steps.preflight.checks import Check, Outcome, notice_unknown_keys

_SPEC_FIELDS = ("analyzers", "collectors", "remoteCollectors", "uploadResultsTo", "uri")
_COMMON_FIELDS = ("annotations", "checkName", "exclude", "outcomes", "strict")
_IMPLICIT_COLLECTORS = ("clusterInfo", "clusterResources")


def checks_in(document: Node) -> list[Check]:
    if document["kind"].text().strip() == "HostPreflight":
        return [_unsupported(f"HostPreflight {document['metadata']['name'].text()}", f"{document.place}: host checks")]
    spec = document["spec"]
    notice_unknown_keys(spec, _SPEC_FIELDS)
    for field in ("uri", "uploadResultsTo"):
        if spec[field].text():
            log.warning(f"{spec[field].place}: not followed; only the spec as written is run")
    if not spec["analyzers"].items():
        raise spec["analyzers"].error("there are none, so this spec would check nothing")

    checks = [
        _unsupported(f"Collector {kind}", f"{node.place}: {kind} collectors")
        for kind, node in _entries(spec["collectors"])
        if kind not in _IMPLICIT_COLLECTORS
    ]
    return checks + [_check(kind, node) for kind, node in _entries(spec["analyzers"])]


def _entries(section: Node) -> Iterator[tuple[str, Node]]:
    for entry in section.items():
        kinds = {kind: node for kind, node in entry.mapping().items() if kind != "docString"}
        if not kinds:
            raise entry.error("this entry is empty")
        for kind, node in kinds.items():
            if node["exclude"].boolean():
                log.info(f"{node.place}: excluded")
            else:
                yield kind, node


def _check(kind: str, node: Node) -> Check:
    if (analyzer := ANALYZERS.get(kind)) is None:
        check = _unsupported(f"Analyzer {kind}", f"{node.place}: {kind} analyzers{suggestion(kind, ANALYZERS)}")
    else:
        notice_unknown_keys(node, _COMMON_FIELDS + analyzer.fields)
        check = analyzer.build(node, [outcome for item in node["outcomes"].items() for outcome in _outcomes(item)])
    return check._replace(title=node["checkName"].text() or check.title, strict=node["strict"].boolean())


def _outcomes(item: Node) -> Iterator[Outcome]:
    levels = item.mapping()
    # Unlike other unknown keys, a misspelt `fail` would let the `pass` after it decide.
    for key, node in levels.items():
        if key not in tuple(Level):
            raise node.error(f"expected fail, warn or pass{suggestion(key, Level)}")
    for level in (Level.FAIL, Level.WARN, Level.PASS):
        if (outcome := levels.get(level)) is not None:
            notice_unknown_keys(outcome, ("message", "uri", "when"))
            message, when, uri = (outcome[field].text().strip() for field in ("message", "when", "uri"))
            yield Outcome(level, message, when, uri)


def _unsupported(title: str, what: str) -> Check:
    return Check(title, (), lambda: Outcome(Level.FAIL, f"{what} are not supported"))
