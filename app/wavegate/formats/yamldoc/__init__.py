"""The one YAML reader, and its writer. Settings are read as nodes, and manifests as plain data."""

from wavegate.formats.yamldoc.nodes import Node, only_document, read_documents, read_file
from wavegate.formats.yamldoc.objects import read_objects
from wavegate.formats.yamldoc.syntax import MAX_DEPTH, dump, typed_scalar

__all__ = [
    "MAX_DEPTH",
    "Node",
    "dump",
    "only_document",
    "read_documents",
    "read_file",
    "read_objects",
    "typed_scalar",
]
