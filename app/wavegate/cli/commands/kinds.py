"""What a command is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wavegate.cli.endpoints import Endpoints
from wavegate.cli.options import COMMON, Option
from wavegate.cli.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.results import Verdict
from wavegate.kube.client import Client
from wavegate.kube.resources import Permission
from wavegate.steps.context import Report, Step


class Site(NamedTuple):
    """Where a rendered hook will run."""

    namespace: str
    catalog_namespaces: Sequence[str] | None
    """None if plans are not to be looked into."""


class Command(NamedTuple):
    name: str
    summary: str
    options: tuple[Option, ...]
    prepare: Callable[[Settings, Endpoints], Step]
    """Raises UsageError for bad input, and writes nothing. It imports the step, so that no other command does."""
    step: str = ""
    """Its name in a config file, if it may be used there."""
    common: tuple[Option, ...] = COMMON
    needs: Callable[[Settings, Site], list[Permission]] = lambda *_: []
    """What `render` grants a step with these settings."""
    record_failure: Callable[[Settings, Client, Verdict], None] | None = None
    """Leaves word in the cluster of a run that was refused or timed out, in this step or an earlier one."""


class OfflineCommand(NamedTuple):
    """One that needs no cluster."""

    name: str
    summary: str
    options: tuple[Option, ...]
    perform: Callable[[Settings, Report, Deadline], None]
    common: tuple[Option, ...] = ()
