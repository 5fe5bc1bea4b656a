"""A folder with a subfolder for each version."""

import os
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.compression import gunzip
from wavegate.core.errors import UsageError


class Folder(NamedTuple):
    path: str

    def __str__(self) -> str:
        return self.path

    def versions(self) -> list[str]:
        return [os.path.basename(path) for path in inputs.entries_of(self.path) if os.path.isdir(path)]

    def read(self, version: str, file: str) -> bytes | None:
        path = os.path.join(self.path, version, file)
        if os.path.lexists(path):
            return inputs.read_file(path)
        # A provider's components can be more than a ConfigMap holds.
        if not os.path.lexists(packed := f"{path}.gz"):
            return None
        try:
            return gunzip(inputs.read_file(packed), inputs.MAX_BYTES)
        except ValueError as error:
            raise UsageError(f"{packed} {error}") from error
