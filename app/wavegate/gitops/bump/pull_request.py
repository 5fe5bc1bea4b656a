"""The body of a pull request: what moves, and what each new version brings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.formats import yamldoc
from wavegate.gitops.bump.changes import Bump, Left
from wavegate.gitops.catalogs import reading
from wavegate.gitops.catalogs.packages import Release
from wavegate.gitops.markdown import LONGEST_BODY, code, link, table, within
from wavegate.gitops.model.manifests import dig, list_at, text_at
from wavegate.kube.resources import RawObject
from wavegate.rules import crd_safety
from wavegate.rules.severities import Concern, Rule, Severity, for_plans
from wavegate.steps.approve.inspection import contents, rbac
from wavegate.steps.approve.inspection.contents import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, CSV, Contents

_LONGEST_TABLE = LONGEST_BODY // 7
_MOST_LINES = 20

_MANIFESTS_LABEL = "operators.operatorframework.io.bundle.manifests.v1"
_NOTES = re.compile(r"(?ims)^#+ *(?:release notes|change ?log|what's new)[^\n]*\n(.*?)(?=^#|\Z)")

_Manifests = dict[tuple[str, str], RawObject]
"""By kind and name."""


class _Differences(NamedTuple):
    links: Sequence[tuple[str, str]] = ()
    release_notes: Sequence[str] = ()
    apis_added: Sequence[str] = ()
    apis_removed: Sequence[str] = ()
    permissions: Sequence[str] = ()
    crd_dangers: Sequence[str] = ()
    refusals: Sequence[str] = ()
    """The dangers at which a hook stops by default, once objects are stored."""
    not_compared: str = ""
    """Why the manifests could not be."""


def body(bumps: list[Bump], left: list[Left], *, has_catalog: bool) -> str:
    """Only a catalog tells what a new version brings."""
    upgrades = {(each.subject.installed, each.goal.pin): each for each in bumps if each.hops and has_catalog}
    differences = {pins: _differences(each) for pins, each in upgrades.items()}
    moves = _table(("Subscription", "Root", "From", "To", "Hops", "Notes"), map(_row, bumps))
    first = ["## Operator upgrades", moves if bumps else "No pin moves."]
    last = []
    if notices := [(code(each.subject.name), code(text)) for each in bumps for text in each.deprecations]:
        last += ["### Deprecations", _table(("Subscription", "Notice"), notices)]
    findings = [(code(each.subject.name), one.level.value, code(one.line)) for each in bumps for one in each.findings]
    if findings:
        last += ["### Findings", _table(("Subscription", "Level", "Finding"), findings)]
    if left:
        rows = [(code(each.what), code(each.csv), code(each.reason)) for each in left]
        last += ["### Left as it is", _table(("What", "Held back", "Why"), rows)]
    # What the hook would refuse comes first, in case not all fit.
    ordered = sorted(differences.items(), key=lambda pair: not pair[1].refusals)
    sections = ["\n".join([f"### {code(old)} to {code(new)}\n", *_lines(each), ""]) for (old, new), each in ordered]
    middle = within(sections, LONGEST_BODY - sum(map(len, (*first, *last)))).strip()
    return "\n\n".join(filter(None, (*first, middle, *last))) + "\n"


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return table(headings, rows, _LONGEST_TABLE)


def _row(bump: Bump) -> tuple[str, ...]:
    hops = str(len(bump.hops))
    if steps := bump.hops[:-1]:
        hops += f", by way of {listing(map(code, steps))}"
    notes = ["**A new major version**"] if bump.is_major else []
    subject, old, new = bump.subject, bump.subject.present, bump.goal
    if new.channel != old.channel:
        notes.append(f"From channel {code(old.channel)} to {code(new.channel)}")
    if subject.follows:
        notes.append(f"As {code(subject.follows)} has it")
    return (*map(code, (subject.name, subject.operator.build.title, old.pin, new.pin)), hops, ". ".join(notes))


def _lines(found: _Differences) -> Iterator[str]:
    lists = {
        "**The hook refuses this by default**": list(map(code, found.refusals)),
        "Changes to CRDs": list(map(code, found.crd_dangers)),
        "New cluster-wide permissions": list(map(code, found.permissions)),
        "APIs removed": list(map(code, found.apis_removed)),
        "APIs added": list(map(code, found.apis_added)),
        "Release notes": list(map(code, found.release_notes)),
        "Links": [f"{code(name)} {link(url)}" for name, url in found.links],
    }
    for title, items in lists.items():
        if items:
            yield f"- {title}:"
            yield from (f"  - {each}" for each in items[:_MOST_LINES])
            yield from [f"  - and {len(items) - _MOST_LINES} more"] if items[_MOST_LINES:] else ()
    if found.not_compared:
        yield f"- Permissions and CRDs were not compared: {code(found.not_compared)}"
    elif not (found.refusals or found.crd_dangers or found.permissions):
        yield "- No new cluster-wide permission, and no risky change to a CRD"


def _differences(bump: Bump) -> _Differences:
    """Find what a new version brings, as far as the catalog and the bundles show it. The hook's own rules judge it."""
    package, start, hops, group = bump.package, bump.subject.installed, bump.hops, bump.subject.operator.group
    new, old = package.releases[hops[-1]], package.releases.get(start)
    documents = reading.bundle_documents(package, [start, *hops])
    described = {name: reading.description_of(each) for name, each in documents.items()}
    notes = {text: name for name in reversed(hops) if (text := _release_notes(described.get(name)))}
    found = _Differences(list(_links(described.get(hops[-1]))), [f"{name}: {text}" for text, name in notes.items()])
    if old is None:
        return found._replace(not_compared=f"the catalog no longer has {start}")
    before, after = ({name for name in each.bundle.provides if "/" in name} for each in (old, new))
    found = found._replace(apis_added=sorted(after - before), apis_removed=sorted(before - after))
    try:
        was, now = (_manifests(documents.get(each), may_fetch=package.is_from_image) for each in (start, hops[-1]))
    except UsageError as error:
        return found._replace(not_compared=str(error))
    held, asked = (_grants(each, all_namespaces=bool(group and not group.watched)) for each in (was, now))
    concerns, levels = list(_crd_concerns(was, now, new)), for_plans()
    return found._replace(
        permissions=rbac.described(each for each in rbac.beyond(asked, held) if each.cluster_wide),
        crd_dangers=[each.statement for each in concerns if levels.get(each.rule) is not Severity.REFUSE],
        refusals=[each.statement for each in concerns if levels.get(each.rule) is Severity.REFUSE],
    )


def _links(described: RawObject | None) -> Iterator[tuple[str, str]]:
    links = {text_at(each, "url"): text_at(each, "name") for each in list_at(described, "links")}
    links.setdefault(text_at(described, "annotations", "repository"), "Repository")
    yield from ((name, url) for url, name in links.items() if url)


def _release_notes(described: RawObject | None) -> str:
    found = _NOTES.search(text_at(described, "description"))
    return found[1].strip() if found else ""


def _manifests(document: RawObject | None, *, may_fetch: bool) -> _Manifests:
    """Catalogs up to OpenShift 4.16 hold them. A catalog on disk is no reason to reach a registry."""
    objects = reading.objects_of(document or {})
    if (
        not any(text_at(each, "kind") == CRD for each in objects)
        and may_fetch
        and (image := text_at(document, "image"))
    ):
        from wavegate.images import cache

        files = inputs.read(cache.folder_of(image, _MANIFESTS_LABEL))
        objects = [one for origin, data in files for _, one in yamldoc.read_objects(data, origin, last_key_wins=True)]
    found = {contents.identity(each): each for each in objects if isinstance(each, dict)}
    found = {key: each for key, each in found.items() if key[0] in (CSV, CRD, CLUSTER_ROLE, CLUSTER_ROLE_BINDING)}
    if not all(contents.is_well_formed(kind, each) for (kind, _), each in found.items()):
        raise UsageError("a bundle holds a malformed manifest")
    if not any(kind == CSV and dig(each, "spec", "install") for (kind, _), each in found.items()):
        raise UsageError("the catalog holds no manifests; bundle images are read only for a catalog from an image")
    return found


def _of_kind(manifests: _Manifests, wanted: str) -> dict[str, RawObject]:
    return {name: each for (kind, name), each in manifests.items() if kind == wanted}


def _grants(manifests: _Manifests, *, all_namespaces: bool) -> set[rbac.Grant]:
    csv = next(iter(_of_kind(manifests, CSV).values()))
    bindings, roles = _of_kind(manifests, CLUSTER_ROLE_BINDING).values(), _of_kind(manifests, CLUSTER_ROLE)
    return rbac.of_csv(csv, all_namespaces=all_namespaces) | rbac.of_bindings(bindings, roles)


def _crd_concerns(was: _Manifests, now: _Manifests, new: Release) -> Iterator[Concern]:
    own = Contents(new.bundle, new.needs, next(iter(_of_kind(now, CSV).values())), {}, {}, {})
    for name, crd in _of_kind(now, CRD).items():
        if old := was.get((CRD, name)):
            # The cluster has at least stored objects in the old storage version.
            stored = [text_at(each, "name") for each in list_at(old, "spec", "versions") if dig(each, "storage")]
            for concern in crd_safety.compare(old | {"status": {"storedVersions": stored}}, crd):
                if concern.rule is not Rule.CRD_CONVERSION or not own.converts(name):
                    yield concern
