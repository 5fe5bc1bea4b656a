"""Whose cert-manager the cluster has, and whether it answers."""

import time
from collections.abc import Iterable
from enum import Enum, auto

from wavegate.core.errors import DeadlineError
from wavegate.core.retry import TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ApiError, NotPermittedError
from wavegate.kube.mirror import wait_for
from wavegate.kube.resources import RawObject
from wavegate.steps.context import Report
from wavegate.steps.providers import api
from wavegate.steps.providers.manifests import CORE_LABEL

UNFINISHED_ANNOTATION = "wavegate/unfinished"
"""On the first of its CRDs, from that one's creation until the last object is applied."""

_GROUPS = (api.CERT_MANAGER_GROUP, f"acme.{api.CERT_MANAGER_GROUP}")
_TELLING_KINDS = ("Deployment", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_PROBE = "wavegate-probe"
_PROBE_SECONDS = 1.0


class State(Enum):
    ABSENT = auto()
    INTERRUPTED = auto()
    PRESENT = auto()


def state(client: Client, crds: Iterable[RawObject]) -> State:
    """Judge by the metadata of the cluster's CRDs. Whether it works says nothing: it may only be starting."""
    own = [each for each in crds if each["name"].partition(".")[2] in _GROUPS]
    if own and not any(UNFINISHED_ANNOTATION in (each.get("annotations") or {}) for each in own):
        return State.PRESENT
    # Its Helm chart can be installed ahead of its CRDs.
    query = Query(api.DEPLOYMENTS, labels="app.kubernetes.io/name=cert-manager", metadata_only=True)
    traces = own + client.list(query, lambda raw: raw["metadata"]).items
    if any((each.get("labels") or {}).get(CORE_LABEL) != "cert-manager" for each in traces):
        return State.PRESENT
    return State.INTERRUPTED if own else State.ABSENT


def would_overwrite(client: Client, known: api.Kinds, manifests: Iterable[RawObject]) -> bool:
    """Look for somebody else's cert-manager by name, as it may have no CRDs yet and unusual labels."""
    for manifest in (each for each in manifests if each["kind"] in _TELLING_KINDS):
        metadata = manifest["metadata"]
        live = client.find(known.permission_for(manifest), metadata.get("namespace", ""), metadata["name"])
        if live and (live["metadata"].get("labels") or {}).get(CORE_LABEL) != "cert-manager":
            return True
    return False


def wait_until_it_answers(client: Client, report: Report, seconds: float, *, ours: bool) -> None:
    """Its webhook must admit an Issuer and a Certificate. Both are dry runs, so nothing is left to clean up."""
    probing = client.fork(client.deadline.within(seconds))
    specs = {
        "Issuer": (api.ISSUERS, {"selfSigned": {}}),
        "Certificate": (
            api.CERTIFICATES,
            {"dnsNames": ["example.com"], "secretName": _PROBE, "issuerRef": {"name": _PROBE}},
        ),
    }

    advice = "" if ours else "; an install that is already there is never overwritten, so repair or remove it"

    def check() -> float | None:
        try:
            for name, (kind, spec) in specs.items():
                body = {
                    "apiVersion": kind.resource.api_version,
                    "kind": name,
                    "metadata": {"name": _PROBE},
                    "spec": spec,
                }
                probing.once().apply(kind.permission, "default", body, api.FIELD_MANAGER, dry_run=True)
        except NotPermittedError:
            raise
        except (ApiError, TransientError) as error:
            report.wait("cert-manager", f"it does not accept {name}s yet: {error}{advice}")
            return time.monotonic() + _PROBE_SECONDS
        return None

    try:
        wait_for(probing, tuple, check)
    except DeadlineError:
        report.pending.setdefault("cert-manager", "its webhook does not answer")
        raise
    finally:
        probing.close()
    report.pending.pop("cert-manager", None)
