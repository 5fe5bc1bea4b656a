"""Commands that free OLM, for a person to run. wavegate itself never deletes a plan or a CSV."""

from wavegate.steps.approve.decision.snapshot import Plan, Snapshot, Subscription


def delete(snapshot: Snapshot, kind: str, *names: str) -> str:
    return _kubectl(snapshot, "delete", kind, *names)


def refresh_plan(snapshot: Snapshot, plan_name: str) -> str:
    command = delete(snapshot, "installplan", plan_name)
    if generated := sorted(each.name for each in snapshot.subscriptions.values() if each.generated):
        # A generated Subscription that loses its plan looks for the one in this annotation, and fails until it exists.
        unmark = _kubectl(snapshot, "annotate", "subscription", *generated, "olm.generated-by-")
        return (
            "have OLM plan again; deleting the plan alone can freeze a namespace that has generated Subscriptions, "
            f"so run: {unmark} && {command}"
        )
    return f"have OLM plan again with: {command}"


def delete_orphan(snapshot: Snapshot, csv_name: str) -> str:
    command = delete(snapshot, "clusterserviceversion", csv_name)
    return f"delete it, which stops the operator until OLM has installed it again: {command}"


def resubscribe(snapshot: Snapshot, subscription: Subscription) -> str:
    return f"delete the Subscription and sync again: {delete(snapshot, 'subscription', subscription.name)}"


def reinstall(snapshot: Snapshot, csv_name: str) -> str:
    bundle = snapshot.csvs[csv_name].bundle
    # A predecessor that stayed behind would be an orphan, and block the new install.
    commands = [delete(snapshot, "clusterserviceversion", csv_name, *snapshot.csvs.keys() & {bundle.replaces})]
    if owners := [each.name for each in snapshot.owners_of(bundle)]:
        commands.insert(0, delete(snapshot, "subscription", *owners))
    return f"remove the operator (its CRDs and custom resources stay) and sync again: {' && '.join(commands)}"


def retry_failed_plan(snapshot: Snapshot, subscription: Subscription, plan: Plan, csv_name: str) -> str:
    if csv_name in snapshot.csvs:
        way_out = reinstall(snapshot, csv_name)
    elif csv_name == subscription.installed_csv:
        way_out = f"delete the Subscription and CSV {csv_name}, and sync again"
    else:
        way_out = refresh_plan(snapshot, plan.name)
    return f"OLM does not retry a failed plan: mend the cause, then {way_out}"


def _kubectl(snapshot: Snapshot, verb: str, kind: str, *arguments: str) -> str:
    from shlex import join

    # Knative and Open Cluster Management have a Subscription kind too.
    resource = f"{kind}.operators.coreos.com" if kind == "subscription" else kind
    return join(["kubectl", "-n", snapshot.namespace, verb, resource, *arguments])
