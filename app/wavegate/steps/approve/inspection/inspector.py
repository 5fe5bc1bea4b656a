"""Reads a plan's manifests, and runs the checks on them."""

from collections.abc import Iterator

from wavegate.core.text import listing
from wavegate.kube.client import Client
from wavegate.kube.errors import ForbiddenError
from wavegate.kube.resources import RawObject
from wavegate.rules.severities import Concern, Rule, Severity
from wavegate.steps.approve import bundles, parsing, permissions
from wavegate.steps.approve.decision.snapshot import Bundle, Inspection, Needs, Plan, Snapshot
from wavegate.steps.approve.inspection import contents
from wavegate.steps.approve.inspection.checks import CHECKS, PlanCheck
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, CSV, Contents, PlanStep


def inspect(client: Client, snapshot: Snapshot, plan: Plan, *, with_differences: bool = False) -> Inspection:
    return _Inspector(Cluster(client, snapshot, plan, wants_differences=with_differences)).inspect()


class _Inspector:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        rules_on = {rule for rule, weight in cluster.snapshot.request.severities.items() if weight is not Severity.OFF}
        self._checks = [check for check in CHECKS if rules_on.intersection(check.rules)]
        self._wants_install_modes = Rule.INSTALL_MODE in rules_on
        self._kinds = {kind for check in self._checks for kind in check.kinds}
        if self._wants_install_modes:
            self._kinds.add(CSV)
        self._concerns: list[Concern] = []
        self._install_modes: dict[str, frozenset[str]] = {}

    def inspect(self) -> Inspection:
        plan = self._cluster.plan
        # A snapshot does not keep manifests, which can be megabytes.
        raw = self._cluster.find_by_list(permissions.PLANS, plan.name) or {}
        steps = contents.steps_by_csv(raw)
        for bundle in plan.bundles.values():
            try:
                self._inspect_bundle(bundle, [each for each in steps.get(bundle.name, []) if each.kind in self._kinds])
            except contents.UnreadableError as error:
                self._concerns.append(Concern(Rule.BUNDLE_UNREADABLE, f"Bundle {bundle.name}", str(error)))
        found = tuple(dict.fromkeys(self._concerns))
        return Inspection(parsing.contents_of(raw), found, self._install_modes, self._cluster.differences)

    def _inspect_bundle(self, bundle: Bundle, steps: list[PlanStep]) -> None:
        if CSV in self._kinds and not any(step.kind == CSV for step in steps):
            self._not_checked(f"CSV {bundle.name}", "the plan has no step for it")
        found = Contents(bundle, self._needs_in_catalog(bundle), csv={}, roles={}, bindings={}, crd={})
        try:
            for kind, name, manifest in self._manifests(bundle, steps):
                if kind == CRD:
                    self._run([each for each in self._checks if CRD in each.kinds], found._replace(crd=manifest))
                elif kind == CLUSTER_ROLE:
                    found.roles[name] = manifest
                elif kind == CLUSTER_ROLE_BINDING:
                    found.bindings[name] = manifest
                elif name == bundle.name:
                    found = found._replace(csv=manifest, needs=parsing.needs(manifest.get("spec") or {}))
        except ForbiddenError as error:
            self._not_permitted(f"Bundle {bundle.name}", error)
        if found.needs.install_modes is not None:
            self._install_modes[bundle.name] = found.needs.install_modes
        elif found.csv and self._wants_install_modes:
            self._not_checked(f"The install mode of {bundle.name}", "the CSV lists none, though OLM needs one")
        self._run([each for each in self._checks if CRD not in each.kinds], found)

    def _needs_in_catalog(self, bundle: Bundle) -> Needs:
        """The package server describes a channel's head, and that takes no further permission."""
        snapshot = self._cluster.snapshot
        for owner in snapshot.owners_of(bundle):
            if needs := snapshot.channel_of(owner).heads.get(bundle.name):
                return needs
        return Needs()

    def _manifests(self, bundle: Bundle, steps: list[PlanStep]) -> Iterator[tuple[str, str, RawObject]]:
        """Yield the kind, name and manifest of each step. The CSV comes before any CRD."""
        for kind, name, manifest in self._read(bundle, sorted(steps, key=lambda step: step.kind != CSV)):
            if not contents.is_well_formed(kind, manifest):
                raise contents.UnreadableError("holds a malformed manifest")
            # The RBAC that OLM generates from a CSV is judged there.
            if kind in (CSV, CRD) or "olm.owner" not in (manifest["metadata"].get("labels") or {}):
                yield kind, name, manifest

    def _read(self, bundle: Bundle, steps: list[PlanStep]) -> Iterator[tuple[str, str, RawObject]]:
        pointed: dict[tuple[str, str], set[tuple[str, str]]] = {}
        for step in steps:
            if pointer := step.pointer:
                pointed.setdefault(pointer, set()).add((step.kind, step.name))
            elif manifest := bundles.json_object(step.manifest):
                yield step.kind, step.name, manifest
            else:
                self._not_checked(f"{step.kind} {step.name}", "its step holds no manifest")
        for (namespace, name), missing in pointed.items():
            if (config_map := self._cluster.client.find(permissions.BUNDLES, namespace, name)) is None:
                self._not_checked(f"Bundle {bundle.name}", f"ConfigMap {namespace}/{name} does not exist")
                continue
            for manifest in contents.unpack(config_map, frozenset(missing)):
                missing.discard(identity := contents.identity(manifest))
                yield *identity, manifest
            # Generated RBAC has a pointer too, though it is not in the ConfigMap.
            if absent := [" ".join(each) for each in sorted(missing) if each[0] in (CSV, CRD)]:
                problem = f"ConfigMap {namespace}/{name} holds no readable {listing(absent)}"
                raise contents.UnreadableError(f"cannot be read: {problem}")

    def _run(self, checks: list[PlanCheck], found: Contents) -> None:
        """Only a missing permission excuses a check. An API server that fails ends the run."""
        for check in checks:
            try:
                self._concerns += check.find(self._cluster, found)
            except ForbiddenError as error:
                self._not_permitted(check.subject.format(found.bundle.name), error)

    def _not_permitted(self, subject: str, error: ForbiddenError) -> None:
        self._not_checked(subject, f"{error}; with kustomize, wavegate's set-up grants that")

    def _not_checked(self, subject: str, why: str) -> None:
        self._concerns.append(Concern(Rule.NOT_CHECKED, subject, f"was not checked: {why}"))
