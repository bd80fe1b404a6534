"""Finds the entity that recurs in a table's rows, by what its rows have in common."""

import heapq
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from plainly.arrays import Array, Bools, Floats, Ints
from plainly.data.cells import GLANCE, Cells, dense_codes, is_whole
from plainly.data.copies import hashed
from plainly.data.sampling import chosen, generator
from plainly.data.screen import FEW_ROWS, SAMPLE_ROWS, name_words, named_like_id

# A column with fewer values than the first is a category. With fewer than the second it most likely is.
FEWEST_VALUES, FEWEST_ENTITIES, MANY_ENTITIES = 10, 20, 100
FEW_ROWS_EACH = 30  # with more for each value, the same values may well come again
LARGEST_SHARE = 0.15  # of the rows, that one entity may hold
LEAST_REPEATS = 0.1  # the share of the rows that must repeat an entity
NEARLY_ALL = 0.98
LEAST_ROWS_EACH = 1.5  # on average, unless the name or the target shows an entity
# A measurement that varies within entities by this share of its variance is steady; so many mark an entity.
STEADY, FEWEST_STEADY = 0.2, 3
LEAST_JUMP = 0.7  # neighbouring ids differ about as much as any two; neighbouring amounts are more alike
STANDARD_ERRORS = 3.0  # by which the target must differ between values
LEAST_ROUGHNESS = 2.0  # the F ratio of the target between neighbouring numbers, if they are ids
LONG_ID = 1000
COMPARED_ROWS = 20_000
# These keep the search quick on any table.
SAMPLED_ROWS, MOST_CANDIDATES, MOST_TRAITS, MOST_CLASSES = 4000, 12, 100, 8
PERIODS = 10
SPARSE_PAIRS = 10  # two traits could form so many pairs of values for each that occurs
PAIRED_COLUMNS, FURTHER_TRAITS, KEYLESS_LIKENESS = 4, 2, 0.3  # for an entity that no column names


class Entity(NamedTuple):
    name: str
    is_taken: bool  # the rows are to be split by it
    is_in_doubt: bool  # the next rows may hold the same values or new ones, and that may move the estimate


def entity_codes(cells: Cells) -> Ints:
    """From 0 up. A row with a blank is an entity of its own."""
    codes, blank = _codes(cells.values), cells.blank()
    codes[blank] = len(codes) + np.arange(np.count_nonzero(blank))
    return dense_codes(codes) if blank.any() else codes


def recurring_entity(columns: Mapping[str, Cells], target: Cells, is_dated: bool = False) -> Entity | None:
    """Of several, such as pupils and their schools, the one with the most values.

    It takes more evidence if the rows are dated, since they are then no longer split by time.
    """
    if len(sample := _sample(target)) < FEW_ROWS:
        return None
    found = (_candidate(name, cells, target, sample) for name, cells in columns.items())
    likely = [each for each in found if each and (each.is_named or each.bearing.is_real)]
    likely.sort(key=lambda each: (not each.is_named, -each.bearing.likeness))
    judged = [(each, _judged(each, columns, is_dated)) for each in likely[:MOST_CANDIDATES]]
    ranked = [
        ((entity.is_taken, each.entities, each.is_named, each.cells.kind == "category"), entity)
        for each, entity in judged
        if entity.is_taken or entity.is_in_doubt
    ]
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def keyless_entity(columns: Mapping[str, Cells], target: Cells) -> tuple[tuple[str, str], Cells] | None:
    """Two columns that together stand for an entity whose id is missing, as after a join, and their key."""
    if len(sample := _sample(target)) < FEW_ROWS:
        return None
    values = {name: len(np.unique(cells.values[sample[:SAMPLE_ROWS]])) for name, cells in columns.items()}
    varied = heapq.nlargest(PAIRED_COLUMNS, values, key=values.__getitem__)
    bands = {name: _band(columns[name].values, np.sort(columns[name].values[sample])) for name in varied[:-1]}

    def keys(pair: tuple[str, str], rows: Ints | slice) -> Array:
        return (hashed(columns[pair[0]].values[rows], 0) + hashed(columns[pair[1]].values[rows], 1)).view(
            np.int64
        )

    for pair in combinations(varied, 2):
        some, possible = np.sort(keys(pair, bands[pair[0]])), values[pair[0]] * values[pair[1]]
        repeats = np.mean(some[1:] == some[:-1]) if len(some) > 1 else 0
        if repeats < LEAST_REPEATS or possible < 2 * (1 - repeats) * len(target.values):
            continue  # which spares a pass over the table
        key = Cells("number", keys(pair, slice(None)))
        column = _candidate("", key, target, sample)
        if not column or column.entities < FEWEST_ENTITIES or column.bearing.likeness < KEYLESS_LIKENESS:
            continue
        is_beyond_chance = possible >= SPARSE_PAIRS * column.entities
        if is_beyond_chance and 1 < np.median(np.bincount(column.codes)) <= FEW_ROWS_EACH:
            traits = _traits(column, [cells for name, cells in columns.items() if name not in pair])
            if traits.identify and traits.number >= FURTHER_TRAITS:
                return pair, key
    return None


def _sample(target: Cells) -> Ints:
    known = np.flatnonzero(~target.blank())
    rows: Ints = known[chosen(len(known), generator(), SAMPLED_ROWS)]
    return rows


def _band(values: Array, ordered: Array) -> Ints:
    """About SAMPLED_ROWS rows, and all those of their values, from the middle of an `ordered` sample."""
    known, share = ordered[~np.isnan(ordered)], SAMPLED_ROWS / len(values)
    if share >= 1 or not len(known):
        return np.arange(len(values))
    low, high = (known[int((len(known) - 1) * (1 + side * share) / 2)] for side in (-1, 1))
    return np.flatnonzero((values >= low) & (values <= high))


def bears_on(dates: Cells, target: Cells) -> bool:
    """Whether the target differs between stretches of a date."""
    known = np.flatnonzero(~target.blank() & ~dates.blank())
    rows = known[chosen(len(known), generator(), COMPARED_ROWS)]
    if len(rows) < 2 * FEW_ROWS:
        return False
    periods = dense_codes((_ranks(dates.values[rows]) * PERIODS).astype(np.intp))
    return _bearing(periods, target.take(rows)).is_real


def comes_in_runs(values: Array) -> bool:
    """Whether equal values stand together, and most rows have such a neighbour."""
    runs = 1 + np.count_nonzero(values[1:] != values[:-1])
    return bool(runs <= len(values) / 2 and len(np.unique(values)) >= NEARLY_ALL * runs)


class _Bearing(NamedTuple):
    """An analysis of the target's variance, by the values of a column."""

    likeness: float = 0.0  # the share of the variance that lies between values
    is_real: bool = False  # that is more than chance gives
    is_rough: bool = False  # and neighbouring values are no more alike than others, as with ids


def _bearing(codes: Ints, target: Cells) -> _Bearing:
    sizes = np.bincount(codes)
    if target.kind == "category":
        commonest = np.argsort(-target.counts(), kind="stable")[:MOST_CLASSES]
        sums = np.array([np.bincount(codes, target.values == each) for each in commonest])
        squares = sums.sum()
    else:
        ranks = _ranks(target.values)
        sums, squares = np.bincount(codes, ranks)[None], ranks @ ranks
    rows, values, means = len(codes), len(sizes), sums / sizes
    spread = squares - np.square(sums.sum(axis=1)).sum() / rows
    if not (spread and 1 < values < rows):
        return _Bearing()
    total, within = spread / (rows - 1), max(squares - (sums * means).sum(), 0) / (rows - values)
    between = (total * (rows - 1) - within * (rows - values)) / (values - 1)
    neighbours = (np.square(np.diff(means)).sum(axis=0) / (1 / sizes[1:] + 1 / sizes[:-1])).mean()
    # The cube root of an F ratio is close to normal (Wilson and Hilferty).
    error = math.sqrt(2 / 9 * (1 / (values - 1) + 1 / (rows - values)))
    least = (1 + STANDARD_ERRORS * error) ** 3
    is_rough = neighbours > max(least, LEAST_ROUGHNESS) * within and neighbours > LEAST_JUMP * between
    return _Bearing(float(1 - within / total), bool(between > least * within), bool(is_rough))


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A column whose values recur, on a sample of its rows."""

    name: str
    cells: Cells
    sample: Ints
    entities: float  # in the whole table
    bearing: _Bearing

    @property
    def is_named(self) -> bool:
        """A "number" may be that of a week or a page."""
        return named_like_id(self.name) and name_words(self.name)[-1] not in ("no", "nr", "number")

    @property
    def is_coded(self) -> bool:
        """Whether it is text, or numbers that are long or consecutive, unlike a few sizes of an engine."""
        values = np.unique(self.cells.values[self.rows])
        return bool(self.cells.kind == "category" or values[0] >= LONG_ID or np.median(np.diff(values)) == 1)

    @property
    def rows_each(self) -> float:
        return len(self.cells.values) / self.entities

    @property
    def has_few_rows(self) -> bool:
        return self.rows_each <= FEW_ROWS_EACH

    @property
    def is_many(self) -> bool:
        return self.entities >= MANY_ENTITIES

    @cached_property
    def rows(self) -> Ints:
        """Value by value, and then in the table's order."""
        return self.sample[np.lexsort((self.sample, self.cells.values[self.sample]))]

    @cached_property
    def codes(self) -> Ints:
        return _codes(self.cells.values[self.rows])

    @cached_property
    def repeats(self) -> Bools:
        """Whether each row after the first has the value of the one before it."""
        repeats: Bools = np.diff(self.codes) == 0
        return repeats

    @cached_property
    def mixed(self) -> Ints:
        """The rows of each value in a random order, since the table may be sorted by anything."""
        return self.rows[np.lexsort((generator().random(len(self.rows)), self.codes))]


def _candidate(name: str, cells: Cells, target: Cells, sample: Ints) -> _Candidate | None:
    if cells.kind == "date" or (cells.kind == "category" and len(cells.categories) < FEWEST_VALUES):
        return None
    if not is_whole(cells.values[sample[:GLANCE]]):
        return None
    rows = sample[~cells.take(sample).blank()]
    if len(rows) < len(sample) / 2 or not is_whole(cells.values[rows]):
        return None
    sizes = np.bincount(codes := _codes(cells.values[rows]))
    if len(sizes) < FEWEST_VALUES or sizes.max() > LARGEST_SHARE * len(sample):
        return None
    share = 1.0  # of the entities, that the rows hold
    if len(sample) == SAMPLED_ROWS and len(sizes) > len(rows) / 2:
        # Random rows seldom share one of so many values, so all the rows of some values are taken.
        share, rows = SAMPLED_ROWS / len(cells.values), _band(cells.values, np.unique(cells.values[rows]))
        rows = rows[~target.take(rows).blank()][:COMPARED_ROWS]
        sizes = np.bincount(codes := _codes(cells.values[rows]))
    if not FEWEST_VALUES <= len(sizes) <= (1 - LEAST_REPEATS) * len(rows):
        return None
    recurring = rows
    if sizes.min() == 1:  # a lone row shows nothing, and may lie in an amount's wild tail
        recurs = sizes[codes] > 1
        recurring, codes = rows[recurs], dense_codes(codes[recurs])
    return _Candidate(name, cells, rows, len(sizes) / share, _bearing(codes, target.take(recurring)))


def _codes(values: Array) -> Ints:
    """From 0 up, in the values' order. Whole numbers that lie close together need no sorting."""
    if values.dtype.kind == "i" and len(values) and int(values.max()) - int(values.min()) < len(values):
        return dense_codes(values.astype(np.intp) - values.min())
    return np.unique(values, return_inverse=True)[1]


def _judged(column: _Candidate, columns: Mapping[str, Cells], is_dated: bool) -> Entity:
    others = [cells for name, cells in columns.items() if name != column.name]
    signs = _Signs(column, others, _traits(column, others))
    if not (column.is_named or signs.has_one_outcome or signs.looks_the_part):
        return Entity(column.name, is_taken=False, is_in_doubt=False)
    is_taken = signs.are_enough(is_dated)
    is_settled = not column.bearing.is_real or (signs.has_one_outcome and column.has_few_rows and is_taken)
    return Entity(column.name, is_taken, signs.is_possible and not is_settled)


@dataclass(frozen=True, eq=False)
class _Signs:
    """That a candidate names an entity."""

    column: _Candidate
    others: list[Cells]
    traits: "_Traits"

    @property
    def is_label(self) -> bool:
        """Otherwise it is an amount, such as an age."""
        column, has_traits = self.column, self.traits.number > 0
        return column.cells.kind == "category" or column.is_named or has_traits or column.bearing.is_rough

    @property
    def has_one_outcome(self) -> bool:
        return self.is_label and self.column.bearing.likeness >= NEARLY_ALL

    @property
    def looks_the_part(self) -> bool:
        column = self.column
        return self.is_label and column.rows_each >= LEAST_ROWS_EACH and (column.is_many or column.is_coded)

    @cached_property
    def is_panel(self) -> bool:
        in_runs = comes_in_runs(self.column.cells.values[:COMPARED_ROWS])
        return in_runs and any(_counts_visits(cells, self.column) for cells in self.others)

    @property
    def is_clear(self) -> bool:
        column, traits = self.column, self.traits
        is_marked = (column.has_few_rows or column.is_many) and (column.is_named or traits.are_personal)
        return traits.identify or self.has_one_outcome or is_marked or self.is_panel

    @property
    def is_possible(self) -> bool:
        column = self.column
        is_hinted = column.entities >= FEWEST_ENTITIES and (self.traits.number > 0 or column.has_few_rows)
        return self.is_clear or column.is_many or column.is_named or is_hinted

    def are_enough(self, is_dated: bool) -> bool:
        """To split the rows by it."""
        column = self.column
        if not (self.others or column.is_named):  # the table only says what each value means
            return False
        if column.entities < FEWEST_ENTITIES:
            return self.traits.identify and self.has_one_outcome
        if is_dated:  # shops with many rows each are tested on later rows, which holds back any that are new
            return self.has_one_outcome or (self.is_clear and column.bearing.is_real and column.has_few_rows)
        # Many values that bear on the target are no sign, since a useful category has them too.
        return self.is_clear


class _Traits(NamedTuple):
    """Of the columns that differ between entities, and hardly ever within one."""

    number: int
    are_personal: bool  # they are more than the levels of a hierarchy, as a town and its county are
    identify: bool  # with the entity left out, a model could tell most entities apart by them


def _traits(column: _Candidate, others: list[Cells]) -> _Traits:
    repeats, entities = column.repeats, column.codes[-1] + 1
    firsts = np.flatnonzero(np.append(True, ~repeats))
    traits, steady, has_number = [], 0, False
    for cells in others[:MOST_TRAITS]:
        counts = np.bincount(codes := _codes(cells.values[column.mixed]))
        shares = counts / len(codes)
        # A column that is nearly always the same may be constant within entities by luck.
        if (1 - shares.max()) * np.count_nonzero(repeats) < FEWEST_VALUES:
            continue
        changes, change_by_chance = np.diff(codes) != 0, 1 - shares @ shares
        steps, by_chance = changes, change_by_chance
        if is_number := cells.kind != "category":
            ranks = np.cumsum(shares) - shares / 2
            steps, by_chance = np.square(np.diff(ranks.take(codes))), 2 * shares @ np.square(ranks - 0.5)
        if column.cells.kind == "number" and not column.is_named:
            is_function = len(counts) == entities and not is_number  # such as a code's label
            if is_function or steps[~repeats].mean() < LEAST_JUMP * by_chance:
                continue
        if changes[repeats].mean() < (1 - NEARLY_ALL) * change_by_chance:
            traits.append(codes[firsts])
            has_number |= is_number
        else:
            steady += is_number and steps[repeats].mean() < STEADY * by_chance
    if steady >= FEWEST_STEADY:
        return _Traits(len(traits) + steady, are_personal=True, identify=True)
    if not traits:
        return _Traits(0, are_personal=False, identify=False)
    kinds = np.unique(traits, axis=1).shape[1]
    are_personal = has_number or kinds > max(len(np.unique(each)) for each in traits)
    return _Traits(len(traits), are_personal, are_personal and kinds >= entities / 2)


def _counts_visits(cells: Cells, column: _Candidate) -> bool:
    """Whether a column rises within each entity, through values that the entities share."""
    if cells.kind == "category":
        return False
    values = cells.values[column.rows]
    rises = (values[1:] > values[:-1])[column.repeats].mean() >= NEARLY_ALL
    return bool(rises and len(np.unique(values)) <= FEW_ROWS_EACH)


def _ranks(values: Array) -> Floats:
    """From 0 to 1, with blanks last. Equal values share their mean rank."""
    counts = np.bincount(position := _codes(values))
    ranks: Floats = (np.cumsum(counts) - counts / 2)[position] / len(values)
    return ranks
