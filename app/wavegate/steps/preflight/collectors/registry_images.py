"""registryImages: whether images exist in their registries."""

from wavegate.core.web import WebError
from wavegate.formats import go_errors
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.images import registry
from wavegate.kube.client import Client
from wavegate.kube.parallel import in_parallel
from wavegate.steps.preflight.collectors import common, pods
from wavegate.steps.preflight.model import paths, pull_secrets
from wavegate.steps.preflight.model.builtin_kinds import GET_SECRET
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import AT_ONCE, Collector, CollectorContext


def build(spec: Node) -> Collector:
    images = sorted({text.strip() for text in spec["images"].texts()})
    if not images:
        raise spec["images"].error("needs at least one image")
    namespace, secret = spec["namespace"].text().strip(), pods.read_pull_secret(spec)
    verify, is_stored = not spec["insecureSkipVerify"].boolean(), bool(secret.name and not secret.data)
    path = paths.join("registry", f"{spec['collectorName'].text() or 'images'}.json")

    def collect(context: CollectorContext) -> Files:
        stored = context.client.get(GET_SECRET, namespace or context.namespace, secret.name) if is_stored else None
        logins = pull_secrets.logins(stored or {"data": secret.data})

        def look_up(_client: Client, image: str) -> dict[str, object]:
            host = ""
            try:
                reference = registry.parse_image(image)
                host = reference.host
                return {"exists": registry.RegistryRepository(reference, logins, verify=verify).manifest() is not None}
            except WebError as error:
                wording = go_errors.of_request(error, "GET", f"https://{host}/v2/")
                return {"exists": False, **common.failure("error", wording, str(error))}

        found = dict(in_parallel(context.client, look_up, images, AT_ONCE))
        return {path: go_json({"images": {image: found[image] for image in images}})}

    return Collector(
        (paths.literal(path),),
        collect,
        (GET_SECRET.within(namespace).named(secret.name),) if is_stored else (),
        seconds=pods.DEFAULT_SECONDS,
    )
