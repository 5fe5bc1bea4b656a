"""Manifests as a YAML stream, or as a template for a chart."""

from collections.abc import Iterable

from wavegate.formats import yamldoc
from wavegate.kube.resources import RawObject

RELEASE_NAMESPACE = "RELEASE-NAMESPACE"
"""Stands for the release's until the text is written. No real namespace has capitals."""


def as_text(manifests: Iterable[RawObject], *, for_helm: bool) -> str:
    text = "".join(f"---\n{yamldoc.dump(each, blocks=True)}" for each in manifests)
    if not for_helm:
        return text
    # A spec's own templates are for wavegate, and must get past Helm as text.
    text = text.replace("{{", '{{ "{{" }}').replace(f": {RELEASE_NAMESPACE}\n", ": {{ .Release.Namespace | quote }}\n")
    return text.replace(f".{RELEASE_NAMESPACE}\n", ".{{ .Release.Namespace }}\n")
