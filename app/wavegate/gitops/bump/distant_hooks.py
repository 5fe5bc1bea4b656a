"""Hooks that are not deployed with their Subscription: another root's, and the chart's, as its values describe it."""

import os
from collections.abc import Iterator
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.core.scalars import BOOLEANS
from wavegate.core.wording import variable_of
from wavegate.formats import yamldoc
from wavegate.gitops.bump.mentions import expectations
from wavegate.gitops.catalogs.operators import Approver, Operator
from wavegate.gitops.catalogs.passage import CHART_VALUES
from wavegate.gitops.model.files import CHART, Files, folder_of
from wavegate.gitops.model.hooks import Hook, hooks_in
from wavegate.gitops.model.intent import Intent, Target
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    data_of,
    list_at,
    mapping_at,
    place_of,
    subscriptions_in,
    text_at,
    texts_at,
)

_MARKS = {"enabled", "expect"}


def hooks_without_subscriptions(builds: list[Build]) -> list[Hook]:
    alone = [each for each in builds if not each.is_component and not subscriptions_in(each.manifests)]
    return [hook for each in alone for hook in hooks_in(each.manifests)]


def hooks_in_values(paths: list[str], files: Files) -> Iterator[Hook]:
    """Values may be a file, or part of an Application, a kustomization or a parent chart's values."""
    in_charts = [
        os.path.join(os.path.dirname(path), name)
        for path in paths
        if os.path.basename(path) == CHART
        for name in sorted(os.listdir(folder_of(path)))
        if name.endswith((".yaml", ".yml"))
    ]
    for path in dict.fromkeys((*paths, *in_charts)):
        try:
            text = files.text(path)
            if "approver" in text and any(mark in text for mark in _MARKS):
                data = [data_of(each) for each in yamldoc.read_documents(files.read(path), path)]
                yield from (_hook(each, Place(path, 1)) for each in _approvers_in(data, Place(path, 1)))
        except UsageError:
            continue


def with_hooks(operator: Operator, hooks: list[Hook]) -> Operator:
    """Add the hooks that expect its pin or, if it has none of its own, that name it or its namespace."""
    found = []
    for hook in hooks:
        for target in (each for each in hook.intent.targets if each.covers(operator.subscription)):
            expected = expectations(hook, operator)
            is_meant = not operator.approvers and not expected and (target.name or target.namespace)
            if operator.pin in expected or is_meant:
                found.append(Approver(hook, target))
    return operator._replace(approvers=(*operator.approvers, *found))


def _approvers_in(data: Any, start: Place) -> Iterator[dict[str, Any]]:
    if isinstance(data, list):
        for each in data:
            yield from _approvers_in(each, start)
    elif isinstance(data, dict):
        if _MARKS & (approver := mapping_at(data, "approver")).keys():
            yield approver
        if "approver" in (inline := text_at(data, "values")):
            documents = yamldoc.read_documents(inline.encode(), start.file)
            yield from _approvers_in([data_of(each, place_of(inline, start)) for each in documents], start)
        yield from _approvers_in(list(data.values()), start)


def _hook(values: dict[str, Any], place: Place) -> Hook:
    namespace = text_at(values, "namespace")
    pins = {name: text_at(values, "expect", name) for name in mapping_at(values, "expect")}
    targets = [Target(namespace, name, (pin,)) for name, pin in pins.items()]
    if text_at(values, "enabled").lower() == "true":
        targets += [Target(namespace, name) for name in texts_at(values, "subscriptions") or [""]]
    step, steer = (not _is_off(values, each) for each in ("step", "steer"))
    intent = Intent(tuple(each._replace(step=step, steer=steer) for each in targets))
    return Hook(Manifest({"kind": CHART_VALUES}, place), intent, tuple(pins.values()))


def _is_off(values: dict[str, Any], setting: str) -> bool:
    variables = [each for each in list_at(values, "env") if text_at(each, "name") == variable_of(setting)]
    given = [text_at(values, setting), *(text_at(each, "value") for each in variables)]
    return any(BOOLEANS.get(each.lower()) is False for each in given)
