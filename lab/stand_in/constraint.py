"""How the stand-in's resolver reads a CSV that only states requirements. It knows one form of CEL rule, and no CEL."""

import json
import re

from lab.api import Object

NAME = "wavegate-constraint"

Allowed = dict[str, list[str]]
"""The versions that a package may be at."""


def allowed_by(csvs: dict[str, Object]) -> Allowed:
    if NAME not in csvs:
        return {}
    allowed = {}
    for each in json.loads(csvs[NAME]["metadata"]["annotations"]["operatorframework.io/properties"])["properties"]:
        package, cel = each["value"]["all"]["constraints"]
        [versions] = re.findall(r" in (\[.*\])", cel["cel"]["rule"])
        allowed[package["package"]["packageName"]] = json.loads(versions)
    return allowed


class Awareness:
    """A CSV's creation or removal starts no resolution, so OLM goes by the constraint that it saw when last woken."""

    def __init__(self) -> None:
        self._woken_by: object = None
        self._allowed: Allowed = {}
        self._failed_on: object = None

    def is_asleep(self, subscriptions: dict[str, Object]) -> bool:
        """After it has failed on a CSV that no Subscription names, only a change to a Subscription wakes it."""
        if "is not referenced by a subscription" not in str([each.get("status") for each in subscriptions.values()]):
            return False
        versions = [each["metadata"]["resourceVersion"] for each in subscriptions.values()]
        is_unchanged, self._failed_on = versions == self._failed_on, versions
        return is_unchanged

    def allowed(self, subscriptions: dict[str, Object], csvs: dict[str, Object]) -> Allowed:
        versions = [each["metadata"]["resourceVersion"] for each in subscriptions.values()]
        if versions != self._woken_by:
            self._woken_by, self._allowed = versions, allowed_by(csvs)
        return self._allowed
