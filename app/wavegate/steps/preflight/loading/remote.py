"""Specs at http, https and oci URLs."""

from wavegate.core import web
from wavegate.core.errors import UsageError
from wavegate.formats import json_shapes
from wavegate.images import registry

_SECONDS = 30.0
_LAYER = "replicated.preflight.spec"


def download(url: str) -> bytes:
    try:
        if url.startswith("oci://"):
            return _pull(url)
        response = web.fetch("GET", url, seconds=_SECONDS)
    except web.WebError as error:
        raise UsageError(str(error)) from error
    if response.status != 200:
        raise UsageError(f"{web.shown(url)}: the server answered {response.status}")
    return response.body


def _pull(url: str) -> bytes:
    image = registry.parse_image(url.removeprefix("oci://"))
    # Replicated's registry keeps an application's spec in a repository below its own.
    for name in (f"{image.repository}/replicated-preflight", image.repository):
        repository = registry.RegistryRepository(image._replace(repository=name), {})
        if (manifest := repository.manifest()) is None:
            continue
        try:
            layers = json_shapes.loads(manifest, {"layers": [{"digest": str, "mediaType": str}]}, url)["layers"]
        except ValueError:
            continue
        for digest in (layer["digest"] for layer in layers if layer["mediaType"] == _LAYER):
            if (content := repository.blob(digest)) is not None:
                return content
    raise UsageError(f"{url}: the registry has no such spec")
