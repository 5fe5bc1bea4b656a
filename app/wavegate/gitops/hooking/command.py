"""`wavegate hook`: gives each pinned Manual Subscription that has none a hook, through the folder that init wrote."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import counted
from wavegate.gitops import finishing, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.hooking import placing, trial
from wavegate.gitops.hooking.placing import EditPlan, Layout, edits_in
from wavegate.gitops.model import repository
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits, checkout_of, is_within, scope_of
from wavegate.gitops.model.hooks import is_obscured, root_of
from wavegate.gitops.model.manifests import Manifest, Place, ignored_on, is_manual, pin_of, subscriptions_in
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report

_Key = tuple[str, str]
_Choice = Callable[[Manifest], bool]


class Hooks(NamedTuple):
    plans: dict[str, EditPlan]
    """By kustomization."""
    after: Repository
    left_alone: dict[_Key, Result]
    to_do: list[Result]

    def why_none(self, subscription: Manifest) -> str:
        result = self.left_alone.get(_key(subscription))
        return result.message if result else ""


def run(settings: Settings, report: Report) -> None:
    named = settings[offline.REPOSITORY]
    if len(named) != 1 or not os.path.isdir(scope := scope_of(named[0])):
        raise UsageError("name one folder, or one kustomization")
    # The whole checkout is read, as the pin may come from an overlay elsewhere in it.
    top, write = checkout_of(scope), finishing.will_write(settings)
    with writing.recovered(top, report, will_write=write):
        before = repository.read(top)
        before.require_parsed(scope)
        hooks = plan_hooks(before, placing.chosen_component(settings[offline.COMPONENT], top), scope)
        report.results += [*dict.fromkeys(hooks.left_alone.values()), *hooks.to_do, *not_read(hooks.after, scope)]
        done = f"{'changed' if write else '--write would change'} {counted(len(hooks.plans), 'kustomization')}"
        carry_out_plans(hooks.plans, top, settings, report, done, "no pinned Manual Subscription lacks a hook")


def plan_hooks(before: Repository, component: str, scope: str, is_wanted: _Choice = lambda _: True) -> Hooks:
    reasons: dict[_Key, Result] = {}
    kept: set[str] = set()
    while True:
        work = _Work(before, component, scope, kept, is_wanted)
        reasons = work.reasons | reasons
        # With a failing line gone and no hook in its place, the build would pass and the operator never install.
        if not (unfinished := work.unfinished()):
            break
        kept |= unfinished
    unhooked = {_key(each) for build in work.state.builds for each in _unhooked(build)}
    left_alone = {key: result for key, result in reasons.items() if kept or key in unhooked}
    why = "it is in no kustomization; add the output of wavegate render"
    for each in (one for build in before.builds if not build.kustomizations for one in _unhooked(build)):
        if _key(each) not in reasons and is_within(each.place.file, scope):
            left_alone[_key(each)] = left_alone_at(each.place, why)
    return Hooks(work.plans, work.state, left_alone, work.to_do)


def _key(subscription: Manifest) -> _Key:
    """Its line moves when another document leaves its file."""
    return subscription.place.file, (subscription.source or subscription).title


def _unhooked(build: Build) -> list[Manifest]:
    root = root_of(build)
    return [
        each
        for each in (root.subscriptions if build.is_applied else ())
        if is_manual(each) and pin_of(each) and "no-approver" not in ignored_on(each)
        if not (trial.serves(root.hooks, each) or is_obscured(each, root.hooks))
    ]


class _Work:
    """Plans in rounds, each on the repository as the last one leaves it."""

    def __init__(self, state: Repository, component: str, scope: str, kept: set[str], is_wanted: _Choice) -> None:
        """`kept` are the kustomizations whose failing line is to stay."""
        self.state, self._component, self._scope = state, component, scope
        self._is_wanted = is_wanted
        self.plans: dict[str, EditPlan] = {}
        self.reasons: dict[_Key, Result] = {}
        """Of the first attempt for each Subscription."""
        self.to_do: list[Result] = []
        self._tried: set[tuple[str, _Key]] = set()
        while self._drop_failing_lines(kept):
            pass
        self._without_line = set(self.plans)
        while self._round():
            pass

    def unfinished(self) -> set[str]:
        needy = [*self.state.failed, *filter(_unhooked, self.state.builds)]
        return self._without_line & {each.path for build in needy for each in build.kustomizations}

    def _add(self, path: str, plan: EditPlan) -> None:
        self.plans[path] = plan._replace(edits=self.plans.get(path, plan).edits | plan.edits)

    def _drop_failing_lines(self, kept: set[str]) -> bool:
        """Take the hook's component off each kustomization that holds several Subscriptions, where kustomize fails."""
        places = {each.failure.place for each in self.state.failed if each.failure and each.failure.needs_a_hook_each}
        files, edits = self.state.files, Edits()
        for place in (each for each in sorted(places) if is_within(each.file, self._scope) and each.file not in kept):
            entry = next(
                each for each in self.state.builder.known[place.file].included if each.place == place and each.is_ours
            )
            with contextlib.suppress(EditError):
                editor = placing.editor_of(place.file, files)
                editor.remove_entry(entry.key, entry.text)
                plan = EditPlan({place.file: editor.data}, "the hooks of its bases")
                placing.check_writable(plan.edits, self.state.top)
                self._add(place.file, plan)
                edits |= self.plans[place.file].edits
        if edits:
            self.state = self.state.edited(edits)
        return bool(edits)

    def _round(self) -> bool:
        """Try each Subscription's next place. Say whether any had one."""
        layout = Layout(self.state)
        needy = [
            (each, self._places_for(each, build, layout))
            for build in self.state.builds
            for each in filter(self._is_wanted, _unhooked(build))
        ]
        builds = self.state.builder.kustomizations(list(dict.fromkeys(path for _, paths in needy for path in paths)))
        chosen: dict[str, dict[_Key, Manifest]] = {}
        for subscription, paths in needy:
            options = [(path, _in(builds[path], subscription)) for path in paths]
            # Where it is Manual first, so that overlays that leave it Automatic get no hook.
            for path, own in sorted(options, key=lambda option: not is_manual(option[1]))[:1]:
                chosen.setdefault(path, {})[_key(subscription)] = own
        later = {each for path in chosen for each in layout.above(path)}
        chosen = {path: each for path, each in chosen.items() if path not in later}
        plans, reasons = {}, {}
        for path, subscriptions in chosen.items():
            self._tried.update((path, each) for each in subscriptions)
            try:
                placing.roots_of(builds[path], layout)
                plan = placing.plan_for(
                    builds[path], layout.files, list(subscriptions.values()), self._component, layout
                )
                placing.check_writable(plan.edits, self.state.top)
                plans[path] = plan
            except (EditError, UsageError) as reason:
                reasons[path] = str(reason)
        self.state, refused, to_do = trial.run(self.state, plans)
        self.to_do += to_do
        reasons |= {path: f"with the hook, {why}" for path, why in refused.items()}
        for path, subscriptions in chosen.items():
            if path in reasons:
                for key, each in subscriptions.items():
                    self.reasons.setdefault(key, left_alone_at(each.place, reasons[path]))
            else:
                self._add(path, plans[path])
        return bool(chosen)

    def _places_for(self, subscription: Manifest, root: Build, layout: Layout) -> list[str]:
        """List the kustomizations that may be edited and have not been tried, bases before their overlays."""
        file, own = subscription.place.file, {each.path for each in root.kustomizations}
        paths = (each for each in (file, *layout.above(file)) if each in own and is_within(each, self._scope))
        return [each for each in paths if (each, _key(subscription)) not in self._tried]


def _in(build: Build, subscription: Manifest) -> Manifest:
    return next((each for each in subscriptions_in(build.manifests) if each.place == subscription.place), subscription)


def left_alone_at(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)


def carry_out_plans(
    plans: dict[str, EditPlan], top: str, settings: Settings, report: Report, done: str, idle: str
) -> None:
    """`plans` are by kustomization. `done` or `idle` starts the summary."""
    uses = "now uses" if finishing.will_write(settings) else "would use"
    results = [Result(Level.PASS, path, f"{uses} {plan.summary}") for path, plan in plans.items()]
    finishing.carry_out(edits_in(plans), top, settings, report, stops_at_a_warning=False, done=results)
    warnings = at_level(report.results, Level.WARN)
    counts = Counter(each.title.rpartition(": ")[2] for each in warnings)
    left = counts.pop("left alone", 0)
    others = "".join(f", {number} {what}" for what, number in counts.items())
    report.summaries.append(f"{done}, {left} left alone{others}" if report.results else idle)
    # Not left to the CLI, whose words would hide that files have been changed.
    report.stop_at_a_warning(warnings, report.summaries[-1])


def not_read(repository: Repository, scope: str) -> list[Result]:
    failures = [(each.failure.place, each.failure.cause) for each in repository.failed if each.failure]
    gaps = [each for each in dict.fromkeys([*failures, *repository.gaps]) if is_within(each[0].file, scope)]
    return [Result(Level.WARN, f"{place}: not read", what) for place, what in gaps]
