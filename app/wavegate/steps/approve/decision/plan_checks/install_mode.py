"""A CSV must support the OperatorGroup's target namespaces. OLM notices only after the approval."""

from collections.abc import Iterator

from wavegate.core.text import listing
from wavegate.rules.severities import Concern, Lasts, Rule
from wavegate.steps.approve.decision.snapshot import Bundle, Inspection, Plan, Snapshot


def check(snapshot: Snapshot, plan: Plan, bundle: Bundle) -> Iterator[Concern]:
    supported = (snapshot.inspection_of(plan) or Inspection()).install_modes.get(bundle.name)
    if supported is None or len(snapshot.operator_groups) != 1:
        return
    [group] = snapshot.operator_groups
    if not snapshot.watched:
        detail = f"cannot be installed while OperatorGroup {group} selects no namespace"
        fix = "check the OperatorGroup's selector"
    elif detail := misfit(group, snapshot.namespace, snapshot.watched, supported):
        fix = "change the OperatorGroup's targetNamespaces"
    else:
        return
    # The same sync may be changing the OperatorGroup.
    yield Concern(Rule.INSTALL_MODE, f"CSV {bundle.name}", detail, fix, Lasts.MAYBE)


def misfit(group: str, home: str, watched: tuple[str, ...], supported: frozenset[str]) -> str:
    """Say which install modes a CSV lacks for the group, to follow its name. Empty if it lacks none."""
    if not (lacking := _modes_needed(home, watched) - supported):
        return ""
    return (
        f"does not support {' and '.join(sorted(lacking))}, which OperatorGroup {group} needs; "
        f"it supports {listing(sorted(supported)) or 'no install mode'}"
    )


def _modes_needed(home: str, watched: tuple[str, ...]) -> set[str]:
    if len(watched) > 1:
        return {"MultiNamespace", "OwnNamespace"} if home in watched else {"MultiNamespace"}
    if watched[0] == "":
        return {"AllNamespaces"}
    return {"OwnNamespace"} if watched[0] == home else {"SingleNamespace"}
