"""`wavegate pending`."""

from wavegate.config import options
from wavegate.config.command import Command
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import switch
from wavegate.config.settings import Settings
from wavegate.rules.severities import for_plans
from wavegate.steps.context import Step

ALL_NAMESPACES = switch("all-namespaces", "look in every namespace")._replace(short="-A")


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.approve import pending

    namespace = "" if settings[ALL_NAMESPACES] else settings[options.NAMESPACE] or endpoints.find(settings).namespace
    return pending.prepare(namespace, for_plans(settings[options.RULES]))


COMMAND = Command(
    "pending",
    "list the upgrades that OLM offers in a cluster, and what each would change",
    (ALL_NAMESPACES, options.RULES),
    _prepare,
)
