"""A ridge regression under any loss, by Newton's method."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from plainly.arrays import Floats
from plainly.learners.distil.loss import Loss
from plainly.model.conditions import row_blocks
from plainly.threads import run_all

NEWTON_STEPS, SETTLED = 12, 0.02  # a step that promises fewer nats for each output is not taken
FREE_RIDGE = 1e-6  # of the first term, which is the intercept
BLOCK_CELLS, OUTPUT_CELLS = 700_000, 2  # of terms by rows in one job; an output is the work of so many terms


class RidgeFit(NamedTuple):
    terms: Floats  # terms x rows, of which the first is all ones
    coefficients: Floats  # terms x outputs
    means: Floats  # outputs x rows
    ridges: Floats  # by term. The next three include them
    loss: float  # in nats
    pull: Floats  # terms x outputs: the negative gradient
    curvature: Floats  # terms x terms. The outputs share it, each at its own scale
    scales: Floats

    def with_ridges(self, ridges: Floats | float) -> "RidgeFit":
        """`ridges` are of the terms after the first. No row is read."""
        ridges = np.append(FREE_RIDGE, np.broadcast_to(ridges, len(self.terms) - 1))
        added = ridges - self.ridges
        return self._replace(
            ridges=ridges,
            loss=float(self.loss + added[1:] @ (self.coefficients[1:] ** 2).sum(axis=1) / 2),
            pull=self.pull - added[:, None] * self.coefficients,
            curvature=self.curvature + np.diag(added),
        )


@dataclass(frozen=True)
class Regression:
    loss: Loss
    truth: Floats  # outputs x rows
    weights: Floats  # such that the loss is in nats

    @property
    def intercept(self) -> Floats:
        return self.loss.link(np.average(self.truth, axis=1, weights=self.weights)[:, None]).T

    def derivatives(self, means: Floats, rows: slice = slice(None)) -> tuple[Floats, Floats]:
        """The negative gradient and the Hessian, each by output and row."""
        weights = self.weights[rows]
        return weights * (self.truth[:, rows] - means), weights * self.loss.variance(means)

    def fitted(
        self,
        terms: Floats,
        ridges: Floats | float,
        start: Floats | None = None,
        steps: int = NEWTON_STEPS,
    ) -> RidgeFit:
        """`ridges` are of the terms after the first. `start` holds the coefficients of the first few."""
        start = self.intercept if start is None else start
        coefficients = np.vstack((start, np.zeros((len(terms) - len(start), len(self.truth)))))
        return self.improved(self._at(terms, coefficients).with_ridges(ridges), steps)

    def improved(self, fit: RidgeFit, steps: int) -> RidgeFit:
        secants, length = list[tuple[Floats, Floats]](), 1.0
        for _ in range(steps):
            step = _step(fit.pull, fit, secants)
            if np.vdot(fit.pull, step) / 2 < SETTLED * len(self.truth):
                break
            step *= length
            trial = self._at(fit.terms, fit.coefficients + step).with_ridges(fit.ridges[1:])
            if trial.loss > fit.loss:
                length /= 2
                continue
            if len(self.truth) > 1 and np.vdot(step, fit.pull - trial.pull) > 0:
                secants.append((step, fit.pull - trial.pull))
            fit, length = trial, 1.0
        return fit

    def _at(self, terms: Floats, coefficients: Floats) -> RidgeFit:
        """With no ridges. Many rows are summed in equal blocks, side by side."""
        means, rows = np.empty(self.truth.shape), len(self.weights)
        cells = rows * (len(terms) + OUTPUT_CELLS * len(means))
        blocks = list(row_blocks(rows, math.ceil(rows / 2 ** (cells // BLOCK_CELLS).bit_length())))
        summed = partial(self._sums, terms, coefficients, means)
        parts = run_all(summed, blocks) if len(blocks) > 1 else map(summed, blocks)
        loss, pull, curvature, squares, shared = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        ridges = np.zeros(len(terms))
        return RidgeFit(terms, coefficients, means, ridges, loss, pull, curvature, squares / shared)

    def _sums(self, terms: Floats, coefficients: Floats, means: Floats, rows: slice) -> tuple[Floats, ...]:
        """Of the loss, the pull, the curvature and the two parts of the scales. Fills in the rows' means."""
        terms = terms[:, rows]
        means[:, rows], deviance = self.loss.judged(self.truth[:, rows], coefficients.T @ terms)
        gradient, hessians = self.derivatives(means[:, rows], rows)
        hessian = hessians.mean(axis=0)
        rooted, squares = terms * np.sqrt(hessian), np.einsum("kr,kr->k", hessians, hessians)
        loss = self.weights[rows] @ deviance
        return loss, terms @ gradient.T, rooted @ rooted.T, squares, hessians @ hessian


def _step(pull: Floats, fit: RidgeFit, secants: list[tuple[Floats, Floats]]) -> Floats:
    """Newton's. One curvature is only near that of each output, so earlier steps correct it, as in BFGS."""
    if not secants:
        return np.asarray(np.linalg.solve(fit.curvature, pull) / np.maximum(fit.scales, 1))
    moved, change = secants[-1]
    bend = np.vdot(moved, change)
    along = np.vdot(moved, pull) / bend
    step = _step(pull - along * change, fit, secants[:-1])
    return np.asarray(step + (along - np.vdot(change, step) / bend) * moved)
