"""What a reader is told of each cluster: its size, a typical row, and a short rule."""

import math
from dataclasses import replace

import numpy as np

from plainly.arrays import Bools, Floats, Ints
from plainly.data.column import Column
from plainly.data.sampling import Rng, chosen, generator
from plainly.data.table import Dataset
from plainly.data.words import counted
from plainly.errors import warn
from plainly.learners.clustering import ClusterOptions
from plainly.learners.clustering.common import (
    centres_of,
    moments_of,
    squared_distances,
    with_weighted_columns,
)
from plainly.learners.common.deadline import Deadline
from plainly.learners.common.options import ListOptions
from plainly.learners.distil.list_search import list_search
from plainly.learners.distil.objective import Objective, labelled_rows
from plainly.learners.distil.screen import without_idle_categories
from plainly.learners.distil.tidy import tidied
from plainly.learners.distil.training import training_of
from plainly.model.clusters import Cluster, Clusters, Description, Row, row_of
from plainly.model.conditions import Conditions
from plainly.model.distance import Distance

SEARCHED_ROWS = 3000  # for a typical row; and for a rule, from each side
RULE_ROWS = 2000
RULE_PRICE = 0.02  # of a condition, in nats a row
_SIDES = Column("", "category", ("outside", "inside"))


def described(model: Clusters, data: Dataset, distance: Distance, options: ClusterOptions) -> Clusters:
    codes, rng = model.route(data.table), generator(options.seed)
    clusters, weighted = [], with_weighted_columns(data, distance)
    for inside in (codes == at for at in range(len(model.clusters))):
        if not inside.any():
            clusters.append(Cluster())
            continue
        members, others = _some(inside, rng), _some(~inside, rng)
        rule = _rule(weighted, inside, np.concatenate([members, others]), options)
        clusters.append(Cluster(None, _typical(data.take(members)), Description(rule) if rule else None))
    if (found := len(np.unique(codes))) < (wanted := options.k or len(clusters)):
        message = f"The rows fall into only {counted(found, 'cluster')}, not {wanted}. Ask for a smaller k."
        warn(message)
    return replace(model, clusters=tuple(clusters)).tallied(data.table, data.weights, codes)


def _some(among: Bools, rng: Rng) -> Ints:
    rows = np.flatnonzero(among)
    return rows if len(rows) <= SEARCHED_ROWS else np.sort(rows[chosen(len(rows), rng, SEARCHED_ROWS)])


def _typical(members: Dataset) -> Row:
    """The row nearest the members' average, on their own ranges, and blank where they are usually blank."""
    moments = moments_of(members)
    totals = moments.totals()
    distances = squared_distances(moments, centres_of(moments, totals, totals, modes=False))[:, 0]
    missing = (members.table.missing(column.name) for column in members.table.columns)
    blanks = sum(np.abs(blank - blank.mean()) for blank in missing)
    return row_of(members.table, int((distances + blanks).round(9).argmin()))


def _rule(data: Dataset, inside: Bools, rows: Ints, options: ClusterOptions) -> Conditions:
    """The `rules` search for one rule, that tells the cluster from all other rows."""
    if inside.all() or not options.max_conditions:
        return ()
    sides = Dataset(data.table, _SIDES, inside.astype(np.int8), data.weights)
    sample, totals = sides.take(rows), sides.class_weights()
    costs = _costs(totals / sample.class_weights(), totals, sample)
    most = options.max_conditions
    limits = ListOptions(max_rules=1, max_conditions=most, max_size=2 * most, min_rows=1, comparisons=False)
    # One short rule shows in fewer rows than its exact thresholds do.
    few = without_idle_categories(sample.take(np.arange(0, sample.rows, max(1, sample.rows // RULE_ROWS))))
    training = training_of(few, limits)
    if not training.features:
        return ()
    search = replace(list_search(Objective(training, costs), limits), default_answer=0)
    labelled = labelled_rows(training, few.rows)
    labelled = labelled._replace(weights=labelled.weights * costs.max(axis=1)[labelled.targets.y])
    found: list[Conditions] = []
    # Where no rule pays for itself, the best short one is still worth showing with its fit.
    for price, size in ((RULE_PRICE, search.max_size), (RULE_PRICE / 100, 1)):
        prices, capped = np.full(len(training.features), price * few.rows), replace(search, max_size=size)
        found = found or search.conditions(
            capped.improve(None, labelled, prices, (options.seed,), Deadline(), True)[1]
        )
    tidy, answers = tidied(found, sample, costs, 1, Deadline())
    return tidy[0] if tidy and answers[0] == 1 else found[0] if found else ()


def _costs(stands_for: Floats, totals: Floats, sample: Dataset) -> Floats:
    """Halfway between counting rows alike and sides alike, so that a small cluster is worth a rule."""
    each = stands_for * [1, math.sqrt(totals[0] / totals[1])]
    each /= np.average(each, weights=sample.class_weights())
    return np.array([[0, each[0]], [each[1], 0]])
