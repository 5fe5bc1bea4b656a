"""What a cluster runs, as manifests that would change nothing there. Nothing here writes to it."""

import re
from typing import Any, NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.text import listing, passwords_in, redact
from wavegate.gitops.adding.checkout import MONITORING, group_object, namespace_object, subscription_object
from wavegate.gitops.model.manifests import BUILT_IN_GROUPS, dig, mapping_at
from wavegate.gitops.shipped import MANAGED_BY
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import NotFoundError
from wavegate.kube.resources import LAST_APPLIED, Permission, RawObject, Resource
from wavegate.steps.approve import bundles, parsing, permissions
from wavegate.steps.approve.decision.snapshot import Request, Snapshot, Subscription
from wavegate.steps.approve.lookups import CSV_PAGE_SIZE
from wavegate.steps.approve.observer import NOT_COPIED, no_olm

_NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get",))
_TRACKED = "argocd.argoproj.io/tracking-id"
_OTHER_OWNERS = {
    "include.release.openshift.io/": "OpenShift",
    "hive.openshift.io/managed": "OpenShift's managed service",
    "meta.helm.sh/release-name": "a Helm release",
}
"""By how a label or an annotation starts."""
_WORTH_KEEPING = (MANAGED_BY, MONITORING, "openshift.io/node-selector")
_SECRET_NAME = re.compile(r"(?i)pass(w|phrase|\b|_)|pwd|token|secret|credential|(api|\b|_)key(\b|_)|auth\b|license")
_NAMES_A_THING = re.compile(r"(?i)(name|namespace|path|file|dir|image|enabled?)$|^RELATED_IMAGE")
_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[a-z])(?=\S*[A-Z])[-\w+/=.]{20,}|[0-9a-f]{32,}|(?s:.*PRIVATE KEY.*)")


class Running(NamedTuple):
    live: Subscription
    namespace: RawObject
    group: RawObject | None
    """None if the cluster brings it."""
    subscription: RawObject
    withheld: str = ""
    """What is not in the manifest, as it may be secret."""
    why_no_file: str = ""
    """What speaks against declaring it, unless the repository does so already."""

    @property
    def home(self) -> str:
        return str(self.namespace["metadata"]["name"])

    @property
    def title(self) -> str:
        return f"Subscription {self.home}/{self.live.name}"


class Survey(NamedTuple):
    running: list[Running]
    left_out: list[Result]
    total: int


def read(client: Client, namespace: str) -> Survey:
    """The empty namespace stands for all."""
    try:
        listed = client.list(Query(permissions.SUBSCRIPTIONS, namespace), lambda raw: raw).items
    except NotFoundError as error:
        raise no_olm() from error
    found, left = [], []
    for home in sorted({each["metadata"]["namespace"] for each in listed}):
        subscriptions = [each for each in listed if each["metadata"]["namespace"] == home]
        groups = client.list(Query(permissions.OPERATOR_GROUPS, home), lambda raw: raw).items
        snapshot = _snapshot(client, home, subscriptions, groups)
        its_namespace = client.get(_NAMESPACES, "", home)
        for raw in subscriptions:
            live = snapshot.subscriptions[raw["metadata"]["name"]]
            title = f"Subscription {home}/{live.name}"
            if whose := _whose(live, raw):
                left.append(Result(Level.PASS, title, f"left out, as {whose}"))
            elif fault := _why_unsettled(snapshot, live):
                left.append(Result(Level.WARN, title, f"left out, as {fault}; mend that, and adopt it then"))
            else:
                found.append(_described(live, raw, its_namespace, groups[0]))
        if any(each.home == home for each in found):
            left += _held_up(snapshot, [each.live.name for each in found if each.home == home])
    return Survey(found, left, len(listed))


def _snapshot(client: Client, namespace: str, subscriptions: list[RawObject], groups: list[RawObject]) -> Snapshot:
    # In this order, a finished plan's CSVs are seen too.
    plans = client.list(Query(permissions.PLANS, namespace), parsing.plan).items
    csvs = client.list(Query(permissions.CSVS, namespace, labels=NOT_COPIED, page_size=CSV_PAGE_SIZE), parsing.csv)
    return Snapshot(
        namespace,
        Request(),
        subscriptions={each.name: each for each in map(parsing.subscription, subscriptions)},
        plans={each.name: each for each in plans},
        csvs={each.name: each for each in csvs.items if each},
        operator_groups=tuple(each["metadata"]["name"] for each in groups),
    )


def _held_up(snapshot: Snapshot, adopted: list[str]) -> list[Result]:
    """One Manual Subscription makes OLM ask for approval of every plan in its namespace."""
    others = (each for each in snapshot.subscriptions.values() if each.name not in adopted)
    why = f"it is Automatic, but its upgrades will wait for an approval once {listing(adopted, limit=3)} is Manual"
    return [
        Result(Level.WARN, f"Namespace {snapshot.namespace}", f"Subscription {each.name}: {why}")
        for each in others
        if not (each.manual or each.generated)
    ]


def _whose(live: Subscription, raw: RawObject) -> str:
    if live.generated:
        return "OLM installed it as a dependency, and keeps it up with what needs it"
    keys = [*mapping_at(raw, "metadata", "labels"), *mapping_at(raw, "metadata", "annotations")]
    owners = [owner for start, owner in _OTHER_OWNERS.items() if any(each.startswith(start) for each in keys)]
    owner = live.managed_by or next(iter(owners), "")
    return f"it belongs to {owner}" if owner else ""


def _why_unsettled(snapshot: Snapshot, live: Subscription) -> str:
    """Its first sync would not be green."""
    csv = snapshot.csvs.get(live.installed_csv)
    if live.deleting:
        return "it is being deleted"
    if len(snapshot.operator_groups) != 1:
        return f"its namespace has {len(snapshot.operator_groups)} OperatorGroups, not one"
    if csv is None:
        return "nothing is installed for it"
    if snapshot.has_successor(csv.name) or (
        live.current_csv != csv.name and snapshot.plan_installing(live.current_csv)
    ):
        return f"{csv.name} is being upgraded"
    return "" if csv.succeeded else f"{csv.name} is {csv.phase or 'not running'}"


def _described(live: Subscription, raw: RawObject, namespace: RawObject, group: RawObject) -> Running:
    home, config = namespace["metadata"]["name"], mapping_at(raw, "spec", "config")
    # An apply replaces a list whole, and leaves alone a key that it does not name.
    secret = {key: found for key, value in config.items() if (found := _secrets_in(value, key))}
    spec = {key: value for key, value in raw["spec"].items() if key != "config"}
    spec = {key: spec[key] for key in ("name", "channel") if key in spec} | spec
    if kept := {key: value for key, value in config.items() if key not in secret}:
        spec["config"] = kept
    withheld = why_no_file = ""
    if secret:
        names = listing(each for one in secret.values() for each in one)
        remedy = "move that to a Secret, with valueFrom or envFrom"
        withheld = f"spec.config.{listing(secret)} stays in the cluster alone, as {names} may be secret; {remedy}"
        if secret.keys() & mapping_at(_last_applied(raw), "spec", "config").keys():
            why_no_file = f"{names} in spec.config may be secret, and a sync without it would remove it; {remedy}"
    if application := mapping_at(raw, "metadata", "annotations").get(_TRACKED, "").partition(":")[0]:
        why_no_file = f"Application {application} deploys it from another repository"
    own = _metadata(namespace)
    is_built_in = BUILT_IN_GROUPS.get(home) == group["metadata"]["name"]
    return Running(
        live,
        namespace_object(home, own.get("labels", {}), own.get("annotations", {})),
        None if is_built_in else group_object(_metadata(group), group.get("spec") or {}),
        subscription_object(_metadata(raw), spec, live.installed_csv),
        withheld,
        why_no_file,
    )


def _last_applied(raw: RawObject) -> RawObject:
    return bundles.json_object(dig(raw, "metadata", "annotations", LAST_APPLIED))


def _metadata(raw: RawObject) -> dict[str, Any]:
    """Most labels are some controller's. Those that a person applied must stay, or the next apply would remove them."""
    found = {key: raw["metadata"][key] for key in ("name", "namespace") if key in raw["metadata"]}
    for part in ("labels", "annotations"):
        wanted = {*mapping_at(_last_applied(raw), "metadata", part), *_WORTH_KEEPING} - {LAST_APPLIED, _TRACKED}
        pairs = mapping_at(raw, "metadata", part).items()
        if kept := {key: value for key, value in pairs if key in wanted and not _may_be_secret(key, value)}:
            found[part] = kept
    return found


def _secrets_in(data: Any, name: str) -> list[str]:
    """Name the values that may be secret. A variable goes by its own name."""
    if isinstance(data, list):
        return [each for item in data for each in _secrets_in(item, name)]
    if not isinstance(data, dict):
        return [name] if isinstance(data, str) and _may_be_secret(name, data) else []
    if {"name", "value"} <= data.keys():
        return _secrets_in(data["value"], str(data["name"]))
    # In a reference to a Secret, a toleration and a selector, `key` is a name.
    return [each for key, value in data.items() if key != "key" for each in _secrets_in(value, key)]


def _may_be_secret(name: str, value: str) -> bool:
    if redact(value) != value or _RANDOM.fullmatch(value) or ("=" in value and passwords_in(value)):
        return True
    return bool(_SECRET_NAME.search(name) and not _NAMES_A_THING.search(name)) and value not in ("", "true", "false")
