"""A request to find clusters: the user's words checked, and the table read with no target."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plainly.data.column import Column
from plainly.data.options import ReadOptions
from plainly.data.prepare import prepare_unlabelled
from plainly.data.source import Source
from plainly.data.table import MISSING_CODE, Dataset, Table
from plainly.data.words import counted
from plainly.errors import PlainlyError, warn
from plainly.learners.clustering import DEFAULT_CLUSTERER, Clusterer, ClusterOptions, clusterer
from plainly.learners.common.whole_numbers import in_whole_numbers
from plainly.model.abridging import abridged
from plainly.model.base import Model
from plainly.model.clusters import Clusters, Hierarchy
from plainly.text.document import loaded
from plainly.text.spelling import show_name, show_quantity

if TYPE_CHECKING:
    from plainly.learners.clustering.choice import Choice

Saved = Model | str | os.PathLike[str]
_CUTTING_OPTIONS = ("k", "max_conditions", "seed")
NARROWEST, WIDEST = 1e-290, 1e308  # beyond these, a column's range underflows or overflows
NAMED_OUTLIERS = 5


class Clustering(NamedTuple):
    model: Clusters
    notes: list[str]  # what was decided on the user's behalf
    choice: "Choice | None" = None  # if k was not given


def cluster(
    data: Source,
    *,
    learner: str | None = None,
    cut: Saved | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    weights: Any = None,
    **options: Any,
) -> Clusters:
    """Finds clusters in a file or a frame, with `kmeans` (the default), `em` or `hierarchy`.

    `options` are the learner's, such as `k=3`, and those of `read`. `cut` is a hierarchy, or its path, to cut
    again at `k` and to describe from these rows. `ignore`, `keep` and `weights` are as for `learn`.
    """
    found = find_clusters(data, learner, cut, ignore=ignore, keep=keep, weights=weights, **options)
    for note in found.notes:
        warn(note)
    if found.choice and not found.choice.is_real:
        warn(found.choice.verdict)
    return found.model


def find_clusters(data: Source, learner: str | None, cut: Saved | None, **values: Any) -> Clustering:
    ignore, keep, weights = (values.pop(role, None) for role in ("ignore", "keep", "weights"))
    reading = {field.name: values.pop(field.name) for field in fields(ReadOptions) if field.name in values}
    if cut is not None:
        unused = [name for name in values if name not in _CUTTING_OPTIONS]
        unused += ["learner"] * (learner not in (None, "hierarchy")) + ["ignore"] * bool(ignore)
        if unused := unused + ["keep"] * bool(keep):
            raise PlainlyError(
                f"{unused[0]} cannot change a dendrogram that is only cut again. Leave it out."
            )
        return Clustering(_cut_again(cut, data, weights, clusterer("hierarchy").checked(values), reading), [])
    chosen = clusterer(DEFAULT_CLUSTERER if learner is None else learner)
    options = chosen.checked(values)
    roles = {"ignore": ignore or (), "keep": keep or (), "weights": weights}
    prepared = prepare_unlabelled(data, reading=ReadOptions(**reading), **roles)
    model, notes, choice = fit_clusters(chosen, prepared.dataset, options)
    if options.k is None and len(model.clusters) == options.max_k:
        notes.append(f"{options.max_k} clusters were the most tried. More may fit better: raise --max-k.")
    return Clustering(model, [*prepared.notes, *notes], choice)


def fit_clusters(learner: Clusterer, data: Dataset, options: ClusterOptions) -> Clustering:
    # These load Numba and SciPy.
    from plainly.learners.clustering.choice import Choice, are_real
    from plainly.learners.clustering.portraits import described
    from plainly.learners.clustering.structure import outliers, weighted_distance

    data = _varying_columns(data)
    wild = outliers(data.table)
    usual = _varying_columns(data.take(np.flatnonzero(~wild))) if wild.any() else data
    data = replace(data, table=data.table.select(tuple(column.name for column in usual.table.columns)))
    distance, has_structure = weighted_distance(usual, options.k, options.seed)
    # On a few rows the silhouette favours clusters of two, which tell nobody anything.
    options = replace(options, max_k=min(options.max_k, max(2, math.isqrt(data.rows // 2))))
    model, measure, scores = learner.learn(usual, distance, options)
    choice = None
    if scores:
        is_real = are_real(model, usual, distance, has_structure, options.seed)
        choice = Choice(measure, scores, len(model.clusters), is_real)
    model, notes = described(model, usual, distance, options), []
    if wild.any():
        model = model.counted(data)
        notes.append(_outlier_note(data.table.take(np.flatnonzero(wild)), usual.table))
    return Clustering(_finished(model, data.table), notes, choice)


def _outlier_note(wild: Table, usual: Table) -> str:
    cells = []
    for column in (column for column in usual.columns if column.kind != "category"):
        values, others = wild.numbers(column.name), usual.numbers(column.name)
        others = others[np.isfinite(others)]
        beyond = np.where(np.isfinite(values), np.maximum(others.min() - values, values - others.max()), 0)
        if beyond.max() > 0:
            shown = f"{show_name(column.name)} = {show_quantity(float(values[beyond.argmax()]), column)}"
            cells.append((float(beyond.max()) / float(np.ptp(others)), shown))
    examples = ", ".join(shown for _, shown in sorted(cells, reverse=True)[:NAMED_OUTLIERS])
    return (
        f"Found {counted(wild.rows, 'outlier')}, far beyond the other rows ({examples}). "
        "An outlier shapes no cluster, and is counted in the one that fits it best."
    )


def _finished(model: Clusters, table: Table) -> Clusters:
    return abridged(replace(model, clusters=in_whole_numbers(model.clusters, table)))


def _varying_columns(data: Dataset) -> Dataset:
    """Without the columns that cannot tell two rows apart."""
    names = tuple(column.name for column in data.table.columns if _varies(data.table, column))
    if not names:
        raise PlainlyError(
            f"No column in use has two different values in the {counted(data.rows, 'row')}, so there are no "
            "clusters to find. Give more than one sample, or name a column that was left out in --keep."
        )
    return replace(data, table=data.table.select(names))


def _varies(table: Table, column: Column) -> bool:
    values = table.numbers(column.name)
    known = values[np.isfinite(values) & ~table.missing(column.name)]
    span = float(known.max()) - float(known.min()) if len(known) else 0.0
    if span and not NARROWEST <= span <= WIDEST:
        raise PlainlyError(
            f"The numbers in {column.name!r} lie too {'near together' if span < 1 else 'far apart'} to "
            "measure distances. Change the column's unit, blank wild values, or leave it out with --ignore."
        )
    return span > 0


def _cut_again(
    saved: Saved, source: Source, weights: Any, options: ClusterOptions, reading: Mapping[str, Any]
) -> Clusters:
    from plainly.learners.clustering.portraits import described  # which loads Numba and SciPy

    model = loaded(saved, "cut them")
    if not isinstance(model, Hierarchy):
        raise PlainlyError(
            "Only a hierarchy can be cut. Make one with `plainly cluster --learner hierarchy`."
        )
    model = model.cut(options.k or len(model.clusters))
    table, row_weights = model.reader(dict(reading), weights=weights).weighted_table(source)
    # The text can name only the values that its header lists, or that it may be given to list.
    model = model.with_columns(tuple(table.column(c.name) if c.has_others else c for c in model.columns))
    listed = [
        np.where(cells < len(column.categories), cells, MISSING_CODE) if column.categories else cells
        for column, cells in zip(model.columns, table.cells, strict=True)
    ]
    rows = Dataset(Table(model.columns, listed, table.rows), model.target, np.zeros(table.rows), row_weights)
    portrayed = described(
        model, rows.take(np.flatnonzero(row_weights)), model.distance, replace(options, k=None)
    )
    return _finished(portrayed.tallied(table, row_weights), table)
