"""Works out the hooks for what `render` is given, and prints them."""

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.config import commands, options
from wavegate.config.command import HookPlace
from wavegate.config.commands import approve, preflight, render
from wavegate.config.resolve import DEFAULT_PREFLIGHTS, Files, PlannedStep, resolve
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.inputs import read_file
from wavegate.gitops.model.files import is_within
from wavegate.gitops.model.ordering import Moment, SyncPhase
from wavegate.gitops.render import hooks, inputs
from wavegate.gitops.render.hooks import HookSpec
from wavegate.steps.approve import selection
from wavegate.steps.context import Report
from wavegate.steps.preflight import rbac, spec


def run(settings: Settings, report: Report) -> None:
    given, for_helm = inputs.read(settings[render.INPUTS]), settings[render.FOR] == "helm"
    groups = inputs.grouped(given.subscriptions)
    switches = _switches(settings)
    if switches and (given.configs or not groups):
        raise UsageError(
            "--step and --steer are for a hook made from Manual Subscriptions; "
            "with a config file, set them in its approve step"
        )
    base = HookSpec(
        name=settings[render.NAME],
        namespace=settings[render.NAMESPACE] or (hooks.RELEASE_NAMESPACE if for_helm else ""),
        moment=Moment(SyncPhase.PreSync, settings[render.WAVE]),
        helm_weight=settings[render.WAVE],
        seconds=hooks.HELM_SECONDS if for_helm else hooks.ARGO_SECONDS,
        variables=switches,
    )
    if given.configs:
        made = [_hook_for_config(base, given, groups, settings)]
    elif groups:
        approving = hooks.approving(base, groups, pins=settings[render.PINS], inspect=settings[render.INSPECT])
        # Named, so that a missing mount fails.
        named = {"WAVEGATE_PREFLIGHTS": DEFAULT_PREFLIGHTS} if given.spec_files else {}
        made = [_with_specs(each._replace(variables={**each.variables, **named}), given) for each in approving]
    elif given.spec_files:
        # With no Subscription, a run would end in a refusal to approve nothing.
        steps = f"version: 1\nsteps:\n  - preflight: {{specs: [{DEFAULT_PREFLIGHTS}]}}\n".encode()
        made = [hooks.with_config(_with_specs(base, given), steps)]
    else:
        raise UsageError("no Subscription is Manual, so there is nothing to approve")
    if object_groups := settings[render.INSPECT_OBJECTS]:
        made = [hooks.with_object_groups(each, object_groups) for each in made]
    if for_helm and made[0].seconds > hooks.HELM_SECONDS:
        log.warning("the config's timeout is beyond Helm's 5 minutes; pass helm a longer --timeout")
    if made[0].approves:
        inputs.warn_of_unmarked(groups, settings[render.IMAGE])
    manifests = [each for hook in made for each in hooks.manifests(hook, settings[render.IMAGE], for_helm=for_helm)]
    report.text, report.data = hooks.as_text(manifests, for_helm=for_helm), {"objects": manifests}
    report.summaries.append(f"rendered {len(manifests)} objects")


def _switches(settings: Settings) -> dict[str, str]:
    """Give the hook's variables for --step and --steer, where they differ from what it does anyway."""
    found = {}
    if settings[render.STEP] != render.STEP.default:
        found[render.STEP.variable()] = "unchecked" if settings[render.STEP] == "unchecked" else "false"
    if not settings[render.STEER]:
        found[render.STEER.variable()] = "false"
    return found


def _with_specs(hook: HookSpec, given: inputs.Inputs) -> HookSpec:
    if not given.spec_files:
        return hook
    specs = [each for file in given.spec_files for each in file.specs]
    return hook._replace(
        mounts=[hooks.Mount(DEFAULT_PREFLIGHTS, inputs.mounted_names(given.spec_files), secret=True)],
        permissions=[*hook.permissions, *rbac.of(spec.merge(specs), hook.namespace, "", narrows=False)],
    )


class _Packed(NamedTuple):
    local: str
    mount: hooks.Mount


def _hook_for_config(
    base: HookSpec, given: inputs.Inputs, groups: Sequence[inputs.SubscriptionGroup], settings: Settings
) -> HookSpec:
    """Make the one hook that runs the config. The Subscriptions beside it give its namespace, wave and catalogs.

    Its steps are resolved as a run resolves them, and asked what they need.
    """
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


def _check_coverage(approves: Sequence[Settings], groups: Sequence[inputs.SubscriptionGroup], home: str) -> None:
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
        packed.setdefault(inside, _Packed(found, hooks.mount_of(found, inside, secret=secret)))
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
