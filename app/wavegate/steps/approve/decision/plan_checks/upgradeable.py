"""An operator can say that it is not Upgradeable. OLM would still apply the new CRDs, and hold back only the CSV."""

from collections.abc import Iterator

from wavegate.rules.severities import Concern, Lasts, Rule
from wavegate.steps.approve.decision.snapshot import Bundle, Plan, Snapshot


def check(snapshot: Snapshot, _plan: Plan, bundle: Bundle) -> Iterator[Concern]:
    for owner in snapshot.owners_of(bundle):
        reason = snapshot.not_upgradeable.get(owner.installed_csv)
        if reason is not None and owner.installed_csv != bundle.name:
            detail, fix = f"says it is not Upgradeable: {reason}", "do what the operator asks and sync again"
            # It may only be busy.
            yield Concern(Rule.UPGRADEABLE, f"CSV {owner.installed_csv}", detail, fix, Lasts.MAYBE)
