"""Bands of totals, each with a risk that never falls as the total rises."""

from dataclasses import dataclass

import numpy as np

from plainly.arrays import Floats

MOST_BANDS = 20  # more would rank hardly better
FEWEST_ROWS = 10
LEAST_AUC = 1e-4  # that a border between two bands must add
# In a band's risk, the regression's opinion counts as this share of the table's rows, up to a limit.
PRIOR_SHARE, MOST_PRIOR_ROWS = 0.25, 500.0
_LEAST_STEP = 1e-12  # in log odds


@dataclass(frozen=True)
class Band:
    least: float  # total
    rows: float
    found: float  # rows of the class
    expected: float  # by the regression
    is_flagged: bool
    prior: float  # the rows that the regression's opinion counts as

    @property
    def risk(self) -> float:
        return (self.found + self.prior * self.expected / self.rows) / (self.rows + self.prior)

    @property
    def figures(self) -> tuple[float, float, float]:
        return self.rows, self.risk, self.is_flagged

    def __add__(self, above: "Band") -> "Band":
        sums = self.rows + above.rows, self.found + above.found, self.expected + above.expected
        return Band(self.least, *sums, (self if self.rows > above.rows else above).is_flagged, self.prior)


def prior_rows(rows: float) -> float:
    return min(PRIOR_SHARE * rows, MOST_PRIOR_ROWS)


def merged(bands: list[Band], least_rows: float) -> list[Band]:
    """Joins neighbours where the order or the rows call for it, and then where least ranking is lost."""
    figures = np.array([band.figures for band in bands]).T
    while len(bands) > 1:
        rows, risks, flags = figures
        is_due = (np.diff(risks) <= 0) | (np.minimum(rows[1:], rows[:-1]) < least_rows)
        losses = rows[1:] * rows[:-1] * np.diff(risks)  # the pairs of rows that would no longer be told apart
        at = int(np.lexsort((losses, np.diff(flags) != 0, ~is_due))[0])
        is_idle = (
            losses[at] < LEAST_AUC * 2 * (rows @ risks) * (rows @ (1 - risks)) and flags[at] == flags[at + 1]
        )
        if len(bands) <= MOST_BANDS and not (is_due[at] or is_idle):
            break
        bands[at : at + 2] = [bands[at] + bands[at + 1]]
        figures = np.delete(figures, at + 1, axis=1)
        figures[:, at] = bands[at].figures
    return bands


def expected_risks(totals: Floats, rows: Floats, found: float, unit: float) -> Floats:
    """The logistic curve of this slope that expects as many rows of the class as there are.

    By bisection, since loading SciPy's solvers takes longer than learning from a small table.
    """
    odds, wanted = unit * totals, np.clip(found, 0.5, rows.sum() - 0.5)
    shift, step = 0.0, np.abs(odds).max() + 50
    while (step := step / 2) > _LEAST_STEP:
        shift += step if rows @ _logistic(odds + shift) < wanted else -step
    return _logistic(odds + shift)


def _logistic(log_odds: Floats) -> Floats:
    risks: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return risks
