"""What a scorecard's total means: an amount, each class's odds, or a band of risk."""

import math
from dataclasses import replace

import numpy as np

from plainly.arrays import Bools, Floats
from plainly.data.sampling import strided
from plainly.data.table import Dataset
from plainly.learners.additive.bands import FEWEST_ROWS, Band, expected_risks, merged, prior_rows
from plainly.learners.additive.points import multiple
from plainly.learners.common.answers import FACTOR_DIGITS, short, short_factor, tamed, tamed_target
from plainly.learners.common.goal import are_tallies, cheapest_answers, cost_matrix, positive_code
from plainly.learners.common.options import USUAL_DOUBLING, ScorecardOptions
from plainly.learners.distil.demand import Demand
from plainly.model.neighbors import as_costs
from plainly.model.outcomes import Outcome, short_probabilities
from plainly.model.scorecard import LenderScale, Scorecard
from plainly.model.sums import Addend

USUAL_UNIT = 0.1  # of log odds in a point, where no line was fitted
FINEST_BASE = 1e-6  # of a point: the last digit of a base amount, where the lines leave no error
BASE_ROWS, BASE_STEPS, COST_DECIMALS = 24_000, 20, 4  # for more than two classes
TINY_ODDS = 1e-100  # keeps the base finite of a class that the lines rule out on every row
EXACT_DIGITS = 13
USUAL_SCORE, USUAL_ODDS = 600, 50  # where the user gives only some of a lender's scale


def with_factors(card: Scorecard, data: Dataset, keeps_lines: bool) -> Scorecard:
    """From points that are logarithms. The base makes the answers add up to the amounts."""

    def factor(item: Addend) -> Addend:
        exact = math.exp(item.points[0])
        return replace(
            item, points=(float(f"{exact:.{EXACT_DIGITS}g}") if item.fixed else short_factor(exact),)
        )

    items = tuple(
        item
        for item in map(factor, card.items)
        if item.points != (1.0,) or item.fixed or item.is_bin or keeps_lines
    )
    card = replace(card, base=(1.0,), items=items, multiplies=True).trimmed()
    y = tamed_target(data)
    mean = np.average(y / y.max(), weights=data.weights) * y.max() if y.any() else FINEST_BASE
    base = float(
        f"{mean / np.average(card.totals(data.table)[0], weights=data.weights):.{FACTOR_DIGITS + 1}g}"
    )
    return replace(card, base=(base,), results=(Outcome(base),))


def with_base_amount(card: Scorecard, data: Dataset, unit: float | None) -> Scorecard:
    """The base at which the errors cancel, as round as the points unless that would show as a bias."""
    y = tamed(data.y)
    errors = y - card.totals(data.table)[0]
    base = float(errors[0] + np.average(errors - errors[0], weights=data.weights))
    if card.items and unit:
        doubt = max(2 * _deviation(errors) / math.sqrt(data.rows), FINEST_BASE * unit)
        step = min(unit, 10.0 ** math.floor(math.log10(doubt)))
        base = multiple(round(base / step), step)
    else:
        base = short(base, _deviation(y) / math.sqrt(data.rows))
    lowest = base + sum(min(0, *(item.points[0] for item in term.addends)) for term in card.sums.terms)
    floor = 0.0 if lowest < 0 <= data.y.min() else None
    return replace(card, base=(base,), results=(Outcome(base),), floor=floor)


def _deviation(values: Floats) -> float:
    scale = 2.0 ** (math.frexp(np.abs(values).max())[1] - 1)  # keeps squares finite, and changes no digit
    return float((values / scale).std()) * scale


def with_class_bases(
    card: Scorecard, data: Dataset, options: ScorecardOptions, unit: float | None
) -> Scorecard:
    """Each class starts from the points at which its chances add up to its rows."""
    unit = unit if card.items and unit else USUAL_UNIT
    doubling = float(f"{math.log(2) / unit:.2g}")
    unit = math.log(2) / doubling
    few = data.take(np.arange(data.rows)[strided(data.rows, BASE_ROWS)])
    wanted, totals = data.class_weights() / data.weights.sum() + 1e-9, unit * card.totals(few.table)
    factors, odds = wanted, np.exp(totals - totals.max(axis=0)) + TINY_ODDS
    for _ in range(BASE_STEPS):
        factors = wanted / (odds @ (few.weights / few.weights.sum() / (factors @ odds)))
    base = np.log(factors)
    return replace(
        card,
        base=tuple(((base - base.min()) / unit).round().tolist()),
        results=tuple(map(Outcome, data.classes)),
        doubling=doubling,
        costs=as_costs(cost_matrix(data, options).round(COST_DECIMALS)),
    )


def with_bands(
    card: Scorecard,
    data: Dataset,
    options: ScorecardOptions,
    unit: float | None,
    rising: int,
    costs: Floats,
    demand: Demand | None = None,
) -> Scorecard:
    """`rising` is the class whose risk rises with the total."""
    if len(data.classes) == 1:
        return replace(card, results=(Outcome(data.classes[0]),))
    unit = options.unit or unit or USUAL_UNIT

    def by_class(risks: Floats) -> Floats:
        return np.column_stack((1 - risks, risks) if rising else (risks, 1 - risks))

    def flagged(chances: Floats) -> Bools:
        """For groups of rising totals, whether each answers with the rising class."""
        if not demand:
            return np.asarray(cheapest_answers(chances, costs) == rising)
        way = 1 if demand.code == rising else -1
        cutoff = demand.cutoff(way * group.astype(np.float64), data)
        return np.asarray((way * np.arange(len(chances)) >= cutoff) == (way > 0))

    totals, group = np.unique(card.totals(data.table)[0], return_inverse=True)
    counts = data.counts_by(group, len(totals))
    if not are_tallies(data.weights):
        counts = counts * (data.rows / data.weights.sum())
    rows, found = counts.sum(axis=1), counts[:, rising]
    risks = expected_risks(totals, rows, found.sum(), unit)
    figures = zip(totals, rows, found, rows * risks, flagged(by_class(risks)), strict=True)
    bands = [Band(*each, prior_rows(rows.sum())) for each in figures]
    bands = merged(bands, max(options.min_rows, min(FEWEST_ROWS, data.rows / FEWEST_ROWS)))
    cuts = np.array([band.least for band in bands[1:]])
    group = np.searchsorted(cuts, totals, "right")[group]  # from here on, a row's group is its band
    printed = [short_probabilities(each) for each in by_class(np.array([b.risk for b in bands])).tolist()]
    results = tuple(
        Outcome(data.classes[rising if is_flagged else 1 - rising], probabilities=chances)
        for is_flagged, chances in zip(flagged(np.array(printed)), printed, strict=True)
    )
    card = replace(card, scale=_scale(options))
    base = _lenders_base(totals, risks, unit, card.scale) if card.scale else 0.0
    positive = None if (code := positive_code(data, options)) is None else data.classes[code]
    return replace(card, base=(base,), cuts=tuple((base + cuts).tolist()), results=results, positive=positive)


def _scale(options: ScorecardOptions) -> LenderScale | None:
    score = USUAL_SCORE if options.base_score is None else options.base_score
    figures = score, options.base_odds or USUAL_ODDS, options.doubling or USUAL_DOUBLING
    return LenderScale(*map(float, figures)) if options.is_scaled else None


def _lenders_base(totals: Floats, risks: Floats, unit: float, scale: LenderScale) -> float:
    """What puts the base score at the base odds."""
    middle = int(np.abs(risks - 0.5).argmin())
    odds = risks[middle] / (1 - risks[middle])
    return float(round(scale.score + math.log(odds / scale.odds) / unit - totals[middle]))
