"""Sorts what `render` is given into specs, a config file, and Subscriptions by the hook that can look after them."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.formats.yamldoc import Node
from wavegate.gitops import shipped
from wavegate.gitops.model import jobs
from wavegate.gitops.model.manifests import (
    Manifest,
    is_manual,
    is_marked_hooked,
    is_valid_name,
    manifests_in,
    mapping_at,
    marks_for,
    objects_in,
    pin_of,
    subscriptions_in,
    text_at,
)
from wavegate.gitops.model.ordering import Moment, helm_weight_of, moment_of
from wavegate.kube.resources import NAMESPACE_PATTERN, OWN, Permission
from wavegate.rules import approval_mode, marks
from wavegate.steps.approve import permissions
from wavegate.steps.preflight.loading.documents import specs_in

_UNQUOTED = "wavegate-unquoted-"


class SpecFile(NamedTuple):
    origin: str
    specs: list[Node]
    content: bytes
    """What the hook mounts: these specs, and nothing else that was in the file."""


class Inputs(NamedTuple):
    subscriptions: list[Manifest]
    spec_files: list[SpecFile]
    configs: list[str]


class SubscriptionGroup(NamedTuple):
    """The Manual Subscriptions of one namespace and wave."""

    namespace: str
    moment: Moment
    members: list[Manifest]

    @property
    def catalog_namespaces(self) -> set[str]:
        return {text_at(each.data, "spec", "sourceNamespace") for each in self.members}

    @property
    def helm_weight(self) -> int:
        """Helm runs one hook at a time, so the Job must come after a Subscription that is a hook itself."""
        weights = [weight + 1 for each in self.members if (weight := helm_weight_of(each)) is not None]
        return max([self.moment.wave, *weights])

    def variables(self, *, pins: bool) -> dict[str, str]:
        found = {"WAVEGATE_SUBSCRIPTIONS": ",".join(each.name for each in self.members)}
        if pins:
            found["WAVEGATE_EXPECT"] = ",".join(f"{each.name}={pin_of(each)}" for each in self.members)
        return found | {"WAVEGATE_REQUIRE_VERIFIED": "true"}

    def permissions(self, *, inspect: bool) -> list[Permission]:
        return permissions.needed([OWN], sorted(self.catalog_namespaces) if inspect else None)


def read(paths: Sequence[str]) -> Inputs:
    if not paths:
        raise UsageError("name files or folders with Subscriptions, Preflight specs or a config file, or - for stdin")
    found = Inputs([], [], [])
    for origin, data in (each for path in paths for each in inputs.read(path)):
        documents = yamldoc.read_documents(data, origin)
        objects = objects_in(documents)
        # Only these are read in full, as a repeated key deep in someone else's object is no concern of the hook.
        own = subscriptions_in(manifests_in([each for each in objects if each["kind"].data() == "Subscription"]))
        found.subscriptions.extend(own)
        if any("steps" in each.mapping() and each["kind"].is_null for each in objects):
            found.configs.append(origin)
        elif any(map(_may_hold_a_spec, objects)) and (specs := specs_in(data, origin)):
            is_only_specs = all(each["kind"].text().endswith("Preflight") for each in documents)
            found.spec_files.append(SpecFile(origin, specs, data if is_only_specs else _as_yaml(specs)))
        elif origin in paths and not own:
            log.warning(f"{origin}: holds no Subscription, Preflight spec or config")
    if not any(found):
        raise UsageError(f"{', '.join(paths)}: found no Subscription, Preflight spec or config file")
    if len(found.configs) > 1 or "stdin" in found.configs:
        raise UsageError("give one config file, by its path")
    return found


def mounted_names(spec_files: list[SpecFile]) -> dict[str, bytes]:
    """Number the files, so that the hook runs them in the order in which they were given."""
    return {
        f"{number:02}-{os.path.splitext(os.path.basename(each.origin))[0]}.yaml": each.content
        for number, each in enumerate(spec_files, start=1)
    }


def _may_hold_a_spec(node: Node) -> bool:
    kind, api_version = (str(node[key].data()) for key in ("kind", "apiVersion"))
    return kind in ("Secret", "ConfigMap") or kind.endswith("Preflight") or api_version.startswith("troubleshoot.")


def _as_yaml(specs: list[Node]) -> bytes:
    """Write specs out again. Numbers and booleans keep their spelling: a version 1.10 must not become 1.1."""

    def marked(node: Node) -> Any:
        if node.is_mapping:
            return {key: marked(each) for key, each in node.mapping().items()}
        if node.is_list:
            return [marked(each) for each in node.items()]
        return _UNQUOTED + node.text() if isinstance(node.data(), int | float) else node.data()

    return "---\n".join(yamldoc.dump(marked(each), blocks=True) for each in specs).replace(_UNQUOTED, "").encode()


def grouped(subscriptions: Iterable[Manifest]) -> list[SubscriptionGroup]:
    groups: dict[tuple[str, Moment], list[Manifest]] = {}
    for each in subscriptions:
        _check_field(each, "metadata", "name")
        spec = mapping_at(each.data, "spec")
        if mistake := approval_mode.misspelling(spec):
            raise UsageError(f"{each.place}: Subscription {each.name} {mistake}; {approval_mode.FIX}")
        if pin_of(each) and not spec.get(approval_mode.KEY):
            log.warning(f"Subscription {each.name} {approval_mode.UNSTATED}; {approval_mode.FIX}")
        elif not is_manual(each):
            log.info(f"Subscription {each.name} is not Manual, and needs no approver")
        elif (moment := moment_of(each)) is None:
            log.info(f"Subscription {each.name} is a hook that no sync applies, and needs no approver")
        else:
            if each.namespace:
                _check_field(each, "metadata", "namespace", is_namespace=True)
            _check_field(each, "spec", "startingCSV")
            _check_field(each, "spec", "sourceNamespace", is_namespace=True)
            members = groups.setdefault((each.namespace, moment), [])
            if twin := next((other for other in members if other.name == each.name), None):
                raise UsageError(f"Subscription {each.name} is given twice, at {twin.place} and at {each.place}")
            members.append(each)
    return [SubscriptionGroup(namespace, moment, groups[namespace, moment]) for namespace, moment in sorted(groups)]


def warn_of_unmarked(groups: Sequence[SubscriptionGroup], image: str) -> None:
    """With no groups, the hook's config names Subscriptions that were not given."""
    advice = f"the annotations {marks_for(image)}, or Argo CD never hears the hook's verdict"
    if is_placeholder := jobs.is_placeholder(image):
        advice += f"; so that `images:` changes them too, {shipped.FOLLOW_IMAGES}"
    if not groups:
        log.warning(f"give each Subscription that the hook approves {advice}")
    for each in (member for group in groups for member in group.members):
        named = each.annotation(marks.IMAGE)
        # In the output of kustomize, `images:` has replaced the placeholder already.
        if not (is_marked_hooked(each) and (named == image or (named and is_placeholder))):
            log.warning(f"{each.place}: give Subscription {each.name} {advice}")


def _check_field(subscription: Manifest, *path: str, is_namespace: bool = False) -> None:
    """Each of these fields holds the name of an object."""
    text = text_at(subscription.data, *path)
    if not is_valid_name(text) or (is_namespace and not re.fullmatch(NAMESPACE_PATTERN, text)):
        title = f"Subscription {subscription.name}".strip()
        problem = f"malformed: {text!r}" if text else "missing"
        raise UsageError(f"{subscription.at(text)}: {title}: {'.'.join(path)} is {problem}")
