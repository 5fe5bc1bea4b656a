"""Rules on a Subscription as it stands: the catalog has what it names, and that can be installed."""

from collections.abc import Iterator

from wavegate.core.text import shorten
from wavegate.gitops.catalogs import absence, groups
from wavegate.gitops.catalogs.model import Catalogs, Package
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.lint.findings import Finding, error, warning
from wavegate.gitops.model.manifests import Manifest


def check(operator: Operator, catalogs: Catalogs, group: Manifest | None) -> Iterator[Finding]:
    title, at = operator.subscription.title, operator.subscription.at
    if (catalog := catalogs.serving(operator.source)) is None:
        yield warning("not-checked", at(operator.source), f"{title}: {absence.of_source(operator.source, '--catalog')}")
        return
    if problem := absence.of_package(catalog, operator.package):
        yield error("unknown-package", at(operator.package), f"{title}: {problem}")
        return
    package = catalog.packages[operator.package]
    if problem := absence.of_channel(package, operator.channel):
        is_unknown = operator.channel and operator.channel not in package.channels
        yield error("unknown-channel" if is_unknown else "broken-channel", at(operator.channel), f"{title}: {problem}")
        return
    if operator.pin and (problem := absence.of_csv(package, operator.channel, operator.pin)):
        yield error("unknown-pin", at(operator.pin), f"{title}: {problem}")
        return
    csv_name = operator.pin or package.graph(operator.channel).head
    for what, notice in package.deprecations_of(operator.channel, csv_name):
        yield warning("deprecated", at(operator.pin), f"{what} is deprecated: {shorten(notice)}")
    yield from install_mode(operator, package, csv_name, group)


def install_mode(operator: Operator, package: Package, csv_name: str, group: Manifest | None) -> Iterator[Finding]:
    if detail := groups.misfit(package.releases[csv_name], group, operator.subscription.namespace):
        message = f"{csv_name} {detail}; change the OperatorGroup's targetNamespaces, or use another namespace"
        yield error("install-mode", operator.subscription.at(operator.pin), message)
