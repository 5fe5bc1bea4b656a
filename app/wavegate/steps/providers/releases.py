"""metadata.yaml, and which version `latest` is."""

from collections.abc import Callable, Iterable, Mapping

from wavegate.formats.semantic_version import parse_version
from wavegate.formats.yamldoc import only_document, read_documents
from wavegate.rules.versions import is_full_version

Series = tuple[int, int]
Contracts = Mapping[Series, str]

_API_VERSION = "clusterctl.cluster.x-k8s.io/v1alpha3"
_CANDIDATES = 5


def parse_metadata(data: bytes, origin: str) -> Contracts:
    root = only_document(read_documents(data, origin), origin)
    for key, expected in (("apiVersion", _API_VERSION), ("kind", "Metadata")):
        if root[key].text().strip() not in ("", expected):
            raise root[key].error(f"expected {expected}")
    if not (entries := root["releaseSeries"].items()):
        raise root["releaseSeries"].error("there are none")
    return {(each["major"].integer(), each["minor"].integer()): each["contract"].text().strip() for each in entries}


def series_of(version: str) -> Series:
    parsed = parse_version(version)
    return (parsed.major, parsed.minor) if parsed else (0, 0)


def latest(tags: Iterable[str], contract: str, metadata_of: Callable[[str], Contracts | None]) -> str | None:
    """The newest release that has its files, in the newest series of this contract if there is such a series."""
    parsed = {tag: version for tag in tags if is_full_version(tag) and (version := parse_version(tag))}
    ranked = sorted(parsed, key=lambda tag: (not parsed[tag].prerelease, parsed[tag]), reverse=True)

    def first_released(candidates: list[str]) -> str | None:
        return next((tag for tag in candidates[:_CANDIDATES] if metadata_of(tag)), None)

    if (newest := first_released(ranked)) is None:
        return None
    fitting = (series for series, named in (metadata_of(newest) or {}).items() if named == contract)
    for series in sorted(fitting, reverse=True):
        # Metadata often lists a series before its first release.
        if found := first_released([tag for tag in ranked if series_of(tag) == series]):
            return found
    return newest
