"""Learns from a cluster what OLM has on offer, which is one hop for each operator. It only reads."""

from semver import Version

from wavegate.core.results import Level, Result
from wavegate.formats.semantic_version import parse_version
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs.packages import CatalogPackage, Release
from wavegate.kube.client import Client
from wavegate.rules.severities import Rule
from wavegate.rules.upgrade_graph import Entry
from wavegate.rules.versions import version_in_name
from wavegate.steps.approve.decision.snapshot import Bundle, Needs, Request, Snapshot, Subscription
from wavegate.steps.approve.observer import Observer
from wavegate.steps.approve.pending import Group, Offer, groups_in


def learn(subjects: list[Subject], client: Client, default_namespace: str) -> None:
    by_namespace: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_namespace.setdefault(subject.operator.subscription.namespace or default_namespace, []).append(subject)
    for namespace, members in by_namespace.items():
        if any(each.is_asked_for for each in members):
            observer = Observer(client, namespace, Request())
            groups = groups_in(observer)
            snapshot = observer.as_watched()
            for subject in members:
                problem = _learn(subject, snapshot, groups)
                subject.left_alone = subject.left_alone or problem


def _learn(subject: Subject, snapshot: Snapshot, groups: list[Group]) -> str:
    operator = subject.operator
    name = operator.subscription.name
    listed = [(group, offer) for group in groups for offer in group.offers if offer.name == name]
    if not listed:
        return f"not checked, as the cluster has no Manual Subscription {name} in {snapshot.namespace}"
    [(group, offer)], live = listed, snapshot.subscriptions[name]
    if (live.package, live.channel, live.catalog.rpartition("/")[2]) != (
        operator.package,
        operator.channel,
        operator.source,
    ):
        return "not checked, as the cluster's Subscription has another package, channel or source"
    if not offer.installed:
        return "the cluster has not installed it yet"
    if operator.pin not in (offer.installed, offer.offered):
        return f"the cluster runs {offer.installed}, which is not its pin; sync first"
    if offer.offered and offer.offered not in (offer.edit, offer.pinned):
        return offer.note
    subject.installed = offer.installed
    subject.package = _package(snapshot, live, offer)
    if offer.offered and offer.offered not in subject.package.releases:
        return f"the version of {offer.offered} is unknown"
    # The table of upgrades shows a new major version already.
    subject.findings = tuple(each for each in group.findings if each.title != "major")
    subject.refusal = _refusal(subject, group)
    return ""


def _package(snapshot: Snapshot, live: Subscription, offer: Offer) -> CatalogPackage:
    """Make a catalog of the one upgrade that the cluster tells of."""
    package, channel = CatalogPackage(live.package), snapshot.channel_of(live)
    entries = package.channels.setdefault(live.channel, [])
    for name, replaces in ((offer.installed, ""), (offer.offered, offer.installed)):
        if name and (version := _version(snapshot, live, name)):
            package.releases[name] = Release(Bundle(name), version, Needs())
            entries.append(Entry(name, replaces))
    if not entries:
        package.channels.clear()
    package.release_deprecations = dict(channel.deprecated)
    return package


def _version(snapshot: Snapshot, live: Subscription, csv_name: str) -> Version | None:
    return parse_version(snapshot.channel_of(live).versions.get(csv_name, "")) or version_in_name(csv_name)


def _refusal(subject: Subject, group: Group) -> str:
    for finding in group.findings:
        if _stops_the_hook(subject, finding):
            return f"the hook would refuse InstallPlan {group.plan}: {finding.line}"
    return ""


def _stops_the_hook(subject: Subject, finding: Result) -> bool:
    hooks = [each.target.strictness for each in subject.operator.approvers]
    is_major = finding.title == "major"
    if any(each.refuses_major if is_major else each.refuses(finding.title) for each in hooks):
        return True
    if finding.level is Level.FAIL:
        can_be_waived = bool(hooks) and finding.title in set(Rule)
        return not can_be_waived
    return any(each.fails_on_warn for each in hooks)
