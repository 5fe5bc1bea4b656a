"""Manifests as data whose every scalar is text that knows its place, so that a patched value points at the patch."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from wavegate.formats.yamldoc import Node
from wavegate.gitops import shipped
from wavegate.gitops.model.index import candidates
from wavegate.kube.resources import NAME_PATTERN
from wavegate.rules import marks

OLM_GROUP = "operators.coreos.com"


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Text(str):
    # A large repository holds hundreds of thousands of these, and a dict for each would be most of its memory.
    __slots__ = ("place",)
    place: Place


def placed(text: str, place: Place) -> Text:
    value = Text(text)
    value.place = place
    return value


def place_of(value: object, otherwise: Place) -> Place:
    return value.place if isinstance(value, Text) else otherwise


def data_of(node: Node, place: Place | None = None) -> Any:
    """Turn a node into data. For YAML that is itself a value in another file, `place` stands for every line."""
    if node.is_mapping:
        return {key: data_of(each, place) for key, each in node.mapping().items()}
    if node.is_list:
        return [data_of(each, place) for each in node.items()]
    return None if node.is_null else placed(node.text(), place or Place(node.origin, node.line))


def relocated(data: Any, move: Callable[[Place], Place]) -> Any:
    """Copy some data, with `move` applied to the place of each of its scalars."""
    if isinstance(data, dict):
        return {key: relocated(each, move) for key, each in data.items()}
    if isinstance(data, list):
        return [relocated(each, move) for each in data]
    return placed(data, move(data.place)) if isinstance(data, Text) else data


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def text_at(data: Any, *keys: str) -> str:
    return value if isinstance(value := dig(data, *keys), str) else ""


def list_at(data: Any, *keys: str) -> list[Any]:
    return value if isinstance(value := dig(data, *keys), list) else []


def texts_at(data: Any, *keys: str) -> list[str]:
    return [each for each in list_at(data, *keys) if isinstance(each, str)]


def mapping_at(data: Any, *keys: str) -> dict[str, Any]:
    return value if isinstance(value := dig(data, *keys), dict) else {}


def every_text(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from every_text(each)


class Manifest(NamedTuple):
    data: dict[str, Any]
    """Shared between builds, so never changed in place."""
    place: Place
    former_names: tuple[str, ...] = ()
    """Patches and references still find it by these."""
    former_namespaces: tuple[str, ...] = ()
    doubts: tuple[Place, ...] = ()
    """The parts of kustomizations that were not evaluated, and could have changed it."""
    image_fields: tuple[tuple[str, str], ...] = ()
    """The kinds and paths that `configurations` add to `images`, for this object and all that are built with it."""

    @property
    def kind(self) -> str:
        return text_at(self.data, "kind")

    @property
    def name(self) -> str:
        return text_at(self.data, "metadata", "name")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.former_names)

    @property
    def namespace(self) -> str:
        return text_at(self.data, "metadata", "namespace")

    @property
    def title(self) -> str:
        name = self.name or text_at(self.data, "metadata", "generateName")
        return f"{self.kind} {self.namespace}/{name}" if self.namespace else f"{self.kind} {name}"

    def is_olm(self, kind: str) -> bool:
        """Check the API group as well as the kind, as Knative and others have Subscriptions too."""
        return self.kind == kind and text_at(self.data, "apiVersion").startswith(f"{OLM_GROUP}/")

    @property
    def has_our_labels(self) -> bool:
        return shipped.LABELS.items() <= mapping_at(self.data, "metadata", "labels").items()

    def annotation(self, key: str) -> str:
        return text_at(self.data, "metadata", "annotations", key)

    def at(self, value: object) -> Place:
        """Say where one of this object's values was written, or else where the object starts."""
        return place_of(value, self.place)

    def changed(self, data: dict[str, Any]) -> "Manifest":
        new = self._replace(data=data)
        if new.name != self.name:
            new = new._replace(former_names=self.names)
        if new.namespace != self.namespace:
            new = new._replace(former_namespaces=(*self.former_namespaces, self.namespace))
        return new


def objects_in(documents: list[Node]) -> list[Node]:
    """Return the documents that are mappings, with each list and each Kubernetes List replaced by its items."""
    found = []
    for node in documents:
        if node.is_list:
            found += objects_in(node.items())
        elif node.is_mapping:
            fields = dict(node.pairs())
            if "items" in fields and fields["items"].is_list and node["kind"].text().endswith("List"):
                found += objects_in(fields["items"].items())
            else:
                found.append(node)
    return found


def manifests_in(documents: list[Node]) -> list[Manifest]:
    """Read the documents that have a kind and an apiVersion. A repeated key in one of them is an error."""
    found = []
    for node in objects_in(documents):
        if {"kind", "apiVersion"} <= {key for key, _ in node.pairs()}:
            # A schema is most of a repository's bytes, and no rule reads it.
            unread = ("spec",) if node["kind"].text() == "CustomResourceDefinition" else ()
            data = {key: data_of(each) for key, each in node.mapping().items() if key not in unread}
            found.append(Manifest(data, Place(node.origin, node.line)))
    return found


def is_valid_name(text: str) -> bool:
    """Say whether the API server would let an object, such as a CSV, have this name."""
    return bool(re.fullmatch(NAME_PATTERN, text)) and not re.search(r"\.[-.]|-\.", text)


def may_share_namespace(left: str, right: str) -> bool:
    """An object with none goes to the Application's destination, which could be any."""
    return left == right or not left or not right


def _by_name(manifest: Manifest) -> list[tuple[tuple[str, str], str]]:
    return [((manifest.kind, name), manifest.namespace) for name in manifest.names]


def _by_kind(manifest: Manifest) -> list[tuple[str, str]]:
    return [(manifest.kind, manifest.namespace)]


def of_kind(manifests: list[Manifest], kind: str, *namespaces: str) -> list[Manifest]:
    """List the objects of a kind that may be in one of these namespaces."""
    return [
        each
        for each in candidates(manifests, _by_kind, [kind], *namespaces)
        if each.kind == kind and any(may_share_namespace(each.namespace, one) for one in namespaces)
    ]


def named(manifests: list[Manifest], kind: str, name: str, namespace: str) -> list[Manifest]:
    """List the objects of a kind that have or had this name, and may be in this namespace."""
    return [
        each
        for each in candidates(manifests, _by_name, [(kind, name)], namespace)
        if each.kind == kind and name in each.names and may_share_namespace(each.namespace, namespace)
    ]


def find(manifests: list[Manifest], kind: str, name: str, namespace: str) -> Manifest | None:
    near = named(manifests, kind, name, namespace)
    return min(near, key=lambda each: (each.namespace != namespace, each.name != name), default=None)


def subscriptions_in(manifests: list[Manifest]) -> list[Manifest]:
    return [each for each in manifests if each.is_olm("Subscription")]


def pin_of(subscription: Manifest) -> str:
    return text_at(subscription.data, "spec", "startingCSV")


def is_marked_hooked(subscription: Manifest) -> bool:
    return subscription.annotation(marks.HOOKED) == "true"


def marks_for(image: str) -> str:
    """Give the annotations of a Subscription whose hook has this image, as YAML to paste."""
    return f'{{{marks.HOOKED}: "true", {marks.IMAGE}: "{image}"}}'


def is_manual(subscription: Manifest) -> bool:
    return text_at(subscription.data, "spec", "installPlanApproval") == "Manual"
