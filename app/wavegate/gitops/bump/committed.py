"""Takes the committed pins for the installed ones, so that an edit which no sync has seen is not built upon."""

import os

from wavegate.core.errors import UsageError
from wavegate.gitops import revision
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs import history
from wavegate.gitops.model.files import is_within


def start_from_head(subjects: list[Subject], top: str) -> None:
    try:
        if not (os.path.exists(os.path.join(top, ".git")) and revision.has_commits(top)):
            for subject in subjects:
                subject.is_remembered = False
            return
        changed = revision.uncommitted(top)
        touched = {each for each in subjects if _depends_on(each, changed)}
        if not touched:
            return
        pasts = history.pasts_of([each.operator for each in subjects], top, "HEAD")
    except UsageError as error:
        raise UsageError(f"bump starts from the pins at HEAD, as lint --base does: {error}") from error
    for subject, past in zip(subjects, pasts, strict=True):
        if subject not in touched:
            continue
        courses = {(each.pin, each.channel, each.source) for each in past.operators if each.is_manual}
        [(pin, channel, source)] = courses if len(courses) == 1 else [("", "", "")]
        if pin and source == subject.operator.source:
            subject.installed, subject.subscribed_channel = pin, channel
        else:
            subject.left_alone = subject.left_alone or "it has changes that are not committed yet; commit them first"


def _depends_on(subject: Subject, changed: list[str]) -> bool:
    inputs = subject.operator.build.input_files or {subject.operator.subscription.place.file}
    # git names a changed submodule by its folder.
    folders = [each for each in changed if os.path.isdir(each)]
    return not inputs.isdisjoint(changed) or any(is_within(path, folder) for folder in folders for path in inputs)
