"""`rules`, `tree` and `table` on a numeric target."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import plainly
from plainly.data.prepare import prepare
from plainly.learners.common.answers import short
from plainly.learners.common.deadline import Deadline
from plainly.learners.common.options import TreeOptions
from plainly.learners.distil.list_search import ListSearch
from plainly.learners.distil.objective import Objective, labelled_rows
from plainly.learners.distil.training import training_of
from plainly.learners.distil.tree_search import TreeSearch
from plainly.search.leave_one_out import squared_error

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]
each_learner = pytest.mark.parametrize("learner", ["rules", "tree", "table"])
each_search = pytest.mark.parametrize("learner", ["rules", "tree"])


def flats(rows=400, noise=0.0, seed=0):
    """The rent is 500, or 900 above 6 rooms, and 150 more in town."""
    rng = np.random.default_rng(seed)
    rooms, place = rng.integers(1, 11, rows), rng.choice(["town", "coast", "hills"], rows)
    rent = 500 + 400 * (rooms > 6) + 150 * (place == "town") + rng.normal(0, noise, rows)
    return pl.DataFrame({"rooms": rooms, "place": place, "luck": rng.random(rows).round(2), "rent": rent})


def learn(frame, learner, **options):
    return plainly.learn(frame, learner=learner, task="regress", **options)


def error(model):
    fresh = flats(seed=1)
    return np.sqrt(np.mean((model.predict(fresh) - fresh["rent"].to_numpy()) ** 2))


@each_learner
def test_an_exact_pattern_gets_its_exact_numbers(learner):
    model = learn(flats(), learner)
    assert error(model) == 0
    assert model.size <= (6 if learner == "table" else 4)
    assert plainly.parse(str(model)) == model == model.recount(flats())


@each_learner
@pytest.mark.parametrize("rows", [400, 9000])
def test_noise_buys_nothing_and_the_numbers_are_short(learner, rows):
    model = learn(flats(rows, noise=60), learner)
    assert error(model) < 12
    assert {column.name for column in model.columns} == {"rooms", "place"}
    assert all(outcome.answer == round(outcome.answer, 1) for outcome in model.outcomes)


@each_search
def test_a_small_step_is_found_beside_a_large_one(learner):
    frame = flats().with_columns(rent=1000.0 * (pl.col("rooms") > 6) + 5 * (pl.col("place") == "town"))
    assert list(learn(frame, learner).predict(frame)) == list(frame["rent"])


@each_learner
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (-1, 1e12)])
def test_the_unit_does_not_matter(learner, scale, shift):
    frame = flats().with_columns(pl.col("rent") * scale + shift)
    assert list(learn(frame, learner).predict(frame)) == list(frame["rent"])


@each_learner
@pytest.mark.parametrize("rows", [1, 2, 50])
def test_a_constant_target_is_its_own_answer(learner, rows):
    frame = flats(rows).with_columns(rent=0.1)
    model = learn(frame, learner, keep=["rooms"])
    assert (model.size, set(model.predict(frame))) == (0, {0.1})


@each_learner
def test_a_few_wild_values_neither_hide_the_pattern_nor_move_the_means(learner):
    frame = flats(noise=20)
    frame[3, "rent"], frame[7, "rent"] = 999_999_999, -1e6
    with pytest.warns(plainly.PlainlyWarning, match="2 rows have a value of 'rent' far from all the others"):
        assert error(learn(frame, learner)) < 25


@each_search
def test_rare_large_values_that_a_rule_explains_count_in_full(learner):
    frame = flats(1000, noise=20).with_columns(palace=pl.int_range(1000) % 100 == 0)
    frame = frame.select(pl.exclude("rent"), rent=pl.when("palace").then(1e6).otherwise("rent"))
    assert set(learn(frame, learner).predict(frame.filter("palace"))) == {1e6}


@each_learner
def test_weights_move_the_mean(learner):
    frame = pl.DataFrame({"x": [0, 0, 1, 1] * 30, "y": [10.0, 14, 50, 58] * 30})
    model = learn(frame, learner, weights=[3.0, 1, 1, 3] * 30)
    assert list(model.predict(frame[1:3])) == [11, 56]


@each_search
def test_caps_size_min_rows_and_time_limit(learner):
    frame = flats(noise=60)
    assert [learn(frame, learner, max_size=size).size for size in (0, 1)] == [0, 1]
    assert 8 <= learn(frame, learner, size=12).size <= 12
    assert np.bincount(learn(frame, learner, min_rows=90).deciding_rule(frame))[1:-1].min() >= 90
    assert error(learn(frame, learner, time_limit=0)) < 230


def test_a_fixed_rule_keeps_its_number_and_a_free_one_is_refitted():
    start = plainly.parse(
        "plainly 1 rules\ntarget rent: number\ncolumn rooms: number\n\n"
        "fixed if rooms < 2 then 123\nif rooms > 6 then 1\notherwise 0"
    )
    model = learn(flats(), "rules", start=start)
    expected = flats().select(pl.when(pl.col("rooms") < 2).then(123).otherwise("rent"))
    assert list(model.predict(flats())) == list(expected.to_series())


@pytest.mark.parametrize(
    ("value", "off", "expected"), [(181234.5, 2500, 181000), (0.003217, 0.01, 0.0032), (0.1234, 0, 0.1234)]
)
def test_a_mean_stops_at_its_standard_error(value, off, expected):
    assert short(value, off) == expected


@pytest.mark.parametrize("kind", [ListSearch, TreeSearch])
@pytest.mark.parametrize("power", [1, 8])
def test_the_cost_of_a_search_is_its_loss_and_its_text(kind, power):
    frame = flats(1500, noise=60).with_columns(pl.col("rent") ** power)
    training = training_of(prepare(frame).dataset, TreeOptions(comparisons=False))
    assert training.loss.name == ("squared" if power == 1 else "poisson")
    objective, rows = Objective(replace(training, freedom=np.full(3, 5.0))), labelled_rows(training, 1500)
    search = kind(objective, 30, 8, np.inf, 2)
    cost, draft = search.improve(None, rows, np.full(3, 0.02 / objective.nat), (0,), Deadline(), final=False)
    (means,), shares = search.means(draft, rows), rows.targets.shares
    lost = (means - shares) ** 2 + shares * (1 - shares) if power == 1 else means - shares * np.log(means)
    assert search.size(draft) > 2
    assert cost == pytest.approx(rows.weights @ lost + 0.02 * search.size(draft))


def test_leave_one_out_error_is_that_of_leaving_each_row_out():
    rng = np.random.default_rng(0)
    cells, y, weights = rng.integers(20, size=40) * 100, rng.normal(size=40), rng.uniform(1, 2, 40)
    others = (cells == cells[:, None]) & ~np.eye(40, dtype=bool)
    means = [np.average(y[rows], weights=weights[rows]) if rows.any() else 0 for rows in others]
    expected = (weights @ (y - means) ** 2, len(set(cells)))
    assert squared_error(cells, y, weights, weights) == pytest.approx(expected)
