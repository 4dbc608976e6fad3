"""The four families of relation between events, and their types."""

NONE = "none"

FAMILIES: dict[str, tuple[str, ...]] = {
    "coreference": ("coreference",),
    "temporal": ("before", "after", "overlap"),
    "causal": ("causes", "caused_by"),
    "subevent": ("contains", "contained_by"),
}
TYPES = tuple(kind for kinds in FAMILIES.values() for kind in kinds)
FAMILY_OF = {kind: family for family, kinds in FAMILIES.items() for kind in kinds}

# Each directed type that reads "source first", with the type that says the same from the other end.
FORWARD = {"before": "after", "causes": "caused_by", "contains": "contained_by"}
_INVERSE = FORWARD | {backward: forward for forward, backward in FORWARD.items()}

# The columns of a pair's probabilities: each family in turn, its "none" first.
CLASSES = tuple((family, kind) for family, kinds in FAMILIES.items() for kind in (NONE, *kinds))
COLUMNS = {
    family: slice(CLASSES.index((family, NONE)), CLASSES.index((family, kinds[-1])) + 1)
    for family, kinds in FAMILIES.items()
}


def inverse(kind: str) -> str:
    """The same relation, read from target to source."""
    return _INVERSE.get(kind, kind)
