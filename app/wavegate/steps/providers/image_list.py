"""`providers images`: what a first `providers init` would pull. It needs no cluster."""

from wavegate.core.errors import UsageError
from wavegate.steps.context import Report
from wavegate.steps.providers import components, images, planning, rendering
from wavegate.steps.providers.library import CERT_MANAGER
from wavegate.steps.providers.request import Request


def run(request: Request, report: Report) -> None:
    library, configuration = request.library, request.configuration
    found: set[str] = set()
    if not configuration.cert_manager.external:
        file = library.cert_manager()
        found |= _images(rendering.documents(file.data, file.origin, CERT_MANAGER, configuration.images))
    for choice in planning.choose(library, request.wanted, "")[0]:
        provider = choice.wanted.provider
        file = library.components(provider, choice.version)
        found |= _images(components.of(file, provider.label, configuration).with_placeholders())
    report.text = "".join(f"{image}\n" for image in sorted(found))
    report.data = {"images": sorted(found)}
    report.summaries.append(f"{len(found)} images")


def _images(documents: list[rendering.Document]) -> set[str]:
    found = set()
    for place, manifest in documents:
        for image in images.used_by(manifest):
            if "<" in image:
                raise UsageError(f"{place}: the image {image} needs a variable that is not set")
            found.add(image)
    return found
