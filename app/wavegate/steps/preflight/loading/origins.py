"""Where specs come from: files, folders, stdin, the cluster and URLs."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.core.wording import Wording
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.kube.resources import RawObject, values_of
from wavegate.steps.preflight.loading import documents
from wavegate.steps.preflight.model.builtin_kinds import GET_CONFIG_MAP, GET_SECRET

_HELM_OBJECT = r"\.Values|[\s{($]\.(?:Capabilities|Chart|Release|Template)\.[A-Z]"
_IN_CLUSTER = {"secret": GET_SECRET, "configmap": GET_CONFIG_MAP}


class Origins(NamedTuple):
    arguments: Sequence[str] = ()
    discover: bool = False
    follow_uri: bool = False
    values_files: Sequence[str] = ()
    assignments: Sequence[str] = ()
    wording: Wording = Wording()


class Loader:
    """`cluster` gives a client and a namespace, and is called only if a spec is to come from there."""

    def __init__(self, origins: Origins, cluster: Callable[[], tuple[Client, str]]) -> None:
        self._origins = origins
        self._cluster = cluster
        self._seen: set[str] = set()

    def load(self) -> list[Node]:
        """Every argument must yield a spec: one that yields none is a check that someone believes is running."""
        specs: list[Node] = []
        # In troubleshoot's order.
        for argument in sorted(self._origins.arguments, key=_is_url):
            if (found := self._load(argument)) == []:
                raise UsageError(f"{argument.partition('?')[0]}: holds no troubleshoot.sh Preflight spec")
            specs += found or ()
        if self._origins.discover:
            specs += self._discover()
        if not specs:
            raise UsageError("no spec was given or found; name a file, a folder, -, a URL or secret/NAMESPACE/NAME")
        return [replacement for spec in specs for replacement in self._following_uri(spec)]

    def _load(self, argument: str) -> list[Node] | None:
        """Return the specs that an argument names, or None if they have been loaded already."""
        if argument == inputs.STDIN:
            return documents.specs_in(inputs.read_stdin(), "stdin") if self._is_new(argument) else None
        if _is_url(argument):
            from wavegate.steps.preflight.loading.remote import download

            return documents.specs_in(download(argument), argument.partition("?")[0])
        if argument.partition("/")[0] in _IN_CLUSTER and not os.path.lexists(argument):
            return self._load_object(argument)
        return self._load_folder(argument) if os.path.isdir(argument) else self._load_file(argument)

    def _load_folder(self, folder: str) -> list[Node] | None:
        loaded = []
        for path in inputs.files_below(folder):
            # The keys of a mounted Secret or ConfigMap often have no suffix.
            if inputs.is_yaml_or_json(path) or not os.path.splitext(path)[1]:
                loaded.append(self._load_file(path))
            else:
                log.warning(f"{path}: skipped, as it is not named .yaml, .yml or .json")
        specs = [spec for found in loaded for spec in found or ()]
        return None if None in loaded and not specs else specs

    def _load_file(self, path: str) -> list[Node] | None:
        if not self._is_new(os.path.realpath(path)):
            return None
        specs = documents.specs_in(self._rendered(inputs.read_file(path), path), path)
        if not specs:
            log.info(f"{path}: no Preflight spec in this file")
        return specs

    def _rendered(self, content: bytes, path: str) -> bytes:
        """A v1beta3 file is a Helm template, unless its only actions are those of its messages."""
        text = inputs.decode(content, path)
        given = bool(self._origins.values_files or self._origins.assignments)
        if "troubleshoot.sh/v1beta3" not in text or "{{" not in text or not (given or re.search(_HELM_OBJECT, text)):
            return content
        if not given and ".Values" in text:
            name = self._origins.wording.name
            raise UsageError(f"{path}: this v1beta3 spec is a template; give it {name('values')} or {name('set')}")
        from wavegate.steps.preflight.loading import values

        return values.render_spec(content, path, self._origins.values_files, self._origins.assignments)

    def _load_object(self, argument: str) -> list[Node] | None:
        kind, *parts = argument.split("/")
        if len(parts) not in (2, 3) or not all(parts):
            raise UsageError(f"{argument}: write {kind}/NAMESPACE/NAME, or {kind}/NAMESPACE/NAME/KEY")
        if not self._is_new(argument):
            return None
        try:
            raw = self._cluster()[0].get(_IN_CLUSTER[kind], parts[0], parts[1])
        except (ForbiddenError, NotFoundError) as error:
            raise UsageError(f"{argument}: {error}") from error
        stored = _stored(kind, raw)
        if missing := set(parts[2:]) - stored.keys():
            raise UsageError(f"{argument}: there is no key {missing.pop()}, only: {', '.join(stored) or 'none'}")
        origin = "/".join((kind, *parts[:2]))
        for key in [key for key, content in stored.items() if not _may_hold_a_spec(content)]:
            if key not in parts[2:] and "preflight" not in key:
                log.info(f"{origin}/{key}: no Preflight spec under this key")
                del stored[key]
        return [
            spec for key in parts[2:] or sorted(stored) for spec in documents.specs_in(stored[key], f"{origin}/{key}")
        ]

    def _discover(self) -> Iterator[Node]:
        client, namespace = self._cluster()
        for kind, get in _IN_CLUSTER.items():
            for label in documents.LABELS:
                query = Query(get._replace(verbs=("list",)), namespace, labels=f"{label}=preflight")
                try:
                    found = client.list(query, lambda raw: raw).items
                except ForbiddenError as error:
                    raise UsageError(f"cannot look for specs: {error}") from error
                for raw in found:
                    if self._is_new(origin := f"{kind}/{namespace}/{raw['metadata']['name']}"):
                        yield from documents.unwrap(_stored(kind, raw), origin, labelled=True)

    def _following_uri(self, spec: Node) -> list[Node]:
        uri = spec["spec"]["uri"]
        if not uri.text():
            return [spec]
        if not self._origins.follow_uri:
            setting = self._origins.wording.name("follow-uri")
            log.warning(f"{uri.place}: not followed without {setting}; the spec is run as written")
            return [spec]
        if not _is_url(uri.text()) or not (found := self._load(uri.text())):
            raise uri.error("does not lead to a Preflight spec")
        return found[:1]

    def _is_new(self, identity: str) -> bool:
        is_new = identity not in self._seen
        self._seen.add(identity)
        return is_new


def _is_url(argument: str) -> bool:
    return argument.startswith(("http://", "https://", "oci://"))


def _stored(kind: str, raw: RawObject) -> dict[str, bytes]:
    return values_of(raw, encoded=kind == "secret")


def _may_hold_a_spec(content: bytes) -> bool:
    """Search the bytes, so that a spec which cannot be decoded is an error, while a binary file beside it is not."""
    return b"troubleshoot" in content or "troubleshoot".encode("utf-16-le") in content
