"""Settings from several sources, of which the first that has a value wins."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wavegate.cli.options import Option
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted
from wavegate.core.text import suggestion
from wavegate.core.wording import Wording

Values = Mapping[str, Any]
"""Parsed values, by option name. One from the environment is also under its variable's."""


class Settings:
    def __init__(self, *sources: Values, command: str = "run", wording: Wording | None = None) -> None:
        self.sources = sources
        self.command = command
        self.wording = wording or Wording()

    def for_step(self, own: Values) -> "Settings":
        wording = self.wording._replace(given_as_keys=frozenset(own))
        return Settings(own, *self.sources, command=self.command, wording=wording)

    def over(self, *lower: Values) -> "Settings":
        return Settings(*self.sources, *lower, command=self.command, wording=self.wording)

    def under(self, higher: Values) -> "Settings":
        return Settings(higher, *self.sources, command=self.command, wording=self.wording)

    def is_from_bash_variable(self, option: Option) -> bool:
        return option.bash_variable in next((source for source in self.sources if option.name in source), ())

    def __getitem__(self, option: Option) -> Any:
        if option.adds_up:
            return tuple(value for source in reversed(self.sources) for value in source.get(option.name, ()))
        return next((source[option.name] for source in self.sources if option.name in source), option.default)


def parse_value(option: Option, texts: Sequence[str], origin: str) -> Any:
    if option.commas:
        texts = [part for text in texts for part in text.split(",")]
    # An empty value is more often a template's accident than a wish for the default, which may do more.
    if not texts or not all(text.strip() for text in texts):
        raise UsageError(f"{origin}: has no value")
    try:
        values = tuple(option.parse(text.strip()) for text in texts)
    except ValueError as error:
        raise UsageError(f"{origin}: {error}") from error
    return values if option.repeats else values[-1]


def from_environment(wanted: Iterable[Option], environment: Mapping[str, str], other_prefix: str = "") -> Values:
    """An empty variable counts as unset. A list is separated by commas or white space."""
    values = {}
    for option in wanted:
        for variable in (option.variable(), other_prefix and option.variable(other_prefix), option.bash_variable):
            text = unquoted(environment.get(variable, ""))
            if texts := [*map(unquoted, text.replace(",", " ").split())] if option.repeats else [text] * bool(text):
                values[option.name] = values[variable] = parse_value(option, texts, variable)
                break
    return values


def check_variables(known: Iterable[Option], environment: Mapping[str, str]) -> None:
    """A misspelt safeguard, such as WAVEGATE_DRYRUN, must not be taken for no safeguard."""
    names = [option.variable() for option in known]
    for name in sorted(environment):
        # Kubernetes makes variables like these for any Service whose name starts with wavegate.
        if name.startswith("WAVEGATE_") and name not in names and not re.search(r"_(PORT|SERVICE_HOST)(_|$)", name):
            hint = suggestion(name.removeprefix("WAVEGATE_"), [each.removeprefix("WAVEGATE_") for each in names])
            raise UsageError(f"{name} is not a setting{hint.replace('mean ', 'mean WAVEGATE_')}")
