"""From paths to a set of CRDs that is sound in itself."""

from collections.abc import Iterator, Sequence

from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.steps.crds import files
from wavegate.steps.crds.definitions import Definition, definitions_in
from wavegate.steps.crds.names import clashes


def load(paths: Sequence[str]) -> list[Definition]:
    if not paths:
        raise UsageError("no CRDs were given; name files or folders, or - for stdin")
    by_name: dict[str, Definition] = {}
    for definition in (each for path in paths for each in _read(path)):
        if (first := by_name.setdefault(definition.name, definition)) is not definition:
            raise UsageError(f"{definition.place}: CRD {first.name} is a duplicate of {first.place}; keep only one")
    for name, clash in clashes({name: each.claims for name, each in by_name.items()}, {}):
        raise UsageError(f"{by_name[name].place}: CRD {name}: {clash}")
    return list(by_name.values())


def _read(path: str) -> Iterator[Definition]:
    found = [
        definition
        for data, origin in files.contents(path)
        for line, document in yamldoc.read_objects(data, origin)
        for definition in definitions_in(document, f"{origin}:{line}")
    ]
    if not found:
        # Even beside other paths: it is what a failed command at the head of a pipe looks like.
        raise UsageError(f"{'stdin' if path == files.STDIN else path}: holds no objects")
    yield from found
