"""The `crds` step. Each stage covers the whole set, so that what can be foreseen stops it before the first write."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import RefusedError, UsageError, WavegateError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import listing
from wavegate.kube import resources
from wavegate.kube.client import Client, Query
from wavegate.kube.crds import CrdProgress, CrdState, state_of, wait_until_gone, wait_until_served
from wavegate.kube.errors import ConflictError, ForbiddenError, InvalidError, NotPermittedError
from wavegate.kube.manifests import guarded
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import Permission
from wavegate.rules.severities import Override, Rule, Severity, for_crds
from wavegate.steps.context import Context, Report, Step
from wavegate.steps.crds.definitions import Claim, Claims, Definition, claims_of, clashes, group_of, load
from wavegate.steps.crds.review import ApplyAction, ApplyOptions, Review, review_of, title_of

CRDS = Permission(resources.CRDS, ("get", "list", "create", "patch"))
"""All that `crds` may ask of the API server, but for discovery, which every account may read."""

_TITLE = "CRDs"
_LONGEST_FIELD_MANAGER = 128
_ATTEMPTS = 5


class _WrittenCrd(NamedTuple):
    action: ApplyAction
    state: CrdState
    warnings: tuple[Result, ...]


def prepare(paths: Sequence[str], field_manager: str, overrides: Iterable[Override]) -> Step:
    if not (field_manager.isprintable() and 0 < len(field_manager.encode()) <= _LONGEST_FIELD_MANAGER):
        raise UsageError(f"--field-manager must be 1 to {_LONGEST_FIELD_MANAGER} printable characters")
    definitions = load(paths)
    options = ApplyOptions(field_manager, for_crds(overrides))
    return lambda context: _Installation(context, definitions, options._replace(wording=context.wording)).run()


def permissions(paths: Sequence[str]) -> list[Permission]:
    """An apply is authorised by name even when it creates."""
    names = [each.name for each in load(paths)]
    return [CRDS._replace(verbs=("list",)), CRDS._replace(verbs=("get", "create", "patch")).named(*names)]


class _Installation:
    def __init__(self, context: Context, definitions: list[Definition], options: ApplyOptions) -> None:
        self._context = context
        self._client = context.client
        self._report = context.report
        self._definitions = definitions
        self._options = options
        self._earlier = len(context.report.results)
        self._reviews: dict[str, Review] = {}
        self._actions: dict[str, ApplyAction] = {}
        self._states: dict[str, CrdState] = {}

    def run(self) -> None:
        checks = (self._review_all, self._check_names, self._wait_for_deletions, self._server_dry_run)
        stages = (self._report_planned,) if self._context.dry_run else (self._write, self._wait)
        try:
            for check in checks:
                check()
                if not self._context.may_write(self._report.results[self._earlier :]):
                    return
            for stage in stages:
                stage()
        finally:
            log.progress("")
        counts = Counter(self._actions.values())
        tally = ", ".join(f"{counts[action]} {action}" for action in ApplyAction if counts[action])
        self._report.summaries.append(f"{_TITLE}: {tally}" + (" (dry run)" if self._context.dry_run else ""))

    def _review_all(self) -> None:
        self._review(self._definitions)

    def _review(self, definitions: list[Definition]) -> None:
        with self._stage("comparing with the live ones"):
            reviews = dict(in_parallel(self._client, partial(reviewed, options=self._options), definitions))
        for definition in definitions:
            review = self._reviews[definition.name] = reviews[definition]
            self._actions[definition.name] = review.action
            if review.state:
                self._states[definition.name] = review.state
            self._report.results += review.findings

    def _check_names(self) -> None:
        if not (wanted := {each.name: each.claims for each in self._changing()}):
            return
        try:
            with self._stage("looking for name conflicts"):
                taken = _names_of_neighbours(self._client, set(map(group_of, wanted)), self._reviews)
        except NotPermittedError as error:
            # A role that is limited to named CRDs cannot list. A conflict then shows after the write.
            if (severity := self._options.severities[Rule.NOT_CHECKED]) is not Severity.OFF:
                level = Level.FAIL if severity is Severity.REFUSE else Level.WARN
                self._report.results.append(Result(level, _TITLE, f"name conflicts were not checked: {error}"))
            return
        self._report.results += [Result(Level.FAIL, title_of(name), why) for name, why in clashes(wanted, taken)]

    def _wait_for_deletions(self) -> None:
        doomed = [each for each in self._definitions if self._reviews[each.name].deletion]
        if self._context.dry_run or not doomed:
            return
        for each in doomed:
            self._report.pending[title_of(each.name)] = (
                f"it is being deleted ({self._reviews[each.name].deletion}), and can be created once it is gone; "
                "look for its custom resources whose finalizers delay the deletion"
            )
        log.info(f"waiting until the deletion of CRD {listing(each.name for each in doomed)} is over")
        wait_until_gone(self._client, CRDS, [each.name for each in doomed])
        for each in doomed:
            del self._report.pending[title_of(each.name)]
        self._review(doomed)

    def _server_dry_run(self) -> None:
        # The server would judge one that is being deleted as an update, which it is not going to be.
        changing = [each for each in self._changing() if not self._reviews[each.name].deletion]
        with self._stage("the server's dry run"):
            objections = dict(in_parallel(self._client, partial(_objection, options=self._options), changing))
        self._report.results += [
            Result(Level.FAIL, title_of(each.name), objections[each]) for each in changing if objections[each]
        ]

    def _report_planned(self) -> None:
        for name, action in self._actions.items():
            message = action if action is ApplyAction.UNCHANGED else f"would be {action}"
            self._report.results.append(Result(Level.PASS, title_of(name), message))

    def _write(self) -> None:
        def apply(client: Client, definition: Definition) -> _WrittenCrd:
            return write(client, definition, self._reviews[definition.name], self._options, self._report)

        changing = self._changing()
        self._report.pending |= {title_of(each.name): "it was not yet known to be applied" for each in changing}
        for definition, written in in_parallel(self._client, apply, changing):
            name, title = definition.name, title_of(definition.name)
            self._actions[name], self._states[name] = written.action, written.state
            self._report.results += [each for each in written.warnings if each not in self._reviews[name].findings]
            self._report.pending[title] = f"{written.action}, but not yet seen to be served"
            log.info(f"{title}: {written.action}")

    def _wait(self) -> None:
        outcomes: dict[str, Result] = {}

        def notify(name: str, progress: CrdProgress) -> None:
            title, action = title_of(name), self._actions[name]
            if not progress.waiting_for:
                del self._report.pending[title]
                message = f"{action}, but {progress.failure}" if progress.failure else action
                outcomes[name] = Result(Level.FAIL if progress.failure else Level.PASS, title, message)
            else:
                self._report.wait(title, f"{action}, but {progress.waiting_for}")
                log.progress(f"waiting for {listing(self._report.pending, limit=3)}")

        # Unchanged ones too: an earlier run may have been killed between its write and its wait.
        for name, action in self._actions.items():
            self._report.pending[title_of(name)] = f"{action}, but not yet seen to be served"
        try:
            wait_until_served(self._client, CRDS, self._states.values(), notify)
        finally:
            self._report.results += [outcomes[name] for name in self._actions if name in outcomes]

    def _changing(self) -> list[Definition]:
        return [each for each in self._definitions if self._actions[each.name] is not ApplyAction.UNCHANGED]

    @contextlib.contextmanager
    def _stage(self, activity: str) -> Iterator[None]:
        """Stays pending if the run ends in it."""
        log.progress(f"{_TITLE}: {activity}")
        self._report.pending[_TITLE] = f"nothing was written yet; it had got as far as {activity}"
        try:
            yield
        except NotPermittedError:
            # That message is the whole story, and the run may go on without the permission.
            del self._report.pending[_TITLE]
            raise
        del self._report.pending[_TITLE]


def reviewed(client: Client, definition: Definition, options: ApplyOptions) -> Review:
    return review_of(definition.body(), client.find(CRDS, "", definition.name), options)


def _names_of_neighbours(client: Client, groups: Collection[str], ours: Collection[str]) -> Claims:
    """The names held by the other CRDs of these groups."""
    query = Query(CRDS, page_size=100, metadata_only=True)
    names = client.list(query, lambda raw: str(raw["metadata"]["name"])).items
    return dict(
        in_parallel(client, _accepted_names, [name for name in names if group_of(name) in groups and name not in ours])
    )


def _accepted_names(client: Client, name: str) -> frozenset[Claim]:
    """Read the CRD's accepted names by a list, as the hook's `get` may be for its own CRDs only."""
    query = Query(CRDS, fields=f"metadata.name={name}")
    found = client.list(query, lambda raw: (raw.get("status") or {}).get("acceptedNames")).items
    return claims_of(next(filter(None, found), {}))


def _objection(client: Client, definition: Definition, options: ApplyOptions) -> str:
    """What the server says against the CRD in a dry run, if anything."""
    try:
        client.apply(CRDS, "", definition.body(), options.field_manager, dry_run=True)
    except NotPermittedError:
        raise
    except (InvalidError, ForbiddenError) as error:
        return f"the dry run failed: {error}; correct {definition.place}"
    return ""


def write(client: Client, definition: Definition, first: Review, options: ApplyOptions, report: Report) -> _WrittenCrd:
    """Apply the CRD, but only over the very one that was reviewed. One that has changed since is reviewed again."""
    title, latest = title_of(definition.name), first
    for _ in range(_ATTEMPTS):
        try:
            body = guarded(definition.body(), latest.resource_version)
            applied = client.apply(CRDS, "", body, options.field_manager)
        except ConflictError:
            latest = reviewed(client, definition, options)
        except (InvalidError, ForbiddenError) as error:
            raise RefusedError(f"{title}: {error}") from error
        else:
            same = applied["metadata"]["resourceVersion"] == latest.resource_version
            return _WrittenCrd(ApplyAction.UNCHANGED if same else latest.action, state_of(applied), latest.findings)
        if latest.state and latest.action is ApplyAction.UNCHANGED:
            # Most likely our own write, whose answer was lost.
            return _WrittenCrd(first.action, latest.state, ())
        _check_again(title, latest, report)
    raise WavegateError(f"{title}: it changed {_ATTEMPTS} times while being applied; find out what else writes to it")


def _check_again(title: str, review: Review, report: Report) -> None:
    changed = "it changed in the cluster during this run"
    if review.deletion:
        raise RefusedError(f"{title}: {changed}, and is being deleted; find out what deletes it")
    findings = [each._replace(message=f"{changed}, and the file now {each.message}") for each in review.findings]
    if failures := at_level(findings, Level.FAIL):
        raise RefusedError(failures[0].line)
    report.stop_at_a_warning(findings)
