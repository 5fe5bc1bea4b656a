"""Manifests as data whose every scalar is text, and knows its place if that is where it was written."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from wavegate.formats.yamldoc import Node, typed_scalar
from wavegate.gitops import shipped
from wavegate.kube.resources import NAME_PATTERN
from wavegate.rules import marks

OLM_GROUP = "operators.coreos.com"
SUBSCRIPTION_API = f"{OLM_GROUP}/v1alpha1"
BUILT_IN_GROUPS = {
    "openshift-operators": "global-operators",
    "openshift-monitoring": "openshift-cluster-monitoring",
    "operators": "global-operators",
}
"""By namespace. The last is upstream OLM's, and on OpenShift a name like any other."""
UNKNOWN = "onlytheclusterknows"
"""Stands for a value that git does not have, such as an ApplicationSet's parameter. Any name may hold it."""

# The annotations by which a repository tells the offline commands what it wants.
IGNORE = "wavegate/ignore"
VERSIONS = "wavegate/versions"
FOLLOWS = "wavegate/follows"
DEAD_END = "dead-end"
"""The finding to ignore, in order to let bump give up a route."""

T = TypeVar("T")

_ANY_NAMESPACE = None

Addresses = Callable[[T], Iterable[tuple[Hashable, str]]]
"""Gives each key under which an item is found, with the namespace that goes with it."""


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Gap(NamedTuple):
    """Something that may bear on an operator, and was not read."""

    place: Place
    what: str


class Text(str):
    # A large repository holds hundreds of thousands of these, and a dict for each would be most of its memory.
    __slots__ = ("is_typed", "key", "place")
    place: Place | None
    """None in a build's output."""
    key: str
    is_typed: bool
    """Whether YAML reads it as a number or a boolean."""


def placed(text: str, place: Place | None, key: str = "", *, is_typed: bool = False) -> Text:
    value = Text(text)
    value.place, value.key, value.is_typed = place, key, is_typed
    return value


def is_number(value: object) -> bool:
    """Or a boolean."""
    return isinstance(value, Text) and value.is_typed


def place_of(value: object, otherwise: Place) -> Place:
    return (value.place if isinstance(value, Text) else None) or otherwise


def data_of(node: Node, key: str = "", *, last_key_wins: bool = False, has_place: bool = True) -> Any:
    def convert(inner: Node, own: str) -> Any:
        if inner.is_mapping:
            return {name: convert(each, name) for name, each in inner.mapping(last_key_wins=last_key_wins).items()}
        if inner.is_list:
            return [convert(each, own) for each in inner.items()]
        place = Place(inner.origin, inner.line) if has_place else None
        return None if inner.is_null else placed(inner.text(), place, own, is_typed=inner.is_typed)

    return convert(node, key)


def typed(data: Any) -> Any:
    """Give the data with its numbers and booleans back."""
    if isinstance(data, dict):
        return {key: typed(each) for key, each in data.items()}
    if isinstance(data, list):
        return list(map(typed, data))
    return typed_scalar(data) if is_number(data) else data


def merged(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: merged(base.get(key), value) for key, value in patch.items()}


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


def has_labels(selector: Any, labels: dict[str, Any]) -> bool:
    """Say whether a Kubernetes label selector, as in a NetworkPolicy, selects these labels."""
    for each in list_at(selector, "matchExpressions"):
        key, operator = text_at(each, "key"), text_at(each, "operator")
        found = labels.get(key) in texts_at(each, "values") if operator in ("In", "NotIn") else key in labels
        if found != (operator in ("In", "Exists")):
            return False
    return all(labels.get(key) == value for key, value in mapping_at(selector, "matchLabels").items())


class Manifest(NamedTuple):
    data: dict[str, Any]
    """Shared between builds, so never changed in place."""
    place: Place
    source: "Manifest | None" = None
    """The object as its file has it, if kustomize built it from one of the user's."""
    search: Callable[[str, str], Text | None] | None = None
    """Finds a value and its key in its root's patches and values."""

    @property
    def kind(self) -> str:
        return text_at(self.data, "kind")

    @property
    def name(self) -> str:
        return text_at(self.data, "metadata", "name")

    @property
    def names(self) -> set[str]:
        """As it is built, and as its file has it."""
        return {self.name, (self.source or self).name}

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

    @property
    def is_from_kustomization(self) -> bool:
        """What a component or a generator makes is placed at the line that lists it."""
        return self.place.file.lower().rpartition("/")[2].startswith("kustomization")

    def written(self, value: object) -> Text | None:
        """Find one of its values as it is written. An overlay may set the very pin that the base has."""
        if not isinstance(value, Text):
            return None
        if self.search and value and (value.place is None or value.key == "startingCSV"):
            return self.search(value, value.key) or value
        return value

    def at(self, value: object) -> Place:
        """Say where one of this object's values was written, or else where the object starts."""
        return place_of(self.written(value), self.place)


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


def manifests_in(documents: list[Node], *, is_built: bool = False) -> list[Manifest]:
    """Read the documents that have a kind and an apiVersion. A repeated key is an error, unless Helm let it through."""
    found = []
    for node in objects_in(documents):
        if {"kind", "apiVersion"} <= {key for key, _ in node.pairs()}:
            fields = node.mapping(last_key_wins=is_built)
            # A schema is most of a repository's bytes, and no rule reads it.
            if fields["kind"].text() == "CustomResourceDefinition":
                fields.pop("spec", None)
            data = {
                key: data_of(each, key, last_key_wins=is_built, has_place=not is_built) for key, each in fields.items()
            }
            found.append(Manifest(data, Place(node.origin, node.line)))
    return found


def is_valid_name(text: str) -> bool:
    """Say whether the API server would let an object, such as a CSV, have this name."""
    return bool(re.fullmatch(NAME_PATTERN, text)) and not re.search(r"\.[-.]|-\.", text)


def may_share_namespace(left: str, right: str) -> bool:
    """An object with none goes to the Application's destination, which could be any."""
    return left == right or not left or not right


def _by_name(manifest: Manifest) -> list[tuple[tuple[str, str], str]]:
    return [((manifest.kind, manifest.name), manifest.namespace)]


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
    """List the objects of a kind that have this name, and may be in this namespace."""
    return [
        each
        for each in candidates(manifests, _by_name, [(kind, name)], namespace)
        if each.kind == kind and each.name == name and may_share_namespace(each.namespace, namespace)
    ]


def find(manifests: list[Manifest], kind: str, name: str, namespace: str) -> Manifest | None:
    near = named(manifests, kind, name, namespace)
    return min(near, key=lambda each: each.namespace != namespace, default=None)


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


def ignored_on(manifest: Manifest) -> dict[str, str]:
    """Give the reason for each finding that is set aside."""
    lines = (each.partition(":") for each in manifest.annotation(IGNORE).splitlines() if each.strip())
    return {name.strip(): reason.strip() for names, _, reason in lines for name in names.split(",")}


class Indexed(list[T]):
    """A list that is no longer changed, and so can keep what `candidates` has learnt about it.

    Otherwise a root of a thousand applications would be searched once for each.
    """

    def __init__(self, items: Iterable[T]) -> None:
        super().__init__(items)
        self.positions: dict[Addresses[T], dict[Hashable, list[int]]] = {}


def candidates(items: list[T], addresses: Addresses[T], keys: Iterable[Hashable], *namespaces: str) -> list[T]:
    """Narrow a list, in its order, to the items that have one of the keys and may be in one of the namespaces.

    An empty namespace could be any. A plain list comes back whole, so the caller must still test each item.
    """
    if not isinstance(items, Indexed):
        return items
    if addresses not in items.positions:
        made = items.positions[addresses] = {}
        for position, item in enumerate(items):
            for key, namespace in addresses(item):
                made.setdefault((key, namespace), []).append(position)
                made.setdefault((key, _ANY_NAMESPACE), []).append(position)
    positions = items.positions[addresses]
    spaces = (_ANY_NAMESPACE,) if "" in namespaces else ("", *namespaces)
    found = {each for key in keys for space in spaces for each in positions.get((key, space), ())}
    return [items[each] for each in sorted(found)]
