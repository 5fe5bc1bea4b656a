"""Why a check can be left without its data."""

from wavegate.core.errors import WavegateError


class CollectionError(WavegateError):
    """What a check needs could not be collected."""


class NotRunError(Exception):
    """The check reads a collector that a dry run leaves out."""
