"""Drafts lists, sets and tables of rules that say what a model says, and shortens them.

All are held as a `Case`: a list of rules is a default whose exceptions have none of their own.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any

from plainly.errors import PlainlyError
from plainly.model.base import ConditionModel
from plainly.model.conditions import Condition, Conditions, all_bounds, size_of
from plainly.model.decision_table import DecisionTable, Entry
from plainly.model.outcomes import Outcome
from plainly.model.outline import Line
from plainly.model.rule_list import Case
from plainly.model.space.axes import Axis
from plainly.model.space.boxes import Box, Space
from plainly.model.space.index import BoxIndex
from plainly.model.space.parts import (
    Limit,
    Listed,
    Part,
    agree,
    disagreement,
    joined,
    leaves,
    lightened,
    live,
    spelled,
    ways_into,
)
from plainly.model.tree import Node, Split
from plainly.text import show_condition

# Fewer orders are tried as the square of the leaves nears this.
_PAIRS_OF_LEAVES = 600_000
_MOST_DEFAULTS = 3


def as_written(model: ConditionModel) -> Case:
    outcomes = model.outcomes
    *rules, default = (Case(tests, outcomes[at]) for at, tests in model.branches())
    return Case((), default.outcome, tuple(rules))


def as_case(line: Line) -> Case:
    assert line.outcome is not None  # only questions have lines without one
    return Case(line.conditions, line.outcome, tuple(map(as_case, line.inner)))


def from_tree(space: Space, root: Node) -> Iterator[Case]:
    """A list for each of several orders of the leaves, the likeliest to be short first."""
    parts = leaves(space, root)
    small_first = [parts[n] for n in _small_first(root, 0) if space.possible(parts[n].box)]
    short_first = sorted(small_first, key=lambda leaf: space.axis_count(space.everything & ~leaf.box))
    orders = [small_first]
    for default in likely_defaults(small_first):
        rank = {answer: n for n, (answer, _) in enumerate(Counter(p.answer for p in parts).most_common())}
        orders += [
            sorted(small_first, key=lambda leaf: leaf.answer == default),
            sorted(short_first, key=lambda leaf: (leaf.answer == default, -rank[leaf.answer])),
        ]
    orders.insert(2, short_first)
    for order in orders[: 1 + _PAIRS_OF_LEAVES // len(parts) ** 2]:
        yield _in_order(space, order)


def likely_defaults(parts: Sequence[Part]) -> list[Any]:
    return [answer for answer, _ in Counter(part.answer for part in parts).most_common(_MOST_DEFAULTS)]


def _small_first(node: Node, start: int) -> list[int]:
    """The leaves' positions, with the smaller side of each test first, since only that side must name it."""
    if isinstance(node, Outcome):
        return [start]
    sides = []
    for child in node.children:
        sides.append(_small_first(child, start))
        start += len(sides[-1])
    order = sides.pop()
    for side in reversed(sides):
        order = side + order if len(side) <= len(order) else order + side
    return order


def _in_order(space: Space, order: Sequence[Part]) -> Case:
    """Each leaf's rule has only to keep out the later leaves that answer otherwise."""
    rules: list[Case] = []
    taken, failing = BoxIndex(space), _failing(space, order)
    answering = Counter[Any]()  # here a set of leaves is an int, with a bit for each
    for n, leaf in enumerate(order):
        answering[leaf.answer] |= 1 << n
    for n, leaf in enumerate(order):
        rivals = (1 << len(order)) - (2 << n) & ~answering[leaf.answer]
        if not rivals:
            break
        if all(leaf.box & ~box for box in taken.near(leaf.box)):
            for tests in spelled(space, leaf.box):
                rules.append(Case(_keeping_out(tests, rivals, failing), leaf.answer))
                taken.append(space.box(rules[-1].conditions))
    return Case((), order[-1].answer, tuple(rules))


def _failing(space: Space, parts: Sequence[Part]) -> Callable[[Condition], int]:
    """For a test, the parts that lie wholly outside it."""
    by_atoms: dict[Axis, Counter[int]] = {axis: Counter() for axis in space.axes.values()}
    for n, part in enumerate(parts):
        for axis, groups in by_atoms.items():
            groups[space.atoms(part.box, axis)] |= 1 << n

    @cache
    def failing(test: Condition) -> int:
        passing = space.atoms(space.passing(test), axis := space.axis(test))
        return sum(group for atoms, group in by_atoms[axis].items() if not atoms & passing)

    return failing


def _keeping_out(conditions: Conditions, rivals: int, failing: Callable[[Condition], int]) -> Conditions:
    """A few of the conditions, picked greedily, of which each rival fails one. All, if that cannot be."""
    stopped, picked = {test: failing(test) for test in all_bounds(conditions)}, set()
    while rivals:
        best = max(stopped, key=lambda t: (stopped[t] & rivals).bit_count() / max(t.size, 1), default=None)
        if best is None or not stopped[best] & rivals:
            return conditions
        picked.add(best)
        rivals &= ~stopped[best]
    return tuple(test for test in stopped if test in picked)


def apart(space: Space, parts: Sequence[Part], default: Any, limit: Limit) -> Case:
    """Rules for every answer but the default, with the earlier parts that overrule them cut out."""
    rules, total, earlier = [], 0, BoxIndex(space)
    for part in parts:
        if part.answer != default:
            rivals = [
                parts[n].box for n in sorted(earlier.meeting(part.box)) if parts[n].answer != part.answer
            ]
            for piece in space.outside(part.box, rivals):
                for tests in spelled(space, piece):
                    rules.append(Case(tests, part.answer))
                    limit.check_draft(total := total + size_of(tests))
        earlier.append(part.box)
    return Case((), default, tuple(rules))


def as_exceptions(node: Node, conditions: Conditions = ()) -> Case:
    """A tree's own shape: each test is an exception to the `else` that it stands beside."""
    cases: list[Case] = []
    while isinstance(node, Split):
        cases += (as_exceptions(below, (test,)) for test, below in node.arms)
        node = node.children[-1]
    return Case(conditions, node, tuple(cases))


def total_size(case: Case) -> tuple[int, int]:
    """Conditions, and then lines."""
    cases = list(case.walk())
    return sum(size_of(each.conditions) for each in cases), len(cases)


def case_parts(space: Space, cases: Iterable[Case], box: Box) -> Iterator[Part]:
    for case in cases:
        own = box & space.box(case.conditions)
        yield from case_parts(space, case.exceptions, own)
        yield Part(own, case.outcome.uncounted)


@dataclass(frozen=True)
class _Place:
    """Where a case stands: the rows that reach its level, those taken before it, and what follows it."""

    space: Space
    box: Box
    hidden: Sequence[BoxIndex]
    later: Listed
    witnesses: dict[Box, Box]  # by region, a row on which a case mattered, to try before a search

    def indifferent(self, case: Case, region: Box) -> bool:
        """Whether the region's rows get the same answers, whether or not the case takes them."""
        inside = list(case_parts(self.space, [replace(case, conditions=())], self.space.ones))
        region &= self.box
        if region in self.witnesses and self._matters(inside, self.witnesses[region]):
            return False
        piece = disagreement(self.space, region, inside, self.later, self.hidden)
        if piece is not None and self.space.possible(row := self.space.corner(piece)):
            self.witnesses[region] = row
        return piece is None

    def _matters(self, inside: Sequence[Part], row: Box) -> bool:
        if any(index.near(row) for index in self.hidden):
            return False
        return bool(live(self.space, row, inside)[0].answer != next(self.later.live(row, 0)).answer)


class _Cases:
    """A stack of cases, indexed by their boxes."""

    def __init__(self, space: Space, cases: Iterable[Case] = ()) -> None:
        self.space, self.cases = space, list(cases)
        self.index = BoxIndex(space, (space.box(case.conditions, space.ones) for case in self.cases))

    def append(self, case: Case) -> None:
        self.cases.append(case)
        self.index.append(self.space.box(case.conditions, self.space.ones))

    def pop(self) -> Case:
        self.index.pop()
        return self.cases.pop()

    def overlaps(self, box: Box, outcome: Outcome) -> bool:
        """Whether a case with another outcome shares a row with the box."""
        rivals = (n for n in self.index.meeting(box) if self.cases[n].outcome != outcome)
        return any(self.space.possible(box & self.index.boxes[n]) for n in rivals)


class _Seen(_Cases):
    """Cases that are never popped, and can be looked up by all axes but one."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._by_widened: dict[Box, list[int]] = {}

    def append(self, case: Case) -> None:
        for wide in self.space.widened(self.space.box(case.conditions)):
            self._by_widened.setdefault(wide, []).append(len(self.cases))
        super().append(case)

    def alike(self, box: Box) -> list[int]:
        """The positions of all that differ from the box on one axis, and of a few others."""
        return sorted({n for wide in self.space.widened(box) for n in self._by_widened.get(wide, ())})


@dataclass(frozen=True)
class Shortener:
    space: Space
    apart: bool = False  # rules with different answers must not come to overlap
    fixed: Container[Case] = ()
    _witnesses: dict[Box, Box] = field(default_factory=dict)

    def shortest(self, default: Case) -> Case:
        while total_size(shorter := self.once(default)) < total_size(default):
            default = shorter
        return shorter

    def once(self, default: Case) -> Case:
        return self._level(default, self.space.everything, [])

    def _level(self, parent: Case, box: Box, hidden: Sequence[BoxIndex]) -> Case:
        """One pass over the exceptions of a case, from the last to the first."""
        space = self.space
        waiting, seen = _Cases(space, parent.exceptions), _Seen(space)
        done: dict[Case, None] = {}  # the last first; those seen, less any that were merged into another
        later = Listed(space, [Part(space.ones, parent.outcome.uncounted)])
        place = _Place(space, box, [*hidden, waiting.index], later, self._witnesses)
        while waiting.cases:
            case = waiting.pop()
            if case not in self.fixed:
                if place.indifferent(case, space.box(case.conditions)):
                    continue
                case = self._shorter(case, place, [waiting, seen] if self.apart else [])
                case = self._merged(case, place, seen, done)
            done.pop(case, None)
            done[case] = None
            seen.append(case)
            place.later.prepend(list(case_parts(space, [case], space.ones)))
        return replace(parent, exceptions=tuple(reversed(done)))

    def _shorter(self, case: Case, place: _Place, others: Sequence[_Cases]) -> Case:
        space = self.space
        if case.exceptions:
            own = place.box & space.box(case.conditions)
            case = self._level(
                case, own, [BoxIndex(space, (b for index in place.hidden for b in index.near(own)))]
            )
        if len(case.exceptions) == 1:
            [only] = case.exceptions
            both = replace(only, conditions=case.conditions + only.conditions)
            beyond = replace(place, hidden=[*place.hidden, BoxIndex(space, [space.box(only.conditions)])])
            if beyond.indifferent(case, space.box(case.conditions)):
                case = both

        def harmless(region: Box, tests: Conditions) -> bool:
            whole = space.box(tests, space.ones)
            overlaps = any(cases.overlaps(whole, case.outcome) for cases in others)
            return not overlaps and place.indifferent(case, region)

        return replace(case, conditions=lightened(space, case.conditions, harmless))

    def _merged(self, case: Case, place: _Place, seen: _Seen, done: dict[Case, None]) -> Case:
        """Takes in a later case, and removes it, if the two differ on one axis only."""
        space, own = self.space, self.space.box(case.conditions)
        for n in seen.alike(own):
            other, box = seen.cases[n], seen.index.boxes[n] & space.everything
            if space.axis_count(own ^ box) != 1 or other not in done or other in self.fixed:
                continue
            [axis] = space.axes_in(own ^ box)
            ways = ways_into(space, axis, space.atoms(own | box, axis))
            if len(ways) != 1 or replace(other, conditions=case.conditions) != case:
                continue
            tests = (*(test for test in case.conditions if space.axis(test) is not axis), *ways[0])
            added = box & space.slab(axis, ~space.atoms(own, axis))
            is_short = size_of(tests) <= size_of(case.conditions + other.conditions)
            if is_short and space.box(tests) == own | box and place.indifferent(case, added):
                del done[other]
                return replace(case, conditions=joined(space, tests))
        return case


def nested(space: Space, default: Case) -> Case:
    """Moves a rule under a later one that it overrules, if there it restores the default or is shorter."""
    earlier = _Cases(space, default.exceptions)
    later = _Cases(space)  # the last first
    while earlier.cases:
        case = earlier.pop()
        own = space.box(case.conditions)
        met = list(later.index.meeting(own))
        host = next((n for n in met if later.cases[n].outcome != case.outcome), None)
        if host is not None:
            home = later.cases[host]
            box = space.box(home.conditions)
            repeats = any(not box & ~space.passing(test) for test in all_bounds(case.conditions))
            if repeats or case.outcome == default.outcome:
                home = replace(home, exceptions=(case, *home.exceptions))
                moved = tuple(home if n == host else later.cases[n] for n in met)
                after = list(case_parts(space, [replace(default, exceptions=moved)], space.ones))
                if agree(space, own, [Part(space.ones, case.outcome.uncounted)], after, [earlier.index]):
                    later.cases[host] = home
                    continue
        later.append(case)
    return replace(default, exceptions=tuple(reversed(later.cases)))


def as_table(space: Space, model: ConditionModel, listed: Case, limit: Limit) -> DecisionTable:
    tests = [test for rule in listed.exceptions for test in rule.conditions]
    for test in tests:
        if test.column is None:
            raise PlainlyError(
                f"A table cannot hold `{show_condition(test, model)}`, since a cell tests one column against "
                "constants. Convert to another kind, or learn with --no-comparisons."
            )
    keys = tuple(dict.fromkeys(test.columns[0] for test in tests))
    entries = []
    for rule in listed.exceptions:
        box = space.box(rule.conditions)
        choices: list[Any] = [
            [way[0] if way else None for way in ways_into(space, axis, space.atoms(box, axis))]
            for axis in map(space.columns.__getitem__, keys)
        ]
        for cells in product(*choices):
            entries.append(Entry(cells, rule.outcome))
            limit.check(len(entries))
    return DecisionTable(model.target, model.columns, keys, tuple(entries), listed.outcome)
