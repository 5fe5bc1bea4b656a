"""Gives each operator its catalog: one that a flag names, or the index image that the repository or OpenShift has."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.gitops.catalogs import reading
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.catalogs.packages import Catalog, CatalogPackage
from wavegate.gitops.catalogs.platforms import Platform, platform_of
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.manifests import UNKNOWN, Manifest, may_share_namespace, text_at

AUTO = "auto"

_OPENSHIFT_INDEXES = {
    "redhat-operators": "redhat-operator-index",
    "certified-operators": "certified-operator-index",
    "community-operators": "community-operator-index",
    "redhat-marketplace": "redhat-marketplace-index",
}
_UPSTREAM_INDEXES = {"operatorhubio-catalog": "quay.io/operatorhubio/catalog:latest"}

_Key = tuple[str, str]
"""A root's title and a source, as two clusters may give one source different images."""


class CatalogRequest(NamedTuple):
    arguments: Sequence[str]
    """Each is `auto` or `[SOURCE=]PLACE`. With none, `auto` is meant."""
    openshift: str = ""
    is_next: bool = False
    """Whether the catalogs are wanted for a release that the CatalogSources do not name yet."""

    @property
    def flag(self) -> str:
        return "--next-catalog" if self.is_next else "--catalog"


class Catalogs(NamedTuple):
    by_key: dict[_Key, Catalog]
    """With no title, for every root."""
    lacks: dict[_Key, str]
    """Why no image was found."""
    flag: str
    platform: Platform | None
    """None unless the release of OpenShift was given."""

    def of(self, operator: Operator) -> Catalog | None:
        found = self.by_key.get((operator.build.title, operator.source)) or self.by_key.get(("", operator.source))
        return found if operator.is_legible else None

    def package_of(self, operator: Operator) -> CatalogPackage | None:
        return catalog.packages.get(operator.package) if (catalog := self.of(operator)) else None

    def why_none(self, operator: Operator) -> str:
        """Empty if it has a catalog."""
        if not operator.is_legible:
            return "a template fills in its package, channel, source or pin, which only the cluster knows"
        if self.of(operator):
            return ""
        if not operator.source:
            return "it names no source, so no catalog was consulted; set spec.source"
        cause = self.lacks.get((operator.build.title, operator.source), "no catalog was given for it")
        return f"source {operator.source}: {cause}; add {self.flag} {operator.source}=PATH"


def load_for(
    operators: Sequence[Operator],
    request: CatalogRequest,
    builds: Sequence[Build],
    *,
    others: Sequence[Operator] = (),
    is_whole: bool = True,
) -> Catalogs:
    """`others` are only neighbours. Unless all `is_whole`, a root that does not build may have any source."""
    everyone, flag = [*operators, *others], request.flag
    given = [each for each in request.arguments if each != AUTO]
    named, known = {reading.split_argument(each)[0] for each in given}, {each.source for each in everyone}
    if is_whole and (stray := sorted(named - known - {""})):
        raise UsageError(f"{flag}: no Subscription has the source {stray[0]}{suggestion(stray[0], known)}")
    rest = [each for each in operators if each.is_legible and each.source not in named]
    sources = sorted({each.source for each in rest}) or [""]
    if "" in named and len(sources) > 1:
        raise UsageError(
            f"{flag}: a catalog serves one source, but there are {listing(sources)}; write {flag} SOURCE=PATH"
        )
    packages = {each.package for each in everyone}
    by_key = {("", name or sources[0]): each for name, each in reading.load(given, packages).items()}
    catalogs = Catalogs(by_key, {}, flag, platform_of(request.openshift) if request.openshift else None)
    if "" not in named and (AUTO in request.arguments or not given):
        _find(rest, request, builds, packages, catalogs)
    return catalogs


def _find(
    operators: Sequence[Operator],
    request: CatalogRequest,
    builds: Sequence[Build],
    packages: set[str],
    catalogs: Catalogs,
) -> None:
    declared: dict[str, list[tuple[Build, Manifest]]] = {}
    for build in builds:
        for each in (one for one in build.manifests if one.is_olm("CatalogSource")):
            declared.setdefault(each.name, []).append((build, each))
    by_image: dict[str, Catalog] = {}
    for operator in operators:
        key = operator.build.title, operator.source
        image, lack = image_for(operator, declared.get(operator.source, []), request)
        if not image:
            catalogs.lacks[key] = lack
            continue
        if image not in by_image:
            by_image[image] = reading.load([reading.IMAGE + image], packages)[""]
        catalogs.by_key[key] = by_image[image]
    if operators and not catalogs.by_key:
        raise UsageError(catalogs.why_none(operators[0]))


def image_for(operator: Operator, declared: list[tuple[Build, Manifest]], request: CatalogRequest) -> tuple[str, str]:
    """Give its index image, or else the reason why there is none. `declared` are the CatalogSources of its source."""
    namespace = text_at(operator.subscription.data, "spec", "sourceNamespace")
    declared = [(build, each) for build, each in declared if may_share_namespace(each.namespace, namespace)]
    if not declared:
        if operator.source in _OPENSHIFT_INDEXES and not request.openshift:
            return "", "it is one of OpenShift's own, and --openshift X.Y does not say which"
        image = (_openshift_images(request.openshift) | _UPSTREAM_INDEXES).get(operator.source, "")
        return image, "" if image else "the repository has no CatalogSource of that name"
    # Of several clusters' CatalogSources, its own is in its root, or else in the one whose path is most alike.
    parts = operator.build.path_parts
    likeness = {build: (build is operator.build, len(parts & build.path_parts)) for build, _ in declared}
    most = max(likeness.values())
    images = sorted({text_at(each.data, "spec", "image") for build, each in declared if likeness[build] == most})
    if len(images) > 1:
        return "", f"its CatalogSources name several images ({listing(images)})"
    if not images[0] or UNKNOWN in images[0]:
        return "", "its CatalogSource names no image"
    if request.is_next:
        return re.sub(r"(?<=:)(v?)[45]\.[0-9]+$", rf"\g<1>{request.openshift}", images[0]), ""
    return images[0], ""


def load_until_found(package: str, arguments: Sequence[str], images: dict[str, str]) -> dict[str, Catalog]:
    """With no Subscription to name a source: the catalogs that are given, or else each image until one has it."""
    if given := [each for each in arguments if each != AUTO]:
        return reading.load(given, [package])
    catalogs = {}
    for source, image in images.items():
        catalogs[source] = reading.load([reading.IMAGE + image], [package])[""]
        if package in catalogs[source].packages:
            break
    return catalogs


def known_images(declared: list[Manifest], release: str) -> dict[str, str]:
    """By source: the repository's CatalogSources, and then OpenShift's own, if its release is known."""
    images = {str(each.name): str(text_at(each.data, "spec", "image")) for each in declared}
    own = _openshift_images(release) if release else {}
    return {source: image for source, image in (images | own | images).items() if image and UNKNOWN not in image}


def usual_namespace_of(source: str) -> str:
    return "olm" if source in _UPSTREAM_INDEXES else "openshift-marketplace"


def _openshift_images(release: str) -> dict[str, str]:
    return {source: f"registry.redhat.io/redhat/{name}:v{release}" for source, name in _OPENSHIFT_INDEXES.items()}
