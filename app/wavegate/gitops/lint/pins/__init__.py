"""The rules that need a catalog: on each pin as it stands, and on the way to it from an earlier revision."""

NAMES = (
    "unknown-package",
    "unknown-channel",
    "broken-channel",
    "unknown-pin",
    "deprecated",
    "install-mode",
    "not-checked",
    "route",
    "no-route",
    "downgrade",
    "hook-cannot-reach",
    "dependency",
)
