"""Finds the few boxes of many that matter to a given one.

Each box is summed up by its first and last known atom on each axis, and whether it has the blank. A set of
boxes is an int with a bit for each, so all are compared at once. That only rules boxes out; the rest are
checked exactly.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import or_

from plainly.model.base import ConditionModel
from plainly.model.space.boxes import Box, Extent, Space

# Up to this many new boxes, it is quicker to look at each than to index them.
_FEW = 32
_STEPS_PER_AXIS = 4


class _Ends:
    """For each atom of one axis, the boxes whose known atoms all lie `after` it, or all `before` it."""

    def __init__(self, atoms: int) -> None:
        self._firsts, self._lasts = [0] * (atoms + 1), [0] * (atoms + 1)
        self.after: list[int] = []
        self.before: list[int] = []
        self.lacking_blank = 0

    def toggle(self, bit: int, extent: Extent) -> None:
        """Adds a box, which counts from the next `sum_up`, or takes it out again."""
        first, last, has_blank = extent
        self._firsts[first - 1] ^= bit
        self._lasts[last + 1] ^= bit
        self.lacking_blank ^= 0 if has_blank else bit

    def sum_up(self) -> None:
        self.after = list(accumulate(reversed(self._firsts), or_))[::-1]
        self.before = list(accumulate(self._lasts, or_))


class BoxIndex:
    """A stack of boxes."""

    def __init__(self, space: Space, boxes: Iterable[Box] = ()) -> None:
        self.space, self.boxes = space, list(boxes)
        self._ends: list[_Ends] = []
        self._indexed = 0

    def append(self, box: Box) -> None:
        self.boxes.append(box)

    def pop(self) -> Box:
        if self._indexed == len(self.boxes):
            self._indexed -= 1
            self._toggle(self._indexed)
        return self.boxes.pop()

    def meeting(self, box: Box, excluded: int = 0) -> Iterator[int]:
        """The positions of the boxes that share atoms with this one on every axis, the last first.

        Those whose bits are `excluded` may be left out.
        """
        apart, _ = self._ruled_out(box)
        has_atoms, boxes = self.space.has_atoms, self.boxes
        return (n for n in self._besides(apart | excluded) if has_atoms(box & boxes[n]))

    def near(self, box: Box) -> list[Box]:
        return [self.boxes[n] for n in self.meeting(box)][::-1]

    def cutting(self, box: Box) -> Iterator[Box]:
        """The boxes that meet this one and hold it on all axes but one at most, and a few others."""
        apart, twice = self._ruled_out(box)
        return map(self.boxes.__getitem__, self._besides(apart | twice))

    def _besides(self, excluded: int) -> Iterator[int]:
        """The positions of the boxes that are not yet indexed or are not excluded, the last first."""
        left = ~excluded & (1 << self._indexed) - 1
        self.space.spend(len(self.boxes) - self._indexed + left.bit_count() + 5)
        yield from range(len(self.boxes) - 1, self._indexed - 1, -1)
        while left:
            yield (n := left.bit_length() - 1)
            left ^= 1 << n

    def _ruled_out(self, box: Box) -> tuple[int, int]:
        """Of the indexed boxes: those apart from this one, and those that it sticks out of on two axes."""
        if len(self.boxes) - self._indexed > _FEW:
            self._index_the_rest()
        if not self._indexed:
            return 0, 0
        self.space.spend(_STEPS_PER_AXIS * len(self._ends))
        apart = once = twice = 0
        for ends, (first, last, has_blank) in zip(self._ends, self.space.extents(box), strict=True):
            misses = ends.after[last] | ends.before[first]
            beyond = ends.after[first] | ends.before[last] if last else 0
            if has_blank:
                misses, beyond = misses & ends.lacking_blank, beyond | ends.lacking_blank
            apart |= misses
            twice |= once & beyond
            once |= beyond
        return apart, twice

    def _index_the_rest(self) -> None:
        self._ends = self._ends or [_Ends(len(axis.points)) for axis in self.space.axes.values()]
        self.space.spend(self.space.ones.bit_length())
        for n in range(self._indexed, len(self.boxes)):
            self._toggle(n)
        self._indexed = len(self.boxes)
        for ends in self._ends:
            ends.sum_up()

    def _toggle(self, n: int) -> None:
        for ends, extent in zip(self._ends, self.space.extents(self.boxes[n]), strict=True):
            ends.toggle(1 << n, extent)


def narrowed(space: Space, box: Box, hidden: Sequence[BoxIndex]) -> Box | None:
    """A smaller box that holds all that the hidden ones leave, or None if they plainly leave nothing."""
    hidden = [index for index in hidden if index.boxes]
    while space.has_atoms(box):
        before = box
        for index in hidden:
            box = space.trimmed(box, index.cutting(box))
            if not box:
                return None
        if box == before:
            return box
    return None


def first_overlap(model: ConditionModel) -> tuple[int, int] | None:
    """The positions of two rules with different answers that are not proved to be apart."""
    space = Space(model.columns, model.conditions())
    rules, outcomes = model.branches()[:-1], model.outcomes
    boxes = [space.box(rule.conditions) for rule in rules]
    answers = [outcomes[rule.position].answer for rule in rules]
    above = BoxIndex(space)
    for later, box in enumerate(boxes):
        for earlier in sorted(above.meeting(box)):
            if answers[earlier] != answers[later] and space.possible(box & boxes[earlier]):
                return earlier, later
        above.append(box)
    return None
