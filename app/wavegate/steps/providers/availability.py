"""Waits until providers' controllers are Available."""

import math
from collections.abc import Sequence

from wavegate.core import log
from wavegate.core.results import Level, Result
from wavegate.core.text import listing, shorten
from wavegate.kube.client import Query
from wavegate.kube.mirror import Feed, wait_for
from wavegate.kube.resources import RawObject
from wavegate.steps.context import Context
from wavegate.steps.providers import api
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.manifests import PROVIDER_LABEL

_NO_CONTROLLER = "it has no Deployment with a container named manager, so nothing was waited for"


def obstacle(deployment: RawObject) -> str | None:
    """Say why it is not Available, or nothing once it is. Return None if clusterctl would not wait for it."""
    if not any(each["name"] == "manager" for each in deployment["spec"]["template"]["spec"]["containers"]):
        return None
    status = deployment.get("status") or {}
    if status.get("observedGeneration", 0) < deployment["metadata"]["generation"]:
        return "not Available: its controller has not seen its latest spec"
    conditions = {each["type"]: each for each in status.get("conditions") or ()}
    if conditions.get("Available", {}).get("status") == "True":
        return ""
    # A quota or an admission policy that keeps pods from being made shows only in the first.
    telling = conditions.get("ReplicaFailure") or conditions.get("Available") or {}
    return shorten(": ".join(filter(None, ("not Available", telling.get("reason"), telling.get("message")))))


def wait(context: Context, providers: Sequence[Installed], seconds: float) -> None:
    client, report = context.client.fork(context.client.deadline.within(seconds)), context.report
    feeds = {
        each: Feed(client, Query(api.DEPLOYMENTS, each.namespace, f"{PROVIDER_LABEL}={each.provider.label}"), obstacle)
        for each in providers
    }
    waiting: dict[str, str] = {}

    def check() -> float | None:
        now = {
            f"Deployment {each.namespace}/{name}": why
            for each, feed in feeds.items()
            for name, why in feed.items.items()
            if why
        }
        for title in waiting.keys() - now.keys():
            del report.pending[title], waiting[title]
        for title, why in now.items():
            report.wait(title, why)
        waiting.update(now)
        log.progress(f"waiting for {listing(now, limit=3)}")
        return math.inf if now else None

    try:
        for feed in feeds.values():
            feed.refresh()
        wait_for(client, feeds.values, check)
    finally:
        log.progress("")
        client.close()
    for each, feed in feeds.items():
        names = [name for name, why in feed.items.items() if why is not None]
        level, message = (Level.PASS, f"Available: {listing(names)}") if names else (Level.WARN, _NO_CONTROLLER)
        report.results.append(Result(level, f"Provider {each.provider.label}", message))
