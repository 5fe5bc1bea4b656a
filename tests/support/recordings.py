"""The project's own recordings of real OLM, in tests/decision/recordings.

They were made with operator-lifecycle-manager at commit 992bb097 (August 2026), with its package server, on Kubernetes
1.34.3 with a kubelet. OLM unpacked each bundle from an image. No Argo CD ran.

To record a scene anew:

1. Serve the packages of `lab.stand_in.catalog.STANDARD` as CatalogSource olm/lab. `needy` requires `helper`, the image
   of `broken` does not exist, and the pod of delta.v0.1.0 needs a ConfigMap. test_recorded_steering.py names two more.
2. In a new namespace, watch Subscriptions, InstallPlans, ClusterServiceVersions and OperatorGroups, as with
   `kubectl get KIND --watch --output-watch-events -o json`. Add to each event `t`, the seconds since the start.
3. Create an OperatorGroup for that namespace alone, and act as `SCENES` says, letting OLM come to rest after each step.
4. Sort the events by resourceVersion. Put before them, as ADDED at 0, the Subscriptions' PackageManifests, and for
   cluster-too-old and drops-stored-version the ConfigMaps that the plans point to. Save what `packed` makes of that.

A file has a line for each event, which holds the object as a JSON merge patch on its previous state. `_slim` drops
managedFields, and a CSV's history of phases and pod templates.
"""

import copy
import json

from lab import ROOT

FOLDER = ROOT / "tests/decision/recordings"

# Subscriptions are Manual. Each plan is approved by hand, some wrongly on purpose.
SCENES = {
    "automatic-beside-manual": "Install solo. Subscribe to delta 0.1.0 as Automatic, and approve that",
    "both-bumped-split-refs": "Subscribe to alpha 1.0.0, then gamma 0.1.0. Approve the first plan, then the second. "
    "Pin alpha 1.1.0 and gamma 0.2.0, and approve the plan with both",
    "cluster-too-old": "Subscribe to future, and approve it",
    "dependency": "Subscribe to needy, and approve the plan with helper",
    "drops-stored-version": "Install dropper 1.0.0. Pin and approve 1.1.0, and wait until the plan fails",
    "failed-predecessor": "Install delta 0.1.0. Delete its ConfigMap, and start a rollout with a short "
    "progress deadline. Once the CSV is Failed, pin and approve 0.2.0. After 30 s, delete the old CSV",
    "first-install": "Subscribe to alpha 1.0.0, and approve it",
    "never-starts": "Subscribe to broken, and approve it",
    "no-operator-group": "With no OperatorGroup, subscribe to solo",
    "one-hop": "Install alpha 1.0.0. Pin and approve 1.1.0",
    "overshoot": "Install beta 1.2.0. Pin 1.2.1, and approve the offer of 1.2.10",
    "pin-edited-before-approval": "Subscribe to alpha.v1.0.O, with a letter. Pin 1.0.0, then 1.1.0. "
    "After 45 s, delete the plan, and approve the next",
    "pin-not-in-catalog": "Subscribe to solo 9.9.9",
    "shared-plan": "Install gamma 0.1.0. Subscribe to delta 0.1.0, and approve the plan that also has gamma 0.2.0",
    "stale-plan-approved": "Subscribe to alpha 1.0.0, then broken. Approve the first plan. Pin alpha 1.1.0, and "
    "approve it with broken. Pin 1.0.0 again, and approve the second plan",
    "two-hops": "Install alpha 1.0.0. Pin 1.2.0, and approve 1.1.0 and then 1.2.0",
}
# Here the hook itself installs and upgrades, with the shipped roles and admission policy.
STEERED_SCENES = {
    "steered-past-the-pin": "Install beta 1.2.0, which is offered 1.2.10. Pin 1.2.1",
    "steered-held-neighbour": "Install alpha 1.0.0 and gamma 0.1.0, which are both offered more. Pin alpha 1.1.0",
    "steered-changed-channel": "Install forked 1.0.0 and gamma 0.1.0. Pin forked 1.5.0, in channel fast",
    "steered-to-a-rebuild": "Install rebuilt 1.0.0, which is offered release 2 of 1.1.0. Pin release 1",
    "steered-with-no-route": "Install forked 1.0.0. Pin 1.8.0, in channel apart",
}


def trace(name):
    """The watch events, each with its whole object."""
    events, objects = [], {}
    for line in map(json.loads, (FOLDER / f"{name}.jsonl").read_text().splitlines()):
        raw = objects[line["of"]] = _patched(objects.get(line["of"]), line["patch"])
        events.append({"t": line["t"], "type": line["type"], "object": copy.deepcopy(raw)})
    return events


def offers():
    """Channels of many shapes, each with the version that OLM offered to each installed one, or None.

    Each answer is the `currentCSV` of a Manual Subscription that started at that version, in a package of its own.
    """
    return json.loads((FOLDER / "offers.json").read_text())


def packed(events):
    """The text of a recording."""
    lines, objects = [], {}
    for event in events:
        raw = _slim(copy.deepcopy(event["object"]))
        of = f"{raw['kind']}/{raw['metadata']['name']}"
        lines.append({"t": event["t"], "type": event["type"], "of": of, "patch": _patch(objects.get(of, {}), raw)})
        objects[of] = raw
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in lines)


def _slim(raw):
    raw["metadata"].pop("managedFields", None)
    if raw["kind"] == "ClusterServiceVersion":
        raw.get("status", {}).pop("conditions", None)
        for deployment in raw["spec"]["install"]["spec"]["deployments"]:
            deployment["spec"].pop("template", None)
    return raw


def _patch(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {key: _patch(old.get(key), new[key]) for key in sorted(new) if old.get(key) != new[key]}
    return changed | dict.fromkeys(sorted(old.keys() - new.keys()))


def _patched(old, patch):
    if not isinstance(patch, dict):
        return patch
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        if value is None:
            new.pop(key, None)
        else:
            new[key] = _patched(new.get(key), value)
    return new
