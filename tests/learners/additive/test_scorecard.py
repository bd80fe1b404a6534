"""The scorecard learner and its options. The batteries hold what all learners must do."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

import plainly
from plainly.model.bins import unbinned
from plainly.model.conditions import Member, Threshold, all_hold
from plainly.model.sums import Addend

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]

TARGETS = ["late", "grade", "amount"]


def debtors(target="late", rows=1500, seed=0):
    """Debt and renting add to the risk, income takes from it, and middle age is the safest."""
    rng = np.random.default_rng(seed)
    debt, income, age = rng.integers(0, 10, (3, rows)) * 1.0
    home = rng.choice(["own", "rent", "other"], rows)
    odds = 1.5 * (debt > 5) - 1.2 * (income > 3) + (home == "rent") + 1.2 * (abs(age - 5) > 2) - 1.8
    felt = odds + rng.logistic(size=rows)
    y = {
        "late": np.where(felt > 0, "bad", "good"),
        "grade": np.array(["a", "b", "c"])[np.digitize(felt, [-2, 0])],
        "amount": 500 + 100 * odds + rng.normal(0, 10, rows),
    }
    debt[rng.random(rows) < 0.03] = np.nan
    return pl.DataFrame({"debt": debt, "income": income, "age": age, "home": home, target: y[target]})


def learn(frame, **options):
    return plainly.learn(frame, learner="scorecard", **options)


def risks(model, frame):
    if model.predicts_numbers:
        return model.predict(frame)
    return model.predict_proba(frame)[:, model.target.categories.index("bad")]


def totals(model, frame):
    return model.totals(model.reader({}).table(frame))[0]


def with_fixed(model, *conditions, points):
    return replace(model, items=(Addend(conditions, points, fixed=True), *model.items))


@pytest.mark.parametrize("target", TARGETS)
def test_it_finds_the_columns_whatever_their_order_and_leaves_noise_out(target):
    frame = debtors(target)
    model = learn(frame)
    assert {column.name for column in model.columns} == {"debt", "income", "age", "home"}
    assert learn(frame[:, ::-1], target=target) == model
    rng = np.random.default_rng(1)
    noise = {f"n{at}": rng.normal(size=len(frame)) for at in range(10)}
    noisy = learn(
        frame.with_columns(**noise, code=rng.choice(list("abcdefghijkl"), len(frame))), target=target
    )
    assert noisy.columns == model.columns


@pytest.mark.parametrize("target", ["late", "grade"])
def test_points_are_small_and_whole_and_chances_hold_on_new_rows(target):
    model, new = learn(debtors(target)), debtors(target, 6000, seed=1)
    assert all(each.is_integer() and abs(each) <= 21 for item in model.items for each in item.points)
    for name, chances in zip(model.target.categories, model.predict_proba(new).T, strict=True):
        assert np.polyfit(chances, (new[target] == name).to_numpy(), 1)[0] == pytest.approx(1, abs=0.25)


def test_amounts_are_found():
    model = learn(debtors("amount"))
    assert plainly.score(model, debtors("amount", seed=1)).r2 > 0.96


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("size", [None, 25])
def test_no_line_repeats_another_or_its_opposite(target, size):
    model = learn(frame := debtors(target), size=size)
    table = model.reader({}).table(frame)
    inside = np.array(
        [all_hold(item.conditions, table) for item in unbinned(model.items, model.columns_by_name)]
    )
    assert len(np.unique(inside ^ inside[:, :1], axis=0)) == len(inside)


@pytest.mark.parametrize("target", TARGETS)
def test_sizes(target):
    frame = debtors(target)
    assert [learn(frame, max_size=cap).size for cap in (0, 1, 3)] == [0, 1, 3]
    assert learn(frame).size <= learn(frame, size=12).size <= 12


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rows", [2, 3, 7])
def test_tiny_tables(target, rows):
    frame = debtors(target, rows)
    assert len(learn(frame, size=5).predict(frame)) == rows


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_only_the_proportions_of_weights_matter(scale):
    frame, weights = debtors(), np.random.default_rng(0).uniform(0.5, 2, 1500)
    first, second = (learn(frame, weights=each) for each in (weights, weights * scale))
    assert risks(first, frame) == pytest.approx(risks(second, frame))


@pytest.mark.parametrize(("target", "rare"), [("late", "bad"), ("grade", "c")])
def test_costs_move_the_answers_and_not_the_points(target, rare):
    frame = debtors(target)
    plain = learn(frame)
    wary = learn(frame, costs={rare: dict.fromkeys(set(frame[target]) - {rare}, 5)})
    assert wary.items == plain.items
    assert (wary.predict(frame) == rare).sum() > (plain.predict(frame) == rare).sum()


@pytest.mark.parametrize(("positive", "way"), [(None, 1), ("bad", 1), ("good", -1)])
def test_points_count_toward_the_positive_class(positive, way):
    model = learn(frame := debtors(), positive=positive)
    assert way * np.corrcoef(totals(model, frame), risks(model, frame))[0, 1] > 0.9


def assert_monotone(model, name, way):
    """On rows in every gap between the thresholds."""
    values, others = np.arange(-1, 10.5, 0.5), [*range(10), None]
    first, second = (other for other in ("debt", "income", "age") if other != name)
    rows = list(product(["own", "rent", "other", None], others, others, values))
    grid = pl.DataFrame(rows, ["home", first, second, name], orient="row")
    assert (way * np.diff(risks(model, grid).reshape(-1, len(values))) >= 0).all()


@pytest.mark.parametrize(
    ("target", "options"),
    [("late", {}), ("late", {"size": 25}), ("late", {"doubling": 20}), ("amount", {"size": 25})],
)
def test_monotone_holds_on_all_rows(target, options):
    model = learn(debtors(target), monotone={"age": "up", "income": "down", "debt": "down"}, **options)
    for name, way in {"age": 1, "income": -1, "debt": -1}.items():
        assert_monotone(model, name, way)
    assert {"age", "income"} <= {column.name for column in model.columns}


@pytest.mark.parametrize(
    "tests", [(Threshold("age", ">", 2.5), Threshold("age", "<=", 7.5)), (Member("age", (0.0, 1.0, 2.0)),)]
)
def test_monotone_holds_from_a_start_that_breaks_it(tests):
    start = replace(learn(frame := debtors()), items=(Addend(tests, (-3.0,)),))
    assert_monotone(learn(frame, start=start, monotone={"age": "up"}), "age", 1)
    with pytest.raises(plainly.PlainlyError, match="goes against `monotone`"):
        learn(frame, start=with_fixed(start, *tests, points=(-3.0,)), monotone={"age": "up"})


@pytest.mark.parametrize(
    ("target", "points"), [("late", (4.0,)), ("grade", (0, 1.0, 3.0)), ("amount", (55.5,))]
)
def test_fixed_lines_stay_and_the_others_make_up_for_them(target, points):
    free = learn(frame := debtors(target))
    start = with_fixed(free, Threshold("income", ">", 7.5), points=points)
    model = learn(frame, start=start)
    assert [item for item in model.items if item.fixed] == [start.items[0]]
    assert learn(frame, start=start, max_size=1).items == start.items[:1]
    if target == "amount":
        unaided = (start.predict(frame) - frame["amount"].to_numpy()).std()
        assert plainly.score(model, frame).rmse < unaided
    else:
        assert plainly.score(model, frame).accuracy > plainly.score(free, frame).accuracy - 0.03
        assert max(abs(each) for item in model.items for each in item.points) <= 25
    with pytest.raises(plainly.PlainlyError, match="need a size of 1"):
        learn(frame, start=start, max_size=0)


def test_fixed_points_keep_their_meaning():
    lenders = learn(frame := debtors(), doubling=20)
    block = tuple(replace(item, fixed=True) for item in lenders.sums.terms[0].addends)
    model = learn(frame, start=replace(lenders, items=block))
    assert set(block) <= set(model.items)
    assert np.corrcoef(totals(model, frame), totals(lenders, frame))[0, 1] > 0.95
    start = with_fixed(learn(frame), Threshold("debt", ">", 5.5), points=(4.0,))
    with pytest.raises(plainly.PlainlyError, match="count toward 'bad'"):
        learn(frame, start=start, doubling=20)


@pytest.mark.parametrize(
    ("wish", "name", "share"),
    [
        ("recall", "bad", 0.9),
        ("recall", "good", 0.97),
        ("precision", "bad", 0.65),
        ("precision", "good", 0.85),
    ],
)
def test_recall_and_precision_are_met(wish, name, share):
    model = learn(frame := debtors(), **{wish: {name: share}})
    said, truly = model.predict(frame) == name, (frame["late"] == name).to_numpy()
    assert share <= (said[truly] if wish == "recall" else truly[said]).mean() < 1


@pytest.mark.parametrize(("score", "odds", "doubling"), [(600, 50, 20), (0, 1, 40)])
def test_a_lenders_scale_gives_the_odds(score, odds, doubling):
    model = learn(frame := debtors(rows=6000), base_score=score, base_odds=odds, doubling=doubling)
    by_hand = 1 / (1 + odds * 2 ** ((totals(model, frame) - score) / doubling))
    assert by_hand.mean() == pytest.approx((frame["late"] == "bad").mean(), abs=0.005)
    assert np.abs(by_hand - risks(model, frame)).mean() < 0.02


@pytest.mark.parametrize("target", ["grade", "amount"])
def test_a_scale_needs_two_classes(target):
    with pytest.raises(plainly.PlainlyError, match="need two classes"):
        learn(debtors(target), doubling=20)


def test_with_no_time_it_keeps_the_start():
    model = learn(frame := debtors(), max_size=2)
    assert learn(frame, time_limit=0).size == 0
    assert learn(frame, start=model, time_limit=0).size == 2


def test_a_header_names_only_the_categories_in_use():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 40, 4000)
    late = rng.random(4000) < np.where(town < 2, 0.9, 0.2)
    model = learn(pl.DataFrame({"town": [f"town {at}" for at in town], "late": late}))
    assert {"town 0", "town 1"} <= set(model.columns[0].categories)
    assert len(model.columns[0].categories) < 20


@pytest.mark.parametrize("target", TARGETS)
def test_compare_measures_it(target):
    [entry] = plainly.compare(debtors(target, 400), learners=["scorecard"], folds=2).entries[:1]
    assert entry.learner == "scorecard"
    assert entry.quality > 0.4
