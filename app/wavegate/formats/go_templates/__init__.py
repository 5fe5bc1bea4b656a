"""Go's text/template with the common Sprig and Helm functions, for messages and for v1beta3 specs.

No Python library implements it. Anything that is not understood raises ValueError.
"""

from typing import Any


class Struct(dict[str, Any]):
    """Fields that Go would have in a struct, where naming one that does not exist is an error."""


class ApiObject(dict[str, Any]):
    """An API object under Go's names: `.Name`, `.Spec.NodeName`. A field that is absent is empty."""


class Absent(str):
    """A field that an API object leaves out. Go has its zero value there, so it is empty, as are its own fields."""

    __slots__ = ()


class KubeVersion(Struct):
    """Prints as its `.Version`."""


class ApiVersions(list[str]):
    """Has the method `.Has`."""
