"""Sums of points, and their arithmetic. A model that adds up points has them in its outline."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from plainly.arrays import Floats
from plainly.data.table import Table
from plainly.model.conditions import Conditions, Member, all_hold, size_of

Exact = int | Fraction
Amount = TypeVar("Amount", Floats, Exact)


def exact(points: float) -> Exact:
    """As on paper, where 0.1 and 0.2 make 0.3."""
    return int(points) if float(points).is_integer() else Fraction(repr(float(points)))


def on_paper(totals: Floats) -> Floats:
    """Without the noise of adding binary fractions, as in 0.1 + 0.2."""
    distinct, of_row = np.unique(totals, return_inverse=True)
    return np.array([float(f"{total:.13g}") for total in distinct.tolist()])[of_row]


@dataclass(frozen=True)
class Addend:
    conditions: Conditions
    points: tuple[float, ...]  # for each total, if all the conditions hold
    fixed: bool = False  # learning that starts from this model must keep the line
    is_bin: bool = False  # its conditions test one column, and no row fits another of that column's bins
    # Of a bin's training rows: the weight of each class, or for a number the weight and the mean.
    counts: tuple[float, ...] | None = None
    reason: str | None = None  # the user's code or sentence, for a row that this holds back


class SumTerm(NamedTuple):
    """A column's block of bins, or else one line, which has no column."""

    column: str | None
    addends: tuple[Addend, ...]

    @property
    def size(self) -> int:
        if self.column is None:
            return size_of(self.addends[0].conditions)
        tests = (each.conditions[0] for each in self.addends)
        return sum(test.size if type(test) is Member and not test.negated else 1 for test in tests) - 1


def terms_of(addends: Iterable[Addend]) -> list[SumTerm]:
    terms: list[SumTerm] = []
    for addend in addends:
        column = addend.conditions[0].column if addend.is_bin else None
        earlier = terms.pop().addends if column is not None and terms and terms[-1].column == column else ()
        terms.append(SumTerm(column, (*earlier, addend)))
    return terms


def named_values(bins: Iterable[Addend]) -> list[Any]:
    """Those that these bins take by name."""
    tests = (each.conditions[0] for each in bins)
    return [value for test in tests if isinstance(test, Member) and not test.negated for value in test.values]


@dataclass(frozen=True)
class Sums:
    """Totals, which start at their bases and take the addends from the top down.

    One total falls in a band, which is the position of an outcome; for a numeric target it is the answer.
    Several give the odds of the classes, and the first of the likeliest, or of the cheapest, wins.
    The total of a number may be a product, whose base and points are positive factors.
    """

    bases: tuple[float, ...]
    addends: tuple[Addend, ...]
    cuts: tuple[float, ...] = ()  # the least total of each band but the first, rising
    doubling: float | None = None  # with a total for each class, the points that double a class's odds
    costs: tuple[tuple[float, ...], ...] | None = None  # by true class, and then by answer
    multiplies: bool = False
    floor: float | None = None  # the least answer of a number's total that adds
    is_hazard: bool = False  # the product is a cumulative hazard, so the answer is 1 - exp(-product)

    @property
    def terms(self) -> list[SumTerm]:
        return terms_of(self.addends)

    @property
    def neutral(self) -> float:
        """The points that change nothing, which a row gets from a line that does not hold."""
        return 1.0 if self.multiplies else 0.0

    @property
    def step_name(self) -> str:
        return "factor" if self.multiplies else "points"

    @property
    def total_name(self) -> str:
        return "product" if self.multiplies else "total"

    def combined(self, totals: Amount, points: Amount) -> Amount:
        return totals * points if self.multiplies else totals + points

    def effects(self, points: ArrayLike) -> Floats:
        """On a scale where points add up and zero changes nothing: the logarithms of factors."""
        effects = np.asarray(points, dtype=np.float64)
        return np.log(effects) if self.multiplies else effects

    def floored(self, totals: Floats) -> Floats:
        """The answers that these totals give."""
        if self.is_hazard:
            return -np.expm1(-totals)
        return totals if self.floor is None else np.maximum(totals, self.floor)

    def of_total(self, at: int) -> list[tuple[Conditions, float]]:
        """The addends that change one total, with their points."""
        return [
            (each.conditions, each.points[at]) for each in self.addends if each.points[at] != self.neutral
        ]

    def totals(self, table: Table) -> Floats:
        """Totals by rows, before any floor. The lines are taken from the top down."""
        totals = np.repeat(np.array(self.bases)[:, None], table.rows, axis=1)
        for addend in self.addends:
            holds = all_hold(addend.conditions, table).view(np.uint8)
            for total, points in zip(totals, addend.points, strict=True):
                if points != self.neutral:  # taking by a mask spares a branch for each row
                    total[:] = self.combined(total, np.array([self.neutral, points]).take(holds))
        return totals

    def amounts(self, table: Table) -> Floats:
        """Each row's answer."""
        return self.floored(self.unfloored(table))

    def unfloored(self, table: Table) -> Floats:
        """Each row's first total, as on paper. A sum has no more decimals than the points have."""
        distinct, firsts, of_row = np.unique(self.totals(table)[0], return_index=True, return_inverse=True)
        if self.multiplies:
            return on_paper(self._products(table.take(firsts)))[of_row]
        points = (self.bases[0], *(each.points[0] for each in self.addends))
        decimals = max(-int(Decimal(repr(float(each))).as_tuple().exponent) for each in points)
        return np.array([round(total, decimals) + 0.0 for total in distinct.tolist()])[of_row]

    def _products(self, table: Table) -> Floats:
        """In whole numbers, so that the order of the lines cannot tip the rounding of the last digit."""
        ratios = np.tile(np.array(exact(self.bases[0]).as_integer_ratio(), object), (table.rows, 1))
        for addend in self.addends:
            factor = np.array(exact(addend.points[0]).as_integer_ratio(), object)
            ratios[all_hold(addend.conditions, table)] *= factor
        return np.asarray(ratios[:, 0] / ratios[:, 1], dtype=np.float64)

    def chances(self, totals: Floats) -> Floats:
        """Rows by classes."""
        totals = totals.T
        odds = np.exp((totals - totals.max(axis=1, keepdims=True)) * math.log(2) / (self.doubling or 1))
        chances: Floats = odds / odds.sum(axis=1, keepdims=True)
        return chances
