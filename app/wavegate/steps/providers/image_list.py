"""`providers images`: what a first `providers init` would pull. It needs no cluster."""

from wavegate.core.errors import UsageError
from wavegate.steps.context import Report
from wavegate.steps.providers import components, images, manifests, planning
from wavegate.steps.providers.repository_client import CERT_MANAGER
from wavegate.steps.providers.selection import ProviderSelection


def run(selection: ProviderSelection, report: Report) -> None:
    repositories, configuration = selection.repositories, selection.configuration
    found: set[str] = set()
    if not configuration.cert_manager.external:
        file = repositories.cert_manager()
        found |= _images(manifests.documents(file.data, file.origin, CERT_MANAGER, configuration.images))
    for choice in planning.choose(repositories, selection.wanted, "")[0]:
        provider = choice.wanted.provider
        file = repositories.components(provider, choice.version)
        found |= _images(components.of(file, provider.label, configuration).with_placeholders())
    report.text = "".join(f"{image}\n" for image in sorted(found))
    report.data = {"images": sorted(found)}
    report.summaries.append(f"{len(found)} images")


def _images(documents: list[manifests.Document]) -> set[str]:
    found = set()
    for place, manifest in documents:
        for image in images.used_by(manifest):
            if "<" in image:
                raise UsageError(f"{place}: the image {image} needs a variable that is not set")
            found.add(image)
    return found
