"""Writes a package's objects. Each write can be repeated, so a run that was killed is simply done again."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from wavegate.core.errors import RefusedError, WavegateError
from wavegate.kube import crds
from wavegate.kube.client import Client
from wavegate.kube.errors import ApiError, ConflictError, InvalidError
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import RawObject
from wavegate.steps.context import Context
from wavegate.steps.providers import permissions, redaction
from wavegate.steps.providers.cert_manager import UNFINISHED_ANNOTATION
from wavegate.steps.providers.kinds import CRD, Kinds
from wavegate.steps.providers.planning import Package


def install(context: Context, kinds: Kinds, package: Package, *, marked: bool = False) -> None:
    """Apply objects in order, and neighbouring CRDs together. With `marked`, the first CRD is annotated meanwhile."""
    client, manifests = context.client, [each.manifest for each in package.documents]
    marker = next((index for index, each in enumerate(manifests) if each["kind"] == CRD), None) if marked else None
    unserved: list[crds.CrdState] = []

    def write(own: Client, index: int) -> crds.CrdState | None:
        manifest = _with_mark(manifests[index]) if index == marker else manifests[index]
        with explaining(package, index, invalid=RefusedError):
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
        client.merge_patch(permissions.CRDS, "", manifests[marker]["metadata"]["name"], unmarked)


def wait_for_crds(context: Context, live: Iterable[RawObject]) -> None:
    _wait(context, [crds.state_of(each) for each in live])


def _wait(context: Context, states: list[crds.CrdState]) -> None:
    def notify(name: str, progress: crds.Progress) -> None:
        context.report.pending.pop(f"CRD {name}", None)
        if progress.failure:
            raise RefusedError(f"CRD {name}: {progress.failure}")
        if progress.waiting_for:
            context.report.pending[f"CRD {name}"] = progress.waiting_for

    crds.wait_until_served(context.client, permissions.CRDS, states, notify)


def _batches(manifests: Sequence[RawObject], alone: int | None) -> Iterator[list[int]]:
    for together, group in groupby(range(len(manifests)), lambda at: manifests[at]["kind"] == CRD and at != alone):
        indexes = list(group)
        yield from [indexes] if together else ([index] for index in indexes)


def apply(client: Client, kinds: Kinds, manifest: RawObject, *, dry_run: bool = False) -> RawObject:
    namespace = manifest["metadata"].get("namespace", "")
    return client.apply(kinds.permission_for(manifest), namespace, manifest, permissions.FIELD_MANAGER, dry_run=dry_run)


def is_too_lax_to_apply(error: ApiError) -> bool:
    """clusterctl creates, which gets past an unknown field or a repeated variable. Server-side apply does not."""
    return any(phrase in str(error) for phrase in ("field not declared in schema", "duplicate entries for key"))


def _write(client: Client, kinds: Kinds, manifest: RawObject) -> RawObject:
    try:
        return apply(client, kinds, manifest)
    except InvalidError as error:
        if not is_too_lax_to_apply(error):
            raise
    permission, metadata = kinds.permission_for(manifest), manifest["metadata"]
    try:
        return client.create(permission, metadata.get("namespace", ""), manifest)
    except ConflictError:
        return client.merge_patch(permission, metadata.get("namespace", ""), metadata["name"], manifest)


def _add_to_namespace(client: Client, manifest: RawObject, label: str) -> None:
    """Providers may share one. No value that it has is changed, so that the order of reruns does not matter."""
    metadata = dict(manifest["metadata"])
    live = (client.find(permissions.NAMESPACES, "", metadata["name"]) or {}).get("metadata", {})
    for section in metadata.keys() & {"labels", "annotations"}:
        metadata[section] = {key: live.get(section, {}).get(key, value) for key, value in metadata[section].items()}
    client.apply(permissions.NAMESPACES, "", manifest | {"metadata": metadata}, f"{permissions.FIELD_MANAGER}-{label}")


def _with_mark(manifest: RawObject) -> RawObject:
    annotations = manifest["metadata"].get("annotations", {}) | {UNFINISHED_ANNOTATION: "true"}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


@contextlib.contextmanager
def explaining(package: Package, index: int, *, invalid: type[WavegateError]) -> Iterator[None]:
    try:
        yield
    except WavegateError as error:
        kind = invalid if isinstance(error, InvalidError) else type(error)
        raise kind(redaction.complaint(package, index, error)) from None
