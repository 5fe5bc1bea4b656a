"""Promotion: a root that follows another gets only what that one has committed."""

import contextlib
import json

from wavegate.gitops.bump.subjects import PinGoal, Subject
from wavegate.gitops.editing import EditError, Editor, patch_setting
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits, FileView
from wavegate.gitops.model.marks import FOLLOWS, followed_by


def learn(subjects: list[Subject], files: FileView) -> None:
    by_root: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_root.setdefault(subject.operator.build.root, []).append(subject)
    for subject in subjects:
        operator = subject.operator
        if not (operator.is_manual and (followed := followed_by(operator.build, files))):
            continue
        subject.follows = followed.root
        same = [each for each in by_root.get(followed.root, ()) if each.operator.package == operator.package]
        leaders = [each for each in same if each.name == subject.name] or same
        committed = {PinGoal(each.subscribed_channel, each.installed) for each in leaders if each.operator.is_pinned}
        if not all(each.is_committed for each in leaders):
            problem = f"has {operator.package} in no commit"
        elif len(committed) != 1:
            problem = f"has {'several pins' if committed else 'no pin'} for {operator.package}"
        else:
            [(subject.wanted_channel, subject.promoted_pin)], problem = committed, ""
            subject.leaders = leaders
        if problem:
            subject.left_alone = subject.left_alone or f"{FOLLOWS} names {followed.text}, which {problem}"


def own_lines_for(followers: list[Subject], files: FileView) -> Edits:
    """Patch in what each has now, so that the line which it shares with its leader is free to move."""
    editors: dict[Build, Editor] = {}
    for subject in followers:
        build, (channel, pin) = subject.operator.build, subject.present
        values = {"startingCSV": pin}
        if any(set(each.channel_spots) & set(subject.channel_spots) for each in subject.leaders):
            values["channel"] = json.dumps(channel)
        name = (subject.operator.subscription.source or subject.operator.subscription).name
        with contextlib.suppress(EditError):
            editor = Editor(editors[build].data if build in editors else files.read(build.root), build.root)
            editor.add_entry("patches", patch_setting(name, values))
            editors[build] = editor
    return {each.path: each.data for each in editors.values()}
