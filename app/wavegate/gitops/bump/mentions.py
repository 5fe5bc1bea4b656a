"""Finds the lines that hold an operator's pin: its own, and those where a hook expects it."""

import re

from wavegate.formats import yamldoc
from wavegate.gitops.bump.subjects import Mention
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import Hook
from wavegate.gitops.model.manifests import Text, data_of, every_text


def mentions_of(operator: Operator, files: Files) -> list[Mention]:
    found = [Mention(operator.subscription.at(operator.pin))]
    for hook in (each.hook for each in operator.approvers):
        if operator.pin in expectations(hook, operator):
            texts = [each for given in hook.given for each in _values_in(given, operator.pin, files)]
            found += [
                Mention(each.place, prefix) for each in texts if (prefix := _prefix_in(each, operator)) is not None
            ]
    return list(dict.fromkeys(found))


def expectations(hook: Hook, operator: Operator) -> list[str]:
    return [pin for each in hook.intent.targets if each.covers(operator.subscription) for pin in each.expected]


def _values_in(given: str, pin: str, files: Files) -> list[Text]:
    if not isinstance(given, Text) or pin not in given:
        return []
    file = given.place.file
    # A config that a generator takes from a file is that file, and has lines of its own.
    if "\n" in given and given == files.text(file):
        values = every_text([data_of(each) for each in yamldoc.read_documents(files.read(file), file)])
        return [each for each in values if isinstance(each, Text)]
    return [given]


def _prefix_in(text: str, operator: Operator) -> str | None:
    name, namespace = operator.subscription.name, operator.subscription.namespace

    def holds(spelling: str) -> bool:
        return bool(re.search(rf"(?<![-+./\w]){re.escape(spelling)}(?![-+.\w])", text))

    for prefix in (f"{namespace}/{name}=", f"{name}="):
        if holds(prefix + operator.pin):
            return prefix
    # With another name before it, the same CSV is another Subscription's pin.
    is_anothers = f"={operator.pin}" in text.removeprefix("--expect=")
    return "" if holds(operator.pin) and not is_anothers else None
