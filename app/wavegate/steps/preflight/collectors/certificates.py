"""certificates: the PEM certificates in Secrets and ConfigMaps."""

import json
from datetime import UTC, datetime
from typing import Any

from cryptography import x509

from wavegate.core.scalars import TIME_FORMAT
from wavegate.formats import json_shapes
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import values_of
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.model.builtin_kinds import GET_CONFIG_MAP, GET_SECRET
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext

_PATH = "certificates/certificates.json"
_GET = {"secret": GET_SECRET, "configMap": GET_CONFIG_MAP}


def build(spec: Node) -> Collector:
    wanted = []
    for kind in _GET:
        for entry in spec[f"{kind}s"].items():
            notice_unknown_keys(entry, ("name", "namespaces"))
            wanted += [
                (kind, entry["name"].text().strip(), namespace) for namespace in entry["namespaces"].texts() or [""]
            ]

    def collect(context: CollectorContext) -> Files:
        collections = [
            _collection(context, kind, name, namespace or context.namespace) for kind, name, namespace in wanted
        ]
        return {_PATH: context.keep(go_json(collections, indent="\t"))}

    return Collector(
        (_PATH,),
        collect,
        tuple(_GET[kind].within(where).named(name) for kind, name, where in wanted if name),
        combine=_both,
    )


def _both(first: bytes, second: bytes) -> bytes:
    return go_json(json_shapes.loads(first, list, _PATH) + json.loads(second), indent="\t")


def _collection(context: CollectorContext, kind: str, name: str, namespace: str) -> dict[str, object]:
    source = {kind: name, "namespace": namespace}
    if not name:
        return {"source": source, "errors": ["the collector gives no name"]}
    if (found := context.client.find(_GET[kind], namespace, name)) is None:
        return {"source": source, "errors": ["it does not exist"]}
    chain, errors = [], []
    for key, content in sorted(values_of(found, encoded=kind == "secret").items()):
        try:
            chain += [_record(key, each) for each in x509.load_pem_x509_certificates(content)]
        except ValueError:
            errors.append(f"No certificates found in {key}")
    return {"source": source, **common.without_empty(errors=errors, certificateChain=chain)}


def _record(key: str, certificate: Any) -> dict[str, object]:
    extensions = {type(each.value): each.value for each in certificate.extensions}
    names, constraints = extensions.get(x509.SubjectAlternativeName), extensions.get(x509.BasicConstraints)
    starts, ends = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    return {
        "certificate": key,
        "subject": certificate.subject.rfc4514_string(),
        "subjectAlternativeNames": (names and names.get_values_for_type(x509.DNSName)) or None,
        "issuer": certificate.issuer.rfc4514_string(),
        "notAfter": ends.strftime(TIME_FORMAT),
        "notBefore": starts.strftime(TIME_FORMAT),
        "isValid": starts < datetime.now(UTC) < ends,
        "isCA": bool(constraints and constraints.ca),
    }
