"""The one write that `crds` makes, and its server-side dry run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from wavegate.core.errors import RefusedError, WarnedError, WavegateError
from wavegate.core.results import Level, Result, at_level
from wavegate.kube.client import Client
from wavegate.kube.crds import CrdState, state_of
from wavegate.kube.errors import ConflictError, ForbiddenError, InvalidError, NotPermittedError
from wavegate.kube.manifests import guarded
from wavegate.steps.crds import permissions, reads
from wavegate.steps.crds.definitions import Definition
from wavegate.steps.crds.review import Action, ApplyOptions, Review, title_of

_ATTEMPTS = 5

_MayWrite = Callable[[Iterable[Result]], bool]


class Written(NamedTuple):
    action: Action
    state: CrdState
    warnings: tuple[Result, ...]


def dry_run(client: Client, definition: Definition, options: ApplyOptions) -> str:
    """The server's objection, if it has one."""
    try:
        client.apply(permissions.CRDS, "", definition.body(), options.field_manager, dry_run=True)
    except NotPermittedError:
        raise
    except (InvalidError, ForbiddenError) as error:
        return f"the dry run failed: {error}; correct {definition.place}"
    return ""


def write(
    client: Client, definition: Definition, first: Review, options: ApplyOptions, may_write: _MayWrite
) -> Written:
    """Apply the CRD, but only over the very one that was reviewed. One that has changed since is reviewed again."""
    title, latest = title_of(definition.name), first
    for _ in range(_ATTEMPTS):
        try:
            body = guarded(definition.body(), latest.resource_version)
            applied = client.apply(permissions.CRDS, "", body, options.field_manager)
        except ConflictError:
            latest = reads.reviewed(client, definition, options)
        except (InvalidError, ForbiddenError) as error:
            raise RefusedError(f"{title}: {error}") from error
        else:
            same = applied["metadata"]["resourceVersion"] == latest.resource_version
            return Written(Action.UNCHANGED if same else latest.action, state_of(applied), latest.findings)
        if latest.state and latest.action is Action.UNCHANGED:
            # Most likely our own write, whose answer was lost.
            return Written(first.action, latest.state, ())
        _check_again(title, latest, may_write)
    raise WavegateError(f"{title}: it changed {_ATTEMPTS} times while being applied; find out what else writes to it")


def _check_again(title: str, review: Review, may_write: _MayWrite) -> None:
    changed = f"{title}: it changed in the cluster during this run"
    if review.deletion:
        raise RefusedError(f"{changed}, and is being deleted; find out what deletes it")
    if failures := at_level(review.findings, Level.FAIL):
        raise RefusedError(f"{changed}, and the file now {failures[0].message}")
    if not may_write(review.findings):
        raise WarnedError(f"stopped by a warning: {changed}, and the file now {review.findings[0].message}")
