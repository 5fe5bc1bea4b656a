"""Finds the approver hooks among some manifests, other people's Jobs included, and says what each would do."""

import posixpath
import re
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_duration
from wavegate.gitops.model import jobs, scripts
from wavegate.gitops.model.approvers import OtherApprover, approvers_in
from wavegate.gitops.model.index import Indexed, candidates
from wavegate.gitops.model.intent import ApprovalTarget, Intent, Precondition, intent_of
from wavegate.gitops.model.manifests import Manifest, Place, may_share_namespace, pin_of, text_at, texts_at
from wavegate.gitops.model.ordering import Moment, moment_of


class HookJob(NamedTuple):
    job: Manifest
    intent: Intent
    given: tuple[str, ...]
    """Its arguments, variables, and its config or its script."""
    unknown: str = ""
    """Why what it approves cannot be told."""
    fault: str = ""
    """Why it would exit 2."""
    script: OtherApprover | None = None
    """Set for a Job that is not wavegate's."""

    @property
    def moment(self) -> Moment | None:
        return moment_of(self.job)

    def expects(self, subscription: Manifest) -> list[str]:
        """List its copies of a pin. A script may hold one anywhere, so whatever is named like the pin counts."""
        if not self.script:
            return [pin for each in self.intent.targets if each.covers(subscription) for pin in each.expected]
        name = re.match(r"(.+?[-.]v?)[0-9]+\.[0-9]", pin_of(subscription))
        pattern = rf"(?<![-./\w]){re.escape(name[1])}[0-9]+\.[0-9]+\.[0-9](?:[-.\w]*\w)?" if name else "(?!)"
        return list(dict.fromkeys(re.findall(pattern, " ".join(self.given))))

    def place_of(self, word: str) -> Place:
        """Say where a name or a pin is written in the hook's settings, or else where its Job starts."""
        exact = [each for each in self.given if each == word]
        return self.job.at(next(iter(exact or [each for each in self.given if word and word in each]), None))


class _UnknownError(Exception):
    pass


def hooks_in(manifests: list[Manifest], approvers: list[OtherApprover] | None = None) -> list[HookJob]:
    """`approvers` are those among the manifests, if they are known already."""
    if approvers is None:
        approvers = approvers_in(manifests)
    by_job = {id(each.job): each for each in approvers if each.job}
    found = []
    for job in manifests:
        if script := by_job.get(id(job)):
            found.append(_scripted(job, script, manifests))
        elif container := jobs.wavegate_container(job):
            found.append(_ours(job, container, manifests))
    return Indexed(found)


def hooks_for(subscription: Manifest, hooks: list[HookJob]) -> list[HookJob]:
    near = candidates(hooks, _by_target, (subscription.name, ""), subscription.namespace)
    return [hook for hook in near if any(each.covers(subscription) for each in hook.intent.targets)]


def is_obscured(subscription: Manifest, hooks: list[HookJob]) -> bool:
    """Say whether a hook whose settings cannot be read may be this Subscription's."""
    near = candidates(hooks, _by_obscurity, [True], subscription.namespace)
    return any(
        (hook.unknown or hook.fault) and may_share_namespace(hook.job.namespace, subscription.namespace)
        for hook in near
    )


def _by_target(hook: HookJob) -> list[tuple[str, str]]:
    return [(each.name, each.namespace) for each in hook.intent.targets]


def _by_obscurity(hook: HookJob) -> list[tuple[bool, str]]:
    return [(bool(hook.unknown or hook.fault), hook.job.namespace)]


def _scripted(job: Manifest, script: OtherApprover, manifests: list[Manifest]) -> HookJob:
    values, unknown = jobs.environment_of(job, script.container, manifests)
    try:
        sleep = parse_duration(values.get("SLEEP", "0"))
    except ValueError:
        sleep = 0
    if {"SUBSCRIPTION", "NAMESPACE"} & set(unknown):
        reason = "its script's SUBSCRIPTION or NAMESPACE is not in the input"
        return HookJob(job, Intent(settle=sleep), (), reason, script=script)
    # One that names no Subscription takes whatever plan it finds.
    names = values.get("SUBSCRIPTION", "").replace(",", " ").split() or [""]
    namespaces = dict.fromkeys(each or job.namespace for each in script.namespaces)
    targets = tuple(
        ApprovalTarget(namespace, name, allow_unpinned=not script.checks_pin)
        for namespace in namespaces
        for name in names
    )
    given = (*values.values(), scripts.code_of(scripts.script_of(job, script.container, manifests)))
    return HookJob(job, Intent(targets, settle=sleep), given, script=script)


def _ours(job: Manifest, container: Any, manifests: list[Manifest]) -> HookJob:
    values, unknown = jobs.environment_of(job, container, manifests)
    words = [jobs.expanded(each, values) for each in jobs.words_of(container)]
    given = [*words, *values.values()]

    def read(path: str) -> bytes:
        if (text := jobs.mounted_file(path, job, container, manifests)) is None:
            raise _UnknownError(f"its config {path} is not in the input")
        given.append(text)
        return text.encode()

    def sources(path: str) -> list[Precondition]:
        return [
            Precondition(" ".join(jobs.volume_source(volume)).strip() or f"volume {text_at(volume, 'name')}", content)
            for volume, inside in jobs.mounted_at(path, job, container)
            for content in jobs.contents_of(volume, inside, job, manifests) or [b""]
        ]

    try:
        if hidden := [
            name for name in unknown if name.startswith(("WAVEGATE_", "envFrom", "SUBSCRIPTION", "NAMESPACE"))
        ]:
            raise _UnknownError(f"the value of {hidden[0]} is not in the input")
        if texts_at(container, "command"):
            if (program := posixpath.basename(words[0])) not in jobs.PROGRAMS:
                raise _UnknownError(f"it starts {program}, not wavegate")
            words = words[1:] if program == "wavegate" else [program, *words[1:]]
        intent = intent_of(words, values, job.namespace, read, sources)
    except _UnknownError as error:
        return HookJob(job, Intent(), tuple(given), unknown=str(error))
    except UsageError as error:
        return HookJob(job, Intent(), tuple(given), fault=str(error))
    return HookJob(job, intent, tuple(given))
