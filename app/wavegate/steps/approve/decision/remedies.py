"""Advice for a person. Where it holds a command, that comes last, so that it can be pasted as it stands."""

from wavegate.core.text import listing
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, GENERATED_BY, Csv, Plan, Snapshot, Subscription

WAKE_ANNOTATION = "wavegate/woken-at"

_FORGET_PLAN = '{"status":{"installPlanRef":null,"installplan":null,"currentCSV":null,"state":null}}'
_UNPACK_JOBS = ("--selector=operatorframework.io/bundle-unpack-ref", "--field-selector=status.successful=0")
SET_UP = "have an administrator apply wavegate's set-up, which is the folder cluster that wavegate init writes"


def take_neighbour_along(neighbour: Subscription, csv_name: str) -> str:
    if neighbour.managed_by:
        return (
            f"{neighbour.name} belongs to {neighbour.managed_by}, which undoes edits to it, "
            "so move this operator to a namespace of its own, with its own OperatorGroup"
        )
    return f"set startingCSV: {csv_name} on {neighbour.name} to take both, or give the operators separate namespaces"


def let_it_steer(snapshot: Snapshot) -> str:
    if not snapshot.request.steer:
        return f"{snapshot.request.wording.advise('steer')} to have OLM plan what git asks for"
    return (
        f"the hook would have OLM plan what git asks for, but may not {snapshot.may_not_steer}: {SET_UP} "
        "(it takes Kubernetes 1.30 or OpenShift 4.17, and the hook's binding to its ClusterRole)"
    )


def delete_constraint(snapshot: Snapshot, subscription: Subscription) -> str:
    commands = [delete_csvs(snapshot, [CONSTRAINT]), _wake(snapshot, subscription)]
    return f"if no hook is running, delete it, which stops nothing, and wake OLM: {' && '.join(commands)}"


def wake_olm(snapshot: Snapshot, subscription: Subscription) -> str:
    return f"wake it, as a hook that steers does by itself, and sync again: {_wake(snapshot, subscription)}"


def refresh_plan(snapshot: Snapshot, plan_name: str) -> str:
    waiting = [each for each in snapshot.subscriptions.values() if each.plan_name == plan_name]
    if plan_name not in snapshot.plans and waiting:
        return forget_plan(snapshot, waiting)
    command = _kubectl(snapshot, "delete", "installplan", plan_name)
    if unmark := _unmark_generated(snapshot):
        return (
            "have OLM plan again; deleting the plan alone can freeze a namespace "
            f"that has generated Subscriptions, so run: {' && '.join([*unmark, command])}"
        )
    return f"have OLM plan again with: {command}"


def forget_plan(snapshot: Snapshot, subscriptions: list[Subscription]) -> str:
    """Deleting the Subscription would do it too, but would leave its CSV an orphan."""
    names = sorted(each.name for each in subscriptions)
    patch = _kubectl(
        snapshot, "patch", "subscription", *names, "--subresource=status", "--type=merge", "--patch", _FORGET_PLAN
    )
    return (
        "clear the reference, which leaves the operator running but takes the right to patch a Subscription's status, "
        f"and sync again: {' && '.join([*_unmark_generated(snapshot), patch])}"
    )


def release_generated(snapshot: Snapshot, lost: list[Subscription]) -> str:
    """With the annotation gone it is an ordinary Subscription, which never adopts a CSV that is already there."""
    commands = _unmark_generated(snapshot)
    unclaimed = sorted(name for each in lost for name in _csvs_of(snapshot, each))
    if not unclaimed:
        return f"remove the annotation that names the plan: {' && '.join(commands)}"
    commands.insert(0, delete_csvs(snapshot, unclaimed))
    return (
        "remove the annotation that names the plan, and delete the dependency's CSV, "
        f"which stops it until OLM has installed it again: {' && '.join(commands)}"
    )


def delete_orphan(snapshot: Snapshot, csv_name: str) -> str:
    csv = snapshot.csvs.get(csv_name)
    if csv is None:
        return f"if it is still there, delete it, which stops the operator: {delete_csvs(snapshot, [csv_name])}"
    command = delete_csvs(snapshot, [csv_name, *(each.name for each in snapshot.predecessors_of(csv))])
    pins = [each.pin for each in snapshot.owners_of(csv.bundle) if each.manual and each.pin not in ("", csv_name)]
    if pins:
        return f"delete it, which stops the operator until OLM has installed {pins[0]} in its place: {command}"
    return f"delete it, which stops the operator until OLM has installed it again: {command}"


def delete_predecessors(snapshot: Snapshot, csv: Csv) -> str:
    names = [each.name for each in snapshot.predecessors_of(csv)]
    return f"delete the old CSV, which stops the operator until {csv.name} runs: {delete_csvs(snapshot, names)}"


def reinstall(snapshot: Snapshot, subscription: Subscription) -> str:
    """A CSV outlives its Subscription, and any that stayed behind would be an orphan and block the new install."""
    delete_subscription = _kubectl(snapshot, "delete", "subscription", subscription.name)
    if not (csvs := _csvs_of(snapshot, subscription)):
        return f"delete the Subscription and sync again: {delete_subscription}"
    return (
        "remove the operator and sync again, which stops it until the pin is installed (its CRDs and custom "
        f"resources stay): {delete_subscription} && {delete_csvs(snapshot, csvs)}"
    )


def back_out(snapshot: Snapshot, subscription: Subscription, csv: Csv) -> str:
    """OLM refuses a CRD that lacks a stored version, and by then the newer operator would be gone."""
    pin, commands = subscription.pin, reinstall(snapshot, subscription)
    stored = sorted(api for name in csv.crds for api in snapshot.stored.get(name, ()))
    # Only the plan that once installed it tells which APIs it has.
    known = [each.bundles[pin].provides for each in snapshot.plans_holding(pin)]
    provided = next((each for each in known if any("/" in api for api in each)), None)
    if unread := [each for each in csv.crds if each not in snapshot.stored]:
        return f"to get back to {pin}, see that it has each stored version of CRD {listing(unread)}, then {commands}"
    if not stored:
        return f"to get back to {pin}, {commands}"
    if provided is None:
        return f"to get back to {pin}, see that it has {listing(stored)}, in which objects are stored, then {commands}"
    kinds = {_without_version(each) for each in provided}
    if lacking := [each for each in stored if each not in provided and _without_version(each) in kinds]:
        return f"going back is not safe, as objects are stored as {listing(lacking)}, which {pin} lacks"
    return f"to get back to {pin}, which has every stored CRD version, {commands}"


def _without_version(api: str) -> tuple[str, str]:
    return api.partition("/")[0], api.rpartition("/")[2]


def reinstall_csv(snapshot: Snapshot, csv: Csv) -> str:
    owners = snapshot.owners_of(csv.bundle)
    return reinstall(snapshot, owners[0]) if owners else delete_orphan(snapshot, csv.name)


def retry_failed_plan(snapshot: Snapshot, subscription: Subscription, plan: Plan, csv_name: str) -> str:
    if csv_name in snapshot.csvs:
        way_out = reinstall_csv(snapshot, snapshot.csvs[csv_name])
    elif csv_name == subscription.installed_csv:
        way_out = reinstall(snapshot, subscription)
    else:
        way_out = refresh_plan(snapshot, plan.name)
    return f"OLM does not retry a failed plan: fix the cause, then {way_out}"


def retry_unpacking(snapshot: Snapshot, subscription: Subscription) -> str:
    """The Job's name is a hash of an image that no Subscription shows, so this goes by its label."""
    from shlex import join

    homes = sorted({each.catalog.partition("/")[0] for each in snapshot.subscriptions.values() if each.catalog})
    commands = [join(["kubectl", "-n", home, "delete", "job", *_UNPACK_JOBS]) for home in homes]
    commands.append(_wake(snapshot, subscription))
    return (
        "see that the cluster can pull the bundle's image, then delete the failed unpack Job, "
        f"so that OLM tries again: {' && '.join(commands)}"
    )


def _wake(snapshot: Snapshot, subscription: Subscription) -> str:
    """Deleting a Job or a CSV does not make OLM resolve again, but any change to a Subscription does."""
    now = f"{WAKE_ANNOTATION}={snapshot.taken_at:.0f}"
    return _kubectl(snapshot, "annotate", "subscription", subscription.name, now, "--overwrite")


def _csvs_of(snapshot: Snapshot, subscription: Subscription) -> list[str]:
    if not snapshot.sees_csvs:
        installed = subscription.installed_csv
        replaced = [plan.bundles[installed].replaces for plan in snapshot.plans_holding(installed)]
        return sorted({installed, *replaced} - {""})
    own = [csv for csv in snapshot.csvs.values() if subscription in snapshot.owners_of(csv.bundle)]
    return sorted({each.name for csv in own for each in (csv, *snapshot.predecessors_of(csv))}, reverse=True)


def delete_csvs(snapshot: Snapshot, names: list[str]) -> str:
    # OLM may remove one first, and where CSVs cannot be read the names are a guess.
    return _kubectl(snapshot, "delete", "clusterserviceversion", *names, "--ignore-not-found")


def _unmark_generated(snapshot: Snapshot) -> list[str]:
    """A generated Subscription that loses its plan looks for the one in this annotation, and fails until it exists."""
    generated = sorted(each.name for each in snapshot.subscriptions.values() if each.generated)
    return [_kubectl(snapshot, "annotate", "subscription", *generated, f"{GENERATED_BY}-")] if generated else []


def _kubectl(snapshot: Snapshot, verb: str, kind: str, *arguments: str) -> str:
    from shlex import join

    # Knative and Open Cluster Management have a Subscription kind too.
    resource = f"{kind}.operators.coreos.com" if kind == "subscription" else kind
    return join(["kubectl", "-n", snapshot.namespace, verb, resource, *arguments])
