"""What every learner of classes must do. A new entry in LEARNERS is tested here unasked."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import plainly
from plainly import estimators
from plainly.api.job import fitted
from plainly.cli.app import run
from plainly.data.prepare import prepare
from plainly.learners import LEARNERS, checked_options

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]

CLASSES = {each._learner: each for each in estimators.PlainlyClassifier.__subclasses__()}
WEIGHTS_ARE_COPIES = {
    "c45",
    "id3",
    "part",
    "prism",
    "ripper",
    "oner",
    "table",
}  # the other learners shuffle, sample or count rows


def shop(rows=150, seed=0, noise=0.05):
    """Red things sell, and so do cheap ones. Every column has blanks."""
    random = np.random.default_rng(seed)
    colour, price = random.choice(["red", "light blue", "if"], rows), random.integers(1, 10, rows) * 10.0
    sold = ((colour == "red") | (price < 35)) ^ (random.random(rows) < noise)
    columns = {"colour": colour, "price": price, "new": random.random(rows) < 0.5}
    frame = pl.DataFrame(columns).with_columns(
        pl.when(pl.Series(random.random(rows) > noise)).then(name) for name in columns
    )
    return frame.with_columns(sold=np.where(sold, "yes", "no"))


def support(model):
    if model.kind == "scorecard":  # its frame holds its lines, which overlap
        return sum(sum(outcome.counts) for outcome in model.outcomes)
    return model.to_frame()["support"].sum()


@pytest.fixture(scope="module", params=[name for name, each in LEARNERS.items() if each.predicts_classes])
def learner(request):
    return request.param


@pytest.fixture(scope="module")
def model(learner):
    return plainly.learn(shop(), learner=learner)


def test_it_learns_something_that_holds_on_new_rows(model):
    score = plainly.score(model, shop(seed=1, noise=0))
    assert score.accuracy > score.baseline + 0.1


def test_the_text_is_the_model(model):
    assert plainly.parse(str(model)) == pickle.loads(pickle.dumps(model)) == model
    assert model.recount(shop()) == model
    assert support(model) == 150


def test_blanks_and_unseen_values_get_an_answer(model):
    rows = pl.DataFrame(
        {"colour": [None, "green", "red"], "price": [None, 1e300, -1], "new": [None, True, None]}
    )
    answers, sets = model.predict(rows), model.predict_set(rows)
    assert all(answer in plausible <= {"yes", "no"} for answer, plausible in zip(answers, sets, strict=True))
    assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)
    assert [plainly.explain(model, rows, row).answer for row in (1, 2, 3)] == answers.tolist()


def test_the_same_text_on_one_thread_and_the_input_unchanged(learner, model, monkeypatch):
    monkeypatch.setattr("plainly.threads.cores", lambda: 1)
    data = prepare(shop()).dataset
    arrays = [*data.table.cells, data.y, data.weights]
    before = [array.tobytes() for array in arrays]
    assert str(fitted(LEARNERS[learner], data, checked_options(learner, {}))) == str(model)
    assert [array.tobytes() for array in arrays] == before


def test_weights_decide_and_are_counted(learner):
    frame = pl.DataFrame({"side": ["l", "r"] * 30, "y": ["a", "b"] * 10 + ["b", "a"] * 20})
    model = plainly.learn(frame, learner=learner, weights=[9.5] * 20 + [1] * 40)
    assert model.predict(frame[:2]).tolist() == ["a", "b"]
    assert support(model) == 230


def test_rows_without_weight_teach_nothing(learner, model):
    frame = pl.concat([shop(), shop(seed=2).with_columns(sold=pl.lit("no"))])
    assert plainly.learn(frame, learner=learner, weights=[1] * 150 + [0] * 150) == model


@pytest.mark.parametrize("options", [{"goal": "balanced"}, {"costs": {"a": {"b": 5}}}])
def test_the_goal_and_costs_move_the_answer(learner, options):
    frame = pl.DataFrame({"side": ["l"] * 80 + ["r"] * 120, "y": ["a"] * 32 + ["b"] * 168})
    model = plainly.learn(frame, learner=learner, **options)
    assert model.predict({"side": ["l", "r"]}).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param({"x": [1.5], "c": ["u"], "y": ["a"]}, id="one row"),
        pytest.param({"x": [1.5, 2, 3] * 4, "c": ["u", "v", None] * 4, "y": ["a"] * 12}, id="one class"),
        pytest.param({"y": ["b", "a", "a"] * 4}, id="no columns"),
        pytest.param({"x": [1.5] * 12, "c": ["u"] * 12, "y": ["b", "a", "a"] * 4}, id="contradictions"),
        pytest.param({"x": [np.nan] * 12, "y": ["b", "a", "a"] * 4}, id="all blank"),
    ],
)
def test_with_nothing_to_learn_it_gives_the_common_class(learner, columns):
    model = plainly.learn(
        pl.DataFrame(columns), learner=learner, keep=[name for name in columns if name != "y"]
    )
    assert set(model.predict(pl.DataFrame(columns))) == {"a"}
    assert plainly.parse(str(model)) == model


@pytest.mark.parametrize(
    "values",
    [
        pytest.param([-1.7e308, 1.7e308], id="huge"),
        pytest.param([1.6e308, 1.7e308], id="huge and close"),
        pytest.param([1e-7, 3e-7], id="small"),
        pytest.param([5e-324, 1e-323], id="tiny"),
        pytest.param([1.0, 1.0000001], id="close"),
        pytest.param(
            np.array([1_700_000_000_000_001, 1_700_000_000_000_002], "datetime64[us]"), id="moments"
        ),
        pytest.param([-np.inf, 0.5], id="infinite"),
        pytest.param(np.array(["2024-01-01", "2024-03-01"], "datetime64[D]"), id="dates"),
        pytest.param([False, True], id="booleans"),
    ],
)
def test_two_values_of_any_type_are_told_apart(learner, values):
    frame = pl.DataFrame({"x": np.tile(values, 30), "y": [7, 3] * 30})
    model = plainly.parse(str(plainly.learn(frame, learner=learner)))
    assert model.predict(frame[:2]).tolist() == [7, 3]


@pytest.mark.parametrize("known", [[3.5] * 30, [n / 4 for n in range(30)], ["u"] * 30])
def test_being_blank_is_learned_or_pointed_out(learner, known):
    frame = pl.DataFrame({"x": [None] * 30 + known, "y": ["a"] * 30 + ["b"] * 30})
    if LEARNERS[learner].sees_blanks:
        assert plainly.learn(frame, learner=learner).predict(frame).tolist() == frame["y"].to_list()
    else:
        with pytest.warns(plainly.PlainlyWarning, match="Being blank in 'x'"):
            plainly.learn(frame, learner=learner)


def test_awkward_names_survive_and_are_shown_harmlessly(learner):
    odd, classes = 'a, "b"\n|😀\x1b[2J', ["<50K\x1b[2J", "then"]
    columns = {"a.b": [1, 1, 2, 2] * 15, "a b": [1, 2, 2, 1] * 15, odd: [odd, "if"] * 30}
    frame = pl.DataFrame(columns | {"x=True\x07": classes * 30})
    model = plainly.parse(str(plainly.learn(frame, learner=learner)))
    assert model.predict(frame[:2, ::-1]).tolist() == classes
    for shown in (model, plainly.score(model, frame), plainly.explain(model, frame, 1)):
        assert str(shown).replace("\n", "").isprintable()


def test_a_class_with_one_row(learner):
    frame = pl.DataFrame({"x": [0.5, 1.5] * 15 + [9], "y": ["a", "b"] * 15 + ["c"]})
    model = plainly.learn(frame, learner=learner)
    assert model.predict(frame[:2]).tolist() == ["a", "b"]
    assert model.predict_proba(frame).shape == (31, 3)


def test_caps_hold_in_the_finished_model(learner):
    measures = {
        "max_size": lambda model: model.size,
        "max_rules": lambda model: len(model.outcomes) - 1,
        "max_leaves": lambda model: len(model.outcomes),
        "max_prototypes": lambda model: len(model.outcomes),
        "max_columns": lambda model: len(model.columns),
    }
    for cap in measures.keys() & LEARNERS[learner].settings.keys():
        assert measures[cap](plainly.learn(shop(), learner=learner, **{cap: 1})) <= 1


def test_every_command(learner, model, tmp_path, capsys):
    def printed(*words):
        assert run(list(map(str, words))) == 0
        return capsys.readouterr().out

    data, saved = tmp_path / "shop.csv", tmp_path / "shop.plainly"
    shop().write_csv(data)
    screen = printed("learn", data, "--learner", learner, "--folds", 2, "-o", saved)
    assert plainly.load(saved) == model
    votes = learner == "neighbors"  # no one row decides, and there are too many for the screen
    assert "more rows" in screen if votes else plainly.parse(screen) == model
    assert votes or (f"risk that sold is {model.positive}" if model.positive else "% right") in screen
    table = pl.read_csv(printed("predict", saved, data, "--probabilities", "--plausible", "--rule").encode())
    assert table["prediction"].to_list() == model.predict(data).tolist()
    assert [set(cell[1:-1].split(", ")) for cell in table["plausible"]] == model.predict_set(data).tolist()
    rules = json.loads(printed("score", saved, data, "--json"))["rules"]
    decided = [] if votes else np.bincount(table["rule"] - 1, minlength=len(rules)).tolist()
    assert [rule["rows"] for rule in rules] == decided
    assert f"by {model.unit} {table['rule'][4]}" in printed("explain", saved, data, "--row", 5)


def test_its_estimator_learns_the_same_model(learner, model):
    X = shop().drop("sold")
    fitted = CLASSES[learner]().fit(X, shop()["sold"])
    assert CLASSES[learner].__name__ in estimators.__all__
    assert fitted.model_ == model
    assert fitted.predict_set(X).tolist() == model.predict_set(X).tolist()


def expected_failures(estimator):
    forms = () if estimator._learner in WEIGHTS_ARE_COPIES else ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{form}_data": "a weight is no copy" for form in forms}


@parametrize_with_checks([each() for each in CLASSES.values()], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
