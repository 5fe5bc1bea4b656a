"""For `lint`: reads a Job's arguments, variables and config as a run would."""

from wavegate.config import arguments, options
from wavegate.config.commands import approve
from wavegate.config.commands.preflight import LOAD_CLUSTER_SPECS, SPECS
from wavegate.config.resolve import Files, resolve
from wavegate.config.settings import Settings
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
    files = Files(launch.read, lambda path: bool(launch.sources(path)))
    plan = resolve(given.command, given.all_values(), launch.environment, files)

    intent = Intent(timeout=plan.settings[options.TIMEOUT])
    guards: set[Guard] = set()
    for step in plan.steps:
        name, settings = step.command.name, step.settings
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
            if settings[LOAD_CLUSTER_SPECS]:
                specs.append(Guard("the cluster"))
            guards |= {each._replace(name=f"the preflights in {each.name}") for each in specs}
        else:
            guards.add(Guard(f"the {name} step"))
    return intent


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
