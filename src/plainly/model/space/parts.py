"""Any model as an ordered list of boxes, where two such lists meet, and boxes as conditions again."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, NamedTuple

from plainly.errors import PlainlyError
from plainly.model.base import ConditionModel
from plainly.model.conditions import Conditions, Missing
from plainly.model.outcomes import Outcome
from plainly.model.outline import Line
from plainly.model.regions import alternatives, lighter_forms, simplified
from plainly.model.space.axes import Axis, ColumnAxis
from plainly.model.space.boxes import Box, Space
from plainly.model.space.index import BoxIndex, narrowed
from plainly.model.tree import Node, Split

# Shortening seldom saves more than this factor, so a larger draft is not worth the wait.
_DRAFT_FACTOR = 5


class Part(NamedTuple):
    """A row gets the answer of the first part that holds it."""

    box: Box
    answer: Any  # an uncounted outcome, or anything else that is equal only where parts may be merged
    position: int = 0  # of the outcome in its model


def parts_of(model: ConditionModel, space: Space) -> list[Part]:
    if (root := tree_of(model)) is not None:
        return leaves(space, root)
    outcomes = model.outcomes
    return [Part(space.box(tests), outcomes[at].uncounted, at) for at, tests in model.branches()]


def tree_of(model: ConditionModel) -> Node | None:
    """The model's questions, if it is read by answering them, in the form in which trees are drafted."""

    def node(chain: Sequence[Line]) -> Node:
        children = tuple(line.outcome or node(line.inner) for line in chain)
        tests = tuple(test for line in chain for test in line.conditions)
        return Split(tests, children) if tests else children[0]

    outline = model.outline()
    return node(outline.lines) if outline.search == "questions" else None


def leaves(space: Space, root: Node) -> list[Part]:
    """Each with the tests that it failed as well, so no two overlap."""

    def below(node: Node, box: Box) -> Iterator[tuple[Box, Any]]:
        if isinstance(node, Outcome):
            yield box, node.uncounted
            return
        for test, child in node.arms:
            yield from below(child, box & space.passing(test))
            box &= space.failing(test)
        yield from below(node.children[-1], box)

    return [Part(box, answer, n) for n, (box, answer) in enumerate(below(root, space.everything))]


def boxes(parts: Iterable[Part]) -> list[Box]:
    return [part.box for part in parts]


class Listed:
    """An ordered list of parts, indexed for many searches. It can grow at the front."""

    def __init__(self, space: Space, parts: Sequence[Part]) -> None:
        self._parts: list[Part] = []
        self._index = BoxIndex(space)
        self.bits = Counter[Box]()  # for each box, a bit for every part that has it
        self.prepend(parts)

    def prepend(self, parts: Sequence[Part]) -> None:
        for part in reversed(parts):
            self.bits[part.box] |= 1 << len(self._parts)
            self._parts.append(part)
            self._index.append(part.box)

    def live(self, box: Box, needless: int) -> Iterator[Part]:
        """Those whose bits are `needless` may be left out."""
        return _until_held(box, (self._parts[n] for n in self._index.meeting(box, needless)))


def live(space: Space, box: Box, parts: Sequence[Part]) -> list[Part]:
    """The parts that meet the box, up to the first that holds all of it."""
    return list(_until_held(box, (parts[n] for n in space.meeting(box, boxes(parts)))))


def _until_held(box: Box, parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        if box & part.box == box:
            return


def _outside(space: Space, box: Box, hidden: Sequence[BoxIndex]) -> Iterator[Box]:
    if (left := narrowed(space, box, hidden)) is not None:
        yield from space.outside(left, [each for index in hidden if index.boxes for each in index.near(left)])


def _some_outside(space: Space, box: Box, hidden: Sequence[BoxIndex]) -> Iterator[Box]:
    """Something of what the hidden boxes leave, if they leave anything.

    A row is usually found by stepping out of the few boxes that hold it, without a look at all that are near.
    """
    left = box
    while (rest := narrowed(space, left, hidden)) is not None:
        row = space.corner(rest)
        holder = next((index.boxes[n] for index in hidden for n in index.meeting(row)), None)
        if holder is None:
            yield from [row] if space.possible(row) else _outside(space, box, hidden)
            return
        left = next(space.cases(rest, rest & ~holder))
    if left != box:
        yield from _outside(space, box, hidden)


def meetings(
    space: Space,
    box: Box,
    first: Sequence[Part],
    second: Sequence[Part] | Listed,
    wanted: Callable[[Part, Part], bool] = lambda one, other: one.answer != other.answer,
    hidden: Sequence[BoxIndex] = (),
    pieces: Callable[[Space, Box, Sequence[BoxIndex]], Iterator[Box]] = _outside,
) -> Iterator[tuple[Part, Part, Box]]:
    """Pieces of the box, outside the hidden ones, in which a wanted pair of parts decides.

    `pieces` finds what the boxes that come before a pair leave of it.
    """
    if (left := narrowed(space, box, hidden)) is None:
        return
    if not isinstance(second, Listed):
        second = Listed(space, live(space, left, second))
    above = BoxIndex(space)
    covered = 0  # the second list's parts that those above cover, and so that no later one can meet
    for one in live(space, left, first):
        region = narrowed(space, left & one.box, [above])
        if region is not None:
            passed = BoxIndex(space)
            for other in second.live(region, covered):
                if wanted(one, other):
                    if above.boxes and narrowed(space, left & other.box, [above]) is None:
                        covered |= second.bits[other.box]
                        continue
                    for piece in pieces(space, region & other.box, [*hidden, above, passed]):
                        yield one, other, piece
                        if not wanted(one, other):  # the caller has seen enough of this pair
                            break
                passed.append(other.box)
        above.append(one.box)
        covered |= second.bits[one.box]


def agree(
    space: Space,
    box: Box,
    first: Sequence[Part],
    second: Sequence[Part] | Listed,
    hidden: Sequence[BoxIndex] = (),
) -> bool:
    """Whether the lists are proved to give the same answers in the box, outside the hidden ones."""
    return disagreement(space, box, first, second, hidden) is None


def disagreement(
    space: Space, box: Box, first: Sequence[Part], second: Sequence[Part] | Listed, hidden: Sequence[BoxIndex]
) -> Box | None:
    """A piece of the box in which the lists may differ, unless they `agree`."""
    found = meetings(space, box, first, second, hidden=hidden, pieces=_some_outside)
    return next((piece for _, _, piece in found), None)


def spelled(space: Space, box: Box) -> Iterator[Conditions]:
    """Rules that together hold on exactly the box, except where a sum is NaN, which no condition can say."""
    axes = list(space.axes_in(space.everything & ~box))[::-1]
    for choice in product(*(ways_into(space, axis, space.atoms(box, axis)) for axis in axes)):
        yield tuple(chain.from_iterable(choice))


def ways_into(space: Space, axis: Axis, atoms: int) -> list[Conditions]:
    """Ways to be among these atoms. Only a range with a hole in it needs more than one."""
    possible = space.atoms(space.everything, axis)
    atoms &= possible
    if atoms == possible:
        return [()]
    if isinstance(axis, ColumnAxis):
        return [(test,) for test in alternatives(axis.region(atoms, possible), axis.column)]
    known = axis.where_known(atoms)
    if not atoms & axis.blank:
        return known
    if not known:
        return [(Missing(name),) for name in axis.names]
    return [*known[:-1], tuple(test.with_or_missing(True) for test in known[-1])]


def joined(space: Space, conditions: Conditions) -> Conditions:
    """The same rows, with the conditions on each axis merged where that is no longer."""

    def ways(tests: Conditions) -> list[Conditions]:
        axis = space.axis(tests[0])
        return [] if tests[0].column is None else ways_into(space, axis, space.atoms(space.box(tests), axis))

    return simplified(conditions, space.axis, ways)


def lightened(
    space: Space, conditions: Conditions, harmless: Callable[[Box, Conditions], bool]
) -> Conditions:
    """After each shortening that is harmless, given the rows that it adds or loses and its result."""
    tests, n = joined(space, conditions), 0
    while n < len(tests):
        axis, before, after = space.axis(tests[n]), tests[:n], tests[n + 1 :]
        rest = space.box(before + after)
        for lighter in lighter_forms(tests[n], space.columns[tests[n].columns[0]].column):
            changed = space.atoms(space.passing(tests[n]) ^ space.box(lighter), axis)
            if harmless(rest & space.slab(axis, changed), (*before, *lighter, *after)):
                tests = (*before, *lighter, *after)
                break
        else:
            n += 1
    return tests


class TooLarge(PlainlyError):
    """The result would pass the limit."""


@dataclass(frozen=True)
class Limit:
    kind: str
    size: int

    def check(self, size: float) -> None:
        if size > self.size:
            raise TooLarge(
                f"As {self.kind!r}, this model would be larger than the limit, a size of {self.size:,}. "
                "Raise it with --max-size (max_size= in Python), or try --complete or another kind."
            )

    def check_draft(self, size: int) -> None:
        self.check(size / _DRAFT_FACTOR)
