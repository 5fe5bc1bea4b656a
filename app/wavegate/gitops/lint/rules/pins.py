"""The rules that need a catalog: on each pin as it stands, and on the way to it from an earlier revision."""

from collections.abc import Iterator, Mapping, Sequence

from wavegate.core.results import Level
from wavegate.gitops.catalogs import history, places
from wavegate.gitops.catalogs.forecast import (
    Move,
    Obstacle,
    ObstacleKind,
    crosses_major,
    doubts,
    forecast,
    position_of,
    staying,
    what_is_given_up,
)
from wavegate.gitops.catalogs.history import History, Past
from wavegate.gitops.catalogs.operators import Operator, OperatorNeighbours, operators_in
from wavegate.gitops.catalogs.packages import Release
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.lint.findings import LintFinding, error, heeding_ignore, warning
from wavegate.gitops.model.hooks import root_of
from wavegate.gitops.model.manifests import DEAD_END, Manifest, Place, of_kind, text_at
from wavegate.gitops.model.ordering import SKIP_DRY_RUN, SYNC_OPTIONS, WAVE, moment_of, sync_options
from wavegate.gitops.model.repository import Repository

FINDINGS: dict[str, str] = {
    "unknown-package": "The catalog lacks the package",
    ObstacleKind.UNKNOWN_CHANNEL: "The package lacks the channel",
    ObstacleKind.UNKNOWN_PIN: "The channel lacks the pin",
    ObstacleKind.BROKEN_CHANNEL: "The channel has no head, several heads, or a cycle",
    ObstacleKind.INSTALL_MODE: "A version does not support the OperatorGroup's namespaces",
    ObstacleKind.MIN_KUBE_VERSION: "A version needs a newer Kubernetes than `--openshift` has",
    "early-operand": "A new cluster could not sync an operator's custom resource",
    "deprecated": "The package, channel or pin is deprecated",
    ObstacleKind.NOT_CHECKED: "A pin could not be checked, as when its source has no catalog",
    "route": "No fault: these are the upgrades that the sync will make",
    ObstacleKind.NO_ROUTE: "No upgrades lead to the new pin",
    ObstacleKind.DOWNGRADE: "The new pin comes before the old one",
    DEAD_END: "The new pin gives up the route to newer versions",
    ObstacleKind.HOOK: "There is a route, but this hook would miss it in one sync",
    ObstacleKind.DEPENDENCY: "The pin does not fit what it or a neighbour requires",
    "renamed": "A Subscription has a new name, under which OLM would not take its operator over",
    "removed": "A Subscription is gone, which leaves its operator running",
}
"""What these rules find, in the manual's words."""


def judge(
    repositories: Mapping[str, Repository], request: places.CatalogRequest, base: str
) -> dict[str, list[LintFinding]]:
    """`repositories` and the findings are by their paths. With no `base`, each pin is only judged as it stands."""
    by_path = {path: operators_in(each.builds) for path, each in repositories.items()}
    everyone = [each for operators in by_path.values() for each in operators]
    is_whole = not any(each.failed for each in repositories.values())
    builds = [each for one in repositories.values() for each in one.builds]
    histories = {
        path: history.compare(operators, path, base) if base else History([Past([each]) for each in operators])
        for path, operators in by_path.items()
    }
    removed = [each for one in histories.values() for each in one.removed]
    catalogs = places.load_for(everyone, request, builds, others=removed, is_whole=is_whole)
    found: dict[str, list[LintFinding]] = {}
    for path, operators in by_path.items():
        pasts = dict(zip(operators, histories[path].pasts, strict=True))
        found[path] = list(_removals(histories[path].removed, repositories[path], operators))
        neighbours = OperatorNeighbours(operators)
        for operator, past in pasts.items():
            near = [(each, _move(each, pasts[each].operators, catalogs)) for each in neighbours.of(operator)]
            about = (operator.subscription, *filter(None, [operator.policy]))
            roots = (operator.build.title,)
            for each in _Pin(operator, catalogs, near).check(past, base):
                found[path].append(heeding_ignore(each._replace(about=each.about or about, roots=roots)))
    return found


def _removals(removed: Sequence[Operator], now: Repository, operators: Sequence[Operator]) -> Iterator[LintFinding]:
    """A root that has become another's base, or that does not build, has removed nothing."""
    failed = {path for each in now.failed for path in each.files}
    including = {(path, each.subscription.title) for each in operators for path in each.build.files}
    for old in removed:
        root, subscription = old.build.root, old.subscription
        if root in failed or (root, subscription.title) in including:
            continue
        message = (
            f"{subscription.title} is no longer in {old.build.title}, but OLM leaves its operator running, with no "
            "upgrades; after the sync, delete its CSV too, which wavegate pending then lists"
        )
        yield warning("removed", subscription.place, message)


def _move(new: Operator, earlier: Sequence[Operator], catalogs: Catalogs) -> Move:
    before = position_of(earlier[0], catalogs) if earlier and earlier[0].is_pinned else None
    return staying(new, catalogs)._replace(before=before)


class _Pin:
    def __init__(self, operator: Operator, catalogs: Catalogs, near: list[tuple[Operator, Move]]) -> None:
        self._new, self._catalogs = operator, catalogs
        self._title, self._at = operator.subscription.title, operator.subscription.at
        self._beside = [move for each, move in near if each.build is operator.build]
        self._near = [move for _, move in near]

    def check(self, past: Past, base: str) -> Iterator[LintFinding]:
        new, title, at = self._new, self._title, self._at
        if not (catalog := self._catalogs.of(new)):
            yield warning("not-checked", at(new.source), f"{title}: {self._catalogs.why_none(new)}")
            return
        if not (package := catalog.packages.get(new.package)):
            problem = catalog.why_no_package(new.package)
            yield error("unknown-package", at(new.package), f"{title}: {problem}")
            return
        # As a new cluster would install it. What a neighbour's move breaks is told there.
        resting = [each for each in self._beside if each.before in (None, each.after)]
        hops, obstacle = forecast(_move(new, (), self._catalogs), resting)
        if obstacle:
            yield self._refusal(obstacle, at(new.channel if "channel" in obstacle.kind else new.pin))
            return
        for notice in package.deprecations_of(new.channel, hops[0]):
            yield warning("deprecated", at(new.pin), notice)
        yield from _early_operands(new, package.releases[hops[0]])
        if past.doubt:
            yield warning("not-checked", at(new.pin), f"{title}, at {base}: {past.doubt}")
        elif not past.operators:
            yield LintFinding(
                "route", Level.PASS, at(new.pin), f"{title} is new since {base}: a first install of {hops[0]}"
            )
        note = f" (compared with {past.former_root} at {base})" if past.former_root else ""
        names = [each.subscription.name for each in past.operators]
        if names and new.subscription.name not in names and not new.policy:
            yield error("renamed", at(new.subscription.name), _renamed(title, names[0], base) + note)
        for old in past.operators:
            changed = [now for before, now in zip(_course(old), _course(new), strict=True) if before != now]
            if changed or new.is_manual != old.is_manual:
                found = self._since(old, at(next(iter(changed), new.pin)))
                yield from (each._replace(message=each.message + note) for each in found)

    def _refusal(self, obstacle: Obstacle, place: Place, start: str = "") -> LintFinding:
        cannot = f" cannot go from {start} to {self._new.pin} in one sync" if obstacle.kind is ObstacleKind.HOOK else ""
        return error(obstacle.kind.value, place, f"{self._title}{cannot}: {obstacle.explain()}")

    def _since(self, old: Operator, place: Place) -> Iterator[LintFinding]:
        new, title, move = self._new, self._title, _move(self._new, [old], self._catalogs)
        if not old.is_pinned:
            unknown = "was not Manual with a pin, so git does not tell what is installed"
            yield warning("not-checked", place, f"{title} {unknown}; try wavegate route --from CSV")
            return
        hops, obstacle = forecast(move, self._beside)
        # A policy's controller is no hook, and takes the versions that the policy lists.
        if obstacle and not (new.policy and obstacle.kind is ObstacleKind.HOOK):
            yield self._refusal(obstacle, place, old.pin)
        elif not new.is_pinned:
            end = [old.pin, *hops][-1]
            yield warning("not-checked", place, f"{title} is no longer held at a pin; OLM goes on to {end}")
        else:
            if not obstacle:
                yield LintFinding("route", Level.PASS, place, title + _route(move, hops))
            if loss := what_is_given_up(move):
                yield warning(DEAD_END, place, f"{title}: {new.pin} {loss}, and OLM cannot go back")
            if hops and not new.approvers:
                why = "its hook's settings cannot be told" if new.unclear_hooks else "no hook is known to approve it"
                yield warning("not-checked", place, f"{title}: {why}, so one with the default settings was assumed")
            if not obstacle and (across := forecast(move, self._near).obstacle):
                yield warning(across.kind.value, place, f"{title}, beside another root: {across.explain()}")
            yield from (warning(kind.value, place, f"{title}: {text}") for kind, text in doubts(move, hops, self._near))


def _renamed(title: str, old_name: str, base: str) -> str:
    return (
        f"{title} was called {old_name} at {base}, and OLM does not give a running operator to a new Subscription; "
        "restore the name, or remove the operator first"
    )


def _course(operator: Operator) -> tuple[str, str, str]:
    return operator.pin, operator.channel, operator.source


def _route(move: Move, hops: list[str]) -> str:
    before, (package, channel, pin, source) = move.before, move.after
    assert before is not None
    assert package is not None
    shown = [f"{each} (deprecated)" if each in package.release_deprecations else each for each in hops]
    text = f": {' -> '.join([before.csv, *shown])}" if hops else f" stays at {pin}"
    if (before.channel, before.source) != (channel, source):
        text += f", now in channel {channel or '(any)'} of {source or 'its source'}"
    return text + ("; a new major version" if crosses_major(package, [before.csv, *hops]) else "")


def _early_operands(operator: Operator, release: Release) -> Iterator[LintFinding]:
    """An operator's custom resources must wait for it, and skip Argo CD's dry run.

    Both mistakes go unnoticed on a cluster that has the operator, and stop the first sync of any other.
    """
    build, subscription = operator.build, operator.subscription
    due = moment_of(subscription)
    # Helm alone knows no waves, and a policy tries until it succeeds.
    is_argos = build.is_applied and not operator.policy and (build.application or not build.has_chart)
    if due is None or not is_argos:
        return
    manifests = root_of(build).manifests
    crds = {each.name for each in of_kind(manifests, "CustomResourceDefinition", "")}
    for api in sorted(each for each in release.bundle.provides if "/" in each):
        group, _, kind = api.split("/", 2)
        # Argo CD waits for a CRD that it applies itself. Its plural may change the kind's last letter.
        if any(each.endswith(f".{group}") and each.startswith(kind.lower()[:-1]) for each in crds):
            continue
        for each in (one for one in of_kind(manifests, kind, "") if _api_of(one) == api):
            if (moment := moment_of(each)) is None:
                continue
            fixes = []
            if moment <= due:
                fixes.append(f'{WAVE}: "{due.wave + 1}"')
            if SKIP_DRY_RUN not in (*sync_options(each), *build.sync_options):
                fixes.append(f"{SYNC_OPTIONS}: {SKIP_DRY_RUN}")
            if fixes:
                message = (
                    f"{each.title} cannot be applied until {subscription.title} has brought its CRD, so a first "
                    f"sync fails; annotate it with {' and '.join(fixes)}"
                )
                yield error("early-operand", each.at(each.annotation(WAVE)), message, each, subscription)


def _api_of(manifest: Manifest) -> str:
    return f"{text_at(manifest.data, 'apiVersion')}/{manifest.kind}"
