"""The repository that an operator comes into: what it declares already, and the proof and the writing of the edits."""

import os
import re

from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core.errors import RefusedError, UsageError
from wavegate.core.results import Level, at_level
from wavegate.gitops import finishing, writing
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.migrate import placing
from wavegate.gitops.model import repository
from wavegate.gitops.model.files import Edits, canonical, checkout_of, is_within
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report

_DECLARES_A_NAMESPACE = re.compile(rb"""kind["']?: *["']?Namespace\b""")


def top_for(folder: str) -> str:
    """The folder may be yet to be made. Outside git, the working directory stands for the checkout."""
    existing = canonical(folder)
    while not os.path.lexists(existing):
        existing = os.path.dirname(existing) or os.curdir
    if not os.path.isdir(existing):
        raise UsageError(f"{existing}: is not a folder")
    top = checkout_of(existing)
    return os.curdir if not os.path.exists(os.path.join(top, ".git")) and is_within(top, os.curdir) else top


class Checkout:
    def __init__(self, top: str, settings: Settings) -> None:
        self.top, self._settings = top, settings
        self.component = placing.chosen_component(settings[migrate.COMPONENT], top)
        self.before = repository.read(top, also=_DECLARES_A_NAMESPACE)
        self.before.require_parsed(top)
        self.files = self.before.files
        self.operators = operators_in(self.before.builds)

    def declared(self, kind: str) -> list[Manifest]:
        return [each for build in self.before.builds for each in build.manifests if each.kind == kind]

    def declares_namespace(self, name: str) -> bool:
        return any(each.name == name for each in self.declared("Namespace"))

    def carry_out(self, edits: Edits, after: Repository, report: Report) -> None:
        """Write the edits or show them, unless lint would find a new error."""
        known = {(each.name, each.message) for each in judge_repository(self.before)}
        new = [each for each in judge_repository(after) if (each.name, each.message) not in known]
        results = list(dict.fromkeys(each.result for each in new if not each.ignored_because))
        if failures := at_level(results, Level.FAIL):
            raise RefusedError(f"nothing is written, as that would bring {failures[0].line}")
        for path in edits:
            if why := writing.why_not_to_edit(path, self.top):
                raise RefusedError(f"nothing is written, as {path} {why}")
        report.results += at_level(results, Level.WARN)
        finishing.carry_out(edits, self.top, self._settings, report, stops_at_a_warning=True)
