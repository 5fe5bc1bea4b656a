"""`wavegate preflight`."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wavegate.config import options, troubleshoot
from wavegate.config.command import Command, HookPlace
from wavegate.config.endpoints import Endpoints
from wavegate.config.options import duration, switch, text, texts
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.scalars import TIME_FORMAT, parse_time
from wavegate.kube.resources import Permission
from wavegate.steps.context import Step

if TYPE_CHECKING:
    from wavegate.steps.preflight.runner import PreflightOptions

SPECS = texts(
    "specs",
    "a file, a folder, - for stdin, a URL, secret/NAMESPACE/NAME[/KEY] or configmap/NAMESPACE/NAME[/KEY]",
    metavar="SPEC",
    positional=True,
    is_path=True,
)
LOAD_CLUSTER_SPECS = switch(
    "load-cluster-specs", "also run the specs in the namespace's Secrets and ConfigMaps labelled as preflights"
)
FOLLOW_URI = switch("follow-uri", "download the spec that spec.uri names, and run that instead")
VALUES = texts("values", "a file of values for a v1beta3 spec, which is a template", metavar="FILE", is_path=True)
SET = texts("set", "one value for a v1beta3 spec", metavar="KEY=VALUE")
SINCE = duration("since", "collect only the pod logs that are newer than this, such as 10m", 0)
SINCE_TIME = text(
    "since-time", "collect only the pod logs written after this time", parse=parse_time, metavar="RFC3339"
)
ALLOW_WARNINGS = switch("allow-warnings", "exit 0, not 4, when there are only warnings")


def _prepare(settings: Settings, endpoints: Endpoints) -> Step:
    from wavegate.steps.preflight import runner

    return runner.prepare(_options(settings), lambda: endpoints.client(settings))


def merged_spec(settings: Settings, endpoints: Endpoints) -> str:
    from wavegate.steps.preflight import runner

    return runner.describe(_options(settings), lambda: endpoints.client(settings))


def _options(settings: Settings) -> "PreflightOptions":
    from wavegate.steps.preflight.loading.origins import Origins
    from wavegate.steps.preflight.runner import PreflightOptions

    age, moment = settings[SINCE], settings[SINCE_TIME]
    if age and moment:
        raise UsageError(f"give {settings.wording.name('since')} or {settings.wording.name('since-time')}, not both")
    origins = Origins(
        arguments=settings[SPECS],
        discover=settings[LOAD_CLUSTER_SPECS],
        follow_uri=settings[FOLLOW_URI] and not settings[troubleshoot.NO_URI],
        values_files=settings[VALUES],
        assignments=settings[SET],
        wording=settings.wording,
    )
    since = time.strftime(TIME_FORMAT, time.gmtime(time.time() - age)) if age else moment
    # The bash approver's NAMESPACE says where a Subscription is, and must not quietly shrink a check of the cluster.
    narrows = bool(settings[options.NAMESPACE]) and not settings.is_from_bash_variable(options.NAMESPACE)
    return PreflightOptions(
        origins, settings[options.NAMESPACE], narrows, since, standalone=settings.command == "preflight"
    )


def _needs(settings: Settings, place: HookPlace) -> list[Permission]:
    from wavegate.steps.preflight import runner

    return runner.permissions(_options(settings), place.namespace)


def as_a_condition(specs: Sequence[str], settings: Settings, endpoints: Endpoints) -> Step | None:
    """Give these specs as a step for another step to run, as often as it likes."""
    if not specs:
        return None
    from wavegate.steps.preflight import runner

    return runner.prepare(_condition_options(specs, settings), lambda: endpoints.client(settings))


def needs_of_a_condition(specs: Sequence[str], settings: Settings, place: HookPlace) -> list[Permission]:
    if not specs:
        return []
    from wavegate.steps.preflight import runner

    return runner.permissions(_condition_options(specs, settings), place.namespace)


def _condition_options(specs: Sequence[str], settings: Settings) -> "PreflightOptions":
    from wavegate.steps.preflight.loading.origins import Origins
    from wavegate.steps.preflight.runner import PreflightOptions

    origins = Origins(arguments=specs, wording=settings.wording)
    return PreflightOptions(origins, settings[options.NAMESPACE], is_quiet=True)


COMMAND = Command(
    "preflight",
    "check the cluster against troubleshoot.sh Preflight specs",
    (SPECS, ALLOW_WARNINGS, LOAD_CLUSTER_SPECS, FOLLOW_URI, VALUES, SET, SINCE, SINCE_TIME),
    _prepare,
    step="preflight",
    needs=_needs,
)
