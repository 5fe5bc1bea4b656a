"""registryImages: whether images exist in their registries."""

from wavegate.core.web import WebError
from wavegate.core.yamldoc import Node
from wavegate.steps.preflight import paths, pull_secrets, registry
from wavegate.steps.preflight.catalogue import GET_SECRET
from wavegate.steps.preflight.checks import Collector, Files
from wavegate.steps.preflight.collecting import in_parallel
from wavegate.steps.preflight.collectors import common, pods
from wavegate.steps.preflight.site import Site


def build(spec: Node) -> Collector:
    images = sorted({text.strip() for text in spec["images"].texts()})
    if not images:
        raise spec["images"].error("needs at least one image")
    namespace, secret = spec["namespace"].text().strip(), pods.read_pull_secret(spec)
    verify, is_stored = not spec["insecureSkipVerify"].boolean(), bool(secret.name and not secret.data)
    path = paths.join("registry", f"{spec['collectorName'].text() or 'images'}.json")

    def collect(site: Site) -> Files:
        stored = site.client.get(GET_SECRET, namespace or site.namespace, secret.name) if is_stored else None
        logins = pull_secrets.logins(stored or {"data": secret.data})

        def look_up(image: str) -> dict[str, object]:
            try:
                return {
                    "exists": registry.Repository(registry.parse_image(image), logins, verify=verify).manifest()
                    is not None
                }
            except WebError as error:
                return {"exists": False, "error": str(error)}

        return {path: common.go_json({"images": dict(zip(images, in_parallel(look_up, images), strict=True))})}

    return Collector(
        (paths.literal(path),),
        collect,
        (GET_SECRET.within(namespace).named(secret.name),) * is_stored,
        seconds=pods.DEFAULT_SECONDS,
    )
