"""sysctl: a kernel parameter on any node."""

import re

from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model.outcomes import (
    COMPARISONS,
    CheckOutcome,
    first_that_holds,
    is_integer,
    split_comparison,
)
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_files


def build(_spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def judge(files: Files) -> CheckOutcome:
        nodes = {path.rpartition("/")[2]: _parameters(text) for path, text in files.items()}

        def where(when: str) -> list[str]:
            return [name for name, parameters in nodes.items() if _holds(when, parameters)]

        outcome = first_that_holds(outcomes, lambda when: bool(where(when)), found=f"{len(nodes)} nodes were read")
        if not outcome.when:
            return outcome
        names = where(outcome.when)
        noun = "Nodes" if len(names) > 1 else "Node"
        return outcome._replace(message=f"{noun} {', '.join(names)}: {outcome.message}")

    return PreflightCheck("Sysctl", (collected_files("sysctl/*", at_least_one="a sysctl collector"),), judge)


def _parameters(text: bytes) -> dict[str, str]:
    pairs = re.findall(r"^(\S+) = (.+)$", text.decode(errors="replace"), re.MULTILINE)
    return {key.removeprefix("/proc/sys/").replace("/", "."): value for key, value in pairs}


def _holds(when: str, parameters: dict[str, str]) -> bool:
    key, compare, value = split_comparison(when, "vm.max_map_count < 262144")
    if not key.startswith(("net.ipv4.", "net.bridge.", "vm.")):
        raise ValueError(f"{key} is not collected; only net.ipv4, net.bridge and vm are")
    actual = parameters.get(key)
    if compare in (COMPARISONS["=="], COMPARISONS["!="]):
        return compare(actual and actual.split(), value.split())
    if actual is None or not is_integer(actual) or not is_integer(value):
        raise ValueError(f"{when!r}: {key} is {actual or 'absent'}, and only whole numbers can be ordered")
    return compare(int(actual), int(value))
