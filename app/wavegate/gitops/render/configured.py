"""The hook for a config file. Its steps are resolved as a run resolves them, and asked what they need."""

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.config import commands, options
from wavegate.config.command import HookPlace
from wavegate.config.commands import approve, preflight, render
from wavegate.config.resolve import Files, PlannedStep, resolve
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.inputs import read_file
from wavegate.gitops.model.files import is_within
from wavegate.gitops.model.ordering import SyncPhase
from wavegate.gitops.render import hooks, inputs, subscriptions, volumes
from wavegate.gitops.render.hooks import HookSpec
from wavegate.steps.approve import selection


class _Packed(NamedTuple):
    local: str
    mount: volumes.Mount


def hook_for(
    base: HookSpec, given: inputs.Inputs, groups: Sequence[subscriptions.SubscriptionGroup], settings: Settings
) -> HookSpec:
    """Make the one hook that runs the config. The Subscriptions beside it give its namespace, wave and catalogs."""
    [path] = given.configs
    plan = resolve("run", {options.CONFIG.name: path}, {}, Files())
    if len({group.moment for group in groups}) > 1:
        raise UsageError("these Subscriptions are in several sync waves, and one hook can share only one")
    approves = [step.settings for step in plan.steps if step.command is approve.COMMAND]
    deciding = approves or [step.settings for step in plan.steps]
    namespace = (
        settings[render.NAMESPACE]
        or _the_only({group.namespace for group in groups})
        or base.namespace
        or _the_only({each.namespace for step in deciding for each in _references(step)})
    )
    catalogs = sorted({each for group in groups for each in group.catalog_namespaces})
    place = HookPlace(
        namespace, (catalogs or [settings[render.CATALOG_NAMESPACE]]) if settings[render.INSPECT] else None
    )
    packed: dict[str, _Packed] = {}
    permissions = []
    for step in plan.steps:
        permissions += step.command.needs(_with_local_paths(step, os.path.dirname(path), packed), place)
    for file in given.spec_files:
        if not any(is_within(file.origin, each.local) for each in packed.values()):
            raise UsageError(f"{file.origin}: no step of the config runs this spec; name it in a preflight step")
    _check_coverage(approves, groups, namespace)
    if groups:
        base = base._replace(moment=groups[0].moment, helm_weight=max(group.helm_weight for group in groups))
    elif approves:
        base = base._replace(moment=base.moment._replace(phase=SyncPhase.Sync))
    hook = base._replace(
        namespace=namespace,
        seconds=plan.settings[options.TIMEOUT] if plan.settings.is_given(options.TIMEOUT) else base.seconds,
        variables={"WAVEGATE_REQUIRE_VERIFIED": "true"} if approves else {},
        mounts=[each.mount for each in packed.values()],
        permissions=permissions,
    )
    return hooks.with_config(hook, read_file(path))


def _the_only(namespaces: set[str]) -> str:
    return min(namespaces) if len(namespaces) == 1 else ""


def _references(step: Settings) -> list[selection.Reference]:
    """List a step's Subscriptions with their namespaces, if it gives any. An empty name stands for all."""
    named = [selection.parse_reference(each) for each in step[approve.SUBSCRIPTIONS]] or [selection.Reference("", "")]
    return [each._replace(namespace=each.namespace or step[options.NAMESPACE]) for each in named]


def _check_coverage(approves: Sequence[Settings], groups: Sequence[subscriptions.SubscriptionGroup], home: str) -> None:
    covered = {(each.namespace or home, each.name) for step in approves for each in _references(step)}
    for namespace, name in ((group.namespace or home, each.name) for group in groups for each in group.members):
        if covered.isdisjoint({(namespace, name), (namespace, "")}):
            raise UsageError(f"no approve step of the config covers Subscription {namespace}/{name}; add one")


def _with_local_paths(step: PlannedStep, folder: str, packed: dict[str, _Packed]) -> Settings:
    """A step's paths are the container's. Each is looked for beside the config file, and noted in `packed`."""

    def local(text: str, *, secret: bool) -> str:
        if "://" in text:
            return text
        inside = posixpath.normpath(posixpath.join(hooks.WORKING_FOLDER, text))
        found = next(filter(os.path.exists, (os.path.join(folder, text.lstrip("/")), text)), None)
        if found is None or inside in ("/", hooks.WORKING_FOLDER):
            raise UsageError(
                f"{text}: render needs it as a file or folder beside the config, to pack it and to read it"
            )
        packed.setdefault(inside, _Packed(found, volumes.read(found, inside, secret=secret)))
        return found

    changed = {}
    for option in (each for each in step.command.options if each.is_path and step.settings.is_given(each)):
        # Specs and clusterctl's variables often hold passwords.
        secret = option in (preflight.SPECS, preflight.VALUES, approve.BEFORE_APPROVAL, commands.providers.CONFIG)
        value = step.settings[option]
        changed[option.name] = (
            tuple(local(each, secret=secret) for each in value) if option.repeats else local(value, secret=secret)
        )
    return step.settings.for_step(changed)
