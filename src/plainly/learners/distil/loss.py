"""The loss of each kind of target, as a generalised linear model has it: a link, a variance and a deviance.

Means and scores are outputs by rows. Two classes have one output, the chance of the second, and more classes
have one each. A number has one, its share of the target's range.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from plainly.arrays import Array, Floats
from plainly.data.plan import LossName
from plainly.data.sampling import Rng
from plainly.data.table import Dataset
from plainly.data.target import is_amount
from plainly.learners.common.answers import is_numeric, shares_of, tamed
from plainly.search.problem import LOG, POISSON, SQUARED, Targets

TINY = 1e-9  # keeps logarithms and ratios finite
LEAST_DISPERSION = 1e-8  # less would be lost in the kernels' rounding
LARGEST_SCORE = 30.0


class Loss(ABC):
    name: ClassVar[LossName]
    code: ClassVar[int]  # for the kernels
    kernel_nats: ClassVar[float] = 1.0  # in a unit of the kernels' loss

    classes = 2  # that the kernels count
    score_unit = 1.0  # a sizeable effect on a score
    low, high = 0.0, 1.0  # the numbers that means of 0 and 1 stand for

    @abstractmethod
    def __init__(self, data: Dataset) -> None: ...

    @abstractmethod
    def scaled(self, y: Array) -> Array: ...

    @abstractmethod
    def link(self, means: Floats) -> Floats: ...

    @abstractmethod
    def means(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def variance(self, means: Floats) -> Floats: ...

    @abstractmethod
    def deviance(self, truth: Floats, means: Floats) -> Floats:
        """Half of it, by row, which is in nats where the dispersion is 1."""

    def judged(self, truth: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """The means for these scores, and their deviance."""
        means = self.means(scores)
        return means, self.deviance(truth, means)

    def truth(self, y: Array) -> Floats:
        """Of targets that are scaled."""
        return np.array([y], np.float64)

    def labels(self, y: Array) -> Targets:
        return Targets(np.zeros(len(y), np.int32), np.ones(len(y), np.int32), np.asarray(y, np.float64))

    def soft_targets(self, means: Floats, rng: Rng) -> Targets:
        return Loss.labels(self, means[0].clip(0, 1))

    def draw_variance(self, means: Floats) -> Floats:
        """By row, the noise that `soft_targets` adds where it draws one class to stand for several."""
        chances = self.by_class(means)
        likeliest = chances.max(axis=0)
        return np.asarray((1 - likeliest) ** 2 + likeliest**2 - (chances**2).sum(axis=0))

    def by_class(self, means: Floats) -> Floats:
        """With a line for each class that the kernels count."""
        return np.vstack((1 - means, means)) if len(means) == 1 else means

    def by_output(self, counts: Floats) -> Floats:
        """The means of groups, from their counts by group and class."""
        shares: Floats = counts.T / np.maximum(counts.sum(axis=1), TINY)
        return shares[1:] if self.classes == 2 else shares

    def squares(self, gradients: Floats, weights: Floats) -> Floats:
        """Each row's own estimate of its gradient's variance, if its weight counts observations."""
        return gradients**2 / weights

    def dispersion(self, truth: Floats, means: Floats, weights: Floats) -> float:
        """How many times its `variance` the target strays from these means."""
        return max(
            float(weights @ (truth - means)[0] ** 2 / (weights @ self.variance(means)[0])), LEAST_DISPERSION
        )


class LogLoss(Loss):
    name, code = "log", LOG

    def __init__(self, data: Dataset | None = None) -> None:
        self.classes = max(len(data.classes), 2) if data else 2

    def scaled(self, y: Array) -> Array:
        return y.astype(np.int32)

    def truth(self, y: Array) -> Floats:
        return np.asarray(np.equal.outer(np.arange(self.classes == 2, self.classes), y), np.float64)

    def labels(self, y: Array) -> Targets:
        return Targets(y)

    def soft_targets(self, means: Floats, rng: Rng) -> Targets:
        """The likeliest class has its own share. The rest goes to one other class, drawn by its chance."""
        chances, each = self.by_class(means).copy(), np.arange(means.shape[1])
        likeliest = chances.argmax(axis=0)
        chances[likeliest, each] = 0
        rest = chances.cumsum(axis=0)
        others = (rest < rng.random(len(each)) * rest[-1]).sum(axis=0)
        return Targets(likeliest.astype(np.int32), others.astype(np.int32), rest[-1])

    def link(self, means: Floats) -> Floats:
        logs: Floats = np.log(self.by_class(means) + TINY)
        return np.diff(logs, axis=0) if len(means) == 1 else logs

    def means(self, scores: Floats) -> Floats:
        if len(scores) == 1:
            return np.asarray(1 / (1 + np.exp(-scores.clip(-LARGEST_SCORE, LARGEST_SCORE))))
        odds: Floats = scores - scores.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        return odds

    def judged(self, truth: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Scores are the logarithms of chances but for a constant, so a row needs only one logarithm."""
        if len(scores) == 1:
            return super().judged(truth, scores)
        means = self.means(scores)
        return means, scores.max(axis=0) - np.log(means.max(axis=0)) - np.einsum("kr,kr->r", truth, scores)

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means) + TINY

    def deviance(self, truth: Floats, means: Floats) -> Floats:
        return np.asarray(-np.einsum("kr,kr->r", self.by_class(truth), np.log(self.by_class(means) + TINY)))

    def dispersion(self, truth: Floats, means: Floats, weights: Floats) -> float:
        return 1.0


class SquaredLoss(Loss):
    name: ClassVar[LossName] = "squared"
    code, kernel_nats = SQUARED, 0.5

    def __init__(self, data: Dataset) -> None:
        y = tamed(data.y)
        self.low, self.high = float(y.min()), float(y.max())
        self.score_unit = float(shares_of(y).std()) / 2 or 1.0

    def scaled(self, y: Array) -> Array:
        return shares_of(np.append(y.clip(self.low, self.high), (self.low, self.high)))[:-2]

    def link(self, means: Floats) -> Floats:
        return means

    def means(self, scores: Floats) -> Floats:
        return scores

    def variance(self, means: Floats) -> Floats:
        return np.ones_like(means)

    def deviance(self, truth: Floats, means: Floats) -> Floats:
        return np.asarray((truth - means)[0] ** 2 / 2)


class PoissonLoss(SquaredLoss):
    """It estimates a mean, as a budget needs, and a few huge values do not rule it."""

    name: ClassVar[LossName] = "poisson"
    code, kernel_nats = POISSON, 1.0

    def __init__(self, data: Dataset) -> None:
        self.low, self.high, self.score_unit = 0.0, float(tamed(data.y).max()), 0.5

    def link(self, means: Floats) -> Floats:
        return np.asarray(np.log(means + TINY))

    def means(self, scores: Floats) -> Floats:
        return np.asarray(np.exp(scores.clip(-LARGEST_SCORE, 0)))

    def variance(self, means: Floats) -> Floats:
        return means + TINY

    def deviance(self, truth: Floats, means: Floats) -> Floats:
        return np.asarray((truth * (self.link(truth) - self.link(means)) - truth + means)[0])


class RateLoss(PoissonLoss):
    """Of events over exposure, weighed by the exposure. One event in a short time is no wild value."""

    name = "rate"

    def __init__(self, data: Dataset) -> None:
        self.low, self.high, self.score_unit = 0.0, float(data.y.max()) or 1.0, 0.5

    def squares(self, gradients: Floats, weights: Floats) -> Floats:
        return gradients**2

    def dispersion(self, truth: Floats, means: Floats, weights: Floats) -> float:
        """Measured in events, whatever the weights' unit: 1, unless they cluster or are amounts."""
        strayed = self.squares(weights * (truth - means)[0], weights).sum()
        return max(float(strayed / (weights @ self.variance(means)[0])), LEAST_DISPERSION)


LOSSES: dict[LossName, type[Loss]] = {
    each.name: each for each in (LogLoss, SquaredLoss, PoissonLoss, RateLoss)
}


def loss_of(data: Dataset) -> Loss:
    if data.plan:
        return LOSSES[data.plan.loss](data)
    if data.is_rate:
        return RateLoss(data)
    if not is_numeric(data):
        return LogLoss(data)
    return PoissonLoss(data) if is_amount(tamed(data.y)) else SquaredLoss(data)


def mean_of(truth: Floats, weights: Floats) -> Floats:
    """The constant answer, for each row."""
    return np.broadcast_to((truth @ weights / weights.sum())[:, None], truth.shape)
