"""Names that two CRDs of one group cannot share. The server accepts the write, and only then refuses the name."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from wavegate.kube.resources import RawObject


class Claim(NamedTuple):
    pool: str
    """Plurals, singulars and short names are one pool. Kinds and list kinds are the other."""
    word: str


Claims = Mapping[str, frozenset[Claim]]
"""By the CRD's name."""


def group_of(crd_name: str) -> str:
    return crd_name.partition(".")[2]


def claims_of(names: RawObject) -> frozenset[Claim]:
    """Return the names claimed by `spec.names`, with its defaults, or by `status.acceptedNames`."""
    kind = names.get("kind") or ""
    pools = {
        "name": [names.get("plural"), names.get("singular") or kind.lower(), *(names.get("shortNames") or ())],
        "kind": [kind, names.get("listKind") or (kind and f"{kind}List")],
    }
    return frozenset(Claim(pool, str(word)) for pool, words in pools.items() for word in words if word)


def clashes(wanted: Claims, taken: Claims) -> Iterator[tuple[str, str]]:
    """Each wanted CRD that cannot have all its names, and why."""
    holders = {(group_of(name), claim): name for name, claims in taken.items() for claim in claims}
    for name, claims in wanted.items():
        held = [(claim, holders.setdefault((group_of(name), claim), name)) for claim in sorted(claims)]
        for claim, holder in held:
            if holder != name:
                yield name, f"the {claim.pool} {claim.word} conflicts with CRD {holder}; change it in one of the two"
                break
