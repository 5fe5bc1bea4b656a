"""What OLM tells of an operator version, from wherever it tells it: a CSV, a bundle lookup or a plan's step."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wavegate.kube.resources import RawObject
from wavegate.rules.versions import with_release
from wavegate.steps.approve.decision.snapshot import Bundle

PROPERTIES = "operatorframework.io/properties"


def of_csv(raw: RawObject) -> Bundle:
    metadata, spec = raw.get("metadata") or {}, raw.get("spec") or {}
    provides: set[str] = set()
    requires: set[str] = set()
    for section in ("customresourcedefinitions", "apiservicedefinitions"):
        provides.update(map(_api, (spec.get(section) or {}).get("owned") or ()))
        requires.update(map(_api, (spec.get(section) or {}).get("required") or ()))
    name = metadata.get("name", "")
    # The properties come first, as they are what OLM's resolver goes by.
    return _merged(
        _of_properties(name, (metadata.get("annotations") or {}).get(PROPERTIES)),
        Bundle(
            name,
            version=with_release(str(spec.get("version") or ""), str(spec.get("release") or "")),
            replaces=spec.get("replaces") or "",
            provides=frozenset(provides),
            requires=frozenset(requires),
        ),
    )


def of_plan(raw: RawObject) -> dict[str, Bundle]:
    """Every CSV that the plan mentions anywhere, so that none escapes review."""
    bundles = {name: Bundle(name) for name in (raw.get("spec") or {}).get("clusterServiceVersionNames") or ()}
    status = raw.get("status") or {}
    found = [*map(_of_lookup, status.get("bundleLookups") or ()), *map(_of_step, status.get("plan") or ())]
    for bundle in filter(None, found):
        bundles[bundle.name] = _merged(bundles.get(bundle.name, bundle), bundle)
    return dict(sorted(bundles.items()))


def _of_lookup(lookup: RawObject) -> Bundle:
    source = lookup.get("catalogSourceRef") or {}
    return _of_properties(lookup.get("identifier", ""), lookup.get("properties"))._replace(
        replaces=lookup.get("replaces") or "", catalog=catalog_name(source.get("namespace"), source.get("name"))
    )


def _of_step(step: RawObject) -> Bundle | None:
    resource = step.get("resource") or {}
    if resource.get("kind") == "Subscription":
        spec = json_object(resource.get("manifest")).get("spec") or {}
        package = spec.get("name", "")
        return Bundle(step["resolving"], package, provides=frozenset({package})) if step.get("resolving") else None
    if resource.get("kind") != "ClusterServiceVersion":
        return None
    name, manifest = resource.get("name", ""), json_object(resource.get("manifest"))
    if manifest.get("kind") == "ConfigMap":
        bundle = _of_properties(name, manifest.get("properties"))._replace(replaces=manifest.get("replaces") or "")
    else:
        bundle = of_csv(manifest)
    return bundle._replace(name=name, catalog=catalog_name(resource.get("sourceNamespace"), resource.get("sourceName")))


def catalog_name(namespace: str | None, name: str | None) -> str:
    return f"{namespace}/{name}" if namespace and name else ""


def _of_properties(name: str, text: object) -> Bundle:
    # An unquoted 4.10 is not 4.1.
    properties = json_object(text, parse_float=str).get("properties")
    # Anyone who can write a CSV can write this annotation.
    if not isinstance(properties, list):
        return Bundle(name)
    return of_properties(name, [each for each in properties if isinstance(each, dict)])


def of_properties(name: str, properties: Iterable[RawObject]) -> Bundle:
    package = version = ""
    provides: set[str] = set()
    requires: set[str] = set()
    maxima: set[str] = set()
    for entry in properties:
        kind, value = entry.get("type"), entry.get("value")
        if kind == "olm.maxOpenShiftVersion":
            maxima.add(str(value))
        if not isinstance(value, dict):
            continue
        if kind == "olm.package":
            package = value.get("packageName", "")
            version = with_release(value.get("version", ""), value.get("release") or "")
            provides.add(package)
        elif kind == "olm.gvk":
            provides.add(_api(value))
        elif kind == "olm.package.required":
            requires.add(value.get("packageName", ""))
        elif kind == "olm.gvk.required":
            requires.add(_api(value))
        elif kind == "olm.constraint":
            requires.update(_constraint_needs(value))
    return Bundle(
        name,
        package,
        version,
        provides=frozenset(provides),
        requires=frozenset(requires - {""}),
        max_openshift=frozenset(maxima),
    )


def _constraint_needs(constraint: RawObject) -> Iterator[str]:
    """`not` asks for nothing, and what a CEL rule asks for cannot be told without running it."""
    if package := constraint.get("package"):
        yield package.get("packageName", "")
    if gvk := constraint.get("gvk"):
        yield _api(gvk)
    for compound in ("all", "any"):
        for inner in (constraint.get(compound) or {}).get("constraints") or ():
            yield from _constraint_needs(inner)


def _api(description: RawObject) -> str:
    group = description.get("group") or description.get("name", "").partition(".")[2]
    return f"{group}/{description.get('version')}/{description.get('kind')}"


def _merged(first: Bundle, second: Bundle) -> Bundle:
    return Bundle(
        name=first.name,
        package=first.package or second.package,
        version=first.version or second.version,
        replaces=first.replaces or second.replaces,
        catalog=first.catalog or second.catalog,
        provides=first.provides | second.provides,
        requires=first.requires | second.requires,
        max_openshift=first.max_openshift | second.max_openshift,
    )


def json_object(text: Any, parse_float: Callable[[str], Any] | None = None) -> RawObject:
    """What cannot be read tells nothing, and a CSV of which nothing is known is approved only by its name."""
    try:
        decoded = json.loads(text, parse_float=parse_float)
    except (TypeError, ValueError, RecursionError):
        return {}
    return decoded if isinstance(decoded, dict) else {}
