"""kustomize's selectors, patches and replacements, on plain data. What is not understood raises ValueError."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from wavegate.formats import go_regexp
from wavegate.gitops.model.manifests import Manifest, dig, list_at, mapping_at, place_of, placed, text_at, texts_at

_MERGE_KEYS = {
    "containers": "name",
    "initContainers": "name",
    "env": "name",
    "volumes": "name",
    "imagePullSecrets": "name",
    "volumeMounts": "mountPath",
}
_REMOVED = object()


def selects(selector: Any, manifest: Manifest) -> bool:
    if not isinstance(selector, dict):
        return True
    # The kind rules out most, and this is asked of every object for every patch.
    if (kind := text_at(selector, "kind")) and not _matches(kind, manifest.kind):
        return False
    for key in ("group", "version", "name", "namespace"):
        pattern = text_at(selector, key)
        if pattern and not any(_matches(pattern, each) for each in _values_of(key, manifest)):
            return False
    for key, field in (("labelSelector", "labels"), ("annotationSelector", "annotations")):
        if key in selector and not _satisfies(text_at(selector, key), mapping_at(manifest.data, "metadata", field)):
            return False
    return True


def _values_of(key: str, manifest: Manifest) -> Sequence[str]:
    if key == "name":
        return manifest.names
    if key == "namespace":
        return [each or "default" for each in (manifest.namespace, *manifest.former_namespaces)]
    group, _, version = text_at(manifest.data, "apiVersion").rpartition("/")
    return [group if key == "group" else version]


@cache
def _is_literal(pattern: str) -> bool:
    return re.escape(pattern).replace("\\-", "-") == pattern


def _matches(pattern: str, value: str) -> bool:
    if _is_literal(pattern):
        return pattern == value
    try:
        return bool(go_regexp.compile_pattern(str(pattern)).fullmatch(str(value).encode(errors="replace")))
    except go_regexp.PatternError as error:
        raise ValueError(f"{pattern!r} is not a regular expression") from error


def _satisfies(selector: str, labels: dict[str, Any]) -> bool:
    for term in re.findall(r"(?:[^,(]|\([^)]*\))+", selector):
        match = re.fullmatch(r"(!?)([-\w./]+)(?:\s*(==?|!=|\sin\b|\snotin\b)\s*\(?([^()]*)\)?)?", term.strip())
        if match is None:
            raise ValueError(f"the selector {term!r} is not understood")
        negated, key, operator, values = match.groups()
        found = labels.get(key) in [each.strip() for each in values.split(",")] if operator else key in labels
        if found == (bool(negated) or (operator or "").strip() in ("!=", "notin")):
            return False
    return True


def has_labels(selector: Any, labels: dict[str, Any]) -> bool:
    """Say whether a Kubernetes label selector, as in a NetworkPolicy, selects these labels."""
    for each in list_at(selector, "matchExpressions"):
        key, operator = text_at(each, "key"), text_at(each, "operator")
        found = labels.get(key) in texts_at(each, "values") if operator in ("In", "NotIn") else key in labels
        if found != (operator in ("In", "Exists")):
            return False
    return all(labels.get(key) == value for key, value in mapping_at(selector, "matchLabels").items())


def merged(base: Any, patch: Any, key: str = "", *, by_key: bool = True) -> Any:
    """Apply a strategic-merge patch. Without `by_key`, as for a custom resource, lists are replaced whole."""
    if isinstance(patch, dict):
        result = dict(base) if isinstance(base, dict) and patch.get("$patch") != "replace" else {}
        for name, value in patch.items():
            if value is None or dig(value, "$patch") == "delete":
                result.pop(name, None)
            elif not name.startswith("$"):
                result[name] = merged(result.get(name), value, name, by_key=by_key)
        return result
    if not (by_key and isinstance(patch, list) and isinstance(base, list) and key in _MERGE_KEYS):
        return patch
    if {"$patch": "replace"} in patch:
        return [each for each in patch if each != {"$patch": "replace"}]
    old = {text_at(each, _MERGE_KEYS[key]): each for each in base}
    new = [(each, old.pop(text_at(each, _MERGE_KEYS[key]), None)) for each in patch]
    return [*(merged(before, each) for each, before in new if dig(each, "$patch") != "delete"), *old.values()]


def json_patched(data: Any, operations: list[Any], *, exact: bool) -> Any:
    """With `exact`, the data is known to be all that kustomize has, so a path that it lacks is an error."""
    for operation in operations:
        verb, path = text_at(operation, "op"), _pointer(text_at(operation, "path"))
        value = dig(operation, "value")
        if verb in ("copy", "move"):
            source = _pointer(text_at(operation, "from"))
            value = _value(data, source)
            data = _put(data, source, _REMOVED) if verb == "move" else data
        if verb in ("add", "copy", "move", "replace", "remove"):
            new = _REMOVED if verb == "remove" else value
            data = _put(data, path, new, insert=verb not in ("replace", "remove"), exact=exact)
        elif verb == "test":
            # Only text is compared, as a number may be spelt in several ways.
            if isinstance(value, str) and not value[:1].isdigit() and _value(data, path) != value:
                raise ValueError(f"its test of {'/'.join(path)} fails")
        else:
            raise ValueError(f"{verb!r} is not a JSON patch operation")
    return data


def _pointer(text: str) -> list[str]:
    if not text.startswith("/"):
        raise ValueError(f"{text!r} is not a path")
    return [part.replace("~1", "/").replace("~0", "~") for part in text.split("/")[1:]]


def _positions(items: list[Any], step: str) -> list[int]:
    if match := re.fullmatch(r"\[(.*?)=(.*)\]", step):
        return [index for index, each in enumerate(items) if (dig(each, match[1]) if match[1] else each) == match[2]]
    return [index for index in range(len(items)) if step in ("*", str(index))]


def _value(data: Any, path: list[str]) -> Any:
    for step in path:
        found = [data[index] for index in _positions(data, step)] if isinstance(data, list) else [dig(data, step)]
        if not found or (data := found[0]) is None:
            raise ValueError(f"there is no {'.'.join(path)}")
    return data


def _put(data: Any, path: list[str], value: Any, *, insert: bool = False, exact: bool = False) -> Any:
    *parents, last = path

    def change(parent: Any) -> Any:
        if isinstance(parent, dict):
            return {key: each for key, each in (parent | {last: value}).items() if each is not _REMOVED}
        index = len(parent) if isinstance(parent, list) and last == "-" else int(last) if last.isdecimal() else -1
        if not isinstance(parent, list) or index < 0 or index > len(parent) or (index == len(parent) and not insert):
            raise ValueError(f"there is no {'/'.join(path)}")
        rest = parent[index:] if insert else parent[index + 1 :]
        return [*parent[:index], *([] if value is _REMOVED else [value]), *rest]

    # kustomize keeps notes of its own in every object's annotations, so those are always there.
    create = parents == ["metadata", "annotations"] or not exact
    return updated(data, parents, lambda parent: change({} if parent is None else parent), create=create)


def updated(data: Any, path: list[str], change: Callable[[Any], Any], *, create: bool) -> Any:
    if not path:
        return change(data)
    step, *rest = path
    keyed = re.fullmatch(r"\[(.+?)=(.*)\]", step)
    if data is None and create:
        data = [] if keyed else {}
    if isinstance(data, list):
        if create and keyed and not _positions(data, step):
            data = [*data, {keyed[1]: keyed[2]}]
        if chosen := _positions(data, step):
            return [
                updated(each, rest, change, create=create) if at in chosen else each for at, each in enumerate(data)
            ]
    elif isinstance(data, dict) and (create or step in data):
        return data | {step: updated(data.get(step), rest, change, create=create)}
    raise ValueError(f"there is no {step}")


@cache
def _field_path(text: str) -> list[str]:
    steps = re.findall(r"\[[^\]]*\]|(?:\\\.|[^.])+", text)
    return [step.replace("\\.", ".") if "=" in step else step.strip("[]").replace("\\.", ".") for step in steps]


def replacement_source(replacement: Any, manifests: list[Manifest]) -> tuple[Manifest | None, Any]:
    if (literal := dig(replacement, "sourceValue")) is not None:
        return None, literal
    source = mapping_at(replacement, "source")
    found = [each for each in manifests if selects(source, each)]
    if len(found) != 1:
        raise ValueError(f"its source matches {len(found)} objects")
    value = _value(found[0].data, _field_path(text_at(source, "fieldPath") or "metadata.name"))
    if delimiter := text_at(source, "options", "delimiter"):
        value = _value(str(value).split(delimiter), [text_at(source, "options", "index") or "0"])
    return found[0], value


def is_target(target: Any, manifest: Manifest) -> bool:
    rejected = dig(target, "reject")
    return selects(dig(target, "select"), manifest) and not (
        isinstance(rejected, list) and any(selects(each, manifest) for each in rejected)
    )


def replaced(manifest: Manifest, target: Any, value: Any) -> Any:
    def change(old: Any) -> Any:
        if not (delimiter := text_at(target, "options", "delimiter")):
            return value
        parts, index = str(old or "").split(delimiter), int(text_at(target, "options", "index") or 0)
        parts = [value, *parts] if index < 0 else [*parts[:index], value, *parts[index + 1 :]]
        return placed(delimiter.join(map(str, parts)), place_of(value, manifest.place))

    data = manifest.data
    for path in texts_at(target, "fieldPaths") or ["metadata.name"]:
        data = updated(data, _field_path(path), change, create=text_at(target, "options", "create") == "true")
    return data
