"""Writes a package's objects, after a dry run. Each write can be repeated, so a run that was killed is done again."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from wavegate.core.errors import RefusedError, UsageError, WavegateError
from wavegate.core.results import Level, Result
from wavegate.core.retry import TransientError
from wavegate.kube import crds
from wavegate.kube.client import Client
from wavegate.kube.errors import ApiError, ConflictError, InvalidError, NotFoundError, NotPermittedError
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import RawObject
from wavegate.steps.context import Context
from wavegate.steps.providers import api
from wavegate.steps.providers.api import CERT_MANAGER_GROUP, CRD, Kinds
from wavegate.steps.providers.cert_manager import UNFINISHED_ANNOTATION
from wavegate.steps.providers.packages import InstallPackage, complaint

_LASTING = ("attempting to grant", "is being terminated")
_ABOUT_THE_PLACE = ("denied request", "admission webhook", "immutable", "may not change")


def server_dry_run(client: Client, kinds: Kinds, packages: Sequence[InstallPackage]) -> Iterator[Result]:
    """Try every object whose kind is served, so that a broken file changes nothing.

    Yield the server's lesser complaints, and raise for whatever the real write would fail on.
    """

    def attempt(own: Client, item: tuple[InstallPackage, int]) -> str:
        package, index = item
        with _explaining(package, index, invalid=UsageError):
            try:
                _dry_run(own, kinds, package.documents[index].manifest)
            except ApiError as error:
                if _is_too_lax_to_apply(error):
                    return f"{complaint(package, index, error)}; it is created instead, as clusterctl does"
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
        _apply(client, kinds, manifest, dry_run=True)
    except NotFoundError:
        if "namespace" in manifest["metadata"]:
            _apply_in_default_namespace(client, kinds, manifest)


def _apply_in_default_namespace(client: Client, kinds: Kinds, manifest: RawObject) -> None:
    """Its namespace does not exist yet. `default` does, but has policies and objects of its own."""
    moved = manifest | {"metadata": manifest["metadata"] | {"namespace": "default"}}
    try:
        _apply(client, kinds, moved, dry_run=True)
    except InvalidError as error:
        if not any(each in str(error) for each in _ABOUT_THE_PLACE):
            raise


def install(context: Context, kinds: Kinds, package: InstallPackage, *, marked: bool = False) -> None:
    """Apply objects in order, and neighbouring CRDs together. With `marked`, the first CRD is annotated meanwhile."""
    client, manifests = context.client, [each.manifest for each in package.documents]
    marker = next((index for index, each in enumerate(manifests) if each["kind"] == CRD), None) if marked else None
    unserved: list[crds.CrdState] = []

    def write(own: Client, index: int) -> crds.CrdState | None:
        manifest = _with_mark(manifests[index]) if index == marker else manifests[index]
        with _explaining(package, index, invalid=RefusedError):
            if manifest["kind"] == "Namespace":
                _add_to_namespace(own, manifest, package.label)
                return None
            written = _write(own, kinds, manifest)
        return crds.state_of(written) if manifest["kind"] == CRD else None

    for batch in _batches(manifests, marker):
        if any(manifests[batch[0]]["kind"] == state.kind for state in unserved):
            _wait(context, unserved)
            unserved.clear()
        unserved += [state for _, state in in_parallel(client, write, batch) if state]
    _wait(context, unserved)
    if marker is not None:
        unmarked = {"metadata": {"annotations": {UNFINISHED_ANNOTATION: None}}}
        client.merge_patch(api.CRDS, "", manifests[marker]["metadata"]["name"], unmarked)


def wait_for_crds(context: Context, live: Iterable[RawObject]) -> None:
    _wait(context, [crds.state_of(each) for each in live])


def _wait(context: Context, states: list[crds.CrdState]) -> None:
    def notify(name: str, progress: crds.CrdProgress) -> None:
        context.report.pending.pop(f"CRD {name}", None)
        if progress.failure:
            raise RefusedError(f"CRD {name}: {progress.failure}")
        if progress.waiting_for:
            context.report.pending[f"CRD {name}"] = progress.waiting_for

    crds.wait_until_served(context.client, api.CRDS, states, notify)


def _batches(manifests: Sequence[RawObject], alone: int | None) -> Iterator[list[int]]:
    for together, group in groupby(range(len(manifests)), lambda at: manifests[at]["kind"] == CRD and at != alone):
        indexes = list(group)
        yield from [indexes] if together else ([index] for index in indexes)


def _apply(client: Client, kinds: Kinds, manifest: RawObject, *, dry_run: bool = False) -> RawObject:
    namespace = manifest["metadata"].get("namespace", "")
    return client.apply(kinds.permission_for(manifest), namespace, manifest, api.FIELD_MANAGER, dry_run=dry_run)


def _is_too_lax_to_apply(error: ApiError) -> bool:
    """clusterctl creates, which gets past an unknown field or a repeated variable. Server-side apply does not."""
    return any(phrase in str(error) for phrase in ("field not declared in schema", "duplicate entries for key"))


def _write(client: Client, kinds: Kinds, manifest: RawObject) -> RawObject:
    try:
        return _apply(client, kinds, manifest)
    except InvalidError as error:
        if not _is_too_lax_to_apply(error):
            raise
    permission, metadata = kinds.permission_for(manifest), manifest["metadata"]
    try:
        return client.create(permission, metadata.get("namespace", ""), manifest)
    except ConflictError:
        return client.merge_patch(permission, metadata.get("namespace", ""), metadata["name"], manifest)


def _add_to_namespace(client: Client, manifest: RawObject, label: str) -> None:
    """Providers may share one. No value that it has is changed, so that the order of reruns does not matter."""
    metadata = dict(manifest["metadata"])
    live = (client.find(api.NAMESPACES, "", metadata["name"]) or {}).get("metadata", {})
    for section in metadata.keys() & {"labels", "annotations"}:
        metadata[section] = {key: live.get(section, {}).get(key, value) for key, value in metadata[section].items()}
    client.apply(api.NAMESPACES, "", manifest | {"metadata": metadata}, f"{api.FIELD_MANAGER}-{label}")


def _with_mark(manifest: RawObject) -> RawObject:
    annotations = manifest["metadata"].get("annotations", {}) | {UNFINISHED_ANNOTATION: "true"}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


@contextlib.contextmanager
def _explaining(package: InstallPackage, index: int, *, invalid: type[WavegateError]) -> Iterator[None]:
    try:
        yield
    except WavegateError as error:
        kind = invalid if isinstance(error, InvalidError) else type(error)
        raise kind(complaint(package, index, error)) from None
