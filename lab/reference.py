"""Makes docs/reference.md from the tables of commands, options, safety rules and lint findings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from wavegate.config import commands, options
from wavegate.config.options import Option
from wavegate.gitops.lint.rules import FINDINGS, pins
from wavegate.rules import severities

_PAGE = """\
<!-- Made from the tables in app/ by `make generate`. Do not edit. -->
# Reference

This page lists the [commands](#commands), the [safety rules](#safety-rules) and the [lint findings](#lint-findings).
[Settings and formats](formats.md) has the variables, the config file, the exit codes and the annotations.

## Common flags

The commands that use a cluster take these. For the others, see `--help`.

{common}

Several commands share these, and each says below which it takes:

{shared}

## Commands

{commands}

## Safety rules

These are the default levels for a plan and for the command `crds`. To change one, give `--rules NAME=LEVEL`.
The name `all` stands for every rule that you do not name.

{rules}

## Lint findings

Each is an error, which exits 3, or a warning, depending on the case.

{findings}

With `--catalog`, lint also finds these. Those about a change need `--base` too.

{pin_findings}
"""
_COMMON = (*options.COMMON, *options.OUTPUT)


def page() -> str:
    own = {name: _own_options(name) for name in commands.SUMMARIES}
    uses = Counter(each for listed in own.values() for each in listed if not each.positional)
    shared = [each for each, count in uses.items() if count > 1 and not _is_one_familys(each, own)]
    seen: list[Option[Any]] = list(shared)
    sections = []
    for name, listed in own.items():
        sections.append(_command(name, listed, seen))
        seen += listed
    return _PAGE.format(
        common=_flags(_COMMON),
        shared=_flags(shared),
        commands="\n\n".join(sections),
        rules=_rules(),
        findings=_findings(FINDINGS),
        pin_findings=_findings(pins.FINDINGS),
    )


def _own_options(name: str) -> list[Option[Any]]:
    inherited = commands.options_of("approve") if name == "run" else _COMMON
    return [each for each in commands.options_of(name) if each not in inherited]


def _is_one_familys(option: Option[Any], own: Mapping[str, list[Option[Any]]]) -> bool:
    """The flags that only `providers init` and `providers images` share are shown under the first of them."""
    return len({name.split()[0] for name, listed in own.items() if option in listed}) == 1


def _command(name: str, listed: list[Option[Any]], seen: list[Option[Any]]) -> str:
    """An option that has been described before is only named."""
    arguments = "".join(f" {each.metavar}" for each in listed if each.positional)
    summary = commands.SUMMARIES[name]
    opening = f"`wavegate {name}{arguments}`: {summary}."
    named = [each for each in listed if each in seen or each.name == options.FORMAT.name]
    if also := [f"`{_usage(each) if each not in seen else each.flag}`" for each in named if not each.positional]:
        opening += f" It takes {', '.join(also)}."
    if name == "run":
        opening += " It also takes the flags of `approve`."
    described = _flags(each for each in listed if each not in named)
    return "\n\n".join(filter(None, (f"### {name}", opening, described)))


def _flags(listed: Iterable[Option[Any]]) -> str:
    """Flags with the same description share a line."""
    by_help: dict[str, list[Option[Any]]] = {}
    for each in listed:
        by_help.setdefault(each.help or "accepted, with no effect", []).append(each)
    lines = []
    for description, alike in by_help.items():
        names = [_usage(alike[0])] if len(alike) == 1 else [flag for each in alike for flag in each.flags]
        lines.append(f"- `{'`, `'.join(names)}`: {description}")
    return "\n".join(lines)


def _usage(option: Option[Any]) -> str:
    if option.positional:
        return option.metavar
    value = "" if option.bare else f" {option.metavar or option.name.upper()}"
    return "`, `".join(option.flags) + value


def _rules() -> str:
    for_plans, for_crds = severities.for_plans(), severities.for_crds()
    rows = [
        (f"`{rule}`", severities.MEANINGS[rule], for_plans[rule], for_crds[rule] if _judges_crd_files(rule) else "")
        for rule in severities.Rule
    ]
    return _table(("Rule", "Applies when", "Plan", "`crds`"), rows)


def _judges_crd_files(rule: severities.Rule) -> bool:
    if rule.startswith("crd-"):
        return rule is not severities.Rule.CRD_INVALID_OBJECTS
    return rule in (severities.Rule.DEPRECATED, severities.Rule.NOT_CHECKED)


def _findings(meanings: Mapping[str, str]) -> str:
    return "\n".join(f"- `{name}`: {meaning}" for name, meaning in meanings.items())


def _table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return "\n".join([first, "|---" * len(heading) + "|", *rest])
