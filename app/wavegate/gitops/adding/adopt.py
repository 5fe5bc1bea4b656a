"""`wavegate adopt`: the operators that a cluster runs, pinned where they are."""

import contextlib
import os

from wavegate.config import options
from wavegate.config.commands import adopt, pending
from wavegate.config.endpoints import Endpoints
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted, listing
from wavegate.gitops import finishing, writing
from wavegate.gitops.adding import declaring, in_place, running
from wavegate.gitops.adding.checkout import Checkout, top_for
from wavegate.gitops.adding.running import Running
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import placing
from wavegate.gitops.model.files import Edits, FileView, canonical, is_within
from wavegate.gitops.model.manifests import may_share_namespace
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report


def run(settings: Settings, report: Report, deadline: Deadline) -> None:
    if len(settings[adopt.FOLDER]) != 1:
        raise UsageError("write wavegate adopt FOLDER, with -n NAMESPACE or -A")
    folder, write = canonical(settings[adopt.FOLDER][0]), finishing.will_write(settings)
    top = top_for(folder)
    with writing.recovered(top, report, will_write=write):
        checkout = Checkout(top, settings)
        if checkout.before.failed:
            # It may be the very root that declares one of the cluster's operators.
            raise RefusedError(checkout.before.failed[0].result.line)
        found, left_out, total = _read_cluster(settings, deadline)
        new, declared, left = _sorted_out(found, folder, checkout)
        edits, failed = in_place.pin({one.key: each.live.installed_csv for each, one in declared}, checkout)
        left += [_left(each, failed[one.key]) for each, one in declared if one.key in failed]
        try:
            edits |= _new_files(new, folder, checkout, checkout.files.edited(edits))
        except EditError as error:
            raise RefusedError(str(error)) from error
        after = checkout.before.edited(edits)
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
        objects = [] if checkout.declares_namespace(home) else [first.namespace]
        objects += [first.group] if first.group and home not in grouped else []
        edits |= declaring.folder_with(objects, own, files.edited(edits))
        for each in (one for one in operators if one.home == home):
            inner = placing.free_path(own, each.live.name, files.edited(edits))
            edits |= declaring.folder_with([each.subscription], inner, files.edited(edits), checkout.component)
            edits |= declaring.listed([os.path.basename(inner)], own, files.edited(edits))
    # Where its subfolders are roots already, the new ones are too.
    has_roots = any(is_within(each.root, folder) for each in checkout.before.builds if each.manifests)
    if homes and (files.kustomization_in(folder) or not has_roots):
        edits |= declaring.listed(list(homes), folder, files.edited(edits))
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
