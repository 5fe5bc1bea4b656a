"""Works out the hooks for what `render` is given, and prints them."""

from wavegate.config.commands import render
from wavegate.config.resolve import DEFAULT_PREFLIGHTS
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.gitops.model.ordering import Moment, SyncPhase
from wavegate.gitops.render import configured, hooks, inputs, printing, subscriptions, volumes
from wavegate.gitops.render.hooks import HookSpec
from wavegate.steps.context import Report
from wavegate.steps.preflight import rbac, spec


def run(settings: Settings, report: Report) -> None:
    given, for_helm = inputs.read(settings[render.INPUTS]), settings[render.FOR] == "helm"
    groups = subscriptions.grouped(given.subscriptions)
    switches = _switches(settings)
    if switches and (given.configs or not groups):
        raise UsageError(
            "--step and --steer are for a hook made from Manual Subscriptions; "
            "with a config file, set them in its approve step"
        )
    base = HookSpec(
        name=settings[render.NAME],
        namespace=settings[render.NAMESPACE] or (printing.RELEASE_NAMESPACE if for_helm else ""),
        moment=Moment(SyncPhase.PreSync, settings[render.WAVE]),
        helm_weight=settings[render.WAVE],
        seconds=hooks.HELM_SECONDS if for_helm else hooks.ARGO_SECONDS,
        variables=switches,
    )
    if given.configs:
        made = [configured.hook_for(base, given, groups, settings)]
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
        subscriptions.warn_of_unmarked(groups, settings[render.IMAGE])
    manifests = [each for hook in made for each in hooks.manifests(hook, settings[render.IMAGE], for_helm=for_helm)]
    report.text, report.data = printing.as_text(manifests, for_helm=for_helm), {"objects": manifests}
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
        mounts=[volumes.Mount(DEFAULT_PREFLIGHTS, inputs.mounted_names(given.spec_files), secret=True)],
        permissions=[*hook.permissions, *rbac.of(spec.merge(specs), hook.namespace, "", narrows=False)],
    )
