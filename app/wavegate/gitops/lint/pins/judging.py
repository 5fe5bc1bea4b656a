"""Reads the catalogs and the earlier revision, and applies the rules that need them."""

from collections.abc import Iterator, Mapping, Sequence

from wavegate.core.results import Level
from wavegate.gitops.catalogs import groups, history, reading
from wavegate.gitops.catalogs.history import Past
from wavegate.gitops.catalogs.model import Catalogs
from wavegate.gitops.catalogs.neighbours import Neighbour, neighbours_of
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.lint import doubts, ignoring
from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.lint.pins import moves, standing
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.model.repository import Repository


def judge(repositories: Mapping[str, Repository], catalog_arguments: Sequence[str], base: str) -> list[Finding]:
    """`repositories` are by their paths. With no `base`, each pin is only judged as it stands."""
    by_path = {path: operators_in(each.builds) for path, each in repositories.items()}
    catalogs = reading.load(catalog_arguments, {each.package for operators in by_path.values() for each in operators})
    found = []
    for path, operators in by_path.items():
        pasts = history.pasts_of(operators, path, base) if base else []
        for index, operator in enumerate(operators):
            group = groups.group_of(operator, repositories[path].builds)
            own = list(standing.check(operator, catalogs, group))
            if base:
                neighbours = neighbours_of(operator, operators, catalogs)
                own += _since(base, operator, pasts[index], catalogs, neighbours, group)
            about, build = [operator.subscription], operator.build
            own = [doubts.qualified(each, about, build.manifests, build.unevaluated) for each in own]
            found += [ignoring.applied(each, about) for each in own]
    # A base's finding is the same in each of its overlays.
    return sorted(dict.fromkeys(found), key=lambda each: each.place)


def _since(
    base: str, new: Operator, past: Past, catalogs: Catalogs, neighbours: list[Neighbour], group: Manifest | None
) -> Iterator[Finding]:
    package = catalogs.package(new.source, new.package)
    # What the catalog lacks has been reported.
    if not (package and package.is_usable(new.channel)) or new.pin not in ("", *package.entries_of(new.channel)):
        return
    title, place = new.subscription.title, new.subscription.at(new.pin)
    if past.doubt:
        yield warning("not-checked", place, f"{title}, at {base}: {past.doubt}")
    elif not past.operators:
        first = new.pin or package.graph(new.channel).head
        yield Finding("route", Level.PASS, place, f"{title} is new since {base}: a first install of {first}")
    for old in (each for each in past.operators if moves.differs(each, new)):
        move = moves.Move(old, new, package, catalogs.package(old.source, old.package), neighbours, group)
        note = f" (compared with {past.former_root} at {base})" if past.former_root else ""
        yield from (each._replace(message=each.message + note) for each in moves.check(move))
