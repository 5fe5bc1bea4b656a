"""The `pending` command."""

from wavegate.core.errors import WarnedError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import NotFoundError
from wavegate.rules.severities import Severities
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision.snapshot import Request
from wavegate.steps.approve.observer import Observer, no_olm
from wavegate.steps.approve.pending import offers, printing
from wavegate.steps.context import Context, Step


def prepare(namespace: str, severities: Severities) -> Step:
    """The empty namespace stands for all."""
    return lambda context: _run(context, namespace, Request(severities=severities, wording=context.wording))


def _run(context: Context, namespace: str, request: Request) -> None:
    client, report = context.client, context.report
    namespaces = [namespace] if namespace else _with_manual_subscriptions(client)
    groups = [group for each in namespaces for group in groups_in(Observer(client, each, request))]
    report.text, report.data = printing.table(groups), printing.data(groups)
    manual = sum(len(group.offers) for group in groups)
    offered = sum(bool(offer.offered) for group in groups for offer in group.offers)
    where = f"in namespace {namespace}" if namespace else "in all namespaces"
    report.summaries.append(f"{offered} of {manual} Manual Subscriptions {where} have a version on offer")
    if context.fail_on_warn and (findings := [each for group in groups for each in group.findings]):
        raise WarnedError(f"stopped by a warning: {findings[0].line}")


def _with_manual_subscriptions(client: Client) -> list[str]:
    try:
        found = client.list(
            Query(permissions.SUBSCRIPTIONS),
            lambda raw: (raw["metadata"]["namespace"], parsing.subscription(raw).manual),
        )
    except NotFoundError as error:
        raise no_olm() from error
    return sorted({namespace for namespace, manual in found.items if manual})


def groups_in(observer: Observer) -> list[offers.Group]:
    observer.read_everything()
    snapshot = observer.as_watched()
    for name in filter(None, offers.by_plan(snapshot)):
        observer.inspect(snapshot.plans[name], with_differences=True)
    return offers.grouped(observer.as_watched())
