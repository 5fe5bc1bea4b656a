"""The one YAML reader, and its writer. Settings are read as nodes, and manifests as plain data."""

from wavegate.core.yamldoc.limits import MAX_BYTES, MAX_DEPTH, decoded, read_bytes
from wavegate.core.yamldoc.nodes import Node, only_document, read_documents, read_file
from wavegate.core.yamldoc.objects import read_objects
from wavegate.core.yamldoc.syntax import dump

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "Node",
    "decoded",
    "dump",
    "only_document",
    "read_bytes",
    "read_documents",
    "read_file",
    "read_objects",
]
