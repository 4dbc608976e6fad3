from collections.abc import Iterator, Sequence


class Order:
    """A growing partial order, closed under transitivity. Each node's sets are bit masks that include itself."""

    def __init__(self, nodes: int) -> None:
        self.later = [1 << node for node in range(nodes)]
        self.earlier = self.later.copy()

    def precedes(self, first: int, second: int) -> bool:
        """Also true of a node and itself."""
        return bool(self.later[first] >> second & 1)

    def add(self, first: int, second: int) -> bool:
        """Put `first` before `second`, unless that would close a cycle."""
        if self.precedes(second, first):
            return False
        earlier, later = self.earlier[first], self.later[second]
        gain_later, gain_earlier = earlier & ~self.earlier[second], later & ~self.later[first]
        for node in _bits(gain_later):
            self.later[node] |= later
        for node in _bits(gain_earlier):
            self.earlier[node] |= earlier
        return True

    def arranged(self, nodes: Sequence[int]) -> list[int]:
        """As they are given, except that none stands before one that precedes it."""
        left, arranged = list(nodes), []
        while left:
            free = next(node for node in left if not any(self.precedes(other, node) for other in left if other != node))
            left.remove(free)
            arranged.append(free)
        return arranged


def _bits(mask: int) -> Iterator[int]:
    while mask:
        node = mask.bit_length() - 1
        mask ^= 1 << node
        yield node
