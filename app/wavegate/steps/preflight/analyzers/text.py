"""textAnalyze: regular expressions over collected files."""

from wavegate.core import log
from wavegate.core.results import Level
from wavegate.core.text import shorten, suggestion
from wavegate.formats.go_regexp import compile_pattern
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.outcomes import (
    COMPARISONS,
    CheckOutcome,
    by_truth,
    first_that_holds,
    is_integer,
    split_comparison,
)
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.check import (
    Evidence,
    EvidenceSource,
    PreflightCheck,
    collected_files,
)
from wavegate.steps.preflight.runtime.collector import CollectionError

_EXEC_FILES = ("-stdout.txt", "-stderr.txt", "-errors.json")


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    collector, file_name = spec["collectorName"].text(), spec["fileName"].text()
    regex, groups = spec["regex"].text(), spec["regexGroups"].text()
    ignore_absence = spec["ignoreIfNoFiles"].boolean()
    excluded = [paths.join(collector, each) for each in spec["excludeFiles"].texts()]
    patterns = [paths.join(collector, file_name)]
    if file_name.endswith(_EXEC_FILES) and not paths.is_pattern(file_name):
        patterns.append(paths.join(collector, "*/*", file_name))
    source = collected_files(*patterns)

    def collect(evidence: Evidence) -> Files | str:
        """The files or, with none, what there is instead."""
        found = source.collect(evidence)
        kept = {path: text for path, text in found.items() if not any(paths.matches(each, path) for each in excluded)}
        if not found and file_name.endswith(_EXEC_FILES[:2]):
            _fail_if_the_command_did(evidence, patterns)
        if not kept and ignore_absence:
            log.info(f"{spec.place}: no file matches {patterns[0]}, which ignoreIfNoFiles allows")
        return kept if kept or ignore_absence else evidence.inventory()

    def judge(files: Files | str) -> list[CheckOutcome]:
        if not regex and not groups:
            return [CheckOutcome(Level.FAIL, "Invalid analyzer: it has neither regex nor regexGroups")]
        for pattern in filter(None, (regex, groups)):
            compile_pattern(pattern)
        if isinstance(files, str):
            return [CheckOutcome(Level.WARN, f"No matching files: {patterns[0]}. {files}")]
        return [
            analyse(pattern, text, outcomes, path)
            for path, text in files.items()
            for analyse, pattern in ((by_regex, regex), (by_groups, groups))
            if pattern
        ]

    return PreflightCheck(collector or "Text Analyze", (EvidenceSource(collect, files=source.files),), judge)


def _fail_if_the_command_did(evidence: Evidence, patterns: list[str]) -> None:
    """exec writes no file for an empty stream, so a command that printed nothing and failed leaves only its error."""
    for pattern in patterns:
        for errors in evidence.files(f"{pattern.rpartition('-')[0]}-errors.json").values():
            raise CollectionError(
                f"the command printed nothing there, and failed: {shorten(errors.decode(errors='replace'))}"
            )


def by_regex(pattern: str, text: bytes, outcomes: list[CheckOutcome], subject: str) -> CheckOutcome:
    matched = compile_pattern(pattern).search(text) is not None
    return by_truth(outcomes, result=matched, found=f"{subject} {'matches' if matched else 'does not match'} {pattern}")


def by_groups(pattern: str, text: bytes, outcomes: list[CheckOutcome], subject: str) -> CheckOutcome:
    groups = _first_groups(pattern, text)

    def holds(when: str) -> bool:
        name, compare, value = split_comparison(when, "Replicas < 5")
        if len(value.split()) > 1:
            raise ValueError(f"{when!r} is not one comparison, such as 'Replicas < 5'")
        if groups is None:
            return False
        # Both are false in troubleshoot, and specs count on that for a group that is optional.
        if name not in groups:
            log.warning(f"{when!r} is taken as false: the pattern has no group {name!r}{suggestion(name, groups)}")
            return False
        if is_integer(value):
            if not is_integer(groups[name]):
                if groups[name]:
                    log.warning(f"{when!r} is taken as false: what {name} matched in {subject} is not a whole number")
                return False
            return compare(int(groups[name]), int(value))
        if compare not in (COMPARISONS["=="], COMPARISONS["!="]):
            raise ValueError(f"{when!r}: only whole numbers can be ordered")
        return compare(groups[name], "" if value in ('""', "''") else value)

    found = f"{subject} {'does not match' if groups is None else 'matches'} {pattern}"
    # A pattern that finds nothing has measured nothing, so listing only faults cannot make that a mere warning.
    return first_that_holds(
        outcomes, holds, found=found, context=groups or {}, otherwise=Level.FAIL if groups is None else None
    )


def _first_groups(pattern: str, text: bytes) -> dict[str, str] | None:
    """The named groups of the first match. As in Go, one that took no part is empty."""
    compiled = compile_pattern(pattern)
    if (match := compiled.search(text)) is None:
        return None
    return {
        name.decode() if isinstance(name, bytes) else name: (match.group(index) or b"").decode(errors="replace")
        for name, index in compiled.groupindex.items()
    }
