"""Go's text/template with the common Sprig and Helm functions, for messages and for v1beta3 specs.

No Python library implements it. Anything that is not understood raises ValueError, and so fails the check.
"""

from typing import Any


class Struct(dict[str, Any]):
    """Fields that Go would have in a struct, where naming one that does not exist is an error."""
