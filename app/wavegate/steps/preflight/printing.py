"""The merged spec as YAML, for `preflight --dry-run`."""

import re
from collections.abc import Sequence
from typing import Any

from wavegate.core.text import MASK, concealing, passwords_in, redact
from wavegate.formats import yamldoc
from wavegate.formats.yamldoc import Node

_SECRET_FIELDS = ("body", "clientKey", "headers", "secretAccessKey", ".dockerconfigjson")
_SECRET_VARIABLE = r"(?i)pass|secret|token|key|credential"


def merged_yaml(documents: Sequence[Node]) -> str:
    spec = {
        section: [
            _masked(entry.data(("when", "value", "message")))
            for document in documents
            for entry in document["spec"][section].items()
        ]
        for section in ("collectors", "analyzers")
    }
    heading = {
        "apiVersion": "troubleshoot.sh/v1beta2",
        "kind": "Preflight",
        "metadata": {"name": documents[0]["metadata"]["name"].text()},
    }
    return yamldoc.dump({**heading, "spec": {section: entries for section, entries in spec.items() if entries}})


def _masked(value: Any, field: str = "", *, secret: bool = False) -> Any:
    if isinstance(value, dict):
        hidden = (
            ("value",) if field == "env" and re.search(_SECRET_VARIABLE, str(value.get("name"))) else _SECRET_FIELDS
        )
        return {key: _masked(inner, key, secret=secret or key in hidden) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(item, field, secret=secret) for item in value]
    if secret:
        return MASK
    if isinstance(value, str) and field in ("uri", "url", "proxy"):
        value = concealing(value, passwords_in(value), shortest=1)
    return redact(value) if isinstance(value, str) else value
