"""What every learner of numbers must do. A new entry in LEARNERS is tested here unasked."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import plainly
from plainly import estimators
from plainly.cli.app import run
from plainly.learners import LEARNERS

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]

NAMES = [name for name, learner in LEARNERS.items() if learner.predicts_numbers]
CLASSES = {each._learner: each for each in estimators.PlainlyRegressor.__subclasses__()}
WEIGHTS_ARE_COPIES = {"table"}  # the other learners shuffle, sample or count rows


def flats(rows=200, seed=0):
    """Rent grows with the area and the date, and is higher in town. Every column has blanks."""
    random = np.random.default_rng(seed)
    place, area = random.choice(["town", "if", "far out"], rows), random.integers(20, 120, rows) * 1.0
    days = random.integers(0, 900, rows)
    rent = (8 * area + 400 * (place == "town") + days / 5 + random.normal(0, 20, rows)).round(1)
    columns = {"place": place, "area": area, "let": np.datetime64("2020-01-01") + days}
    frame = pl.DataFrame(columns).with_columns(
        pl.when(pl.Series(random.random(rows) > 0.03)).then(name) for name in columns
    )
    return frame.with_columns(rent=rent)


def support(model):
    if model.kind == "scorecard":  # its frame holds its lines, which overlap
        return sum(sum(outcome.counts) for outcome in model.outcomes)
    return model.to_frame()["support"].sum()


@pytest.fixture(scope="module", params=NAMES)
def learner(request):
    return request.param


@pytest.fixture(scope="module")
def model(learner):
    return plainly.learn(flats(), learner=learner)


def test_it_learns_something_that_holds_on_new_rows(model):
    assert plainly.score(model, flats(seed=1)).r2 > 0.7


def test_the_text_is_the_model(learner, model, monkeypatch):
    assert plainly.parse(str(model)) == pickle.loads(pickle.dumps(model)) == model
    assert model.recount(flats()) == model
    assert support(model) == 200
    monkeypatch.setattr("plainly.threads.cores", lambda: 1)
    assert str(plainly.learn(flats(), learner=learner)) == str(model)


def test_strange_rows_get_a_sensible_answer_everywhere(model):
    rows = flats(4).with_columns(
        place=pl.Series([None, "moon", "town", "if"]), area=pl.Series([None, 1e300, np.inf, -np.inf])
    )
    answers = model.predict(rows)
    assert answers.dtype == np.float64
    assert ((answers > -1000) & (answers < 3000)).all()
    assert [plainly.explain(model, rows, row + 1).answer for row in range(4)] == answers.tolist()
    for to in () if model.by_distance else ("sql", "python", "polars"):
        assert plainly.export(model, to, check=pl.concat([rows, flats()]))


def test_weights_decide_and_are_counted(learner, model):
    frame = pl.DataFrame({"y": [0.5, 10.5] * 10})
    weighted = plainly.learn(frame, learner=learner, weights=[9, 1] * 10)
    assert weighted.predict(frame) == pytest.approx(1.5, abs=0.5)
    assert support(weighted) == 100
    padded = pl.concat([flats(), flats().with_columns(rent=pl.lit(1e6))])
    assert plainly.learn(padded, learner=learner, weights=[1] * 200 + [0] * 200) == model


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param({"x": [1.5], "y": [2.5]}, id="one row"),
        pytest.param({"x": [1.5, 2, 3] * 4, "c": ["u", "v", None] * 4, "y": [2.5] * 12}, id="constant"),
        pytest.param({"x": [1.5] * 12, "y": [2.0, 3.0] * 6}, id="contradictions"),
        pytest.param({"x": [np.nan] * 12, "y": [2.0, 3.0] * 6}, id="all blank"),
    ],
)
def test_with_nothing_to_learn_it_gives_the_mean(learner, columns):
    frame = pl.DataFrame(columns)
    model = plainly.learn(frame, learner=learner, keep=frame.columns[:-1], task="regress")
    assert model.predict(frame).tolist() == pytest.approx([2.5] * len(frame), rel=1e-15)
    assert model.size == (len(frame) if model.by_distance else 0)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_the_targets_unit_and_origin_do_not_matter(learner, scale, shift):
    train, test = (flats(seed=seed).with_columns(pl.col("rent") * scale + shift) for seed in (0, 1))
    assert plainly.score(plainly.learn(train, learner=learner), test).r2 > 0.7


@pytest.mark.parametrize(
    "values", [[5e-324, 1e-323], [1.0, 1 + 2**-52], [-1.7e308, 1.7e308], [-np.inf, np.inf]]
)
def test_extreme_numbers_are_told_apart(learner, values):
    frame = pl.DataFrame({"x": values * 30, "y": [1.5, 10.5] * 30})
    model = plainly.parse(str(plainly.learn(frame, learner=learner)))
    assert model.predict(frame[:2]) == pytest.approx([1.5, 10.5], abs=0.1)


@pytest.mark.parametrize("options", [{"goal": "balanced"}, {"costs": {"a": {"b": 5}}}])
def test_options_about_classes_are_refused(learner, options):
    with pytest.raises(plainly.PlainlyError, match="concerns classes"):
        plainly.learn(flats(), learner=learner, **options)


def test_every_command(learner, model, tmp_path, capsys):
    def printed(*words, status=0):
        assert run(list(map(str, words))) == status
        return capsys.readouterr().out

    data, saved = tmp_path / "flats.csv", tmp_path / "flats.plainly"
    flats().write_csv(data)
    screen = printed("learn", data, "--learner", learner, "--folds", 2, "-o", saved)
    assert plainly.load(saved) == model
    votes = learner == "neighbors"  # no one row decides, and there are too many for the screen
    assert "more rows" in screen if votes else plainly.parse(screen) == model
    assert "R²" in screen
    table = pl.read_csv(printed("predict", saved, data, "--rule").encode())
    assert table["prediction"].to_list() == model.predict(data).tolist()
    rules = json.loads(printed("score", saved, data, "--json"))["rules"]
    decided = [] if votes else np.bincount(table["rule"] - 1, minlength=len(rules)).tolist()
    assert [rule["rows"] for rule in rules] == decided
    decider = "its total" if model.outline().sums else f"{model.unit} {table['rule'][4]}"
    assert f"by {decider}" in printed("explain", saved, data, "--row", 5)
    assert not printed("predict", saved, data, "--probabilities", status=2)


def test_compare_measures_the_learners_that_apply():
    result = plainly.compare(flats(), learners=["table", "c45"], folds=3)
    [entry], alone = result.entries, plainly.evaluate(flats(), learner="table", folds=3)
    assert [entry.rmse, entry.quality] == pytest.approx([alone.rmse, alone.r2])
    assert [each.reason for each in result.left_out] == ["It predicts only classes."]


def test_its_estimator_learns_the_same_model(learner, model):
    fitted = CLASSES[learner]().fit(flats().drop("rent"), flats()["rent"])
    assert CLASSES[learner].__name__ in estimators.__all__
    assert fitted.model_ == model


def expected_failures(estimator):
    forms = () if estimator._learner in WEIGHTS_ARE_COPIES else ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{form}_data": "a weight is no copy" for form in forms}


@parametrize_with_checks([each() for each in CLASSES.values()], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
