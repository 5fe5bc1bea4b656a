"""`wavegate hook`: gives each pinned Manual Subscription that has none a hook, through the folder that init wrote."""

import os

from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.lint import ignoring
from wavegate.gitops.migrate import finishing, placing, survey, trial
from wavegate.gitops.migrate.neighbourhood import Neighbourhood, serves
from wavegate.gitops.migrate.parts import parts_of
from wavegate.gitops.migrate.placing import Plan
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, Files, canonical, checkout_of, is_within, scope_of
from wavegate.gitops.model.hooks import is_obscured
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import Manifest, is_manual, pin_of, place_of, subscriptions_in, texts_at
from wavegate.gitops.model.repository import read_folder
from wavegate.gitops.model.roots import root_of
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    named, given = settings[migrate.REPOSITORY], settings[migrate.COMPONENT]
    if len(named) != 1 or not os.path.isdir(scope := scope_of(named[0])):
        raise UsageError("name one folder, or one kustomization")
    if given and not placing.is_init_folder(given):
        raise UsageError(f"--component {given}: not a folder that wavegate init wrote")
    # The whole checkout is read, as the pin may come from an overlay elsewhere in it.
    top, write = checkout_of(scope), finishing.will_write(settings)
    with writing.recovered(top, report, will_write=write):
        disk = Files()
        repository = read_folder(disk, top)
        survey.check_readable(repository, disk, scope)
        component = canonical(given) if given else placing.init_folder_in(top)
        roots = [part for each in repository.roots for part in parts_of(each, disk)]
        work = _Work(Neighbourhood(roots), disk, component)
        paths = unfinished = _kustomizations(roots, disk, scope)
        # The hook goes where a Subscription is Manual, so that overlays that leave it Automatic get none. Only if
        # that fails does it go in a base of theirs.
        for only_manual in (True, False):
            unfinished = [path for path in unfinished if work.attempt(path, only_manual=only_manual)]
        report.results += work.left_over(paths)
        plain = "it is in no kustomization; add the output of wavegate render"
        for each in (each for each in _unhooked(repository.folders) if is_within(each.place.file, scope)):
            report.results.append(finishing.left_alone(each.place, plain))
        report.results += survey.not_read(repository, scope)
        done = f"{'changed' if write else '--write would change'} {counted(len(dict(work.plans)), 'kustomization')}"
        finishing.carry_out(work.plans, top, settings, report, done, "no pinned Manual Subscription lacks a hook")


def _kustomizations(roots: list[Build], files: Files, scope: str) -> list[str]:
    """List those that may be edited, bases before their overlays: an overlay takes in all of its base's files."""
    paths = {path for each in roots for path in each.input_files if os.path.basename(path) in KUSTOMIZATIONS}
    builds = (build(files, path) for path in sorted(paths) if is_within(path, scope))
    sizes = {each.root: len(each.input_files) for each in builds if subscriptions_in(each.manifests)}
    return sorted(sizes, key=lambda path: sizes[path])


def _unhooked(builds: list[Build]) -> list[Manifest]:
    return [
        each
        for root in (root_of(one) for one in builds if not one.is_component)
        for each in root.subscriptions
        if is_manual(each) and pin_of(each) and "no-approver" not in ignoring.reasons(each)
        if not (serves(root.hooks, each) or is_obscured(each, root.hooks))
    ]


class _Work:
    """The repository as it would be after the plans so far."""

    def __init__(self, near: Neighbourhood, files: Files, component: str) -> None:
        self.plans: list[tuple[str, Plan]] = []
        self._near = near
        self._files = files
        self._component = component
        self._reasons: dict[str, str] = {}

    def attempt(self, path: str, *, only_manual: bool) -> bool:
        """Plan what one kustomization needs, and say whether anything is left to do there."""
        if self._is_done(path):
            return False
        own, roots = build(self._files, path), self._near.holding(path)
        needy = self._needy(own)
        chosen = [each for each in needy if is_manual(each) or not only_manual]
        try:
            edits = self._without_failing_line(own)
            # With that line gone and no hook in its place, the build would pass and the operator never install.
            if not (chosen or edits) or (edits and len(chosen) < len(needy)):
                return bool(needy)
            titles = [each.title for each in chosen]
            if titles:
                plan = placing.hooks_for(path, self._files.edited(edits), titles, self._component, self._near)
            else:
                plan = Plan({}, "the hooks of its bases")
            plan = plan._replace(edits=edits | plan.edits)
            trial.check(roots, self._files.edited(plan.edits), "with the hook")
        except (LeftAloneError, EditError, UsageError) as reason:
            self._reasons[path] = str(reason)
            return True
        self.plans.append((path, plan))
        self._files = self._files.edited(plan.edits)
        self._near.rebuild(path, self._files)
        return len(chosen) < len(needy)

    def left_over(self, paths: list[str]) -> list[Result]:
        """Give each Subscription that still has no hook the reason of the lowest kustomization that holds it."""
        found: dict[object, Result] = {}
        for path in (each for each in paths if not self._is_done(each)):
            own = build(self._files, path)
            for each in self._needy(own) if path in self._reasons else ():
                found.setdefault(each.place, finishing.left_alone(each.place, self._reasons[path]))
            for place, why in own.component_errors:
                # Its fix may be this very command.
                failure = f"kustomize fails, as {why.partition('; ')[0]}"
                found.setdefault(place, Result(Level.WARN, f"{place}: left to do", failure))
        return list(found.values())

    def _is_done(self, path: str) -> bool:
        """This spares building the component again, which is most of a run."""
        roots = self._near.holding(path)
        return not (_unhooked(roots) or any(each.component_errors for each in roots))

    def _needy(self, own: Build) -> list[Manifest]:
        """The overlays decide, as a base may leave the pin to them."""
        places = {each.place for each in _unhooked(self._near.holding(own.root))}
        return [each for each in subscriptions_in(own.manifests) if each.place in places]

    def _without_failing_line(self, own: Build) -> Edits:
        """Take the hook's component off a kustomization that holds several Subscriptions, where kustomize fails."""
        failing = {place for place, _ in own.component_errors}
        if not failing or len(subscriptions_in(own.manifests)) < 2:
            return {}
        for entry in texts_at(settings_of(self._files, own.root), "components"):
            target = self._files.locate(own.root, entry)
            name = shipped.component_named_by(os.path.abspath(target.path) if target.kustomization else entry)
            is_hook = name == shipped.APPROVE or placing.is_init_folder(target.path)
            if is_hook and place_of(entry, min(failing)) in failing:
                kustomization = placing.editor_of(own.root, self._files)
                kustomization.remove_entry("components", entry)
                return {own.root: kustomization.data}
        return {}
