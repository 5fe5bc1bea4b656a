"""`wavegate lint`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wavegate.cli import options
from wavegate.cli.commands import approve
from wavegate.cli.commands.kinds import OfflineCommand
from wavegate.cli.commands.preflight import LOAD_CLUSTER_SPECS, SPECS
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings, Values, check_variables, from_environment
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.rules.severities import Severity, for_plans
from wavegate.steps.context import Report

if TYPE_CHECKING:
    from wavegate.gitops.lint.hooks import Intent, Launch, Target


def _parse_finding(text: str) -> str:
    from wavegate.gitops.lint.findings import NAMES

    if text not in NAMES:
        raise ValueError(f"{text!r} is not a finding{suggestion(text, NAMES)}; known: {listing(NAMES, limit=99)}")
    return text


MANIFESTS = Option(
    "manifests", "a repository's folder, a file, or - for stdin", (), metavar="PATH", repeats=True, positional=True
)
SKIP = Option("skip", "leave out findings of this name", (), _parse_finding, "FINDING", repeats=True, commas=True)


def interpret(launch: "Launch") -> "Intent":
    """What wavegate would do if it were started so. Raises UsageError where it would exit 2."""
    from wavegate.cli import arguments, commands
    from wavegate.gitops.lint.hooks import Intent

    # The parser would print these, and end the process.
    if any(word.startswith("-h") or word in ("--help", "--version") for word in launch.arguments):
        return Intent()
    given = arguments.parse(launch.arguments)
    check_variables(commands.EVERY_OPTION, launch.environment)
    run = Settings(given.all_values(), from_environment(commands.options_of(given.command), launch.environment))
    run, steps = _steps(given.command, run, launch)

    intent = Intent(timeout=run[options.TIMEOUT])
    guards: set[str] = set()
    for name, own in steps:
        wanted = commands.COMMANDS[name].options if name in commands.COMMANDS else ()
        settings = run.under(own).over(from_environment(wanted, launch.environment))
        if name == "approve":
            stricter, waivers = _strictness(settings)
            intent = intent._replace(
                targets=(*intent.targets, *_targets(settings, launch.namespace)),
                guards=intent.guards | guards | stricter,
                waivers=intent.waivers | waivers,
                settle=0 if settings[approve.EXPECT] else settings[approve.SETTLE],
            )
        elif name == "preflight":
            specs = [each for path in settings[SPECS] for each in launch.sources(path) or [path]]
            guards |= {f"the preflights in {each}" for each in specs + ["the cluster"] * settings[LOAD_CLUSTER_SPECS]}
        else:
            guards.add(f"the {name} step")
    return intent


def _steps(command: str, run: Settings, launch: "Launch") -> tuple[Settings, Sequence[tuple[str, Values]]]:
    from wavegate.cli import commands, config
    from wavegate.cli.invocation import DEFAULT_PREFLIGHTS
    from wavegate.core import yamldoc

    if command != "run":
        return run, [(command, {})]
    if path := run[options.CONFIG]:
        documents = yamldoc.read_documents(launch.read(path), path)
        if len(documents) != 1 or documents[0]["version"].text().strip() != config.VERSION:
            raise UsageError(f"{path}: expected one YAML document, with version: {config.VERSION}")
        top_level = config._values(documents[0], commands.options_of("approve"), also=("version", "steps"))
        if not (steps := [config._step(entry) for entry in documents[0]["steps"].items()]):
            raise documents[0]["steps"].error("there are none")
        return run.over(top_level), steps
    specs = run[options.PREFLIGHTS] or (DEFAULT_PREFLIGHTS,) * bool(launch.sources(DEFAULT_PREFLIGHTS))
    return run, [("preflight", {SPECS.name: specs}), ("approve", {})]


def _targets(settings: Settings, own_namespace: str) -> list["Target"]:
    from wavegate.gitops.lint.hooks import Target
    from wavegate.steps.approve import selection
    from wavegate.steps.approve.decision.snapshot import Request

    references = [selection.parse_reference(text) for text in settings[approve.SUBSCRIPTIONS]]
    expectations = [selection.parse_expectation(text) for text in settings[approve.EXPECT]]
    requests = selection.by_namespace(references, expectations, Request(), settings[options.NAMESPACE] or own_namespace)
    targets = []
    for namespace, request in requests.items():
        for name in request.names:
            expected = (request.expected[name],) if name in request.expected else ()
            targets.append(Target(namespace, name, expected, settings[approve.ALLOW_UNPINNED]))
        if request.every_pinned:
            targets.append(Target(namespace, "", request.expected_somewhere))
        elif request.expected_somewhere:
            targets.append(Target(namespace, "", request.expected_somewhere, among=request.names))
    return targets


def _strictness(settings: Settings) -> tuple[set[str], set[str]]:
    """Where it is stricter than the defaults, and where more lenient."""
    stricter = {
        f"{each.flag}=refuse" for each in (approve.MAJOR, approve.AUTOMATIC_NEIGHBOURS) if settings[each] == "refuse"
    }
    stricter |= {options.FAIL_ON_WARN.flag} if settings[options.FAIL_ON_WARN] else set()
    waivers = {approve.ALLOW_UNPINNED.flag} if settings[approve.ALLOW_UNPINNED] else set()
    usual, own = for_plans(), for_plans(settings[options.RULES])
    for rule in own.keys() | usual.keys():
        if (usual.get(rule) is Severity.REFUSE) != (refuses := own.get(rule) is Severity.REFUSE):
            (stricter if refuses else waivers).add(f"--rules {rule}={own.get(rule, Severity.WARN)}")
    return stricter, waivers


def _lint(settings: Settings, report: Report, _deadline: Deadline) -> None:
    from wavegate.gitops.lint import step

    step.run(settings[MANIFESTS], settings[SKIP], interpret, report, strict=settings[options.FAIL_ON_WARN])


COMMAND = OfflineCommand(
    "lint",
    "find mistakes in a GitOps repository's hooks and Subscriptions",
    (MANIFESTS, SKIP),
    _lint,
    (options.FAIL_ON_WARN,),
)
