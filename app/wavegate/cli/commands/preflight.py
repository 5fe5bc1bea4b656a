"""`wavegate preflight`."""

import time
from typing import TYPE_CHECKING

from wavegate.cli import options, troubleshoot
from wavegate.cli.commands.kinds import Command, Site
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import Option, duration, switch
from wavegate.cli.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.scalars import TIME_FORMAT, parse_time
from wavegate.kube.resources import Permission
from wavegate.steps.context import Step

if TYPE_CHECKING:
    from wavegate.steps.preflight.step import Request

SPECS = Option(
    "specs",
    "a file, a folder, - for stdin, a URL, secret/NAMESPACE/NAME[/KEY] or configmap/NAMESPACE/NAME[/KEY]",
    (),
    metavar="SPEC",
    repeats=True,
    positional=True,
    is_path=True,
)
LOAD_CLUSTER_SPECS = switch(
    "load-cluster-specs", "also run the namespace's Secrets and ConfigMaps labelled as preflights"
)
FOLLOW_URI = switch("follow-uri", "replace a spec with the one at its spec.uri")
VALUES = Option(
    "values", "values for a v1beta3 spec that is a template", (), metavar="FILE", repeats=True, is_path=True
)
SET = Option("set", "one such value", (), metavar="KEY=VALUE", repeats=True)
SINCE = duration("since", "how far back logs collectors read", 0)
SINCE_TIME = Option("since-time", "the time from which logs collectors read", parse=parse_time, metavar="RFC3339")
ALLOW_WARNINGS = switch("allow-warnings", "exit 0, not 4, when there are only warnings")


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.preflight import step

    return step.prepare(_request(settings), lambda: endpoints.client(settings))


def merged_spec(settings: Settings, endpoints: Endpoints) -> str:
    from wavegate.steps.preflight import step

    return step.describe(_request(settings), lambda: endpoints.client(settings))


def _request(settings: Settings) -> "Request":
    from wavegate.steps.preflight.loading.origins import Origins
    from wavegate.steps.preflight.step import Request

    age, moment = settings[SINCE], settings[SINCE_TIME]
    if age and moment:
        raise UsageError("give --since or --since-time, not both")
    origins = Origins(
        arguments=settings[SPECS],
        discover=settings[LOAD_CLUSTER_SPECS],
        follow_uri=settings[FOLLOW_URI] and not settings[troubleshoot.NO_URI],
        values_files=settings[VALUES],
        assignments=settings[SET],
    )
    since = time.strftime(TIME_FORMAT, time.gmtime(time.time() - age)) if age else moment
    # The bash approver's NAMESPACE says where a Subscription is, and must not quietly shrink a check of the cluster.
    narrows = bool(settings[options.NAMESPACE]) and not settings.is_from_bash_variable(options.NAMESPACE)
    return Request(origins, settings[options.NAMESPACE], narrows, since, standalone=settings.command == "preflight")


def _needs(settings: Settings, site: Site) -> list[Permission]:
    from wavegate.steps.preflight import step

    return step.permissions(_request(settings), site.namespace)


COMMAND = Command(
    "preflight",
    "run troubleshoot.sh Preflight specs",
    (SPECS, ALLOW_WARNINGS, LOAD_CLUSTER_SPECS, FOLLOW_URI, VALUES, SET, SINCE, SINCE_TIME),
    _prepare,
    step="preflight",
    needs=_needs,
)
