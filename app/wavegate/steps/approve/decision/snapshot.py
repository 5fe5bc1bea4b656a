"""A namespace at one moment, cut down to what the decision reads."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from wavegate.core.wording import Wording
from wavegate.rules.marks import Marks
from wavegate.rules.severities import Concern, Severities, for_plans

EMPTY: Mapping[str, Any] = MappingProxyType({})

CONSTRAINT = "wavegate-constraint"
MARK = "wavegate/steering"
GENERATED_BY = "olm.generated-by"
GENERATED_BY_KEPT = "wavegate/generated-by"


class Request(NamedTuple):
    """What the user asked for in one namespace."""

    names: tuple[str, ...] = ()
    every_pinned: bool = True
    expected: Mapping[str, str] = EMPTY
    """The pin that git has, by Subscription name."""
    expected_somewhere: tuple[str, ...] = ()
    """Pins that git has, given with no Subscription name."""
    step: str = "checked"
    allow_unpinned: bool = False
    automatic_neighbours: str = "allow"
    major: str = "warn"
    require_verified: bool = False
    settle: float = 5.0
    grace: float = 90.0
    steady: float = 10.0
    steer: bool = True
    dry_run: bool = False
    severities: Severities = MappingProxyType(for_plans())
    wording: Wording = Wording()
    image: str = ""
    """The one that this hook runs, if its Job says."""

    @property
    def is_hook(self) -> bool:
        """Whether Argo CD is to be told how the run fares. Someone's run from a laptop must not degrade anything."""
        return self.wording.in_pod and not self.dry_run

    @property
    def stepping(self) -> bool:
        return self.step != "off"


class Condition(NamedTuple):
    reason: str
    message: str


class Subscription(NamedTuple):
    name: str
    uid: str = ""
    package: str = ""
    channel: str = ""
    catalog: str = ""
    """As `namespace/name`."""
    pin: str = ""
    manual: bool = True
    generated: bool = False
    deleting: bool = False
    current_csv: str = ""
    """What OLM wants next, which is not what runs."""
    installed_csv: str = ""
    """Set once a CSV of that name exists, in any phase, and kept after it is deleted."""
    state: str = ""
    plan_name: str = ""
    conditions: Mapping[str, Condition] = EMPTY
    """Those that are True, by type, in the order in which OLM first set them."""
    catalog_healthy: bool | None = None
    generated_by: str = ""
    """The plan that made it, if OLM did."""
    managed_by: str = ""
    """What keeps its spec, if that is a controller and not git."""
    misspelt_approval: str = ""
    """How it was meant to be Manual, and is not."""
    mark: str = ""
    """What steering has annotated it with, for as long as OLM is owed a wake."""
    blames_constraint: bool = False
    """Whether OLM cannot resolve the namespace because of a constraint, which may be gone by now."""
    blamed_rules: frozenset[str] = frozenset()
    """Those of that constraint that OLM quotes."""
    blamed_csvs: frozenset[str] = frozenset()
    """Those that kept OLM from resolving the namespace, as no Subscription names them. They too may be gone."""
    approval_unstated: bool = False
    """Whether it has no installPlanApproval, and the API server may have dropped a misspelt one."""
    marks: Marks = Marks()

    @property
    def awaits_plan(self) -> bool:
        """Whether it has been planned for, and so gives OLM no reason to resolve the namespace."""
        return self.state == "UpgradePending" and bool(self.plan_name)

    @property
    def binding_pin(self) -> str:
        return self.pin if self.manual else ""

    @property
    def awaits_hook(self) -> bool:
        return self.marks.awaits_hook(self.binding_pin, self.installed_csv)

    @property
    def channel_title(self) -> str:
        return f"channel {self.channel}" if self.channel else f"package {self.package}"

    @property
    def catalog_is_serving(self) -> bool:
        """A catalog that the same sync replaces shows as unhealthy, or as an error in resolving, until it is back."""
        failure = self.conditions.get("ResolutionFailed")
        return self.catalog_healthy is not False and not (failure and failure.reason == "ErrorPreventedResolution")


class Bundle(NamedTuple):
    """One version of an operator, whether planned or installed. An empty field is one that OLM did not tell us."""

    name: str
    package: str = ""
    version: str = ""
    replaces: str = ""
    catalog: str = ""
    provides: frozenset[str] = frozenset()
    requires: frozenset[str] = frozenset()
    """Package names, and APIs as `group/version/Kind`."""
    max_openshift: frozenset[str] = frozenset()


def dependencies(roots: Iterable[Bundle], candidates: Iterable[Bundle]) -> dict[str, str]:
    """The candidates that the roots need, directly or not, each with the name of a bundle that needs it."""
    found: dict[str, str] = {}
    candidates = list(candidates)
    queue = list(roots)
    for bundle in queue:
        for candidate in candidates:
            if candidate.name not in found and candidate.name != bundle.name and bundle.requires & candidate.provides:
                found[candidate.name] = bundle.name
                queue.append(candidate)
    return found


class Plan(NamedTuple):
    name: str
    bundles: Mapping[str, Bundle]
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    approved: bool = False
    phase: str = ""
    deleting: bool = False
    owner_uids: frozenset[str] = frozenset()
    error: str = ""
    unpacking: bool = False
    hops: frozenset[str] = frozenset()
    """CSVs that wavegate approved on the way to a pin."""
    contents: int = 0
    """A fingerprint of what it would apply."""

    @property
    def approvable(self) -> bool:
        # Before this phase, a patch makes OLM's first status write conflict, and OLM does not repeat it.
        return self.phase == "RequiresApproval" and not self.approved and not self.deleting

    @property
    def under_way(self) -> bool:
        return self.phase == "Installing" or (self.approved and self.phase not in ("Complete", "Failed"))


class Csv(NamedTuple):
    bundle: Bundle
    phase: str = ""
    reason: str = ""
    message: str = ""
    phase_since: float | None = None
    """Unix time."""
    deleting: bool = False
    unmet: tuple[str, ...] = ()
    cluster_too_old: bool = False
    deployments: Mapping[str, Mapping[str, str]] = EMPTY
    """The labels that each selects, by its name."""
    created_at: float | None = None
    crds: tuple[str, ...] = ()
    """The names of those that it owns."""

    @property
    def name(self) -> str:
        return self.bundle.name

    @property
    def succeeded(self) -> bool:
        return self.phase == "Succeeded" and not self.deleting


class Constraint(NamedTuple):
    """The CSV that runs nothing, and narrows what OLM may plan."""

    uid: str
    subscription: str
    """The one that is being steered, from `installed` toward `pin`."""
    installed: str = ""
    pin: str = ""
    summary: str = ""
    seen: bool = True
    """Whether OLM has looked at it."""
    deleting: bool = False
    created_at: float = 0.0
    rules: frozenset[str] = frozenset()


class Copy(NamedTuple):
    """What OLM puts in a namespace that an operator serves from another."""

    bundle: Bundle
    namespace: str
    """Where the operator is installed."""


class Pod(NamedTuple):
    name: str
    up_since: float | None = None
    """Unix time, if all of its containers run."""
    down: bool = False
    """Whether a container has ended and not come back yet."""
    not_starting: str = ""
    """Why it cannot start, if it has never run."""
    restarts: int = 0
    last_exit: str = ""
    last_run_seconds: float = 0.0


class Needs(NamedTuple):
    """What a CSV asks of the place where it is installed."""

    min_kube_version: str = ""
    install_modes: frozenset[str] | None = None
    """The supported ones, if it lists any at all."""


class Inspection(NamedTuple):
    """What a look inside a plan found."""

    contents: int = 0
    """Of the plan as it was then."""
    concerns: tuple[Concern, ...] = ()
    install_modes: Mapping[str, frozenset[str]] = EMPTY
    """By CSV name. They are judged later, as the OperatorGroup may yet change."""
    differences: Mapping[str, list[str]] = EMPTY
    """Lines of a diff, by heading."""


class Channel(NamedTuple):
    """What the catalog offers a Subscription."""

    versions: Mapping[str, str] = EMPTY
    """By CSV name, newest first."""
    unknown: str = ""
    """Why there is nothing to go by, if there is not."""
    deprecated: Mapping[str, str] = EMPTY
    """The catalog's notice, by CSV name."""
    heads: Mapping[str, Needs] = EMPTY
    unreadable: bool = False
    """Whether that reason is a missing permission or a failure, and not the catalog's own word."""
    missing: bool = False
    """Whether that reason is that the package has no such channel."""
    elsewhere: Mapping[str, Sequence[str]] = EMPTY
    """The package's other channels that list a CSV, by its name."""
    name: str = ""
    """The package's default one, if the Subscription names none."""
    every_head: Mapping[str, Bundle] = EMPTY
    """By the name of each channel of the package."""

    def lacks(self, csv_name: str) -> bool:
        """Tell whether the CSV is known not to be in it."""
        return self.missing or (not self.unknown and csv_name not in self.versions)


class Snapshot(NamedTuple):
    namespace: str
    request: Request
    subscriptions: Mapping[str, Subscription] = EMPTY
    plans: Mapping[str, Plan] = EMPTY
    csvs: Mapping[str, Csv] = EMPTY
    operator_groups: tuple[str, ...] = ()
    watched: tuple[str, ...] = ("",)
    """The namespaces of the one OperatorGroup. The empty name stands for all."""
    inspections: Mapping[str, Inspection] = EMPTY
    """By plan name."""
    not_upgradeable: Mapping[str, str] = EMPTY
    """An operator's reason, by the name of its CSV."""
    unreadable: Mapping[str, str] = EMPTY
    """Why a collection above is empty though it may not be, by field name."""
    channels: Mapping[str, Channel] = EMPTY
    """By Subscription name."""
    pods: Mapping[str, Sequence[Pod]] = EMPTY
    """By CSV name."""
    stored: Mapping[str, Sequence[str]] = EMPTY
    """By a CRD's name, the APIs in which it stores objects. Read only where a pin is behind the cluster."""
    constraint: Constraint | None = None
    copies: Sequence[Copy] = ()
    """Read only while something is still to be installed."""
    taken_at: float = 0.0
    """Unix time."""
    may_not_steer: str = ""
    """A right that steering takes and the hook lacks. It is asked about only before the first move."""

    @property
    def steers(self) -> bool:
        return self.request.steer and not self.may_not_steer

    @property
    def sees_csvs(self) -> bool:
        return "csvs" not in self.unreadable

    def gone_but_blamed(self, subscription: Subscription) -> list[str]:
        """OLM cannot resolve beside a CSV that is being replaced, and that CSV's removal does not wake it."""
        return sorted(subscription.blamed_csvs - self.csvs.keys()) if self.sees_csvs else []

    def channel_of(self, subscription: Subscription) -> Channel:
        return self.channels.get(subscription.name) or Channel(unknown="they have not been read")

    def lacks_pin(self, subscription: Subscription) -> bool:
        return bool(subscription.pin) and self.channel_of(subscription).lacks(subscription.pin)

    def pods_of(self, csv: Csv) -> Sequence[Pod]:
        return self.pods.get(csv.name, ())

    def has_successor(self, csv_name: str) -> bool:
        return any(csv.bundle.replaces == csv_name for csv in self.csvs.values())

    def predecessors_of(self, csv: Csv) -> list[Csv]:
        """List the CSVs that it replaces and that still exist, directly or not, newest first."""
        chain = [csv]
        while (earlier := self.csvs.get(chain[-1].bundle.replaces)) and earlier not in chain:
            chain.append(earlier)
        return chain[1:]

    def inspection_of(self, plan: Plan) -> Inspection | None:
        inspection = self.inspections.get(plan.name)
        return inspection if inspection and inspection.contents == plan.contents else None

    def plans_holding(self, csv_name: str) -> list[Plan]:
        """Newest first."""
        plans = (plan for plan in self.plans.values() if csv_name in plan.bundles)
        return sorted(plans, key=lambda plan: (plan.generation, plan.name), reverse=True)

    def plan_installing(self, csv_name: str) -> Plan | None:
        return next((plan for plan in self.plans_holding(csv_name) if plan.under_way), None)

    def is_past_approval(self, subscription: Subscription, csv_name: str) -> bool:
        return self.has_csv(subscription, csv_name) or self.plan_installing(csv_name) is not None

    def owners_of(self, bundle: Bundle) -> list[Subscription]:
        """The Subscriptions that installing this bundle would move."""
        return [
            subscription
            for subscription in self.subscriptions.values()
            if bundle.name in (subscription.current_csv, subscription.installed_csv)
            or (bundle.package and bundle.package == subscription.package)
            or (bundle.replaces and bundle.replaces == subscription.installed_csv)
            or (not bundle.package and bundle.name == subscription.pin)
        ]

    def has_csv(self, subscription: Subscription, csv_name: str) -> bool:
        """Whether the CSV exists. Where CSVs cannot be read, go by what OLM says of them."""
        if self.sees_csvs:
            return csv_name in self.csvs
        if csv_name == subscription.installed_csv:
            # UpgradePending is how OLM says that its currentCSV does not exist.
            return not (csv_name == subscription.current_csv and subscription.state == "UpgradePending")
        # installedCSV can lag a finished plan by seconds.
        return csv_name == subscription.current_csv and any(
            plan.phase == "Complete" and (not plan.owner_uids or subscription.uid in plan.owner_uids)
            for plan in self.plans_holding(csv_name)
        )

    def is_hop(self, csv_name: str) -> bool:
        return self.request.stepping and any(csv_name in plan.hops for plan in self.plans.values())
