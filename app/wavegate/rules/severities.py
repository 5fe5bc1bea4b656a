"""The named rules, and how much each one weighs."""

from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.text import listing, suggestion
from wavegate.core.wording import Wording


class Severity(StrEnum):
    REFUSE = "refuse"
    WARN = "warn"
    OFF = "off"


class Rule(StrEnum):
    CRD_STORED_VERSION = "crd-stored-version"
    CRD_SCOPE = "crd-scope"
    CRD_KIND = "crd-kind"
    CRD_INVALID_OBJECTS = "crd-invalid-objects"
    CRD_FIELD_REMOVED = "crd-field-removed"
    CRD_FIELD_TYPE = "crd-field-type"
    CRD_FIELD_REQUIRED = "crd-field-required"
    CRD_VERSION_REMOVED = "crd-version-removed"
    CRD_CONVERSION = "crd-conversion"
    CRD_TIGHTENED = "crd-tightened"
    CRD_OTHER = "crd-other"
    MIN_KUBE_VERSION = "min-kube-version"
    INSTALL_MODE = "install-mode"
    INSTALLED_ELSEWHERE = "installed-elsewhere"
    UPGRADEABLE = "upgradeable"
    BUNDLE_UNREADABLE = "bundle-unreadable"
    CLUSTER_PERMISSIONS = "cluster-permissions"
    DEPRECATED = "deprecated"
    MAX_OPENSHIFT_VERSION = "max-openshift-version"
    NOT_CHECKED = "not-checked"


MEANINGS = {
    Rule.CRD_STORED_VERSION: "A CRD drops a version in which objects may be stored",
    Rule.CRD_SCOPE: "A CRD's scope changes",
    Rule.CRD_KIND: "A CRD's kind changes",
    Rule.CRD_INVALID_OBJECTS: "An existing object is invalid under a plan's stricter schema",
    Rule.CRD_FIELD_REMOVED: "A field is removed, or unknown fields are no longer kept",
    Rule.CRD_FIELD_TYPE: "A field's type changes, other than by widening",
    Rule.CRD_FIELD_REQUIRED: "A field with no default becomes required",
    Rule.CRD_VERSION_REMOVED: "A version is no longer served",
    Rule.CRD_CONVERSION: "A new storage version lacks fields, or invalid objects rely on a webhook",
    Rule.CRD_TIGHTENED: "A bound, enum, pattern, format or validation rule narrows",
    Rule.CRD_OTHER: "A default, a list type or another keyword changes",
    Rule.MIN_KUBE_VERSION: "The CSV needs a newer Kubernetes",
    Rule.INSTALL_MODE: "The CSV does not support the OperatorGroup's namespaces",
    Rule.INSTALLED_ELSEWHERE: "A copy of the operator elsewhere already watches this namespace",
    Rule.UPGRADEABLE: "The installed operator says that it is not Upgradeable",
    Rule.BUNDLE_UNREADABLE: "The bundle is corrupt, incomplete or too large",
    Rule.CLUSTER_PERMISSIONS: "An upgrade gains cluster-wide permissions; at `refuse`, a first install counts too",
    Rule.DEPRECATED: "A package, channel, CSV or CRD version is deprecated",
    Rule.MAX_OPENSHIFT_VERSION: "The CSV will block the next minor upgrade of OpenShift",
    Rule.NOT_CHECKED: "Another rule could not be checked",
}
"""When each rule applies, in the manual's words."""

Severities = Mapping[Rule, Severity]
Override = tuple[Rule | None, Severity]
"""With no rule, it is for all that no other override names."""

_ALL = "all"
_BREAKS_THE_CRD = (Rule.CRD_STORED_VERSION, Rule.CRD_SCOPE, Rule.CRD_KIND)
_BREAKS_OBJECTS = (Rule.CRD_FIELD_REMOVED, Rule.CRD_FIELD_TYPE, Rule.CRD_FIELD_REQUIRED)
_BREAKS_THE_INSTALL = (
    Rule.CRD_INVALID_OBJECTS,
    Rule.MIN_KUBE_VERSION,
    Rule.INSTALL_MODE,
    Rule.INSTALLED_ELSEWHERE,
    Rule.UPGRADEABLE,
    Rule.BUNDLE_UNREADABLE,
)
_ROUTINE = (Rule.CRD_TIGHTENED, Rule.CRD_OTHER)


class Lasts(Enum):
    """Whether a concern can go away by itself, which decides how long a refusal waits."""

    FOR_GOOD = auto()
    UNLESS_THE_SYNC_ENDS_IT = auto()
    MAYBE = auto()


class Concern(NamedTuple):
    """One thing that a rule found."""

    rule: Rule
    subject: str
    """The object, with its kind: `CRD widgets.example.com`."""
    detail: str
    """Continues a sentence that starts with the subject."""
    fix: str = ""
    lasts: Lasts = Lasts.FOR_GOOD

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.detail}"

    @property
    def message(self) -> str:
        return f"{self.statement} [{self.rule}]"


def parse_override(text: str) -> Override:
    name, equals, weight = (part.strip().lower() for part in text.partition("="))
    if not equals or weight not in list(Severity):
        raise ValueError(f"{text!r} is not RULE=refuse, RULE=warn or RULE=off")
    if name != _ALL and name not in list(Rule):
        raise ValueError(f"{name!r} is not a rule{suggestion(name, Rule)}; known: {listing([*Rule, _ALL], limit=99)}")
    return None if name == _ALL else Rule(name), Severity(weight)


def for_plans(overrides: Iterable[Override] = ()) -> Severities:
    """An operator's authors answer for its schemas, so only what OLM would trip over refuses."""
    defaults = dict.fromkeys((*_BREAKS_THE_CRD, *_BREAKS_THE_INSTALL), Severity.REFUSE)
    return _weighed(defaults | dict.fromkeys(_ROUTINE, Severity.OFF), overrides)


def for_crds(overrides: Iterable[Override] = ()) -> Severities:
    return _weighed(dict.fromkeys((*_BREAKS_THE_CRD, *_BREAKS_OBJECTS), Severity.REFUSE), overrides)


def summarised(concerns: Iterable[Concern]) -> list[Concern]:
    """One for each rule and object. A routine release can trip one rule fifty times in one CRD."""
    groups: dict[tuple[Rule, str], list[Concern]] = {}
    for concern in concerns:
        groups.setdefault((concern.rule, concern.subject), []).append(concern)
    return [group[0]._replace(detail=listing((each.detail for each in group), limit=3)) for group in groups.values()]


def way_out(concern: Concern, wording: Wording) -> str:
    """What to tell someone whom this concern has stopped."""
    override = wording.advise("rules", f"{concern.rule}=warn")
    return ", or ".join(filter(None, (concern.fix, f"{override} to go ahead regardless")))


def as_results(title: str, concerns: Iterable[Concern], severities: Severities, wording: Wording) -> list[Result]:
    """Of concerns about one object, which the title names."""
    results = []
    for concern in summarised(concerns):
        message = f"{concern.detail} [{concern.rule}]"
        if severities[concern.rule] is Severity.REFUSE:
            results.append(Result(Level.FAIL, title, f"{message}; {way_out(concern, wording)}"))
        elif severities[concern.rule] is Severity.WARN:
            results.append(Result(Level.WARN, title, message))
    return results


def _weighed(defaults: Severities, overrides: Iterable[Override]) -> Severities:
    chosen = dict(overrides)
    return {rule: chosen.get(rule) or chosen.get(None) or defaults.get(rule, Severity.WARN) for rule in Rule}
