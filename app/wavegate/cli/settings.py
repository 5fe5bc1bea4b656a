"""Settings from several sources, of which the first that has a value wins."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wavegate.cli import options
from wavegate.cli.options import Option
from wavegate.core.errors import UsageError
from wavegate.core.text import suggestion

Values = Mapping[str, Any]
"""Parsed values, by option name."""


class Settings:
    def __init__(self, *sources: Values) -> None:
        self.sources = sources

    def __getitem__(self, option: Option) -> Any:
        return next((source[option.name] for source in self.sources if option.name in source), option.default)


def parse_value(option: Option, texts: Sequence[str], origin: str) -> Any:
    try:
        values = tuple(option.parse(text.strip()) for text in texts)
    except ValueError as error:
        raise UsageError(f"{origin}: {error}") from error
    return values if option.repeats else values[-1]


def from_environment(wanted: Iterable[Option], environment: Mapping[str, str]) -> Values:
    """An empty variable counts as unset. A list is separated by commas or white space."""
    values = {}
    for option in wanted:
        for variable in (option.variable, option.bash_variable):
            text = environment.get(variable, "")
            if texts := text.replace(",", " ").split() if option.repeats else [text] * bool(text.strip()):
                values[option.name] = parse_value(option, texts, variable)
                break
    return values


def unknown_variables(environment: Mapping[str, str]) -> list[str]:
    """Describe each WAVEGATE_ variable that nothing reads: a misspelt safeguard should not go unnoticed."""
    known = [option.variable for option in options.ALL]
    service_links = ("WAVEGATE_PORT", "WAVEGATE_SERVICE_HOST", "WAVEGATE_SERVICE_PORT")
    return [
        f"{name} is not a setting{suggestion(name, known)}"
        for name in sorted(environment)
        if name.startswith("WAVEGATE_") and name not in known and not name.startswith(service_links)
    ]
