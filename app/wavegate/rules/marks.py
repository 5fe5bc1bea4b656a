"""The annotations by which a hook tells Argo CD's health check how a Subscription stands.

manifests/argocd/subscription-health.lua reads them, and the admission policy lets a hook write them.
"""

from collections.abc import Mapping
from typing import NamedTuple

HOOKED = "wavegate/hooked"
"""Git says "true". A hook overwrites that until it passes, which also leaves the Application out of sync, so that the
next commit starts a sync. That sync puts "true" back, and so an old failure does not count against it."""
IMAGE = "wavegate/image"
"""The hook's image, as git has it. An edit to a hook alone would start no sync."""
VERDICT = "wavegate/verdict"
"""The last words of a hook that has not passed. They outlast a sync, so a retry is not Healthy before its hook is."""
PASSED = "wavegate/passed"
"""The pin and the image with which a hook last passed."""
HEARD_AT = "wavegate/heard-at"
"""Changes with each word from a hook at work. The check takes a Subscription that nobody edits for a dead hook's."""

IMAGE_VARIABLE = "HOOK_IMAGE"
"""In the Job, the value of its pod's own IMAGE annotation."""
JOB_VARIABLE = "HOOK_JOB"
"""In the Job, its own name."""

Changes = dict[str, str | None]


class Marks(NamedTuple):
    hooked: str = ""
    image: str = ""
    verdict: str = ""
    passed: str = ""
    is_replaced: bool = False
    """Whether Argo CD replaces the Subscription in each sync, which wipes what a hook has written."""

    @property
    def has_hook(self) -> bool:
        return self.hooked in ("true", "working", "failed")

    def goal(self, pin: str) -> str:
        return f"{pin or 'no pin'} by {self.image or 'any image'}"

    def awaits_hook(self, pin: str, installed: str) -> bool:
        """Tell whether the health check withholds Healthy until a hook passes. An Automatic Subscription has no pin."""
        if not self.has_hook:
            return False
        if self.hooked != "true" or self.verdict or not installed:
            return True
        if self.is_replaced and self.image and not self.passed:
            return True
        if not pin:
            return False
        # With no word at all, the operator ran before it had a hook, and a run with nothing to do writes nothing.
        return installed != pin or self.passed not in ("", self.goal(pin))


def read(annotations: Mapping[str, str], *, is_replaced: bool = False) -> Marks:
    hooked, image, verdict, passed = (annotations.get(key, "") for key in (HOOKED, IMAGE, VERDICT, PASSED))
    return Marks(hooked, image, verdict, passed, is_replaced)


def working(words: str, now: str) -> Changes:
    return {HOOKED: "working", VERDICT: words, PASSED: None, HEARD_AT: now}


def failed(verdict: str) -> Changes:
    return {HOOKED: "failed", VERDICT: verdict, PASSED: None, HEARD_AT: None}


def passed(goal: str) -> Changes:
    return {HOOKED: "true", VERDICT: None, PASSED: goal, HEARD_AT: None}
