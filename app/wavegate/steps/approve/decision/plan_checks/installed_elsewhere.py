"""CRDs belong to the whole cluster, so a second install of an operator puts its own over those of the first."""

from collections.abc import Iterator

from wavegate.rules.severities import Concern, Lasts, Rule
from wavegate.steps.approve.decision import ordering
from wavegate.steps.approve.decision.snapshot import Bundle, Plan, Snapshot


def check(snapshot: Snapshot, _plan: Plan, bundle: Bundle) -> Iterator[Concern]:
    if bundle.name in snapshot.csvs:
        return
    is_upgrade = any(each.installed_csv in snapshot.csvs for each in snapshot.owners_of(bundle))
    for copy in snapshot.copies:
        if not _is_same_operator(bundle, copy.bundle):
            continue
        # Where the two already run side by side, only older CRDs do new harm.
        if is_upgrade and not ordering.is_older(bundle, copy.bundle):
            continue
        yield Concern(
            Rule.INSTALLED_ELSEWHERE,
            f"CSV {bundle.name}",
            f"would overwrite the CRDs of {copy.bundle.name}, "
            f"which already serves this namespace from namespace {copy.namespace}",
            "keep only one of the two installs",
            Lasts.UNLESS_THE_SYNC_ENDS_IT,
        )


def _is_same_operator(first: Bundle, second: Bundle) -> bool:
    if first.provides & second.provides:
        return True
    # A CSV that was made by hand names no package.
    return not (first.package and second.package) and first.name.partition(".")[0] == second.name.partition(".")[0]
