"""`monotone` holds on all possible rows, which are tried one by one on a grid that no condition can split."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

import plainly
from plainly.errors import PlainlyError
from plainly.estimators import RuleListClassifier, TreeRegressor
from plainly.learners.distil.monotone import isotonic
from plainly.model.space.moves import moves

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]
WANTED = {"a": "up", "b": "down"}


def table(seed, numeric=False, rows=500):
    """Effects that wave, cross and run either way. Odd seeds have blanks."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(0, 12, (3, rows)).astype(float)
    kind = rng.choice(list("pqr"), rows)
    effects = [a / 4, b / 4, c / 4, np.sin(a), (kind == "p") * (a - 6) / 3, (c > 5) * (b - 6) / 3, a > c]
    score = rng.normal(size=len(effects)) @ np.array(effects) + (a - b) / 4
    score = rng.choice([1, 4]) * (score - np.quantile(score, 0.7)) + rng.logistic(size=rows)
    for values in (a, b, c):
        values[rng.random(rows) < 0.1 * (seed % 2)] = np.nan
    y = score if numeric else np.where(score > 0, "yes", "no")
    return pl.DataFrame({"a": a, "b": b, "c": c, "kind": kind, "y": y}, nan_to_null=True)


def grid(model):
    """All rows, and the shape that gives each column an axis. A number's last entry is the blank."""
    axes = {}
    for name in "abc":
        cuts = {cut for test in model.conditions() if test.column == name for cut in test.constants}
        axes[name] = [*sorted({-1.0, 20.0, *(cut + step for cut in cuts for step in (-0.01, 0, 0.01))}), None]
    axes["kind"] = [*"pqr", "unseen", None]
    rows = pl.DataFrame(list(product(*axes.values())), list(axes), orient="row", infer_schema_length=None)
    return rows, [len(values) for values in axes.values()]


def is_monotone(model, positive="yes"):
    model = plainly.parse(str(model))
    rows, shape = grid(model)
    if model.predicts_numbers:
        outputs = [model.predict(rows)]
    else:
        risks = model.predict_proba(rows)[:, model.classes.index(positive)]
        outputs = [risks, 1.0 * (model.predict(rows) == positive)]
    cubes = [output.reshape(shape) for output in outputs]
    return all(
        (np.diff(x[:-1], axis=0) >= 0).all() and (np.diff(x[:, :-1], axis=1) <= 0).all() for x in cubes
    )


@pytest.mark.parametrize("learner", ["rules", "tree", "exceptions"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"goal": "accuracy"},
        {"goal": "balanced", "size": 15},
        {"costs": {"yes": {"no": 4}}},
        {"recall": {"yes": 0.8}},
        {"positive": "no"},
    ],
    ids=lambda options: "-".join(options),
)
def test_the_risk_and_the_answer_keep_their_directions(learner, options):
    for seed in range(4, 8):
        model = plainly.learn(table(seed), "y", learner=learner, monotone=WANTED, **options)
        assert is_monotone(model, options.get("positive", "yes")), model


@pytest.mark.parametrize("options", [{}, {"learner": "tree"}, {"learner": "tree", "linear": True}])
def test_a_number_keeps_its_directions(options):
    models = [plainly.learn(table(seed, True), "y", monotone=WANTED, **options) for seed in range(6)]
    assert all(map(is_monotone, models))
    assert any(test.column in WANTED for model in models for test in model.conditions())


def test_these_tables_break_the_order_when_left_free():
    assert not all(is_monotone(plainly.learn(table(seed), "y")) for seed in range(4, 8))


@pytest.mark.parametrize("learner", ["rules", "tree", "exceptions"])
def test_moves_are_exactly_those_of_the_grid(learner):
    for seed in range(4):
        model = plainly.learn(table(seed), "y", learner=learner, size=12, comparisons=False)
        rows, shape = grid(model)
        known = model.deciding_rule(rows).reshape(shape)[:-1] - 1
        steps = set(zip(known[:-1].ravel().tolist(), known[1:].ravel().tolist(), strict=True))
        assert moves(model, "a") == {(before, after) for before, after in steps if before != after}


@pytest.mark.parametrize("seed", range(10))
def test_pooling_is_the_least_change(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.random(8), rng.uniform(0.01, 1, 8)
    pairs = np.array([rng.choice(8, 2, replace=False) for _ in range(9)]).T
    order = {"type": "ineq", "fun": lambda x: x[pairs[1]] - x[pairs[0]]}
    best = minimize(lambda x: weights @ (x - values) ** 2, np.zeros(8), constraints=order, tol=1e-12)
    assert isotonic(values, weights, pairs) == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize("learner", ["rules", "tree"])
def test_the_search_turns_from_a_forbidden_effect_to_an_allowed_one(learner):
    rng = np.random.default_rng(0)
    a = rng.normal(size=600)
    data = {"a": a, "echo": 100 + a + rng.normal(0, 0.3, 600), "y": np.where(a > 0.4, "yes", "no")}
    model = plainly.learn(data, "y", learner=learner, monotone={"a": "down"})
    assert [column.name for column in model.columns] == ["echo"]
    assert (model.predict(data) == data["y"]).mean() > 0.88


def starting(rule):
    header = "plainly 1 rules\ntarget y: no, yes\ncolumn a: number\ncolumn c: number"
    return plainly.parse(f"{header}\n\n{rule}\notherwise no")


def test_a_fixed_rule_stays():
    start = starting("fixed if a > 8.5 and c > 3 then yes")
    for seed in range(4):
        model = plainly.learn(table(seed), start=start, monotone=WANTED)
        assert (model.rules[0].conditions, model.rules[0].outcome.answer) == (
            start.rules[0].conditions,
            "yes",
        )
        assert is_monotone(model), model


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"monotone": {"kinds": "up"}}, "not among the input columns"),
        ({"monotone": {"kind": "up"}}, "have no order"),
        ({"monotone": {"a": 1}}, "'up' or 'down'"),
        ({"monotone": WANTED, "target": "kind"}, "two classes or a number"),
        ({"monotone": WANTED, "start": "fixed if a < 3 then yes"}, "go against"),
        ({"monotone": WANTED, "start": "fixed if a < 3 then yes\nfixed if a > 8 then no"}, "go against"),
        ({"monotone": WANTED, "start": "fixed if a > c then yes"}, "together"),
    ],
)
def test_what_cannot_be_monotone_is_refused(options, complaint):
    start = {"start": starting(options["start"])} if "start" in options else {}
    with pytest.raises(PlainlyError, match=complaint):
        plainly.learn(table(0), **options | start)


def test_the_estimators_take_it():
    classes, numbers = table(2), table(2, numeric=True)
    classifier = RuleListClassifier(monotone=WANTED).fit(classes.drop("y"), classes["y"])
    regressor = TreeRegressor(monotone=WANTED).fit(numbers.drop("y"), numbers["y"])
    assert is_monotone(classifier.model_) and is_monotone(regressor.model_)


@pytest.mark.parametrize("goal", ["auto", "accuracy"])
def test_it_holds_with_the_counts_of_a_table_read_in_parts(goal, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("plainly.data.sample.SAMPLE_ROWS", 500)
    parts = dd.from_pandas(table(1, rows=3000).to_pandas(), npartitions=3)
    model = plainly.learn(parts, "y", monotone=WANTED, goal=goal)
    assert sum(sum(outcome.counts) for outcome in model.outcomes) == 3000
    assert is_monotone(model), model
