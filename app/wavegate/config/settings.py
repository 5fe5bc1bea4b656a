"""Settings from several sources, of which the first that has a value wins."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from wavegate.config import removed
from wavegate.config.options import Option
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted
from wavegate.core.text import suggestion
from wavegate.core.wording import Wording, variable_of

T = TypeVar("T")

Values = Mapping[str, Any]
"""Parsed values, by option name. One from the environment is also under its variable's."""


class Settings:
    def __init__(self, *sources: Values, command: str = "run", wording: Wording | None = None) -> None:
        self._sources = sources
        self.command = command
        self.wording = wording or Wording()

    def for_step(self, own: Values) -> "Settings":
        """Add a step's own keys, which beat every other source."""
        wording = self.wording._replace(given_as_keys=self.wording.given_as_keys.union(own))
        return Settings(own, *self._sources, command=self.command, wording=wording)

    def with_fallback(self, weakest: Values) -> "Settings":
        return Settings(*self._sources, weakest, command=self.command, wording=self.wording)

    def is_given(self, option: Option[Any]) -> bool:
        return any(option.name in source for source in self._sources)

    def is_from_bash_variable(self, option: Option[Any]) -> bool:
        return option.bash_variable in next((source for source in self._sources if option.name in source), ())

    def __getitem__(self, option: Option[T]) -> T:
        found = [source[option.name] for source in self._sources if option.name in source]
        if option.adds_up:
            return cast(T, tuple(value for values in reversed(found) for value in values))
        return cast(T, found[0]) if found else option.default


def parse_value(option: Option[Any], texts: Sequence[str], origin: str) -> Any:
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


def from_environment(wanted: Iterable[Option[Any]], environment: Mapping[str, str], other_prefix: str = "") -> Values:
    """An empty variable counts as unset. A list is separated by commas or white space."""
    values = {}
    for option in wanted:
        for variable in (option.variable(), other_prefix and option.variable(other_prefix), option.bash_variable):
            if texts := _texts_in(environment.get(variable, ""), is_list=option.repeats):
                values[option.name] = values[variable] = parse_value(option, texts, variable)
                break
    return values


def _texts_in(variable: str, *, is_list: bool) -> list[str]:
    text = unquoted(variable)
    if is_list:
        return [unquoted(each) for each in text.replace(",", " ").split()]
    return [text] if text else []


def check_variables(known: Iterable[Option[Any]], environment: Mapping[str, str]) -> None:
    """A misspelt safeguard, such as WAVEGATE_DRYRUN, must not be taken for no safeguard."""
    names = [option.variable() for option in known]
    for name in sorted(environment):
        # Kubernetes makes variables like these for any Service whose name starts with wavegate.
        if name.startswith("WAVEGATE_") and name not in names and not re.search(r"_(PORT|SERVICE_HOST)(_|$)", name):
            removed.check_setting(name, variable_of)
            hint = suggestion(name.removeprefix("WAVEGATE_"), [each.removeprefix("WAVEGATE_") for each in names])
            raise UsageError(f"{name} is not a setting{hint.replace('mean ', 'mean WAVEGATE_')}")
