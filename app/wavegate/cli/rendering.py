"""Works out the hooks for `render`. A config's steps are read as a run reads them, and asked what they need."""

import os
import posixpath
from collections.abc import Sequence

from wavegate.config import commands, options
from wavegate.config.command import HookPlace
from wavegate.config.commands import approve, preflight, render
from wavegate.config.resolve import Files, PlannedStep, resolve
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.gitops.render import hooks, inputs, printing, subscriptions, volumes
from wavegate.gitops.render.hooks import Hook
from wavegate.steps.approve import selection
from wavegate.steps.context import Report
from wavegate.steps.preflight import needs, spec

_CONFIG_PATH = "/etc/wavegate/config.yaml"


def run(settings: Settings, report: Report) -> None:
    given, for_helm = inputs.read(settings[render.INPUTS]), settings[render.FOR] == "helm"
    groups = subscriptions.grouped(given.subscriptions)
    base = Hook(
        name=settings[render.NAME],
        namespace=settings[render.NAMESPACE] or printing.RELEASE_NAMESPACE * for_helm,
        phase=hooks.SYNC if groups else hooks.PRE_SYNC,
        wave=settings[render.WAVE],
        seconds=hooks.HELM_SECONDS if for_helm else hooks.ARGO_SECONDS,
    )
    if given.configs:
        made = [_of_config(base, given.configs[0], groups, settings)]
    elif groups:
        approving = hooks.approving(base, groups, pins=settings[render.PINS], inspect=settings[render.INSPECT])
        made = [_with_specs(each, given) for each in approving]
    elif given.specs:
        # With no Subscription, a run would end in a refusal to approve nothing.
        steps = b"version: 1\nsteps:\n  - preflight: {specs: [/preflights]}\n"
        made = [_with_config(_with_specs(base, given), steps)]
    else:
        raise UsageError("no Subscription is Manual, so there is nothing to approve")
    if for_helm and made[0].seconds > hooks.HELM_SECONDS:
        log.warning("the config's timeout is beyond Helm's 5 minutes; pass helm a longer --timeout")
    manifests = [each for hook in made for each in hooks.manifests(hook, settings[render.IMAGE], for_helm=for_helm)]
    report.text, report.data = printing.as_text(manifests, for_helm=for_helm), {"objects": manifests}
    report.summaries.append(f"rendered {len(manifests)} objects")


def _with_specs(hook: Hook, given: inputs.Inputs) -> Hook:
    if not given.specs:
        return hook
    return hook._replace(
        mounts=[volumes.Mount("/preflights", given.spec_files, secret=True)],
        permissions=[*hook.permissions, *needs.of(spec.merge(given.specs), hook.namespace, "", narrows=False)],
    )


def _with_config(hook: Hook, content: bytes) -> Hook:
    return hook._replace(
        variables={"WAVEGATE_CONFIG": _CONFIG_PATH, **hook.variables},
        mounts=[volumes.Mount(_CONFIG_PATH, {"": content}), *hook.mounts],
    )


def _of_config(base: Hook, path: str, groups: Sequence[subscriptions.Group], settings: Settings) -> Hook:
    plan = resolve("run", {options.CONFIG.name: path}, {}, Files())
    if len({group.wave for group in groups}) > 1:
        raise UsageError("these Subscriptions are in several sync waves, and one hook can share only one")
    homes = {group.namespace for group in groups}
    namespace = settings[render.NAMESPACE] or (homes.pop() if len(homes) == 1 else "") or base.namespace
    catalogs = sorted({each for group in groups for each in group.catalog_namespaces})
    place = HookPlace(
        namespace, (catalogs or [settings[render.CATALOG_NAMESPACE]]) if settings[render.INSPECT] else None
    )
    mounts: dict[str, volumes.Mount] = {}
    permissions = []
    for step in plan.steps:
        permissions += step.command.needs(_with_local_paths(step, os.path.dirname(path), mounts), place)
    approves = [step.settings for step in plan.steps if step.command is approve.COMMAND]
    _check_coverage(approves, groups, namespace)
    hook = base._replace(
        namespace=namespace,
        phase=hooks.SYNC if approves else hooks.PRE_SYNC,
        wave=groups[0].wave if groups else base.wave,
        seconds=plan.settings[options.TIMEOUT] if plan.settings.is_given(options.TIMEOUT) else base.seconds,
        variables={"WAVEGATE_REQUIRE_VERIFIED": "true"} if approves else {},
        mounts=list(mounts.values()),
        permissions=permissions,
    )
    return _with_config(hook, volumes.read(path, "").files[""])


def _check_coverage(approves: Sequence[Settings], groups: Sequence[subscriptions.Group], home: str) -> None:
    covered = {
        (reference.namespace or step[options.NAMESPACE] or home, reference.name)
        for step in approves
        for reference in list(map(selection.parse_reference, step[approve.SUBSCRIPTIONS]))
        or [selection.Reference("", "")]
    }
    for namespace, name in ((group.namespace or home, name) for group in groups for name in group.pins):
        if covered.isdisjoint({(namespace, name), (namespace, "")}):
            raise UsageError(f"no approve step of the config covers Subscription {namespace}/{name}; add one")


def _with_local_paths(step: PlannedStep, folder: str, mounts: dict[str, volumes.Mount]) -> Settings:
    """A step's paths are the container's. Each is looked for beside the config file, and noted in `mounts`."""

    def local(text: str, *, secret: bool) -> str:
        if "://" in text:
            return text
        inside = posixpath.normpath(posixpath.join(hooks.WORKING_FOLDER, text))
        found = next(filter(os.path.exists, (os.path.join(folder, text.lstrip("/")), text)), None)
        if found is None or inside in ("/", hooks.WORKING_FOLDER):
            raise UsageError(
                f"{text}: render needs it as a file or folder beside the config, to pack it and to read it"
            )
        mounts.setdefault(inside, volumes.read(found, inside, secret=secret))
        return found

    changed = {}
    for option in (each for each in step.command.options if each.is_path and step.settings.is_given(each)):
        # Specs and clusterctl's variables often hold passwords.
        secret = option in (preflight.SPECS, preflight.VALUES, commands.providers.CONFIG)
        value = step.settings[option]
        changed[option.name] = (
            tuple(local(each, secret=secret) for each in value) if option.repeats else local(value, secret=secret)
        )
    return step.settings.for_step(changed)
