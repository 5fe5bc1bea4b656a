"""http: one request, sent from this process."""

from wavegate.core import log, web
from wavegate.formats import go_errors
from wavegate.formats.go_json import go_json, reindented
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.collectors import common, tls
from wavegate.steps.preflight.collectors.tls import TlsSettings
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.fields import notice_unknown_keys, required
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext

_CLOSING = b"\n  }\n}"


def build(spec: Node) -> Collector:
    methods = [method for method in ("get", "post", "put") if not spec[method].is_null]
    if not methods:
        raise spec.error("needs exactly one of get, post and put")
    for other in methods[1:]:
        log.warning(f"{spec[other].place}: ignored, as a collector sends only its {methods[0]}")
    method, request = methods[0].upper(), spec[methods[0]]
    notice_unknown_keys(request, ("body", "headers", "insecureSkipVerify", "proxy", "timeout", "tls", "url"))
    url, headers, proxy = required(request["url"]), request["headers"].text_mapping(), request["proxy"].text().strip()
    body = None if method == "GET" else request["body"].text().encode()
    settings = tls.read(request["tls"])
    if request["insecureSkipVerify"].boolean():
        settings = (settings or TlsSettings())._replace(verify=False)
    path = paths.join(spec["name"].text(), f"{spec['collectorName'].text() or 'result'}.json")
    seconds, has_timeout = common.timeout(request, 30), bool(common.timeout(request, 0))

    def collect(context: CollectorContext) -> Files:
        tls_context = tls.ssl_context(context, settings) if settings else None
        try:
            response = web.fetch(method, url, seconds=seconds, headers=headers, body=body, tls=tls_context, proxy=proxy)
        except web.WebError as error:
            wording = go_errors.of_request(error, method, url, has_timeout=has_timeout)
            return {path: go_json({"error": common.failure("message", wording, str(error))})}
        return {path: _file(response, context)}

    return Collector(
        (paths.literal(path),), collect, tls.permissions(settings), seconds=seconds + 5, acts=method != "GET"
    )


def _file(response: web.Response, context: CollectorContext) -> bytes:
    body = response.body.decode(errors="replace")
    headers = {"-".join(map(str.capitalize, name.split("-"))): value for name, value in response.headers.items()}
    # Go's client consumes it.
    headers.pop("Transfer-Encoding", None)
    record = {"status": response.status, "body": body, "headers": dict(sorted(headers.items()))}
    text = context.keep(go_json({"response": record}))
    raw = bytearray()
    for piece in reindented(body, depth=2):
        raw += context.keep(piece)
    if not raw:
        return text
    return text.removesuffix(_CLOSING) + b',\n    "raw_json": ' + raw + _CLOSING
