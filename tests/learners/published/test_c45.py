"""`c45`, and `id3` and `part`, which grow as it does."""

import csv

import numpy as np
import polars as pl
import pytest
from support import plain_c45, weather
from support.customers import customers
from support.shapes import NEW_CLASSES, NEW_SHAPES, SHAPES

import plainly
from plainly.model.conditions import Member, Threshold
from plainly.model.outcomes import Outcome
from plainly.search.trees.pruning import Pessimism, likely_errors

pytestmark = pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")


def learn(data, learner="c45", **options):
    data = pl.DataFrame(data)
    return plainly.learn(data, learner=learner, keep=data.columns[:-1], task="classify", **options)


def accuracy(model, data):
    return (model.predict(data) == data[:, -1].to_numpy()).mean()


@pytest.mark.parametrize("learner", ["c45", "id3"])
def test_weather_gives_five_leaves(learner):
    model = learn(weather.FRAME, learner)
    under = {leaf.conditions[-1].columns for leaf in model.branches() if leaf.conditions}
    assert {test.column for test in model.root.tests} == {"outlook"}
    assert under == {("outlook",), ("humidity",), ("windy",)}
    assert Threshold("humidity", "<=", 77) in model.conditions()
    assert len(model.outcomes) == 5
    assert accuracy(model, weather.FRAME) == 1


def test_constants_fit_the_shapes_and_fail_on_new_ones():
    model = learn(SHAPES, "id3")
    assert {(test.column, test.value) for test in model.conditions()} == {("width", 3.5), ("height", 7)}
    assert accuracy(model, SHAPES) == 1
    assert list(model.predict(NEW_SHAPES)) != NEW_CLASSES


def test_sizes_are_those_of_j48(shared):
    with (shared / "reference" / "j48.csv").open() as lines:
        wanted = {row["data"]: int(row["size"]) for row in csv.DictReader(lines)}
    del wanted["glass"]  # J48 takes its closest values for equal
    folder = shared / "data" / "classification"
    assert {name: learn(plainly.read(folder / f"{name}.arff")).size for name in wanted} == wanted


def _columns_tested(node):
    if isinstance(node, Outcome):
        return []
    return sorted(
        [node.tests[0].column, *(name for child in node.children for name in _columns_tested(child))]
    )


def _twin_columns(tree):
    return (
        sorted([f"c{tree[0]}", *(name for child in tree[2] for name in _twin_columns(child))]) if tree else []
    )


@pytest.mark.parametrize("classes", [3, 12])
@pytest.mark.parametrize("seed", range(8))
def test_kernels_agree_with_the_plain_algorithm(seed, classes):
    rng, widths = np.random.default_rng(seed), [0, 0, 3, 4]
    cells = [rng.integers(w or 25, size=150).astype(int if w else float) for w in widths]
    y = ((cells[0] > 9) + (cells[1] > 14) * (cells[2] > 0) + (rng.random(150) < 0.2)) % 3
    y += 3 * (cells[1].astype(int) // 2 % (classes // 3))
    cells = [[None if rng.random() < 0.15 else cell for cell in column.tolist()] for column in cells]
    weights = rng.integers(1, 3, 150)
    rows = list(zip(zip(*cells, strict=True), y.tolist(), weights.tolist(), strict=True))
    data = pl.DataFrame({f"c{j}": column for j, column in enumerate(cells)} | {"y": y})
    data = data.with_columns(
        pl.col(f"c{j}").cast(str).cast(pl.Enum(list("0123")[: widths[j]])) for j in (2, 3)
    )
    twin = plain_c45.grown(rows, widths, classes)
    assert _columns_tested(learn(data, weights=weights, prune=False).root) == _twin_columns(twin)
    assert _columns_tested(learn(data, weights=weights).root) == _twin_columns(
        plain_c45.pruned(twin, rows, widths)
    )


@pytest.mark.parametrize(("rows", "limit"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_error_limits_are_those_in_quinlans_book(rows, limit):
    errors = likely_errors(np.array([rows, 0.0]), Pessimism(0.25, 0.674, True))
    assert errors / rows == pytest.approx(limit, abs=5e-4)


@pytest.mark.parametrize("heavy", ["low", "high"])
def test_blanks_take_the_heaviest_branch(heavy):
    x = np.arange(30.0)
    model = learn({"x": x, "y": np.where(x < (20 if heavy == "low" else 10), "low", "high")})
    assert list(model.predict({"x": [None, 0.0, 29.0]})) == [heavy, "low", "high"]


def test_unseen_categories_take_the_heaviest_branch():
    letters = list("aaabbbbbbbcccc")
    model = learn({"x": letters, "y": [letter.upper() for letter in letters]})
    assert list(model.predict({"x": ["a", "c", "z", None]})) == ["A", "C", "B", "B"]


def test_a_category_splits_in_two_subsets_and_is_tested_again():
    letters = np.random.default_rng(0).choice(list("abcdef"), 300)
    data = pl.DataFrame({"x": letters, "y": [{"a": "p", "d": "p", "b": "q"}.get(x, "r") for x in letters]})
    model = learn(data, subsets=True)
    assert (len(model.outcomes), accuracy(model, data)) == (3, 1)
    assert all(isinstance(test, Member) for test in model.conditions())
    assert len(learn(data).outcomes) == 6


@pytest.mark.parametrize("learner", ["c45", "id3", "part"])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e300])
def test_the_scale_of_a_column_is_no_matter(learner, scale):
    data = pl.DataFrame({"x": np.arange(40) * scale, "y": np.arange(40) > 12})
    assert accuracy(learn(data, learner), data) == 1


def test_a_tree_is_never_deeper_than_its_text_may_be():
    model = learn({"x": np.arange(400.0), "y": np.arange(400) % 2}, "id3")
    assert len(model.outcomes) == 101
    assert plainly.parse(str(model)) == model


def test_blanks_spread_over_many_branches_find_room():
    codes = np.arange(1200) % 40
    names = [f"v{code}" if row < 400 else None for row, code in enumerate(codes)]
    data = pl.DataFrame({"x": names, "y": codes % 2})
    assert accuracy(learn(data), data[:400]) == 1


def test_pruning_takes_out_noise():
    data = customers(2000, 0.1)
    assert learn(data, confidence=0.01).size <= learn(data).size < learn(data, "id3").size / 5
    assert accuracy(learn(data), customers(2000, seed=1)) > 0.98


def test_part_takes_the_largest_leaf_of_each_partial_tree():
    model = learn(weather.FRAME, "part")
    assert model.rules[0].conditions == (Member("outlook", ("overcast",)),)
    assert accuracy(learn(customers(2000), "part"), customers(2000, seed=1)) > 0.99


def test_part_lets_blanks_meet_a_condition_that_most_rows_meet():
    model = learn({"x": [*range(30), None], "y": ["low"] * 20 + ["high"] * 10 + ["low"]}, "part")
    assert model.rules[0].conditions == (Threshold("x", "<=", 19.5, or_missing=True),)
