"""`wavegate add`: a new operator, from its package's name and a catalog."""

import os
import re

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import inputs
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import listing, suggestion
from wavegate.gitops import finishing, writing
from wavegate.gitops.adding.checkout import (
    MONITORING,
    Checkout,
    folder_with,
    group_object,
    listing_in_kustomization,
    namespace_object,
    subscription_object,
    top_for,
)
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.forecast import Move, Position, forecast
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.catalogs.packages import CatalogPackage
from wavegate.gitops.catalogs.platforms import platform_of
from wavegate.gitops.editing import EditError
from wavegate.gitops.hooking import placing
from wavegate.gitops.model.files import Edits, canonical
from wavegate.gitops.model.manifests import BUILT_IN_GROUPS, Manifest, dig, mapping_at, text_at
from wavegate.kube.resources import NAMESPACE_PATTERN, RawObject
from wavegate.steps.approve import bundles
from wavegate.steps.context import Report

_SUGGESTED = "operatorframework.io/suggested-namespace"
_WANTS_MONITORING = "operatorframework.io/cluster-monitoring"


def run(settings: Settings, report: Report) -> None:
    if len(settings[offline.PACKAGE_AND_FOLDER]) != 2:
        raise UsageError("write wavegate add PACKAGE FOLDER")
    name, folder = settings[offline.PACKAGE_AND_FOLDER]
    top, write = top_for(folder), finishing.will_write(settings)
    with writing.recovered(top, report, will_write=write):
        checkout = Checkout(top, settings)
        source, package = _find(name, settings, checkout)
        channel, pin = _course(package, settings[offline.ADD_CHANNEL], settings[offline.PIN])
        platform = platform_of(settings[offline.OPENSHIFT]) if settings[offline.OPENSHIFT] else None
        _require_fit(Move(None, Position(package, channel, pin), platform=platform))
        namespace = _namespace_for(package, pin, settings[offline.ADD_NAMESPACE])
        home = namespace["metadata"]["name"]
        for each in checkout.operators:
            if (each.package, each.subscription.namespace) == (name, home):
                remedy = "for another cluster, list its folder in that cluster's overlay"
                raise RefusedError(f"{each.subscription.place} declares {name} in {home} already; {remedy}")

        spec = {"name": name, "channel": channel, "source": source, "sourceNamespace": _home_of(source, checkout)}

        def plan() -> Edits:
            group = None
            if not (home in BUILT_IN_GROUPS or _group_in(home, checkout)):
                group = group_object({"name": home, "namespace": home}, _group_spec(package, pin, home))
            objects = checkout.home_objects(namespace, group)
            objects.append(subscription_object({"name": name, "namespace": home}, spec, pin))
            return _edits(objects, canonical(folder), name, checkout)

        edits, after = checkout.tried(plan)
        added = [each for each in operators_in(after.builds) if each.subscription.place.file in edits]
        for each in added:
            if each.subscription.namespace != home:
                raise RefusedError(f"{each.build.title} moves it to {each.subscription.namespace}; name that with -n")
            _require_fit(Move(None, Position(package, channel, pin), group=each.group))
        title = f"Subscription {home}/{name}"
        report.results.append(Result(Level.PASS, title, f"{pin}, in {channel} of {spec['sourceNamespace']}/{source}"))
        if group := _group_in(home, checkout):
            reliance = f"it relies on {group.title}, so its cluster must also get {group.place.file}"
            report.results.append(Result(Level.PASS, title, reliance))
        report.results += [Result(Level.WARN, title, each) for each in package.deprecations_of(channel, pin)]
        checkout.carry_out(edits, after, report)
        report.summaries.append(f"{'added' if write else '--write would add'} {pin} to {folder}")


def _find(name: str, settings: Settings, checkout: Checkout) -> tuple[str, CatalogPackage]:
    """Give the source too."""
    images = places.known_images(checkout.declared("CatalogSource"), settings[offline.OPENSHIFT])
    catalogs = places.load_until_found(name, settings[offline.CATALOG], images)
    if not catalogs:
        raise UsageError("give the catalog with --catalog SOURCE=PLACE, or OpenShift's own with --openshift X.Y")
    holding = [source for source, each in catalogs.items() if name in each.packages]
    if len(holding) > 1:
        raise UsageError(f"several catalogs have package {name}; give only the one to install it from")
    if holding:
        return holding[0] or _only_source(checkout), catalogs[holding[0]].packages[name]
    known = {package for each in catalogs.values() for package in each.package_names}
    alike = sorted(each for each in known if name.lower() in each)
    hint = f"; these have it in their names: {listing(alike)}" if alike else suggestion(name, known)
    raise RefusedError(f"no catalog has a package {name}{hint}")


def _only_source(checkout: Checkout) -> str:
    sources = {each.source for each in checkout.operators} | {each.name for each in checkout.declared("CatalogSource")}
    if len(sources) != 1:
        raise UsageError(
            "a Subscription names its catalog's CatalogSource, so give that too, as in --catalog redhat-operators=PLACE"
        )
    return str(sources.pop())


def _home_of(source: str, checkout: Checkout) -> str:
    found = [each.namespace for each in checkout.declared("CatalogSource") if each.name == source]
    found += [
        text_at(each.subscription.data, "spec", "sourceNamespace")
        for each in checkout.operators
        if each.source == source
    ]
    return str(next(filter(None, found), places.usual_namespace_of(source)))


def _course(package: CatalogPackage, channel: str, pin: str) -> tuple[str, str]:
    """A pin that the default channel lacks chooses the channel."""
    if not channel:
        having = [each for each in sorted(package.channels) if pin in package.entries_of(each)]
        is_elsewhere = len(having) == 1 and package.default_channel not in having
        channel = having[0] if is_elsewhere else package.default_channel or min(package.channels)
    if problem := package.why_no_channel(channel):
        raise RefusedError(problem)
    return channel, pin or package.graph(channel).head


def _require_fit(install: Move) -> None:
    if obstacle := forecast(install).obstacle:
        raise RefusedError(obstacle.explain())


def _namespace_for(package: CatalogPackage, pin: str, wanted: str) -> RawObject:
    """A bundle's template gives its namespace what its pods need, such as a level of Pod Security."""
    document = reading.bundle_documents(package, [pin]).get(pin)
    notes = mapping_at(reading.description_of(document), "annotations") if document else {}
    template = bundles.json_object(text_at(notes, f"{_SUGGESTED}-template"))
    suggested = text_at(template, "metadata", "name") or text_at(notes, _SUGGESTED)
    name = wanted or suggested or re.sub("[^a-z0-9]+", "-", package.name.lower())[:63].strip("-")
    if not re.fullmatch(NAMESPACE_PATTERN, name):
        raise RefusedError(f"{name!r} is no name for a namespace; choose one with -n")
    if name != suggested:
        return namespace_object(name, {}, {})
    labels, annotations = (
        {key: str(value) for key, value in mapping_at(template, "metadata", part).items()}
        for part in ("labels", "annotations")
    )
    # OpenShift's monitoring is for its own namespaces alone.
    if dig(notes, _WANTS_MONITORING) == "true" and name.startswith("openshift-"):
        labels[MONITORING] = "true"
    return namespace_object(name, labels, annotations)


def _group_in(namespace: str, checkout: Checkout) -> Manifest | None:
    return next((each for each in checkout.declared("OperatorGroup") if each.namespace == namespace), None)


def _group_spec(package: CatalogPackage, pin: str, namespace: str) -> RawObject:
    modes = package.releases[pin].needs.install_modes
    if modes is None or "AllNamespaces" in modes:
        return {}
    if "OwnNamespace" in modes:
        return {"targetNamespaces": [namespace]}
    raise RefusedError(
        f"{pin} supports {listing(sorted(modes)) or 'no install mode'}, so only you can say what it is to watch; "
        f"declare an OperatorGroup in {namespace} first"
    )


def _edits(objects: list[RawObject], folder: str, name: str, checkout: Checkout) -> Edits:
    """The component serves one Subscription, so below a kustomization the operator gets a folder of its own."""
    files = checkout.files
    if not files.kustomization_in(folder):
        if others := list(filter(inputs.is_yaml_or_json, files.below(folder))):
            raise RefusedError(f"a kustomization in {folder} would leave out {others[0]}; name a new folder")
        return folder_with(objects, folder, files, checkout.component)
    listed_there = checkout.before.builder.known[files.kustomization_in(folder)].included
    if any(each.is_ours and each.key == "components" for each in listed_there):
        raise RefusedError(f"{folder} has a hook, which serves one operator; name a new folder beside it")
    own = placing.free_path(folder, name, files)
    try:
        listed = listing_in_kustomization([os.path.basename(own)], folder, files)
    except EditError as error:
        raise RefusedError(str(error)) from error
    return folder_with(objects, own, files, checkout.component) | listed
