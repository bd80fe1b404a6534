"""A smooth additive model of binned features: the teacher's ridge regression."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from plainly.arrays import Bytes, Floats, Ints
from plainly.learners.distil.loss import mean_of
from plainly.learners.distil.regression import Regression, RidgeFit
from plainly.learners.distil.training import Subsample, Training
from plainly.search.scan import BINS, BLANK, NOMINAL

KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # where a number may step away from its trend
# What a step and a category are expected to weigh, where a standard deviation of a trend weighs 1.
STEP_SCALE, CATEGORY_SCALE = 0.6, 1.5
MOST_TERMS = 300  # past this, the rarest categories have none
USUAL_RIDGE, PRIOR_TERMS = 15.0, 2.0  # what the ridges are drawn toward, as if by so many terms
TUNINGS = 3
LEAST_FREEDOM = 0.05  # of a row's score, where it all but fits itself


@dataclass(frozen=True)
class Basis:
    """Terms, each a function of one feature's bin."""

    features: Ints
    values: Floats  # terms x bins

    def terms(self, bins: Bytes) -> Floats:
        """After an intercept."""
        terms, columns = np.ones((1 + len(self.features), len(bins))), np.ascontiguousarray(bins.T)
        for term, values, feature in zip(terms[1:], self.values, self.features, strict=True):
            values.take(columns[feature], out=term, mode="clip")
        return terms


def bin_shares(bins: Bytes) -> Floats:
    """By feature and bin."""
    shares = np.array([np.bincount(column, minlength=BINS) for column in bins.T]).reshape(-1, BINS)
    return shares / len(bins)


def mid_ranks(shares: Floats) -> Floats:
    """By feature and bin, from 0 to 1 among the known values. A blank is in the middle."""
    known = shares * (np.arange(BINS) < BLANK)
    ranks: Floats = (known.cumsum(axis=1) - known / 2) / np.maximum(known.sum(axis=1, keepdims=True), 1e-9)
    ranks[:, BLANK] = 0.5
    return ranks


@cache
def _normal_scores() -> tuple[Floats, Floats]:
    scores = np.linspace(-2.5, 2.5, 51)
    return np.array(list(map(NormalDist().cdf, scores))), scores


def basis_of(training: Training, bins: Bytes, with_steps: bool = True) -> Basis:
    """A trend in the rank of each number, with a few steps; and a term for each category and for blanks."""
    shares, is_known = bin_shares(bins), np.arange(BINS) < BLANK
    ranks, is_flat = mid_ranks(shares), (training.kinds == NOMINAL) | (training.widths <= 2)
    ordered = np.flatnonzero(~is_flat)
    is_named = (is_flat[:, None] | ~is_known) & (shares > 0)
    flat, named = np.nonzero(is_named)
    # Of two values, one says all.
    is_pair = is_named.sum(axis=1)[flat] == 2
    kept = ~(is_pair & (named == is_named.argmax(axis=1)[flat]))
    scales = CATEGORY_SCALE * np.sqrt(1 + is_pair[kept])
    features = [flat[kept], ordered]
    values = [np.eye(BINS)[named[kept]] * scales[:, None], np.interp(ranks[ordered], *_normal_scores())]
    stepped = ordered[training.widths[ordered] > 3]
    # Halfway between equally full and equally many bins, so that a crowded value does not take every knot.
    places = (ranks[stepped] + (np.arange(BINS) + 0.5) / training.widths[stepped, None]) / 2
    for knot in KNOTS if with_steps else ():
        features.append(stepped)
        values.append(STEP_SCALE * ((places > knot) & is_known))
    feature, value = np.concatenate(features), np.vstack(values)
    value -= np.einsum("tb,tb->t", value, shares[feature])[:, None]
    variances = np.einsum("tb,tb->t", value**2, shares[feature])
    widest = np.argsort(-variances, kind="stable")[: min(MOST_TERMS, np.count_nonzero(variances > 1e-9))]
    return Basis(feature[widest], (value / np.sqrt(training.overstatement[feature, None]))[widest])


def regression_of(training: Training, sample: Subsample) -> Regression:
    loss, truth = training.loss, training.loss.truth(sample.y)
    dispersion = loss.dispersion(truth, mean_of(truth, sample.weights), sample.weights)
    return Regression(loss, truth, sample.weights / dispersion)


def ridge_fit(regression: Regression, terms: Floats) -> RidgeFit:
    """Each term's ridge is set by the evidence (MacKay, 1992), and drawn toward that of all terms."""
    usual = USUAL_RIDGE / regression.loss.score_unit**2 / len(regression.truth)
    ridges = np.full(len(terms) - 1, usual)
    fit = regression.fitted(terms, ridges, steps=1)
    for _ in range(TUNINGS):
        determined = 1 - ridges * np.linalg.inv(fit.curvature).diagonal()[1:]
        squares = (fit.coefficients[1:] ** 2).mean(axis=1)
        common = (determined.sum() + PRIOR_TERMS) / (squares.sum() + PRIOR_TERMS / usual)
        ridges = (determined + PRIOR_TERMS) / (squares + PRIOR_TERMS / common)
        fit = regression.improved(fit.with_ridges(ridges), steps=1)
    return fit


def left_out_scores(regression: Regression, fit: RidgeFit) -> Floats:
    """Each row's scores as if it had not been fitted, by one Newton step."""
    gradient, hessians = regression.derivatives(fit.means)
    spread = np.einsum("tr,tr->r", fit.terms, np.linalg.inv(fit.curvature) @ fit.terms)
    freedom = np.maximum(1 - spread * hessians.mean(axis=0), LEAST_FREEDOM)
    steps = gradient / np.maximum(fit.scales, 1)[:, None] * spread / freedom
    scores: Floats = fit.coefficients.T @ fit.terms - steps
    return scores
