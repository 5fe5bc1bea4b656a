"""How a message names a setting: as the flag, the variable or the config key that its reader would have to change."""

import re
from typing import NamedTuple


def variable_of(setting: str, prefix: str = "WAVEGATE_") -> str:
    return prefix + setting.upper().replace("-", "_")


def key_of(setting: str) -> str:
    return re.sub("-(.)", lambda found: found[1].upper(), setting)


class Wording(NamedTuple):
    """A hook is set up by variables, but a variable cannot override a flag or a step's key that is already there."""

    in_pod: bool = False
    given_as_flags: frozenset[str] = frozenset()
    given_as_keys: frozenset[str] = frozenset()

    def name(self, setting: str) -> str:
        if setting in self.given_as_keys:
            return f"the config key {key_of(setting)}"
        if self._is_flag(setting):
            return f"--{setting}"
        return variable_of(setting)

    def advise(self, setting: str, value: str = "") -> str:
        """Tell the reader to give the setting this value. With no value, it is a switch to turn on."""
        if setting in self.given_as_keys:
            return f"set {key_of(setting)}: {value or 'true'} in the config's step"
        if not self._is_flag(setting):
            return f"set {variable_of(setting)}={value or 'true'}"
        if not value:
            return f"pass --{setting}"
        return f"pass --{setting} {value}" if "=" in value else f"pass --{setting}={value}"

    def _is_flag(self, setting: str) -> bool:
        return setting in self.given_as_flags or not self.in_pod
