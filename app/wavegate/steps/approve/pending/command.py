"""The `pending` command."""

from wavegate.core import log
from wavegate.core.results import Level, Result
from wavegate.core.text import counted
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.rules.severities import Severities
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision.snapshot import Request
from wavegate.steps.approve.observer import NOT_COPIED, Observer, no_olm
from wavegate.steps.approve.pending import offers, printing
from wavegate.steps.context import Context, Step


def prepare(namespace: str, severities: Severities) -> Step:
    """The empty namespace stands for all."""
    return lambda context: _run(context, namespace, Request(severities=severities, wording=context.wording))


def _run(context: Context, namespace: str, request: Request) -> None:
    client, report = context.client, context.report
    groups, orphans = [], []
    for name in [namespace] if namespace else _namespaces_of_interest(client):
        observer = Observer(client, name, request)
        groups += groups_in(observer)
        orphans += offers.orphans_in(observer.as_watched())
    report.text, report.data = printing.table(groups, orphans), printing.data(groups, orphans)
    manual = sum(len(group.offers) for group in groups)
    offered = sum(bool(offer.offered) for group in groups for offer in group.offers)
    where = f"in namespace {namespace}" if namespace else "in all namespaces"
    without = f"; {counted(len(orphans), 'operator')} with no Subscription" if orphans else ""
    report.summaries.append(f"{offered} of {manual} Manual Subscriptions {where} have a version on offer{without}")
    findings = [each for group in groups for each in group.findings]
    report.stop_at_a_warning(Result(Level.WARN, each.title, each.message) for each in findings)


def _namespaces_of_interest(client: Client) -> list[str]:
    """Those with a Manual Subscription, or with a CSV that no Subscription names."""
    try:
        subscriptions = client.list(
            Query(permissions.SUBSCRIPTIONS), lambda raw: (raw["metadata"]["namespace"], parsing.subscription(raw))
        ).items
    except NotFoundError as error:
        raise no_olm() from error
    try:
        query = Query(permissions.CSVS, labels=NOT_COPIED, metadata_only=True)
        csvs = set(client.list(query, lambda raw: (raw["metadata"]["namespace"], raw["metadata"]["name"])).items)
    except ForbiddenError as error:
        log.warning(f"operators with no Subscription are not looked for everywhere: {error}")
        csvs = set()
    unnamed = csvs - {(namespace, each.installed_csv) for namespace, each in subscriptions}
    found = {namespace for namespace, name in unnamed if name != offers.OLMS_OWN_CSV}
    return sorted(found | {namespace for namespace, each in subscriptions if each.manual})


def groups_in(observer: Observer) -> list[offers.Group]:
    observer.read_everything()
    snapshot = observer.as_watched()
    for name in filter(None, offers.by_plan(snapshot)):
        observer.inspect(snapshot.plans[name], with_differences=True)
    return offers.grouped(observer.as_watched())
