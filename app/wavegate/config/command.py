"""The types of the entries in the table of commands, which is in `commands`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wavegate.config.endpoints import Endpoints
from wavegate.config.options import COMMON, OUTPUT, Option
from wavegate.config.settings import Settings
from wavegate.kube.resources import Permission
from wavegate.steps.context import Follower, Report, Step


class HookPlace(NamedTuple):
    """Where a rendered hook will run."""

    namespace: str
    catalog_namespaces: Sequence[str] | None
    """None if plans are not to be looked into."""


class Command(NamedTuple):
    name: str
    summary: str
    options: tuple[Option[Any], ...]
    prepare: Callable[[Settings, Endpoints], Step]
    """Raises UsageError for bad input, and writes nothing. It imports the step, so that no other command does."""
    step: str = ""
    """Its name in a config file, if it may be used there."""
    common: tuple[Option[Any], ...] = COMMON
    needs: Callable[[Settings, HookPlace], list[Permission]] = lambda *_: []
    """What `render` grants a step with these settings."""
    follower: Callable[[Settings, Endpoints, Report, float], Follower] | None = None
    """Its last argument is when the process started. Not for a dry run."""


class OfflineCommand(NamedTuple):
    """A command that needs no cluster. `cli/offline.py` carries it out."""

    name: str
    summary: str
    options: tuple[Option[Any], ...]
    common: tuple[Option[Any], ...] = ()
    output: tuple[Option[Any], ...] = OUTPUT
