"""Sorts the Subscriptions and expectations that a user names into one request for each namespace."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.kube.resources import NAME_PATTERN, NAMESPACE_PATTERN
from wavegate.steps.approve.decision.snapshot import Request


class Reference(NamedTuple):
    namespace: str
    """Empty for the run's own."""
    name: str
    """Empty for every pinned Manual Subscription."""


def parse_reference(text: str) -> Reference:
    match = re.fullmatch(rf"(?:({NAMESPACE_PATTERN})/)?({NAME_PATTERN})?", text)
    if match is None or not text:
        raise UsageError(f"{text!r} does not name a Subscription; write NAME, NAMESPACE/NAME or NAMESPACE/")
    return Reference(match[1] or "", match[2] or "")


def parse_expectation(text: str, setting: str) -> tuple[Reference | None, str]:
    subscription, equals, csv = text.rpartition("=")
    reference = parse_reference(subscription) if equals else None
    if not csv or (reference and not reference.name):
        raise UsageError(f"{setting} {text!r}: write CSV, NAME=CSV or NAMESPACE/NAME=CSV")
    return reference, csv


def requests(
    subscriptions: Sequence[str], expect: Sequence[str], policy: Request, own_namespace: str
) -> dict[str, Request]:
    references = [parse_reference(text) for text in subscriptions]
    expectations = [parse_expectation(text, policy.wording.name("expect")) for text in expect]
    return by_namespace(references, expectations, policy, own_namespace)


def by_namespace(
    references: Sequence[Reference],
    expectations: Sequence[tuple[Reference | None, str]],
    policy: Request,
    own_namespace: str,
) -> dict[str, Request]:
    requests: dict[str, Request] = {}
    for namespace, name in references or [Reference("", "")]:
        request = requests.get(namespace or own_namespace, policy._replace(every_pinned=False))
        requests[namespace or own_namespace] = _naming(request, name) if name else request._replace(every_pinned=True)

    setting = policy.wording.name("expect")
    for reference, csv in expectations:
        if reference is None:
            if len(requests) > 1:
                raise UsageError(f"{setting} {csv}: with several namespaces, write NAMESPACE/NAME={csv}")
            [(namespace, request)] = requests.items()
            if request.every_pinned or len(request.names) > 1:
                requests[namespace] = request._replace(expected_somewhere=(*request.expected_somewhere, csv))
                continue
            reference = Reference(namespace, request.names[0])
        namespace = reference.namespace or _namespace_of(reference.name, requests, own_namespace)
        requests[namespace] = _expecting(requests.get(namespace), reference.name, csv, setting)
    return requests


def _namespace_of(name: str, requests: dict[str, Request], own_namespace: str) -> str:
    candidates = [namespace for namespace, request in requests.items() if name in request.names] or list(requests)
    return candidates[0] if len(candidates) == 1 else own_namespace


def _naming(request: Request, name: str) -> Request:
    return request if name in request.names else request._replace(names=(*request.names, name))


def _expecting(request: Request | None, name: str, csv: str, setting: str) -> Request:
    if request is None or not (request.every_pinned or name in request.names):
        raise UsageError(f"{setting} {name}={csv}: {name} is not among the Subscriptions to approve")
    if request.expected.get(name, csv) != csv:
        raise UsageError(f"{setting} gives Subscription {name} two pins: {request.expected[name]} and {csv}")
    return _naming(request, name)._replace(expected={**request.expected, name: csv})
