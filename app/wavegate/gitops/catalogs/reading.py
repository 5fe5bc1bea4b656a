"""Reads file-based catalogs: an index image, a folder, a file, or the output of `opm render`."""

import base64
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from pathspec import PathSpec

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.text import shorten
from wavegate.formats import json_shapes, yamldoc
from wavegate.formats.semantic_version import parse_version
from wavegate.gitops.catalogs.packages import Catalog, CatalogPackage, Release
from wavegate.gitops.model.files import ignore_file
from wavegate.gitops.model.manifests import dig
from wavegate.kube.resources import NAME_PATTERN, RawObject
from wavegate.rules.upgrade_graph import Entry
from wavegate.steps.approve import bundles, parsing

IMAGE = "docker://"

_FOLDER_LABEL = "operators.operatorframework.io.index.configs.v1"
_IGNORE_FILE = ".indexignore"
_SHAPES = {
    "olm.package": {"name": str, "defaultChannel?": str},
    "olm.channel": {
        "package": str,
        "name": str,
        "entries": [{"name": str, "replaces?": str, "skips?": [str], "skipRange?": str}],
    },
    "olm.bundle": {"package": str, "name": str, "properties": [{"type": str}]},
    "olm.deprecations": {"package": str, "entries?": [{"message": str, "reference": {"schema": str, "name?": str}}]},
}
_CSV_SPEC = {"installModes?": [dict]}
_RANGE = {"packageName": str, "versionRange": str}
_CONSTRAINT = {"package?": _RANGE, "all?": {"constraints?": [dict]}}
_PROPERTY_SHAPES = {
    "olm.package": {"packageName": str, "version": str, "release?": str},
    "olm.package.required": _RANGE,
    "olm.constraint": _CONSTRAINT,
    "olm.csv.metadata": _CSV_SPEC,
    "olm.bundle.object": {"data?": str},
}

_CHUNK = 2**20
_SPACE = re.compile(r"\s*")
_DOCUMENT_START = re.compile(r"\n(?=---\s)")
_PLAIN_NAME = r""" *: +["']?([-\w.]+)["']? *\n"""
_PACKAGE = re.compile(rf"\npackage{_PLAIN_NAME}")
_PACKAGE_NAME = re.compile(rf"\nname{_PLAIN_NAME}")


def load(arguments: Sequence[str], packages: Collection[str]) -> dict[str, Catalog]:
    """Give them by source. Each argument is `[SOURCE=]PLACE`, and several for one source add up.

    Only the named packages are kept.
    """
    by_source: dict[str, Catalog] = {}
    for argument in dict.fromkeys(arguments):
        source, path = split_argument(argument)
        catalog = by_source.setdefault(source, Catalog({}, set()))
        read = Catalog(catalog.packages, set())
        for file in _files(_copy_of(path) if path.startswith(IMAGE) else path):
            _read_file(file, read, packages)
        for name in read.package_names & read.packages.keys():
            read.packages[name].is_from_image = path.startswith(IMAGE)
        if not read.package_names:
            raise UsageError(f"{path}: holds no catalog; expected documents such as `schema: olm.package`")
        catalog.package_names.update(read.package_names)
    for catalog in by_source.values():
        for package in catalog.packages.values():
            _check_is_whole(package)
    return by_source


def _copy_of(place: str) -> str:
    from wavegate.images import cache

    return cache.folder_of(place.removeprefix(IMAGE), _FOLDER_LABEL)


def bundle_documents(package: CatalogPackage, names: Collection[str]) -> dict[str, RawObject]:
    """Read these bundles again, whole. A pipe cannot be, and gives none."""
    found = {}
    for path in filter(os.path.isfile, {package.bundle_files.get(each, "") for each in names}):
        with inputs.text_stream(path) as (origin, stream):
            for _, data in _documents_of(stream, origin, package.name.__eq__):
                if data["schema"] == "olm.bundle" and data["package"] == package.name and data["name"] in names:
                    found[data["name"]] = data
    return found


def objects_of(document: RawObject) -> list[RawObject]:
    """Catalogs up to OpenShift 4.16 hold each manifest of a bundle whole, in base64."""
    values = (each["value"] for each in document.get("properties", ()) if each["type"] == "olm.bundle.object")
    return [bundles.json_object(base64.b64decode(each.get("data") or "")) for each in values]


def description_of(document: RawObject) -> RawObject:
    """Give what a bundle's CSV tells people: its `links`, `description` and `annotations`."""
    described = (each["value"] for each in document["properties"] if each["type"] == "olm.csv.metadata")
    csvs = (each for each in objects_of(document) if each.get("kind") == "ClusterServiceVersion")
    whole = (each["spec"] | {"annotations": dig(each, "metadata", "annotations")} for each in csvs)
    return next(described, None) or next(whole, {})


def check_stdin_is_read_once(paths: Sequence[str], catalogs: Sequence[str]) -> None:
    if [*set(paths), *(split_argument(each)[1] for each in catalogs)].count(inputs.STDIN) > 1:
        raise UsageError("stdin can be read only once; give a file or a folder in place of one -")


def split_argument(argument: str) -> tuple[str, str]:
    match = re.fullmatch(f"({NAME_PATTERN})=(.+)", argument)
    return (match[1], match[2]) if match and not os.path.exists(argument) else ("", argument)


def _files(path: str) -> Iterator[str]:
    """Like opm, take every file below a folder, whatever its name, unless an ignore file above it says not to."""
    if not os.path.isdir(path):
        yield path
        return
    ignores: dict[str, PathSpec[Any]] = {}
    for file in inputs.files_below(path):
        parts = os.path.relpath(file, path).split(os.sep)
        is_ignored = False
        for depth in range(len(parts)):
            folder = os.path.join(path, *parts[:depth])
            if folder not in ignores:
                ignores[folder] = ignore_file(os.path.join(folder, _IGNORE_FILE))
            verdict = ignores[folder].check_file("/".join(parts[depth:])).include
            is_ignored = is_ignored if verdict is None else verdict
        # Opening a pipe or a device would block.
        if not is_ignored and os.path.isfile(file):
            yield file


def _read_file(path: str, catalog: Catalog, packages: Collection[str]) -> None:
    def wants(package: str) -> bool:
        catalog.package_names.add(package)
        return package in packages

    with inputs.text_stream(path) as (origin, stream):
        for place, data in _documents_of(stream, origin, wants):
            if not (isinstance(data, dict) and isinstance(schema := data.get("schema"), str)):
                raise UsageError(
                    f"{place}: has no `schema`; if this is no part of the catalog, list it in {_IGNORE_FILE}"
                )
            name = data.get("name" if schema == "olm.package" else "package")
            if schema not in _SHAPES or (isinstance(name, str) and not wants(name)):
                continue
            try:
                json_shapes.check(data, _SHAPES[schema], schema)
                _add(package := catalog.packages.setdefault(str(name), CatalogPackage(str(name))), schema, data, place)
                if schema == "olm.bundle":
                    package.bundle_files[data["name"]] = path
            except ValueError as error:
                raise UsageError(f"{place}: {error}") from error


def _add(package: CatalogPackage, schema: str, data: RawObject, place: str) -> None:
    name = data.get("name", "")
    if (schema == "olm.channel" and name in package.channels) or (schema == "olm.bundle" and name in package.releases):
        raise ValueError(f"package {package.name} has {name} twice; give each catalog its own SOURCE=")
    if schema == "olm.package":
        package.default_channel = data.get("defaultChannel") or ""
    elif schema == "olm.channel":
        package.channel_places[name] = place
        package.channels[name] = [
            Entry(each["name"], each.get("replaces") or "", tuple(each.get("skips") or ()), each.get("skipRange") or "")
            for each in data["entries"]
        ]
    elif schema == "olm.bundle":
        package.releases[name] = _release(name, data["properties"])
        if any(each["type"] == "olm.deprecated" for each in data["properties"]):
            package.withdrawn.add(name)
    else:
        for each in data.get("entries") or ():
            _deprecate(package, each["reference"], shorten(each["message"].strip()) or "no reason given")


def _deprecate(package: CatalogPackage, reference: RawObject, message: str) -> None:
    if reference["schema"] == "olm.package":
        package.deprecation = message
    elif reference["schema"] == "olm.channel":
        package.channel_deprecations[reference.get("name") or ""] = message
    else:
        package.release_deprecations[reference.get("name") or ""] = message


def _release(name: str, properties: list[RawObject]) -> Release:
    values: dict[str, list[Any]] = {}
    for each in properties:
        if shape := _PROPERTY_SHAPES.get(each["type"]):
            json_shapes.check(each.get("value"), shape, f"{each['type']} of {name}")
        values.setdefault(each["type"], []).append(each.get("value"))
    bundle = bundles.of_properties(name, properties)
    if (version := parse_version(bundle.version)) is None:
        raise ValueError(f"bundle {name} has no olm.package property with a version")
    described = values.get("olm.csv.metadata") or [_csv_spec(name, values.get("olm.bundle.object", []))]
    required = [*values.get("olm.package.required", []), *_packages_in(values.get("olm.constraint", []))]
    ranges = tuple((each["packageName"], each["versionRange"]) for each in required)
    return Release(bundle, version, parsing.needs(described[0]), ranges)


def _packages_in(constraints: list[RawObject]) -> Iterator[RawObject]:
    """Give the ranges that must hold, whatever else does."""
    for each in constraints:
        json_shapes.check(each, _CONSTRAINT, "olm.constraint")
        if package := each.get("package"):
            yield package
        yield from _packages_in((each.get("all") or {}).get("constraints") or [])


def _csv_spec(name: str, objects: list[RawObject]) -> RawObject:
    for each in objects:
        data = base64.b64decode(each.get("data") or "")
        manifest = bundles.json_object(data) if b"ClusterServiceVersion" in data else {}
        if manifest.get("kind") == "ClusterServiceVersion":
            json_shapes.check(manifest, {"spec": _CSV_SPEC}, f"the CSV of {name}")
            spec: RawObject = manifest["spec"]
            return spec
    return {}


def _check_is_whole(package: CatalogPackage) -> None:
    if not package.channels:
        raise UsageError(f"package {package.name} has no channel in the catalog; give the whole catalog")
    for channel, place in package.channel_places.items():
        for name in (each.name for each in package.channels[channel]):
            if name not in package.releases:
                raise UsageError(f"{place}: channel {channel} lists {name}, but the catalog has no such bundle")


class _CatalogDocument(NamedTuple):
    place: str
    data: Any


def _documents_of(stream: TextIO, origin: str, wants: Callable[[str], bool]) -> Iterator[_CatalogDocument]:
    """Read a file a piece at a time, as a whole catalog is tens of megabytes.

    As for opm, a file that starts with a brace is JSON. A YAML document of a package that `wants` turns down is
    passed over unparsed, which is most of the speed.
    """
    start = stream.read(_CHUNK)
    if start.lstrip().startswith("{"):
        return _json_documents(stream, start, origin)
    return _yaml_documents(stream, start, origin, wants)


def _check_size(size: int, place: str) -> None:
    if size > inputs.MAX_BYTES:
        raise UsageError(f"{place}: a document is larger than the limit of {inputs.MAX_BYTES // 2**20} MiB")


def _more(stream: TextIO, text: str, place: str) -> str:
    _check_size(len(text), place)
    # As much again, so that a long document is not gone over many times.
    return stream.read(max(_CHUNK, len(text)))


def _json_documents(stream: TextIO, text: str, origin: str) -> Iterator[_CatalogDocument]:
    # An unquoted 4.10 is not 4.1.
    decoder = json.JSONDecoder(parse_float=str)
    line, position = 1, 0
    while True:
        start = space.end() if (space := _SPACE.match(text, position)) else position
        line += text.count("\n", position, start)
        try:
            data, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # An error on the last line that has been read may only mean that the rest is still to come.
            is_cut_off = text.find("\n", error.pos) < 0
            if more := is_cut_off and _more(stream, text[start:], f"{origin}:{line}"):
                text, position = text[start:] + more, 0
                continue
            if start == len(text):
                return
            line += text.count("\n", start, error.pos)
            raise UsageError(f"{origin}:{line}: not valid JSON: {error.msg.removesuffix(' at')}") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{origin}:{line}: a number is too long, or the nesting too deep") from error
        _check_size(position - start, f"{origin}:{line}")
        yield _CatalogDocument(f"{origin}:{line}", data)
        line += text.count("\n", start, position)


def _yaml_documents(stream: TextIO, text: str, origin: str, wants: Callable[[str], bool]) -> Iterator[_CatalogDocument]:
    line = 1
    while text:
        *whole, text = _DOCUMENT_START.split(text)
        if more := _more(stream, text, f"{origin}:{line}"):
            text += more
        else:
            whole, text = [*whole, text], ""
        for each in whole:
            if (package := _package_of(f"\n{each}\n")) is None or wants(package):
                yield from _parsed(each, origin, line)
            line += each.count("\n") + 1


def _package_of(document: str) -> str | None:
    """None unless it is plain to see. In a mapping at the top level, only a key can start a line."""
    is_package = "\nschema: olm.package\n" in document
    names = (_PACKAGE_NAME if is_package else _PACKAGE).findall(document)
    return str(names[0]) if len(names) == 1 else None


def _parsed(document: str, origin: str, first_line: int) -> list[_CatalogDocument]:
    data = f"{document}\n".encode()
    try:
        found = list(yamldoc.read_objects(data, origin, last_key_wins=True))
    except UsageError:
        # Once more in its place, for the line that the error names.
        list(yamldoc.read_objects(b"\n" * (first_line - 1) + data, origin, last_key_wins=True))
        raise
    return [_CatalogDocument(f"{origin}:{first_line + line - 1}", each) for line, each in found]
