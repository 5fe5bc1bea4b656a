"""Tells approver Jobs from others, and reads what their containers are given."""

import base64
import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from wavegate.gitops.model.manifests import Manifest, dig, find, list_at, mapping_at, text_at, texts_at

LONGEST_JOB_NAME = 63
PROGRAMS = ("wavegate", "preflight")


class Environment(NamedTuple):
    values: dict[str, str]
    unknown: list[str]
    """Variables, or whole sources of them, whose values are not in the input."""


class ConfigSource(NamedTuple):
    """A ConfigMap or a Secret that a pod reads."""

    kind: str
    name: str
    optional: bool


def pod_of(job: Manifest) -> dict[str, Any]:
    return mapping_at(job.data, "spec", "template", "spec")


def containers_of(manifest: Manifest) -> list[Any]:
    pod = pod_of(manifest) if manifest.kind == "Job" else {}
    return [*list_at(pod, "containers"), *list_at(pod, "initContainers")]


def words_of(container: Any) -> list[str]:
    return [*texts_at(container, "command"), *texts_at(container, "args")]


def wavegate_container(manifest: Manifest) -> Any:
    containers = containers_of(manifest)
    for container in containers:
        image = re.split("[:@]", posixpath.basename(text_at(container, "image")))[0]
        variables = [text_at(each, "name") for each in list_at(container, "env")]
        if "wavegate" in (image, text_at(container, "name")) or any(name.startswith("WAVEGATE_") for name in variables):
            return container
    return containers[0] if containers and manifest.has_our_labels else None


def image_of(job: Manifest) -> str:
    return text_at(wavegate_container(job), "image")


def repository_of(image: str) -> str:
    """Take off the tag and the digest. A colon before the last slash is a registry's port."""
    return re.sub(r":[^:/]*$", "", image.partition("@")[0])


def is_placeholder(image: str) -> bool:
    return repository_of(image) == "wavegate"


def expanded(text: str, values: Mapping[str, str]) -> str:
    """Expand $(NAME) as the kubelet does. Text with nothing to expand keeps its place."""
    return re.sub(r"\$\((\w+)\)", lambda found: values.get(found[1], found[0]), text) if "$(" in text else text


def environment_of(job: Manifest, container: Any, manifests: list[Manifest]) -> Environment:
    values: dict[str, str] = {}
    unknown = []
    for source in list_at(container, "envFrom"):
        if found := find(manifests, "ConfigMap", text_at(source, "configMapRef", "name"), job.namespace):
            values |= {
                text_at(source, "prefix") + key: text_at(found.data, "data", key)
                for key in mapping_at(found.data, "data")
            }
        else:
            unknown.append("envFrom")
    for variable in list_at(container, "env"):
        name, source = text_at(variable, "name"), dig(variable, "valueFrom")
        value = _referenced(source, job, manifests) if source else expanded(text_at(variable, "value"), values)
        if value is None:
            unknown.append(name)
        else:
            values[name] = value
    return Environment(values, unknown)


def _referenced(source: Any, job: Manifest, manifests: list[Manifest]) -> str | None:
    field = text_at(source, "fieldRef", "fieldPath")
    if field == "metadata.namespace":
        return job.namespace
    if match := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", field):
        return text_at(job.data, "spec", "template", "metadata", match[1], match[2])
    found = find(manifests, "ConfigMap", text_at(source, "configMapKeyRef", "name"), job.namespace)
    return text_at(found.data, "data", text_at(source, "configMapKeyRef", "key")) if found else None


def volume_source(volume: Any) -> tuple[str, str]:
    """Return the kind and name of the Secret or ConfigMap that a volume holds, or two empty strings."""
    # A projected volume's source has the second spelling.
    if name := text_at(volume, "secret", "secretName") or text_at(volume, "secret", "name"):
        return "Secret", name
    return ("ConfigMap", name) if (name := text_at(volume, "configMap", "name")) else ("", "")


def sources_of(job: Manifest) -> list[ConfigSource]:
    """List the ConfigMaps and Secrets that a Job reads, through its volumes or its variables."""
    volumes = list_at(pod_of(job), "volumes")
    holders = [*volumes, *(each for volume in volumes for each in list_at(volume, "projected", "sources"))]
    for container in containers_of(job):
        holders += [*list_at(container, "envFrom"), *(dig(each, "valueFrom") for each in list_at(container, "env"))]
    found = [
        ConfigSource(kind, name, text_at(reference, "optional").lower() == "true")
        for holder in holders
        for kind, key in (("ConfigMap", "configMap"), ("Secret", "secret"))
        for reference in (dig(holder, key + ending) for ending in ("", "Ref", "KeyRef"))
        if (name := text_at(reference, "secretName") or text_at(reference, "name"))
    ]
    return list(dict.fromkeys(found))


def contents_of(volume: Any, inside: str, job: Manifest, manifests: list[Manifest]) -> list[bytes]:
    """Return the contents of a volume's files at or below a path in it, or none if they are not in the input."""
    kind, name = volume_source(volume)
    if not kind or (found := find(manifests, kind, name, job.namespace)) is None:
        return []
    stored = {}
    for field, encoded in (("data", kind == "Secret"), ("binaryData", True), ("stringData", False)):
        for key in mapping_at(found.data, field):
            text = text_at(found.data, field, key)
            try:
                stored[key] = base64.b64decode(text) if encoded else text.encode()
            except ValueError:
                return []
    items = list_at(volume, "secret" if kind == "Secret" else "configMap", "items")
    keys = {text_at(each, "path"): text_at(each, "key") for each in items} or {key: key for key in stored}
    return [stored.get(key, b"") for path, key in keys.items() if not inside or f"{path}/".startswith(f"{inside}/")]


def mounted_at(path: str, job: Manifest, container: Any) -> list[tuple[Any, str]]:
    """List the volumes that supply a path or something below it, each with the path inside the volume."""
    volumes = {text_at(each, "name"): each for each in list_at(pod_of(job), "volumes")}
    path = posixpath.join(text_at(container, "workingDir") or "/", path)
    found = []
    for mount in list_at(container, "volumeMounts"):
        point, wanted = (posixpath.normpath(each) + "/" for each in (text_at(mount, "mountPath"), path))
        if wanted.startswith(point) or point.startswith(wanted):
            inside = posixpath.join(text_at(mount, "subPath"), wanted[len(point) :]).strip("/")
            found.append((volumes.get(text_at(mount, "name")), inside))
    return found


def mounted_file(path: str, job: Manifest, container: Any, manifests: list[Manifest]) -> str | None:
    for volume, inside in mounted_at(path, job, container):
        projected = list_at(volume, "projected", "sources")
        for source in (dig(each, "configMap") for each in (volume, *projected)):
            keys = {text_at(each, "path"): text_at(each, "key") for each in list_at(source, "items")}
            found = find(manifests, "ConfigMap", text_at(source, "name"), job.namespace)
            if found and (text := text_at(found.data, "data", keys.get(inside, "") if keys else inside)):
                return text
    return None


def account_of(job: Manifest) -> str:
    pod = pod_of(job)
    return text_at(pod, "serviceAccountName") or text_at(pod, "serviceAccount") or "default"
