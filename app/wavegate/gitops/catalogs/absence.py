"""What to say of a package, a channel or a CSV that a catalog does not have. Each gives nothing if it has."""

from wavegate.core.text import listing, suggestion
from wavegate.gitops.catalogs.model import Catalog, Package
from wavegate.rules.upgrade_graph import BrokenChannelError


def of_package(catalog: Catalog, name: str) -> str:
    if name in catalog.packages:
        return ""
    return f"the catalog has no package {name}{suggestion(name, catalog.package_names)}"


def of_channel(package: Package, channel: str) -> str:
    """A channel that OLM cannot put in order is as good as none."""
    if channel and channel not in package.channels:
        hint = suggestion(channel, package.channels)
        return (
            f"package {package.name} has no channel {channel}{hint}, only {listing(sorted(package.channels), limit=20)}"
        )
    try:
        package.graph(channel)
    except BrokenChannelError as error:
        which = f"channel {channel}" if channel else "a channel"
        return f"{which} of package {package.name} {error}, so OLM cannot use it"
    return ""


def of_csv(package: Package, channel: str, csv_name: str) -> str:
    entries = package.entries_of(channel)
    if csv_name in entries:
        return ""
    if csv_name in package.withdrawn:
        return f"{csv_name} has the property olm.deprecated, so OLM never installs it"
    if others := [each for each in package.channels if csv_name in package.entries_of(each)]:
        return f"{csv_name} is not in channel {channel}, but in {listing(sorted(others))}"
    where = f"channel {channel}" if channel else f"package {package.name}"
    return f"{csv_name} is not in {where}{suggestion(csv_name, entries)}"
