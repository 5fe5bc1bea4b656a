"""A server dry run of every object whose kind is served, so that a broken file changes nothing."""

import contextlib
from collections.abc import Iterator, Sequence

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.retry import TransientError
from wavegate.kube.client import Client
from wavegate.kube.errors import ApiError, InvalidError, NotFoundError, NotPermittedError
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import RawObject
from wavegate.steps.providers import applying, redaction
from wavegate.steps.providers.kinds import CERT_MANAGER_GROUP, Kinds
from wavegate.steps.providers.planning import Package

_LASTING = ("attempting to grant", "is being terminated")
_ABOUT_THE_PLACE = ("denied request", "admission webhook", "immutable", "may not change")


def warnings(client: Client, kinds: Kinds, packages: Sequence[Package]) -> Iterator[Result]:
    """Yield the server's lesser complaints, and raise for whatever the real write would fail on."""

    def attempt(own: Client, item: tuple[Package, int]) -> str:
        package, index = item
        with applying.explaining(package, index, invalid=UsageError):
            try:
                _dry_run(own, kinds, package.documents[index].manifest)
            except ApiError as error:
                if applying.is_too_lax_to_apply(error):
                    return f"{redaction.complaint(package, index, error)}; it is created instead, as clusterctl does"
                # Any other refusal, such as of a binding whose role is yet to be made, may not be the real write's.
                if isinstance(error, InvalidError | NotPermittedError) or any(each in str(error) for each in _LASTING):
                    raise
        return ""

    served = [
        (package, index)
        for package in packages
        for index, document in enumerate(package.documents)
        if (kind := kinds.of(document.manifest)) and kind.served
    ]
    for (package, _), warning in in_parallel(client, attempt, served):
        if warning:
            yield Result(Level.WARN, f"Provider {package.label}", warning)


def _dry_run(client: Client, kinds: Kinds, manifest: RawObject) -> None:
    if manifest["apiVersion"].startswith(f"{CERT_MANAGER_GROUP}/"):
        # cert-manager's webhook may only be starting, which is waited for later.
        with contextlib.suppress(TransientError):
            _apply_somewhere(client.briefly(), kinds, manifest)
    else:
        _apply_somewhere(client, kinds, manifest)


def _apply_somewhere(client: Client, kinds: Kinds, manifest: RawObject) -> None:
    try:
        applying.apply(client, kinds, manifest, dry_run=True)
    except NotFoundError:
        if "namespace" in manifest["metadata"]:
            _apply_in_default_namespace(client, kinds, manifest)


def _apply_in_default_namespace(client: Client, kinds: Kinds, manifest: RawObject) -> None:
    """Its namespace does not exist yet. `default` does, but has policies and objects of its own."""
    moved = manifest | {"metadata": manifest["metadata"] | {"namespace": "default"}}
    try:
        applying.apply(client, kinds, moved, dry_run=True)
    except InvalidError as error:
        if not any(each in str(error) for each in _ABOUT_THE_PLACE):
            raise
