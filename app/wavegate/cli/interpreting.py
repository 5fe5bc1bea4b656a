"""For `lint`: reads a Job's arguments, variables and config as a run would."""

from collections.abc import Sequence

from wavegate.cli import arguments, commands, config, options
from wavegate.cli.commands import approve
from wavegate.cli.commands.preflight import LOAD_CLUSTER_SPECS, SPECS
from wavegate.cli.invocation import DEFAULT_PREFLIGHTS
from wavegate.cli.settings import Settings, Values, check_variables, from_environment
from wavegate.gitops.lint.hooks import Guard, Intent, Launch, Target
from wavegate.rules.severities import Severity, for_plans
from wavegate.steps.approve import selection
from wavegate.steps.approve.decision.snapshot import Request


def interpret(launch: Launch) -> Intent:
    """What wavegate would do if it were started so. Raises UsageError where it would exit 2."""
    # The parser would print these, and end the process.
    if any(word.startswith("-h") or word in ("--help", "--version") for word in launch.arguments):
        return Intent()
    given = arguments.parse(launch.arguments)
    check_variables(commands.EVERY_OPTION, launch.environment)
    run = Settings(given.all_values(), from_environment(commands.options_of(given.command), launch.environment))
    run, steps = _steps(given.command, run, launch)

    intent = Intent(timeout=run[options.TIMEOUT])
    guards: set[Guard] = set()
    for name, own in steps:
        wanted = commands.COMMANDS[name].options if name in commands.COMMANDS else ()
        settings = run.under(own).over(from_environment(wanted, launch.environment))
        if name == "approve":
            stricter, waivers = _strictness(settings)
            intent = intent._replace(
                targets=(*intent.targets, *_targets(settings, launch.namespace)),
                guards=intent.guards | guards | {Guard(each) for each in stricter},
                waivers=intent.waivers | waivers,
                settle=0 if settings[approve.EXPECT] else settings[approve.SETTLE],
            )
        elif name == "preflight":
            specs = [each for path in settings[SPECS] for each in launch.sources(path) or [Guard(path)]]
            specs += [Guard("the cluster")] * settings[LOAD_CLUSTER_SPECS]
            guards |= {each._replace(name=f"the preflights in {each.name}") for each in specs}
        else:
            guards.add(Guard(f"the {name} step"))
    return intent


def _steps(command: str, run: Settings, launch: Launch) -> tuple[Settings, Sequence[tuple[str, Values]]]:
    if command != "run":
        return run, [(command, {})]
    if path := run[options.CONFIG]:
        top_level, steps = config.parse(launch.read(path), path)
        return run.over(top_level), steps
    specs = run[options.PREFLIGHTS] or (DEFAULT_PREFLIGHTS,) * bool(launch.sources(DEFAULT_PREFLIGHTS))
    return run, [("preflight", {SPECS.name: specs}), ("approve", {})]


def _targets(settings: Settings, own_namespace: str) -> list[Target]:
    home = settings[options.NAMESPACE] or own_namespace
    requests = selection.requests(settings[approve.SUBSCRIPTIONS], settings[approve.EXPECT], Request(), home)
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
