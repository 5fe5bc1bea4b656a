"""`wavegate adopt`: the operators that a cluster runs, pinned where they are, in new files or in those that exist."""

import contextlib
import os
from collections import Counter
from collections.abc import Mapping

from wavegate.config import options
from wavegate.config.commands import offline, pending
from wavegate.config.endpoints import Endpoints
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted, listing
from wavegate.gitops import finishing, writing
from wavegate.gitops.adding import running
from wavegate.gitops.adding.checkout import Checkout, folder_with, listing_in_kustomization, top_for
from wavegate.gitops.adding.running import Running
from wavegate.gitops.catalogs.operators import Operator, OperatorKey, operators_in
from wavegate.gitops.editing import EditError, Editor, patch_setting
from wavegate.gitops.hooking import placing
from wavegate.gitops.hooking.command import plan_hooks
from wavegate.gitops.hooking.placing import check_writable, edits_in
from wavegate.gitops.model.files import Edits, FileView, canonical, is_kustomization, is_within
from wavegate.gitops.model.manifests import may_share_namespace, text_at
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report


def run(settings: Settings, report: Report, deadline: Deadline) -> None:
    if len(settings[offline.ADOPT_FOLDER]) != 1:
        raise UsageError("write wavegate adopt FOLDER, with -n NAMESPACE or -A")
    folder, write = canonical(settings[offline.ADOPT_FOLDER][0]), finishing.will_write(settings)
    top = top_for(folder)
    with writing.recovered(top, report, will_write=write):
        checkout = Checkout(top, settings)
        if checkout.before.failed:
            # It may be the very root that declares one of the cluster's operators.
            raise RefusedError(checkout.before.failed[0].result.line)
        found, left_out, total = _read_cluster(settings, deadline)
        new, declared, left = _sorted_out(found, folder, checkout)
        pins, failed = _pin_in_place({one.key: each.live.installed_csv for each, one in declared}, checkout)
        left += [_left(each, failed[one.key]) for each, one in declared if one.key in failed]
        try:
            edits, after = checkout.tried(lambda: pins | _new_files(new, folder, checkout, checkout.files.edited(pins)))
        except EditError as error:
            raise RefusedError(str(error)) from error
        _require_unchanged(new, edits, after)

        places = [(each, os.path.normpath(os.path.join(folder, each.home))) for each in new]
        places += [(each, one.build.title) for each, one in declared if one.key not in failed]
        report.results += [Result(Level.PASS, each.title, f"{each.live.installed_csv}, in {at}") for each, at in places]
        report.results += [Result(Level.WARN, each.title, each.withheld) for each in new if each.withheld]
        report.results += [*left_out, *left]
        checkout.carry_out(edits, after, report)
        adopted = "adopted" if write else "--write would adopt"
        report.summaries.append(f"{adopted} {len(places)} of {counted(total, 'Subscription')}")


def _read_cluster(settings: Settings, deadline: Deadline) -> running.Survey:
    endpoints = Endpoints(os.environ, deadline)
    namespace = settings[options.NAMESPACE] or endpoints.find(settings).namespace
    with contextlib.closing(endpoints.client(settings)) as client:
        survey = running.read(client, "" if settings[pending.ALL_NAMESPACES] else namespace)
    if not survey.total:
        where = "the cluster" if settings[pending.ALL_NAMESPACES] else f"namespace {namespace} (-A looks in all)"
        raise RefusedError(f"{where} has no Subscription")
    return survey


def _left(operator: Running, why: str) -> Result:
    return Result(Level.WARN, operator.title, f"left out, as {why}")


def _sorted_out(
    found: list[Running], folder: str, checkout: Checkout
) -> tuple[list[Running], list[tuple[Running, Operator]], list[Result]]:
    """Tell those that are new to the repository, those that one of its roots declares, and those to leave out."""
    new, declared, left = [], [], []
    for each in found:
        same = [
            one
            for one in checkout.operators
            if one.package == each.live.package and may_share_namespace(one.subscription.namespace, each.home)
        ]
        same = [one for one in same if is_within(one.build.root, folder)] or same
        course = each.live.name, each.live.channel, each.live.catalog.rpartition("/")[2]
        fitting = [one for one in same if (one.subscription.name, one.channel, one.source) == course]
        if not same and not each.why_no_file:
            new.append(each)
        elif not same:
            left.append(_left(each, each.why_no_file))
        elif policy := same[0].policy:
            left.append(_left(each, f"{policy.title} declares it"))
        elif not fitting:
            place = same[0].subscription.place
            left.append(_left(each, f"{place} gives it another name, channel or source than {listing(course)}"))
        elif len(fitting) > 1:
            roots = listing(one.build.title for one in fitting)
            left.append(_left(each, f"several roots declare it ({roots}); name the folder of this cluster's"))
        else:
            declared.append((each, fitting[0]))
    return new, declared, left


def _new_files(operators: list[Running], folder: str, checkout: Checkout, files: FileView) -> Edits:
    """A folder for each namespace, and in that one for each operator, as the component serves one Subscription."""
    edits: Edits = {}
    homes = {each.home: each for each in operators}
    grouped = {each.namespace for each in checkout.declared("OperatorGroup")}
    for home, first in homes.items():
        own = canonical(os.path.join(folder, home))
        if files.below(own) and not files.kustomization_in(own):
            raise RefusedError(f"{own} holds other files, and no kustomization; name another folder")
        objects = checkout.home_objects(first.namespace, None if home in grouped else first.group)
        edits |= folder_with(objects, own, files.edited(edits))
        for each in (one for one in operators if one.home == home):
            inner = placing.free_path(own, each.live.name, files.edited(edits))
            edits |= folder_with([each.subscription], inner, files.edited(edits), checkout.component)
            edits |= listing_in_kustomization([os.path.basename(inner)], own, files.edited(edits))
    # Where its subfolders are roots already, the new ones are too.
    has_roots = any(is_within(each.root, folder) for each in checkout.before.builds if each.manifests)
    if homes and (files.kustomization_in(folder) or not has_roots):
        edits |= listing_in_kustomization(list(homes), folder, files.edited(edits))
    return edits


def _require_unchanged(operators: list[Running], edits: Edits, after: Repository) -> None:
    """A kustomization above them may set a namespace or a prefix, and a sync would then install a second copy."""
    wanted = {each.title: each.live.installed_csv for each in operators}
    for each in operators_in(after.builds):
        source = each.subscription.source
        is_new = source is not None and source.title in wanted and source.place.file in edits
        if is_new and wanted.get(each.subscription.title) != each.pin:
            built = f"{each.subscription.title} at {each.pin}"
            raise RefusedError(f"{each.build.title} would make {built} of what runs; name another folder")


def _pin_in_place(pins: Mapping[OperatorKey, str], checkout: Checkout) -> tuple[Edits, dict[OperatorKey, str]]:
    """Pin Subscriptions that the repository declares, each in one root alone, and give them their hooks.

    Where a Subscription's own file will not do, its root patches it. Also say which could not be done, and why.
    """
    operators = {each.key: each for each in checkout.operators}
    readers = Counter(path for each in checkout.before.builds for path in each.files)
    patched = {key for key in pins if any(readers[each] > 1 for each in _files_of(operators[key]))}
    left: dict[OperatorKey, str] = {}
    while wanted := {key: csv_name for key, csv_name in pins.items() if key not in left}:
        edits: Edits = {}
        failed: dict[OperatorKey, str] = {}
        # From the last line, so that the places of the others stay as they were read.
        for key in sorted(wanted, key=lambda each: operators[each].subscription.place, reverse=True):
            write = _as_a_patch if key in patched else _where_it_is_written
            try:
                own = write(operators[key], wanted[key], checkout.files.edited(edits))
                check_writable(own, checkout.top)
                edits |= own
            except (EditError, UsageError) as error:
                failed[key] = str(error)
        if not failed:
            edits, failed = _hooked(edits, wanted, operators, checkout)
        if not failed:
            return edits, left
        left |= {key: why for key, why in failed.items() if key in patched}
        patched.update(failed)
    return {}, left


def _changes(operator: Operator, csv_name: str) -> dict[str, str]:
    wanted = {"installPlanApproval": "Manual", "startingCSV": csv_name}
    return {key: value for key, value in wanted.items() if text_at(operator.subscription.data, "spec", key) != value}


def _files_of(operator: Operator) -> set[str]:
    subscription = operator.subscription
    values = (text_at(subscription.data, "spec", key) for key in ("installPlanApproval", "startingCSV"))
    return {subscription.at(each).file for each in values}


def _where_it_is_written(operator: Operator, csv_name: str, files: FileView) -> Edits:
    subscription, edits = operator.subscription, Edits()
    changes = {key: (text_at(subscription.data, "spec", key), new) for key, new in _changes(operator, csv_name).items()}
    for old, new in (each for each in changes.values() if each[0]):
        file, line = subscription.at(old)
        editor = Editor(files.edited(edits).read(file), file)
        editor.replace_scalar(line, old, new)
        edits[file] = editor.data
    if missing := {key: new for key, (old, new) in changes.items() if not old}:
        file, line = (subscription.source or subscription).place
        editor = Editor(files.edited(edits).read(file), file)
        editor.add_to_spec(line, missing)
        edits[file] = editor.data
    return edits


def _as_a_patch(operator: Operator, csv_name: str, files: FileView) -> Edits:
    root, subscription = operator.build.root, operator.subscription
    if not (changes := _changes(operator, csv_name)):
        return {}
    if not is_kustomization(root):
        raise EditError(f"{root} is no kustomization, and the values cannot be set where they are written")
    editor = Editor(files.read(root), root)
    editor.add_entry("patches", patch_setting((subscription.source or subscription).name, changes))
    return {root: editor.data}


def _hooked(
    edits: Edits, pins: Mapping[OperatorKey, str], before: Mapping[OperatorKey, Operator], checkout: Checkout
) -> tuple[Edits, dict[OperatorKey, str]]:
    """Build again. With nothing to approve its plans, a Manual Subscription would be worse off than before."""
    titles = {before[key].subscription.title for key in pins}
    hooks = plan_hooks(
        checkout.before.edited(edits), checkout.component, checkout.top, lambda each: each.title in titles
    )
    now = {each.key: each for each in operators_in(hooks.after.builds)}
    failed = {}
    for key, was in before.items():
        if key in pins and (key not in now or _changes(now[key], pins[key])):
            failed[key] = f"{was.build.title} would not come out with that pin"
        elif key in pins and not now[key].approvers:
            failed[key] = f"it can be given no hook: {hooks.why_none(was.subscription) or 'see wavegate hook'}"
        elif key not in pins and (key not in now or (now[key].pin, now[key].is_manual) != (was.pin, was.is_manual)):
            same = [each for each in pins if before[each].package == was.package] or list(pins)
            failed |= dict.fromkeys(same, f"the edit would also change {was.title}")
    return edits | edits_in(hooks.plans), failed
