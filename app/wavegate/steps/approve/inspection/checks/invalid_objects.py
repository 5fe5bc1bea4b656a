"""OLM fails a plan, half done, if an existing object breaks the schema of its new CRD."""

from collections.abc import Iterator

from wavegate.core.text import counted, shorten
from wavegate.kube.client import Query
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.kube.resources import RawObject, Resource
from wavegate.rules.crd_narrowing import schemas_to_meet
from wavegate.rules.crd_safety import Schema, has_conversion_webhook
from wavegate.rules.severities import Concern, Rule
from wavegate.steps.approve import permissions
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents

PAGE_SIZE = 5
"""An object can be over 1 MiB, and ten times that once parsed. One page says nothing of the sizes on the next."""
_MOST_NAMED = 3


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    name = contents.crd["metadata"]["name"]
    if (live := cluster.live_crd(name)) is None:
        return
    for version, schema in schemas_to_meet(live, contents.crd).items():
        resource = Resource(live["spec"]["group"], version, live["spec"]["names"]["plural"])
        try:
            faults = _faults(cluster, resource, schema)
        except ForbiddenError as error:
            yield _not_checked(name, f"{error}, or add that API group to inspect-objects")
            return
        except _UnusableSchemaError as error:
            yield _not_checked(name, f"the schema of {version} {error}")
            continue
        if faults:
            # Another version would list the same objects again.
            yield rejection(contents.crd, version, faults)
            return


def rejection(crd: RawObject, version: str, faults: list[str]) -> Concern:
    subject = f"CRD {crd['metadata']['name']}"
    count = counted(len(faults), "existing object")
    more = f" and {len(faults) - _MOST_NAMED} more" if len(faults) > _MOST_NAMED else ""
    detail = f"rejects {count} in {version}: {', '.join(faults[:_MOST_NAMED])}{more}"
    # OLM looks at the CRD's own manifest here, and not at the CSV's webhooks.
    if has_conversion_webhook(crd):
        return Concern(Rule.CRD_CONVERSION, subject, f"{detail}, which OLM leaves to its conversion webhook")
    return Concern(Rule.CRD_INVALID_OBJECTS, subject, detail, "fix or delete those objects, as OLM would fail the plan")


class _UnusableSchemaError(Exception):
    """Its text continues a sentence that starts with the schema."""


def _faults(cluster: Cluster, resource: Resource, schema: Schema) -> list[str]:
    # Few plans narrow a schema, and the import is slow in a pod.
    from wavegate.formats.go_regexp import PatternError
    from wavegate.formats.openapi.validation import Validator

    query = Query(permissions.objects_of(resource), page_size=PAGE_SIZE)
    try:
        validator = Validator(schema)
        listed = cluster.client.list(query, lambda raw: _named(raw, validator.first_fault(raw)))
    except NotFoundError:
        # The CRD has gone since it was read, or was never established.
        return []
    except PatternError as error:
        raise _UnusableSchemaError(f"has a pattern that RE2 cannot compile ({shorten(str(error), 90)})") from error
    except RecursionError as error:
        raise _UnusableSchemaError("is nested too deeply") from error
    return [each for each in listed.items if each]


def _named(raw: RawObject, fault: str) -> str:
    if not fault:
        return ""
    namespace, name = raw["metadata"].get("namespace"), raw["metadata"]["name"]
    return f"{namespace}/{name} ({fault})" if namespace else f"{name} ({fault})"


def _not_checked(crd_name: str, why: str) -> Concern:
    return Concern(
        Rule.NOT_CHECKED, f"Whether existing {crd_name} fit their stricter schema", f"was not checked: {why}"
    )
