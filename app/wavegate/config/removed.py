"""Names that an earlier release had, each with its upgrade step. CHANGELOG.md has the steps in order."""

from collections.abc import Callable

from wavegate.core.errors import UsageError

_SET_UP = "have an administrator apply the folder cluster, which wavegate init writes"

SETTINGS = {
    "replan": f"every hook now has OLM plan again; leave it out, and {_SET_UP}",
    "inspect-plans": "every hook now looks inside plans; leave it out",
    "image-in": "wavegate init names the image once; give its folder as --component instead",
}
_ARGUMENTS = {"--kubeconfig-context": "write --context", "list-images": "write wavegate providers images"}
COMPONENTS = {
    "approve-live": "no component copies the pin any more; list the folder that wavegate init writes instead",
    "inspect-plans": f"every hook now looks inside plans; delete the line, and {_SET_UP}",
    "replan": f"every hook now has OLM plan again; delete the line, and {_SET_UP}",
    "steer": f"every hook now makes OLM offer the pin; delete the line, and {_SET_UP}",
    "steering-policy": f"the policy is now part of the set-up; delete the line, and {_SET_UP}",
}


def check_argument(word: str) -> None:
    if word in _ARGUMENTS:
        raise UsageError(f"{word} has been removed: {_ARGUMENTS[word]}")
    check_setting(word, lambda name: f"--{name}")


def check_setting(given: str, spell: Callable[[str], str], place: str = "") -> None:
    """Raise UsageError if this is a removed setting, as `spell` would write it."""
    for name, step in SETTINGS.items():
        if given == spell(name):
            raise UsageError(f"{place or given} has been removed: {step}")
