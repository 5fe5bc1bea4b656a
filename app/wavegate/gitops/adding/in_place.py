"""Pins Subscriptions that a repository declares already, each in one root alone, and gives them their hooks."""

from collections import Counter
from collections.abc import Mapping

from wavegate.core.errors import UsageError
from wavegate.gitops import hooking
from wavegate.gitops.adding.checkout import Checkout
from wavegate.gitops.catalogs.operators import Operator, OperatorKey, operators_in
from wavegate.gitops.editing import EditError, Editor, patch_setting
from wavegate.gitops.migrate.placing import check_writable, edits_in
from wavegate.gitops.model.files import Edits, FileView, is_kustomization
from wavegate.gitops.model.manifests import text_at


def pin(pins: Mapping[OperatorKey, str], checkout: Checkout) -> tuple[Edits, dict[OperatorKey, str]]:
    """Also say which could not be done, and why. Where the Subscription's own file will not do, its root patches it."""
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
    hooks = hooking.plan(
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
