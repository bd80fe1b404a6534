"""Which lines a scorecard adds up: a stepwise search.

One pass over the rows gives a quadratic model of the loss in every test at once. From it follow, in closed
form, the gain of adding each test given the lines already there, of dropping each line, and of each swap of a
line for a test. The best few moves are then tried in full.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from plainly.arrays import Bools, Floats, Ints
from plainly.learners.common.deadline import Deadline
from plainly.learners.distil.loss import mean_of
from plainly.learners.distil.objective import Objective, SearchRows
from plainly.learners.distil.penalty import FOR_AMOUNTS, FOR_POINTS, Penalty
from plainly.learners.distil.regression import Regression, RidgeFit
from plainly.search.scan import BINS, BLANK, BLANK_BIT, DERIVED, NOMINAL
from plainly.search.score_tests import sum_tests, tally

Test = tuple[int, int]  # a feature, and the mask of its bins that pass
Line = tuple[Test, ...]  # joined by `and`

RIDGE = 1.0  # so that a line which parts the classes cleanly has finite points
JOINT_CHARGE = 1.0  # in prices of a condition: more for a line of two tests, which was picked from many more
DEFINITION_CHARGE = 0.5  # likewise, for each unit of a derived column's size
LEAST_GAIN = 0.1  # of a move, likewise. A swap needs it for each output, since each adds to its luck
CLEAR_GAIN = 0.5  # likewise, of a test that is added without weighing other moves
RUN_SHARE = 0.5  # of the lines so far: how many more are added before the quadratic model is out of date
OVERSHOOT = 1.0  # of the cap on size. It is shared among the outputs, since a line for many is seldom outdone
TRIED, MOST_STEPS = 3, 300


class Card(NamedTuple):
    lines: tuple[Line, ...]
    fit: RidgeFit  # whose terms are the lines, after the base


class _Move(NamedTuple):
    gain: float  # expected, net of prices
    lines: list[Line]


class _Quadratic(NamedTuple):
    """The loss near a fit. Derivatives are the Hessian, and then the negative gradient of each output."""

    derivatives: Floats  # by row
    sums: Floats  # derivatives x tests
    totals: Floats  # of each derivative
    overlaps: Floats  # lines x tests: the Hessian of the rows that pass both
    weights: Floats  # lines x outputs
    inverse: Floats  # of the lines' curvature
    echoes: Floats  # lines x tests: how far each line stands in for each test
    curvatures: Floats  # of each test, less what the lines stand in for
    repeats: Bools  # the tests that part the rows as some line does, and would gain only by dodging the ridge


@dataclass(frozen=True)
class CardSearch:
    chains: ClassVar[int] = 1

    objective: Objective
    max_size: float
    min_rows: int
    max_tests: int  # in a line
    start: Sequence[Line] = ()
    fixed: Sequence[Line] = ()

    @property
    def penalty(self) -> Penalty:
        return FOR_POINTS if self.objective.training.data.classes else FOR_AMOUNTS

    def improve(
        self,
        start: Card | None,
        rows: SearchRows,
        prices: Floats,
        seed: Sequence[int],
        deadline: Deadline,
        final: bool,
    ) -> tuple[float, Card]:
        """Under a cap it overshoots and then drops lines, since the first need not go best together."""
        loss = self.objective.training.loss
        near = start.fit.means if start and start.fit.means.shape == rows.means.shape else None
        constant = mean_of(rows.means, rows.weights)
        dispersion = loss.dispersion(
            rows.truth, (constant if near is None else near)[:, : rows.real], rows.own_weights
        )
        # The ridge shrinks as the errors do, so that an exact pattern keeps its exact amounts.
        selection = _Selection(
            self, rows, Regression(loss, rows.means, rows.weights / dispersion), prices / dispersion
        )
        card = selection.in_direction(selection.fitted(start.lines if start else self.start, start))
        card = selection.climbed(card, int((1 + OVERSHOOT / len(rows.means)) * self.max_size), deadline)
        while self.size(card) > self.max_size and {*card.lines} - {*self.fixed}:
            card = selection.without_weakest(card)
            card = selection.climbed(card, max(self.max_size, self.size(card)), deadline)
        return card.fit.loss, card

    def means(self, draft: Card, rows: SearchRows) -> Floats:
        return draft.fit.means

    def size(self, draft: Card) -> int:
        return self.size_of(draft.lines)

    def size_of(self, lines: Sequence[Line]) -> int:
        features = self.objective.training.features
        return sum(features[feature].size for line in lines for feature, _ in line) + self.definitions_size(
            lines
        )

    def definitions_size(self, lines: Sequence[Line]) -> int:
        used = {feature for line in lines for feature, _ in line}
        return sum(size for size, readers in self._definitions if readers & used)

    def new_definitions(self, lines: Sequence[Line]) -> Ints:
        """By feature, the size that its derived columns would add to these lines."""
        used = {feature for line in lines for feature, _ in line}
        sizes = np.zeros(len(self.objective.training.features), np.int64)
        for size, readers in self._definitions:
            sizes[list(readers)] += 0 if readers & used else size
        return sizes

    @cached_property
    def _definitions(self) -> list[tuple[int, set[int]]]:
        """The size of each derived column, and the features that read it."""
        features, columns = self.objective.training.features, self.objective.training.data.table.columns
        return [
            (
                each.derivation.size,
                {at for at, feature in enumerate(features) if each.name in feature.columns},
            )
            for each in columns
            if each.derivation
        ]

    @cached_property
    def directions(self) -> Ints:
        training = self.objective.training
        return training.directions if len(training.directions) else np.zeros(len(training.features), np.int64)

    def way(self, line: Line) -> int:
        """The sign that a line's weight must have, or 0."""
        cuts = ((f, mask) for f, mask in line if mask not in (BLANK_BIT, ~BLANK_BIT))
        return sum(int(self.directions[f]) * (-1 if mask & 1 else 1) for f, mask in cuts)


@dataclass(frozen=True)
class _Selection:
    """One search, on some rows at some prices."""

    search: CardSearch
    rows: SearchRows
    regression: Regression
    prices: Floats  # by feature, in nats

    @property
    def _ridge(self) -> float:
        return RIDGE / self.regression.loss.score_unit**2

    def fitted(self, lines: Sequence[Line], near: Card | None = None) -> Card:
        """From the weights of those lines that another card has."""
        places = {line: at for at, line in enumerate([(), *near.lines])} if near else {}
        terms = np.empty((1 + len(lines), len(self.rows.bins)))
        start = np.zeros((1 + len(lines), len(self.rows.means)))
        for at, line in enumerate([(), *lines]):
            if near and line in places:
                start[at] = near.fit.coefficients[places[line]]
                if near.fit.terms.shape[1] == terms.shape[1]:
                    terms[at] = near.fit.terms[places[line]]
                    continue
            terms[at] = self._passing(line)
        return Card(tuple(lines), self.regression.fitted(terms, self._ridge, start if near else None))

    def _passing(self, line: Line) -> Bools:
        passing = np.ones(len(self.rows.bins), np.bool_)
        for feature, mask in line:
            passing &= (mask >> np.arange(BINS) & 1 > 0).take(self.rows.bins[:, feature])
        return passing

    def without_weakest(self, card: Card) -> Card:
        losses = ((card.fit.coefficients**2).sum(axis=1) / np.linalg.inv(card.fit.curvature).diagonal())[1:]
        whole = self._price(card.lines)
        worth = {
            line: loss / (whole - self._price([other for other in card.lines if other != line]))
            for line, loss in zip(card.lines, losses, strict=True)
        }
        weakest = min((line for line in card.lines if line not in self.search.fixed), key=worth.__getitem__)
        return self.in_direction(self.fitted([line for line in card.lines if line != weakest], card))

    def climbed(self, card: Card, cap: float, deadline: Deadline) -> Card:
        for _ in range(MOST_STEPS if len(self._tests[0]) else 0):
            if deadline.passed:
                break
            bar = card.fit.loss + self._price(card.lines) - LEAST_GAIN * self.prices.min()
            trials = (self.in_direction(self.fitted(move.lines, card)) for move in self._moves(card, cap))
            better = next(
                (trial for trial in trials if trial.fit.loss + self._price(trial.lines) < bar), None
            )
            if better is None:
                break
            card = better
        return card

    def _price(self, lines: Sequence[Line]) -> float:
        tests = self.prices[[feature for line in lines for feature, _ in line]].sum()
        more = JOINT_CHARGE * sum(len(line) > 1 for line in lines)
        return float(
            tests + self.prices.min() * (more + DEFINITION_CHARGE * self.search.definitions_size(lines))
        )

    def in_direction(self, card: Card) -> Card:
        """Without the lines that go against a monotone column."""
        while self.search.directions.any():
            ways = [self.search.way(line) * (line not in self.search.fixed) for line in card.lines]
            if not ((pulls := card.fit.coefficients[1:, 0] * ways) < 0).any():
                break
            card = self.fitted([line for at, line in enumerate(card.lines) if at != pulls.argmin()], card)
        return card

    @cached_property
    def _tests(self) -> tuple[Ints, Ints]:
        """The features and masks of all tests with enough rows on each side. Their opposites add nothing."""
        rows, tests = self.rows, []
        counts = self._tallied(np.arange(len(rows.bins)) < rows.real, np.ones((1, len(rows.bins))))
        for f, feature in enumerate(self.search.objective.training.features):
            has_blanks = bool(counts[0, f, BLANK])
            if feature.kind == NOMINAL:
                masks = [1 << b for b in range(feature.width)]
            else:
                masks = [(2 << b) - 1 for b in range(feature.width - 1)]
                masks += [mask | BLANK_BIT for mask in masks if has_blanks]
            tests += [(f, mask) for mask in masks + [BLANK_BIT] * (has_blanks and feature.kind != DERIVED)]
        features, all_masks = np.array(tests, np.int64).reshape(-1, 2).T.copy()
        passing = _summed(counts, features, all_masks)[0]
        least = max(1, self.search.min_rows * rows.density * rows.real / len(rows.bins))
        kept = np.minimum(passing, rows.real - passing) >= least - 1e-9
        return features[kept], all_masks[kept]

    def _test(self, at: int) -> Test:
        return int(self._tests[0][at]), int(self._tests[1][at])

    def _tallied(self, inside: Bools, derivatives: Floats) -> Floats:
        histograms = np.zeros((len(derivatives), self.rows.bins.shape[1], BINS))
        tally(self.rows.bins, inside, derivatives, histograms)
        return histograms

    def _sums(self, inside: Bools, derivatives: Floats, whole: Floats | None = None) -> Floats:
        """By derivative and test, over these rows. Given the `whole` sums, the fewer rows are read."""
        if whole is not None and 2 * np.count_nonzero(inside) > len(inside):
            return whole - self._sums(~inside, derivatives)
        return _summed(self._tallied(inside, derivatives), *self._tests)

    def _quadratic(self, fit: RidgeFit) -> _Quadratic:
        gradient, hessians = self.regression.derivatives(fit.means)
        hessian = hessians.mean(axis=0)
        scales = np.sqrt(hessians.sum(axis=1) / hessian.sum())
        if len(scales) > 1:  # what one class gains the others lose, so each gain would count more than once
            scales *= np.sqrt(len(scales) / (len(scales) - 1))
        derivatives, inside = np.vstack((hessian, gradient / scales[:, None])), fit.terms > 0
        sums, inverse = self._sums(inside[0], derivatives), np.linalg.inv(fit.curvature).astype(np.float64)
        overlaps = np.vstack([self._sums(line, derivatives[:1], sums[:1]) for line in inside])
        echoes, totals, weights = inverse @ overlaps, derivatives.sum(axis=1), fit.coefficients * scales
        curvatures = np.maximum(sums[0] - (overlaps * echoes).sum(axis=0), 0) + self._ridge
        differing = (fit.terms @ hessian)[:, None] + sums[0] - 2 * overlaps
        repeats = (np.minimum(differing, totals[0] - differing) < 1e-9 * totals[0]).any(axis=0)
        return _Quadratic(derivatives, sums, totals, overlaps, weights, inverse, echoes, curvatures, repeats)

    def _moves(self, card: Card, cap: float) -> Iterator[_Move]:
        """The likeliest first. The others are worked out only once no new test gains much."""
        loss = self._quadratic(card.fit)
        added = list(self._additions(card.lines, loss, cap))
        if added and added[0].gain > CLEAR_GAIN * self.prices.max():
            yield added.pop()
        moves = (*added[:1], *self._edits(card, loss, cap - self.search.size_of(card.lines)))
        others = (move for move in moves if self.search.size_of(move.lines) <= cap)
        yield from sorted(others, key=lambda move: -move.gain)[:TRIED]

    @cached_property
    def _ways(self) -> Ints:
        """The sign that each test's weight must not have, since each passes the low bins."""
        features, masks = self._tests
        return np.asarray(self.search.directions[features] * (masks != BLANK_BIT))

    def _asking(self, lines: Sequence[Line], loss: _Quadratic) -> tuple[Floats, Ints]:
        """By test, its price beside these lines, and the size of the derived columns that it would add."""
        features = self._tests[0]
        defining = self.search.new_definitions(lines)[features]
        prices = self.prices[features] + DEFINITION_CHARGE * self.prices.min() * defining
        return np.where(loss.repeats, np.inf, prices), defining

    def _additions(self, lines: Sequence[Line], loss: _Quadratic, cap: float) -> Iterator[_Move]:
        """Forward selection in the quadratic model, while the gains are clear. Each move extends the last."""
        pull, curvatures, earlier = loss.sums[1:], loss.curvatures, np.zeros((0, len(loss.curvatures)))
        most = len(lines) * (1 + RUN_SHARE)
        while True:
            prices, defining = self._asking(lines, loss)
            is_open = (self._ways * pull[0] <= 0) & (cap - self.search.size_of(lines) > defining)
            net = np.einsum("kt,kt->t", pull, pull) / curvatures / 2 * is_open - prices
            at = int(net.argmax())
            if net[at] <= (CLEAR_GAIN * self.prices.max() if len(earlier) else 0):
                return
            lines = [*lines, (self._test(at),)]
            yield _Move(net[at], lines)
            if len(lines) + 1 > most:
                return
            shared = self._sums(self._passing(lines[-1]), loss.derivatives[:1], loss.sums[:1])[0]
            shared -= loss.overlaps[:, at] @ loss.echoes + earlier[:, at] @ earlier
            shared[at] = curvatures[at]
            earlier = np.vstack((earlier, shared / np.sqrt(curvatures[at])))
            pull = pull - np.outer(pull[:, at], shared / curvatures[at])
            curvatures = np.maximum(curvatures - earlier[-1] ** 2, self._ridge)

    def _edits(self, card: Card, loss: _Quadratic, room: float) -> Iterator[_Move]:
        """Of each line: to drop it, to swap it for a test, and to join it with one."""
        lines, (prices, _) = list(card.lines), self._asking(card.lines, loss)
        pull, least = loss.sums[1:], LEAST_GAIN * self.prices.min() * len(loss.sums[1:])
        squares, along = np.einsum("kt,kt->t", pull, pull), loss.weights @ pull
        price = self._price(lines)
        for j, line in enumerate(lines, 1):
            if line in self.search.fixed:
                continue
            others, variance = [*lines[: j - 1], *lines[j:]], loss.inverse[j, j]
            worth, echo = (loss.weights[j] ** 2).sum(), loss.echoes[j] / variance
            dropping = price - self._price(others) - worth / variance / 2
            if dropping > 0:
                yield _Move(dropping, others)
            freed = squares + echo * (2 * along[j] + echo * worth)  # the squared pull, without this line
            net = dropping - prices + freed / (loss.curvatures + echo * loss.echoes[j]) / 2
            is_open = self._ways * (pull[0] + loss.weights[j, 0] * echo) <= 0
            for at in _best(np.where(is_open, net - least, 0)):
                yield _Move(net[at], [*others, (self._test(at),)])
            may_join = len(line) == 1 and not self.search.directions[line[0][0]]
            if may_join and min(room, self.search.max_tests) >= 2:
                for gain, joint in self._joints(loss, card.fit.terms[j] > 0, line[0]):
                    net_gain = gain + price - self._price([*lines, joint])
                    if joint not in lines and net_gain > 0:
                        yield _Move(net_gain, [*lines, joint])

    def _joints(self, loss: _Quadratic, inside: Bools, test: Test) -> Iterator[tuple[float, Line]]:
        """On each side of a line, the test of another column that best parts the rows there."""
        features, ridge = self._tests[0], self._ridge
        own, totals = self._sums(inside, loss.derivatives, loss.sums), loss.derivatives @ inside
        sides = (test, own, totals), (opposite(test), loss.sums - own, loss.totals - totals)
        for first, sums, total in sides:
            passing, failing = np.maximum(sums[0], 0), np.maximum(total[0] - sums[0], 0)
            centred = sums[1:] - np.outer(total[1:] / (total[0] + ridge), passing)
            gains = (centred**2).sum(axis=0) * (1 / (passing + ridge) + 1 / (failing + ridge)) / 2
            for at in _best(gains * ((self.search.directions[features] == 0) & (features != test[0]))):
                second = self._test(at) if passing[at] < failing[at] else opposite(self._test(at))
                yield gains[at], (first, second)


def opposite(test: Test) -> Test:
    return test[0], ~test[1]


def _summed(histograms: Floats, features: Ints, masks: Ints) -> Floats:
    sums = np.empty((len(histograms), len(masks)))
    sum_tests(histograms, features, masks, sums)
    return sums


def _best(gains: Floats) -> list[int]:
    """Where the greatest gain is, if there is any."""
    return [int(gains.argmax())] if gains.max() > 0 else []
