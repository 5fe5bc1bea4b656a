"""Reads a plan's objects and their live counterparts, and has the rules compare them."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from wavegate.core.text import listing
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.kube.resources import Permission, RawObject
from wavegate.rules import crd_safety
from wavegate.rules.severities import Concern, Rule, Severity
from wavegate.steps.approve import bundles, parsing, permissions
from wavegate.steps.approve.decision.snapshot import Bundle, Inspection, Needs, Plan, Snapshot
from wavegate.steps.approve.inspection import contents, grants, outline, platform
from wavegate.steps.approve.inspection.contents import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, CSV

_CRD_RULES = (*(rule for rule in Rule if rule.startswith("crd-")), Rule.DEPRECATED)
_CSV_RULES = (Rule.MIN_KUBE_VERSION, Rule.INSTALL_MODE, Rule.CLUSTER_PERMISSIONS, Rule.CRD_CONVERSION)


def inspect(client: Client, snapshot: Snapshot, plan: Plan, *, with_differences: bool = False) -> Inspection:
    return _Inspector(client, snapshot, with_differences=with_differences).inspect(plan)


class _Inspector:
    def __init__(self, client: Client, snapshot: Snapshot, *, with_differences: bool) -> None:
        self._client = client
        self._snapshot = snapshot
        self._with_differences = with_differences
        self._counts_new_operators = False
        self._concerns: list[Concern] = []
        self._install_modes: dict[str, frozenset[str]] = {}
        self._differences: dict[str, list[str]] = {}

    def inspect(self, plan: Plan) -> Inspection:
        # A snapshot does not keep manifests, which can be megabytes.
        raw = self._listed(permissions.PLANS, plan.name) or {}
        steps = contents.steps_by_csv(raw)
        owners = [owner for bundle in plan.bundles.values() for owner in self._snapshot.owners_of(bundle)]
        # In a first install everything is new, and a warning that always comes is never read.
        self._counts_new_operators = any(each.installed_csv not in ("", *plan.bundles) for each in owners) or (
            self._snapshot.request.severities[Rule.CLUSTER_PERMISSIONS] is Severity.REFUSE
        )
        for bundle in plan.bundles.values():
            try:
                self._bundle(bundle, steps.get(bundle.name, []))
            except contents.UnreadableError as error:
                self._note(Concern(Rule.BUNDLE_UNREADABLE, f"Bundle {bundle.name}", f"cannot be read: {error}"))
            except (AttributeError, KeyError, TypeError):
                # Nothing has validated a bundle's manifests yet.
                self._note(Concern(Rule.BUNDLE_UNREADABLE, f"Bundle {bundle.name}", "holds a malformed manifest"))
        found = tuple(dict.fromkeys(self._concerns))
        return Inspection(parsing.contents_of(raw), found, self._install_modes, self._differences)

    def _bundle(self, bundle: Bundle, steps: list[contents.Step]) -> None:
        if bundle.max_openshift and self._wants(Rule.MAX_OPENSHIFT_VERSION):
            self._attempt(f"olm.maxOpenShiftVersion of {bundle.name}", lambda: self._openshift_limit(bundle))
        wanted = {CRD: self._wants(*_CRD_RULES), CSV: self._wants(*_CSV_RULES)}
        steps = [step for step in steps if wanted.get(step.kind, self._wants(Rule.CLUSTER_PERMISSIONS))]
        if wanted[CSV] and not any(step.kind == CSV for step in steps):
            self._unchecked(f"CSV {bundle.name}", "the plan has no step for it")
        kept: dict[str, dict[str, RawObject]] = {CSV: {}, CLUSTER_ROLE: {}, CLUSTER_ROLE_BINDING: {}}

        def read() -> None:
            for kind, name, manifest in self._objects(bundle, steps):
                if kind == CRD:
                    self._attempt(f"What {bundle.name} does to live CRDs", partial(self._crd, name, manifest))
                else:
                    kept[kind][name] = manifest

        self._attempt(f"Bundle {bundle.name}", read)
        if csv := kept[CSV].get(bundle.name):
            self._drop_converted(csv)
            self._needs(bundle.name, own := parsing.needs(csv.get("spec") or {}))
            if own.install_modes is None and self._wants(Rule.INSTALL_MODE):
                self._unchecked(f"The install mode of {bundle.name}", "the CSV lists none, though OLM needs one")
            if self._wants(Rule.CLUSTER_PERMISSIONS):
                self._attempt(f"The RBAC of {bundle.name}", lambda: self._permissions(bundle, csv, kept))
            return
        # The package server describes a channel's head, and that takes no further permission.
        for owner in self._snapshot.owners_of(bundle):
            if needs := self._snapshot.channel_of(owner).heads.get(bundle.name):
                self._needs(bundle.name, needs)

    def _objects(self, bundle: Bundle, steps: list[contents.Step]) -> Iterator[tuple[str, str, RawObject]]:
        pointed: dict[tuple[str, str], set[tuple[str, str]]] = {}
        for step in steps:
            if pointer := step.pointer:
                pointed.setdefault(pointer, set()).add((step.kind, step.name))
            elif not (manifest := bundles.json_object(step.manifest)):
                self._unchecked(f"{step.kind} {step.name}", "its step holds no manifest")
            # The RBAC that OLM generates from a CSV is judged there.
            elif step.kind in (CSV, CRD) or "olm.owner" not in (manifest["metadata"].get("labels") or {}):
                yield step.kind, step.name, manifest
        for (namespace, name), missing in pointed.items():
            if (config_map := self._client.find(permissions.BUNDLES, namespace, name)) is None:
                self._unchecked(f"Bundle {bundle.name}", f"ConfigMap {namespace}/{name} does not exist")
                continue
            for manifest in contents.unpack(config_map, frozenset(missing)):
                missing.discard(identity := contents.identity(manifest))
                yield *identity, manifest
            # Generated RBAC has a pointer too, though it is not in the ConfigMap.
            if absent := [" ".join(each) for each in sorted(missing) if each[0] in (CSV, CRD)]:
                raise contents.UnreadableError(f"ConfigMap {namespace}/{name} holds no readable {listing(absent)}")

    def _crd(self, name: str, manifest: RawObject) -> None:
        live = self._client.find(permissions.CRDS, "", name)
        if live is not None:
            self._concerns += crd_safety.compare(live, manifest)
        if self._with_differences:
            self._differences[f"CRD {name}"] = outline.differences(live, manifest) if live else ["+ new"]

    def _drop_converted(self, csv: RawObject) -> None:
        """OLM writes a CRD's conversion webhook itself, from the CSV's definition of it."""
        converted = {
            f"CRD {name}"
            for webhook in (csv.get("spec") or {}).get("webhookdefinitions") or ()
            if webhook.get("type") == "ConversionWebhook"
            for name in webhook.get("conversionCRDs") or ()
        }
        self._concerns = [
            each for each in self._concerns if not (each.rule is Rule.CRD_CONVERSION and each.subject in converted)
        ]

    def _needs(self, csv_name: str, needs: Needs) -> None:
        if needs.install_modes is not None:
            self._install_modes[csv_name] = needs.install_modes
        if needs.min_kube_version and self._wants(Rule.MIN_KUBE_VERSION):
            self._attempt(
                f"minKubeVersion of {csv_name}",
                lambda: self._note(platform.too_old(csv_name, needs.min_kube_version, self._server_version)),
            )

    def _permissions(self, bundle: Bundle, csv: RawObject, kept: dict[str, dict[str, RawObject]]) -> None:
        everywhere = self._snapshot.watched == ("",)
        bindings, roles = kept[CLUSTER_ROLE_BINDING], kept[CLUSTER_ROLE]
        asked = grants.of_csv(csv, all_namespaces=everywhere) | grants.of_bindings(bindings.values(), roles)
        names = [bundle.replaces, *(owner.installed_csv for owner in self._snapshot.owners_of(bundle))]
        found = (self._listed(permissions.CSVS, name) for name in dict.fromkeys(names) if name)
        installed = next(filter(None, found), None) if asked or self._with_differences else None
        held: set[grants.Grant] = set()
        if installed:
            live_bindings = filter(
                None, (self._client.find(permissions.CLUSTER_ROLE_BINDINGS, "", name) for name in bindings)
            )
            bound = {str((each.get("roleRef") or {}).get("name")) for each in bindings.values()} & roles.keys()
            live_roles = {
                name: role for name in bound if (role := self._client.find(permissions.CLUSTER_ROLES, "", name))
            }
            held = grants.of_csv(installed, all_namespaces=everywhere) | grants.of_bindings(live_bindings, live_roles)
        gained = grants.beyond(asked, held)
        if (installed or self._counts_new_operators) and (
            wide := grants.described(each for each in gained if each.cluster_wide)
        ):
            detail = f"gains cluster-wide permissions: {listing(wide, limit=5)}"
            self._note(Concern(Rule.CLUSTER_PERMISSIONS, f"CSV {bundle.name}", detail))
        self._differences[f"Permissions of {bundle.name}"] = [
            f"{sign} {where}: {line}"
            for sign, changed in (("-", grants.beyond(held, asked)), ("+", gained))
            for where, cluster_wide in (("cluster-wide", True), ("namespaced", False))
            for line in grants.described(each for each in changed if each.cluster_wide == cluster_wide)
        ]

    def _openshift_limit(self, bundle: Bundle) -> None:
        try:
            # Discovery is open to all, so it tells another distribution from a missing permission.
            self._client.get_path(f"/apis/{permissions.CLUSTER_VERSIONS.resource.api_version}")
        except NotFoundError:
            return
        status = (self._client.find(permissions.CLUSTER_VERSIONS, "", "version") or {}).get("status") or {}
        if version := (status.get("desired") or {}).get("version"):
            self._note(platform.blocks_upgrade(bundle.name, bundle.max_openshift, version))

    @cached_property
    def _server_version(self) -> str:
        return str(self._client.get_path("/version").get("gitVersion", ""))

    def _listed(self, permission: Permission, name: str) -> RawObject | None:
        """By a list, as the hook's Role has no `get`."""
        query = Query(permission, self._snapshot.namespace, fields=f"metadata.name={name}")
        return next(iter(self._client.list(query, dict).items), None)

    def _attempt(self, subject: str, check: Callable[[], None]) -> None:
        """Only a missing permission excuses a check. An API server that fails ends the run."""
        try:
            check()
        except ForbiddenError as error:
            self._unchecked(subject, f"{error}, as the inspect-plans component does")

    def _wants(self, *rules: Rule) -> bool:
        return any(self._snapshot.request.severities[rule] is not Severity.OFF for rule in rules)

    def _unchecked(self, subject: str, why: str) -> None:
        self._note(Concern(Rule.NOT_CHECKED, subject, f"was not checked: {why}"))

    def _note(self, concern: Concern | None) -> None:
        if concern:
            self._concerns.append(concern)
