"""k-means for mixed columns: a centre has the mean of each number, and the commonest of each category."""

import numpy as np

from plainly.data.sampling import generator
from plainly.data.table import Dataset
from plainly.learners.clustering import Clustered, KMeansOptions
from plainly.learners.clustering.common import (
    FINAL_STEPS,
    SILHOUETTE_ROWS,
    ClusterMoments,
    Partition,
    centre_rows,
    centres_of,
    lloyd,
    moments_of,
    partitions,
    row_distances,
    search_sample,
    settled,
    silhouette,
    squared_distances,
    with_weighted_columns,
)
from plainly.model.clusters import Centres, Cluster, numbered
from plainly.model.distance import Distance


def learn(data: Dataset, distance: Distance, options: KMeansOptions) -> Clustered:
    moments, rng = moments_of(with_weighted_columns(data, distance), distance), generator(options.seed)
    sample = search_sample(moments, options.k or options.max_k, rng)
    scores: dict[int, float] = {}
    if options.k:
        best = _best_start(sample, options.k, options)
    else:
        scored = sample.sample(SILHOUETTE_ROWS, rng)
        distances = row_distances(distance, data.table.take(scored.positions))
        tried = {k: _best_start(sample, k, options) for k in range(2, options.max_k + 1)}
        for k, partition in tried.items():
            labels = squared_distances(scored, partition.points).argmin(axis=1)
            scores[k] = silhouette(distances, labels, scored.weights)
        best = tried[max(scores, key=scores.__getitem__)]
    if sample.rows < moments.rows:
        best = lloyd(moments, best.points, modes=True, steps=FINAL_STEPS)
    whole = moments if all(scale.weight for scale in distance.scales) else moments_of(data, distance)
    points = centres_of(
        whole, whole.sums_by(best.labels, best.points.means.shape[1]), whole.totals(), modes=True
    )
    centres = centre_rows(points, whole, data.table.columns)

    def with_centres(order: list[int]) -> Centres:
        blank = numbered(data.target, len(order)), data.table.columns, (Cluster(),) * len(order)
        return Centres(*blank, distance, tuple(centres[at] for at in order))

    sizes = np.bincount(with_centres(list(range(len(centres)))).route(data.table), data.weights)
    model = with_centres([at for at in np.argsort(-sizes, kind="stable").tolist() if sizes[at]])
    return Clustered(model, "silhouette", scores)


def _best_start(moments: ClusterMoments, k: int, options: KMeansOptions) -> Partition:
    starts = partitions(moments, k, options.starts, generator(options.seed, k))
    found = settled(moments, [start.points for start in starts], modes=True)
    return min(found, key=lambda each: (-len(np.unique(each.labels)), round(each.cost, 8)))
