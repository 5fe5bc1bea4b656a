"""http: one request, sent from this process."""

import contextlib
import json

from wavegate.core import web
from wavegate.core.yamldoc import Node
from wavegate.steps.preflight import paths
from wavegate.steps.preflight.checks import Collector, Files, notice_unknown_keys, required
from wavegate.steps.preflight.collectors import common, tls
from wavegate.steps.preflight.site import Site


def build(spec: Node) -> Collector:
    methods = [method for method in ("get", "post", "put") if not spec[method].is_null]
    if len(methods) != 1:
        raise spec.error("needs exactly one of get, post and put")
    method, request = methods[0].upper(), spec[methods[0]]
    notice_unknown_keys(request, ("body", "headers", "insecureSkipVerify", "proxy", "timeout", "tls", "url"))
    url, headers, proxy = required(request["url"]), request["headers"].text_mapping(), request["proxy"].text().strip()
    body = None if method == "GET" else request["body"].text().encode()
    settings = tls.read(request["tls"])
    if request["insecureSkipVerify"].boolean():
        settings = (settings or tls.Settings())._replace(verify=False)
    path = paths.join(spec["name"].text(), f"{spec['collectorName'].text() or 'result'}.json")
    seconds = common.timeout(request, 30)

    def collect(site: Site) -> Files:
        context = tls.context(site, settings) if settings else None
        try:
            response = web.fetch(method, url, seconds=seconds, headers=headers, body=body, tls=context, proxy=proxy)
        except web.WebError as error:
            return {path: common.go_json({"error": {"message": str(error)}})}
        return {path: site.keep(common.go_json({"response": _record(response)}))}

    return Collector(
        (paths.literal(path),), collect, tls.permissions(settings), seconds=seconds + 5, acts=method != "GET"
    )


def _record(response: web.Response) -> dict[str, object]:
    record: dict[str, object] = {
        "status": response.status,
        "body": response.body.decode(errors="replace"),
        "headers": dict(
            sorted(("-".join(map(str.capitalize, name.split("-"))), value) for name, value in response.headers.items())
        ),
    }
    with contextlib.suppress(ValueError, RecursionError):
        record["raw_json"] = json.loads(response.body)
    return record
