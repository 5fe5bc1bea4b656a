"""The repository that an operator comes into: what it declares already, the files to add, and their proof."""

import os
import re
from collections.abc import Callable
from typing import Any

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.results import Level, at_level
from wavegate.formats import yamldoc
from wavegate.gitops import finishing, shipped, writing
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.hooking import placing
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.model import repository
from wavegate.gitops.model.builds import Destination, may_share_cluster
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, FileView, canonical, checkout_of, is_within
from wavegate.gitops.model.manifests import OLM_GROUP, SUBSCRIPTION_API, Manifest, merged, texts_at
from wavegate.gitops.model.ordering import SYNC_OPTIONS, WAVE
from wavegate.gitops.model.repository import Repository
from wavegate.kube.resources import RawObject
from wavegate.steps.context import Report

_DECLARES_A_NAMESPACE = re.compile(rb"""kind["']?: *["']?Namespace\b""")
_EARLY_WAVE = "-1"

MONITORING = "openshift.io/cluster-monitoring"


def top_for(folder: str) -> str:
    """The folder may be yet to be made. Outside git, the working directory stands for the checkout."""
    existing = canonical(folder)
    while not os.path.lexists(existing):
        existing = os.path.dirname(existing) or os.curdir
    if not os.path.isdir(existing):
        raise UsageError(f"{existing}: is not a folder")
    top = checkout_of(existing)
    return os.curdir if not os.path.exists(os.path.join(top, ".git")) and is_within(top, os.curdir) else top


class Checkout:
    def __init__(self, top: str, settings: Settings) -> None:
        self.top, self._settings = top, settings
        self.component = placing.chosen_component(settings[offline.COMPONENT], top)
        self.before = repository.read(top, also=_DECLARES_A_NAMESPACE)
        self.before.require_parsed(top)
        self.files = self.before.files
        self.operators = operators_in(self.before.builds)
        self._cluster: Destination | None = None

    def declared(self, kind: str) -> list[Manifest]:
        """Leave out what is known to go to another cluster than the new files."""
        builds = (each for each in self.before.builds if may_share_cluster(each.cluster, self._cluster))
        return [each for build in builds for each in build.manifests if each.kind == kind]

    def tried(self, plan: Callable[[], Edits]) -> tuple[Edits, Repository]:
        """Only a build with the new files shows which cluster gets them. If it does, plan again for that one."""
        after = self.before.edited(edits := plan())
        clusters = {each.cluster for each in after.builds if not edits.keys().isdisjoint(each.files)}
        if len(clusters) == 1 and None not in clusters:
            self._cluster = clusters.pop()
            if (again := plan()) != edits:
                return again, self.before.edited(again)
        return edits, after

    def declares_namespace(self, name: str) -> bool:
        return any(each.name == name for each in self.declared("Namespace"))

    def home_objects(self, namespace: RawObject, group: RawObject | None) -> list[RawObject]:
        """List the Namespace, unless it is declared already, and the group if one is needed."""
        if self.declares_namespace(namespace["metadata"]["name"]):
            return [group] if group else []
        if not group:
            return [namespace]
        # Argo CD makes an Application's own Namespace before any wave, and pauses only if its wave holds more.
        return [namespace, merged(group, {"metadata": {"annotations": {WAVE: _EARLY_WAVE}}})]

    def carry_out(self, edits: Edits, after: Repository, report: Report) -> None:
        """Write the edits or show them, unless lint would find a new error."""
        known = {(each.name, each.message) for each in judge_repository(self.before)}
        new = [each for each in judge_repository(after) if (each.name, each.message) not in known]
        results = list(dict.fromkeys(each.result for each in new if not each.ignored_because))
        if failures := at_level(results, Level.FAIL):
            raise RefusedError(f"nothing is written, as that would bring {failures[0].line}")
        for path in edits:
            if why := writing.why_not_to_edit(path, self.top):
                raise RefusedError(f"nothing is written, as {path} {why}")
        report.results += at_level(results, Level.WARN)
        finishing.carry_out(edits, self.top, self._settings, report, stops_at_a_warning=True)


def namespace_object(name: str, labels: dict[str, str], annotations: dict[str, str]) -> RawObject:
    """It comes a wave early, as OpenShift GitOps takes a moment to act on its label.

    Argo CD may not delete it, which would take the operator and all its data along.
    """
    metadata = {
        "name": name,
        "labels": {shipped.MANAGED_BY: shipped.OPENSHIFT_GITOPS, **labels},
        "annotations": {**annotations, WAVE: _EARLY_WAVE, SYNC_OPTIONS: "Prune=false,Delete=false"},
    }
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def group_object(metadata: dict[str, Any], spec: RawObject) -> RawObject:
    return {"apiVersion": f"{OLM_GROUP}/v1", "kind": "OperatorGroup", "metadata": metadata, "spec": spec}


def subscription_object(metadata: dict[str, Any], spec: RawObject, pin: str) -> RawObject:
    pinned = spec | {"installPlanApproval": "Manual", "startingCSV": pin}
    return {"apiVersion": SUBSCRIPTION_API, "kind": "Subscription", "metadata": metadata, "spec": pinned}


def folder_with(objects: list[RawObject], folder: str, files: FileView, component: str = "") -> Edits:
    """Give each object a file, and list those in the folder's kustomization. With a component, that must be new."""
    edits: Edits = {}
    for each in objects:
        path = placing.free_path(folder, each["kind"].lower(), files, ending=".yaml")
        edits[path] = yamldoc.dump(each, blocks=True).encode()
    return edits | listing_in_kustomization([os.path.basename(each) for each in edits], folder, files, component)


def listing_in_kustomization(names: list[str], folder: str, files: FileView, component: str = "") -> Edits:
    """Raises EditError if the folder has a kustomization that cannot be edited."""
    if not (path := files.kustomization_in(folder)):
        return {canonical(os.path.join(folder, KUSTOMIZATIONS[0])): placing.new_kustomization(names, component, folder)}
    editor = placing.editor_of(path, files)
    present = {os.path.normpath(each) for each in texts_at(files.settings(path), "resources")}
    for name in (each for each in names if each not in present):
        editor.add_entry("resources", name)
    return {path: editor.data} if editor.data != files.read(path) else {}
