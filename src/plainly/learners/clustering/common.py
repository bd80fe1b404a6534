"""What the learners of clusters share: Lloyd's steps from k-means++ starts, centres, and the silhouette.

Rows are one sparse matrix, so that a step of k-means or of EM is two products with it. For each number it
holds x, x squared and whether x is known; for each category, an indicator of each value. A blank is zero in
all of them, so it drops out of every sum.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from plainly.arrays import Array, Floats, Ints
from plainly.data.column import Column
from plainly.data.sampling import Rng, chosen
from plainly.data.table import Dataset, Table
from plainly.model.clusters import Row
from plainly.model.distance import Distance
from plainly.model.formula import DAY
from plainly.threads import ONE_BLAS_THREAD, run_all

MOST_STEPS, FINAL_STEPS = 100, 10  # on the sample, and then on all rows
SEARCHED_ROWS, ROWS_PER_CLUSTER = 5000, 200
SETTLED = 1e-4  # a step that saves less than this share of the cost is the last
SILHOUETTE_ROWS = 1500
# With many clusters or many columns, and this share of the matrix filled, dense products are much faster.
_MANY_CLUSTERS, _MANY_COLUMNS, _DENSE_SHARE = 25, 500, 1 / 4
_CENTRE_STEPS = 1000  # a printed centre is right to one of this many parts of itself
_FINEST_PARTS = 1e9  # of its column's range; a centre nearer to zero gets no more digits
_DATE_STEPS = (DAY, 60e6, 1e6)  # a day, a minute and a second


class Parts(NamedTuple):
    """A row for each column of the matrix, and a column for each cluster."""

    linear: Floats
    square: Floats
    known: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class ClusterMoments:
    matrix: Any
    weights: Floats
    positions: Ints  # of the rows in the table
    low: Floats  # numbers are held as (x - low) / span
    span: Floats
    levels: tuple[int, ...]  # how many values each category has
    number_weights: Floats  # each column's weight in the distance
    category_weights: Floats
    dense: Floats | None = None  # the matrix again, where many products with it repay the copy

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def _quickest(self) -> Any:
        return self.matrix if self.dense is None else self.dense

    def take(self, rows: Ints) -> "ClusterMoments":
        matrix, weights, positions = self.matrix[rows], self.weights[rows], self.positions[rows]
        return replace(self, matrix=matrix, weights=weights, positions=positions, dense=None)

    def sample(self, most: int, rng: Rng) -> "ClusterMoments":
        return self if self.rows <= most else self.take(chosen(self.rows, rng, most))

    def sums(self, membership: Floats) -> Parts:
        """`membership` has each row's share in each cluster."""
        return self.split(self._quickest.T @ (membership * self.weights[:, None]))

    def sums_by(self, labels: Ints, count: int) -> Parts:
        """Where each row is in one of so many clusters. The work does not grow with their number."""
        members = sparse.csc_array((self.weights, labels, np.arange(self.rows + 1)), (count, self.rows))
        sums = (members.tocsr() @ self.matrix).toarray() if self.dense is None else members @ self.dense
        return self.split(sums.T)

    def totals(self) -> Parts:
        return self.sums(np.ones((self.rows, 1)))

    def split(self, stacked: Floats) -> Parts:
        n = len(self.low)
        return Parts(stacked[:n], stacked[n : 2 * n], stacked[2 * n : 3 * n], stacked[3 * n :])

    def times(self, coefficients: Parts) -> Floats:
        product: Floats = self._quickest @ np.concatenate(coefficients)
        return product

    @property
    def part_weights(self) -> Floats:
        """For each column of the matrix, the weight of the table's column that it is a part of."""
        weights = np.tile(self.number_weights, 3), np.repeat(self.category_weights, self.levels)
        return np.concatenate(weights)[:, None]

    def by_category(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum(self.levels)[:-1]) if self.levels else []


def moments_of(data: Dataset, distance: Distance | None = None, *, clip: bool = True) -> ClusterMoments:
    """With a distance, columns take its weights, and with `clip` numbers stop at the ends of its ranges."""
    table = data.table
    scales = {scale.column: scale for scale in distance.scales} if distance else {}
    weights = np.array([scales[c.name].weight if c.name in scales else 1.0 for c in table.columns])
    is_category = np.array([column.kind == "category" for column in table.columns])
    categories = [column for column in table.columns if column.kind == "category"]
    names = [column.name for column in table.columns if column.kind != "category"]
    x = np.array([table.numbers(name) for name in names], dtype=np.float64).reshape(-1, table.rows)
    known = np.isfinite(x)
    for name, cells in zip(names, x, strict=True):
        if clip and name in scales and (ends := scales[name].span):
            cells[:] = np.clip(cells, *ends)
    low = np.where(known.any(axis=1), x.min(axis=1, where=known, initial=np.inf), 0)
    span = x.max(axis=1, where=known, initial=-np.inf) - low
    span = np.where(span > 0, span, 1)
    x = np.where(known, (x - low[:, None]) / span[:, None], 0)
    levels = tuple(len(column.categories) for column in categories)
    codes = np.array([table.codes(c.name) for c in categories], dtype=np.int32).reshape(-1, table.rows)
    starts = 3 * len(x) + np.cumsum([0, *levels], dtype=np.int32)
    cells = np.empty((table.rows, starts[0] + len(codes)))  # filled in place, since it may be large
    np.concatenate([x.T, (x * x).T, known.T, (codes >= 0).T], axis=1, out=cells)
    places = np.empty(cells.shape, dtype=np.int32)
    places[:, : starts[0]] = np.arange(starts[0])
    places[:, starts[0] :] = np.where(codes >= 0, codes + starts[:-1, None], 0).T
    ends = np.arange(table.rows + 1) * cells.shape[1]
    matrix = sparse.csr_array((cells.ravel(), places.ravel(), ends), shape=(table.rows, starts[-1]))
    rows = data.weights / data.weights.mean(), np.arange(table.rows)
    return ClusterMoments(matrix, *rows, low, span, levels, weights[~is_category], weights[is_category])


def with_weighted_columns(data: Dataset, distance: Distance) -> Dataset:
    """The others cannot tell one cluster from another."""
    idle = {scale.column for scale in distance.scales if not scale.weight}
    names = tuple(column.name for column in data.table.columns if column.name not in idle)
    return replace(data, table=data.table.select(names))


def indicators(codes: Array, count: int) -> Floats:
    return np.equal.outer(codes, np.arange(count)).astype(np.float64)


class Centroids(NamedTuple):
    """A column for each cluster."""

    means: Floats
    shares: Floats  # of each value of each category


class Partition(NamedTuple):
    cost: float
    points: Centroids
    labels: Ints


def search_sample(moments: ClusterMoments, k: int, rng: Rng) -> ClusterMoments:
    """The rows on which starts are compared."""
    sample = moments.sample(max(SEARCHED_ROWS, ROWS_PER_CLUSTER * k), rng)
    is_large = k > _MANY_CLUSTERS or sample.matrix.shape[1] > _MANY_COLUMNS
    if is_large and sample.matrix.nnz > _DENSE_SHARE * math.prod(sample.matrix.shape):
        return replace(sample, dense=sample.matrix.toarray())
    return sample


def centres_of(moments: ClusterMoments, sums: Parts, totals: Parts, *, modes: bool) -> Centroids:
    """With `modes`, a category's commonest value gets the whole share. Unknowns follow the whole table."""
    sums = Parts(*(part + 1e-30 * total for part, total in zip(sums, totals, strict=True)))
    shares = [
        indicators(counts.argmax(axis=0), len(counts)).T if modes else counts / (counts.sum(axis=0) + 1e-300)
        for counts in moments.by_category(sums.values)
        if len(counts)
    ]
    return Centroids(sums.linear / (sums.known + 1e-300), np.concatenate([sums.values[:0], *shares]))


def squared_distances(moments: ClusterMoments, points: Centroids) -> Floats:
    """Over each row's known cells. Two different values of a category are 1 apart."""
    means, shares = points
    values = [(1 + (part**2).sum(axis=0)) / 2 - part for part in moments.by_category(shares)]
    parts = Parts(-2 * means, np.ones_like(means), means**2, np.concatenate([shares[:0], *values]))
    distances = moments.times(moments.split(np.concatenate(parts) * moments.part_weights))
    return distances.clip(0, None, out=distances)


def lloyd(
    moments: ClusterMoments, points: Centroids, *, modes: bool = False, steps: int = MOST_STEPS
) -> Partition:
    totals, last = moments.totals(), math.inf
    for _ in range(steps):
        distances = squared_distances(moments, points)
        labels = distances.argmin(axis=1)
        cost = float((distances[np.arange(moments.rows), labels] * moments.weights).sum())
        sums = moments.sums_by(labels, distances.shape[1])
        points = centres_of(moments, sums, totals, modes=modes)
        if cost >= last * (1 - SETTLED):
            break
        last = cost
    return Partition(cost, points, labels)


def partitions(moments: ClusterMoments, k: int, starts: int, rng: Rng) -> list[Partition]:
    """Centres hold shares of values here, which move smoothly and so get stuck less often than modes."""
    return settled(moments, [_seed_centres(moments, k, rng) for _ in range(starts)])


def settled(moments: ClusterMoments, starts: list[Centroids], *, modes: bool = False) -> list[Partition]:
    """Lloyd's steps from each start, side by side."""
    with ONE_BLAS_THREAD:
        return run_all(partial(lloyd, moments, modes=modes), starts)


def _seed_centres(moments: ClusterMoments, k: int, rng: Rng) -> Centroids:
    """k-means++ (Arthur and Vassilvitskii, 2007). Fewer than k points if there are fewer different rows."""
    totals, tries = moments.totals(), 2 + int(math.log(k))

    def at(rows: Ints) -> Centroids:
        return centres_of(moments, moments.split(moments.matrix[rows].toarray().T), totals, modes=False)

    seeds: list[int] = []
    nearest = np.full(moments.rows, len(moments.low) + len(moments.levels), dtype=np.float64)
    while len(seeds) < k and (odds := np.where(nearest > 1e-14, nearest, 0) * moments.weights).any():
        rows = rng.choice(moments.rows, tries if seeds else 1, p=odds / odds.sum())
        after = np.minimum(nearest[:, None], squared_distances(moments, at(rows)))
        best = np.einsum("ij,i->j", after, moments.weights).argmin()
        seeds.append(rows[best])
        nearest = after[:, best]
    return at(np.array(seeds))


def rounded(value: float, within: float, column: Column) -> float:
    """In few digits, moving it by less than `within`. A date may move a little more, to lose its time."""
    if column.kind == "date":
        step = next((step for step in _DATE_STEPS if step <= 10 * within), 1)
        return float(round(value / step) * step)
    return round(float(value), -math.floor(math.log10(max(within, 1e-300)))) + 0.0


def centre_rows(points: Centroids, moments: ClusterMoments, columns: tuple[Column, ...]) -> tuple[Row, ...]:
    numbers = zip(points.means * moments.span[:, None] + moments.low[:, None], moments.span, strict=True)
    shares = iter(moments.by_category(points.shares))
    cells: list[Row] = []
    for column in columns:
        if column.kind == "category":
            cells.append(tuple(column.categories[code] for code in next(shares).argmax(axis=0)))
        else:
            means, span = next(numbers)
            # Four digits are kept even where an outlier has stretched the range.
            limits = np.clip(np.abs(means), span / _FINEST_PARTS, span) / _CENTRE_STEPS
            cells.append(tuple(rounded(*pair, column) for pair in zip(means, limits, strict=True)))
    return tuple(zip(*cells, strict=True))


def row_distances(distance: Distance, table: Table) -> Floats:
    """Between all rows. A blank stands at its column's centre, or else it would be far even from itself."""
    points = distance.points(table)
    for scale, cells in zip(distance.scales, points.T, strict=True):
        known = cells[~np.isnan(cells)] if np.isfinite(cells).any() else np.zeros(1)
        cells[np.isnan(cells)] = known.mean() if scale.span else np.bincount(known.astype(np.intp)).argmax()
    return distance.between(points, points)


def silhouette(distances: Floats, labels: Ints, weights: Floats) -> float:
    """Rousseeuw (1987): from -1 to 1, how much nearer rows are to their own cluster than to the next."""
    used, labels = np.unique(labels, return_inverse=True)
    if len(used) < 2:
        return -1.0
    members, rows = indicators(labels, len(used)) * weights[:, None], np.arange(len(labels))
    sums, sizes = distances @ members, members.sum(axis=0)
    alone = np.bincount(labels)[labels] == 1
    own = sums[rows, labels] / np.maximum(sizes[labels] - weights, 1e-300)
    sums[rows, labels] = np.inf
    other = (sums / sizes).min(axis=1)
    widths = np.where(alone, 0, (other - own) / np.maximum(np.maximum(own, other), 1e-300))
    return round(float(np.average(widths, weights=weights)), 9)
