"""The rule that an operator's custom resources wait for it. It needs a catalog, to tell whose an API is."""

from collections.abc import Iterator

from wavegate.gitops.catalogs.model import Release
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.lint.findings import LintFinding, error
from wavegate.gitops.model.manifests import Manifest, of_kind, text_at
from wavegate.gitops.model.ordering import SKIP_DRY_RUN, SYNC_OPTIONS, WAVE, moment_of, sync_options
from wavegate.gitops.model.roots import root_of

NAME = "early-operand"


def check(operator: Operator, release: Release) -> Iterator[LintFinding]:
    """Both mistakes go unnoticed on a cluster that has the operator, and stop the first sync of any other."""
    build, subscription = operator.build, operator.subscription
    due = moment_of(subscription)
    # Helm alone knows no waves, and a policy tries until it succeeds.
    is_argos = build.is_applied and not operator.policy and (build.application or not build.has_chart)
    if due is None or not is_argos:
        return
    manifests = root_of(build).manifests
    crds = {each.name for each in of_kind(manifests, "CustomResourceDefinition", "")}
    for api in sorted(each for each in release.bundle.provides if "/" in each):
        group, _, kind = api.split("/", 2)
        # Argo CD waits for a CRD that it applies itself. Its plural may change the kind's last letter.
        if any(each.endswith(f".{group}") and each.startswith(kind.lower()[:-1]) for each in crds):
            continue
        for each in (one for one in of_kind(manifests, kind, "") if _api_of(one) == api):
            if (moment := moment_of(each)) is None:
                continue
            fixes = []
            if moment <= due:
                fixes.append(f'{WAVE}: "{due.wave + 1}"')
            if SKIP_DRY_RUN not in (*sync_options(each), *build.sync_options):
                fixes.append(f"{SYNC_OPTIONS}: {SKIP_DRY_RUN}")
            if fixes:
                message = (
                    f"{each.title} cannot be applied until {subscription.title} has brought its CRD, so a first "
                    f"sync fails; annotate it with {' and '.join(fixes)}"
                )
                yield error(NAME, each.at(each.annotation(WAVE)), message, each, subscription)


def _api_of(manifest: Manifest) -> str:
    return f"{text_at(manifest.data, 'apiVersion')}/{manifest.kind}"
