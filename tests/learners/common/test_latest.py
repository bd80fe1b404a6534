from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import plainly
from plainly.data.drift import latest_rows
from plainly.data.prepare import prepare
from plainly.learners import LEARNERS
from plainly.learners.common.latest import at_latest_level
from plainly.learners.common.options import Options

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

SHAPES = {"rise": lambda t: 4 * t - 3, "fall": lambda t: 2 - 3 * t, "step": lambda t: 2.5 * (t > 0.8) - 1.5}


def drifting(level, kind="class", effect=0.0, rows=2400, days=800):
    rng = np.random.default_rng(1)
    day, x = np.sort(rng.integers(0, days, rows)), rng.integers(0, 2, rows)
    signal = level(day / days) + effect * (x - 0.5)
    noisy = signal + rng.logistic(size=rows)
    y = {
        "class": np.where(noisy > 0, "yes", "no"),
        "classes": np.array(["a", "b", "yes"])[np.digitize(noisy, [-1.5, 0])],
        "number": signal + rng.normal(size=rows),
    }[kind]
    return pl.DataFrame({"seen": np.datetime64("2021-03-01") + day, "x": x, "y": y})


@pytest.mark.parametrize("shape", SHAPES)
def test_a_trend_alone_gives_the_latest_rate_and_an_estimate_of_chance(shape):
    frame = drifting(SHAPES[shape])
    model = plainly.learn(frame, "y")
    assert model.size == 0
    assert model.outcomes[0].counts == ((frame["y"] == "no").sum(), (frame["y"] == "yes").sum())
    assert model.predict_proba(frame)[0, 1] == pytest.approx(1 / (1 + np.exp(-SHAPES[shape](1))), abs=0.12)
    result = plainly.evaluate(frame, "y")
    assert result.auc == pytest.approx(0.5, abs=0.03)
    assert result.ranking[0].auc == pytest.approx(result.auc)
    assert result.ranking[0].tenths[0].lift == pytest.approx(1, abs=0.6)
    assert result.balanced_accuracy == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("kind", ["class", "classes", "number"])
@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_says_that_the_target_drifted_in_a_text_that_reads_back(name, kind):
    learner = LEARNERS[name]
    if not (learner.predicts_numbers if kind == "number" else learner.predicts_classes):
        return
    frame = drifting(SHAPES["step"], kind, effect=2, rows=1200)
    model = plainly.learn(frame, "y", learner=name, ignore=["seen_month", "seen_weekday"])
    read = plainly.parse(str(model))
    assert read == model
    assert str(read) == str(model)
    assert str(model).count("has drifted") == 1
    assert not read.comments
    if not model.by_distance:
        latest = frame.tail(200)
        given = read.predict(latest) if kind == "number" else read.predict_proba(latest)[:, -1]
        truth = latest["y"] if kind == "number" else latest["y"] == "yes"
        assert given.mean() == pytest.approx(truth.mean(), abs=0.3 if kind == "number" else 0.1)
        assert read.recount(frame) == model


def test_other_counts_end_the_word_on_drift():
    frame = drifting(SHAPES["rise"])
    assert "drifted" not in str(plainly.learn(frame, "y").recount(frame.head(500)))


@pytest.mark.parametrize("late", [0.0, 0.4, 3.0])
@pytest.mark.parametrize(
    "body",
    [
        "start with {mean}\nif x > 0 then x 4\nthe product is the answer",
        "start with -{mean}\nif x > 0 then +{wide}\nthe total is the answer, never below 0",
    ],
)
def test_a_product_or_a_floored_total_moves_to_the_latest_mean(body, late):
    frame = drifting(SHAPES["step"], "number")
    is_late = np.arange(len(frame)) >= 0.75 * len(frame)
    y = (1 + 3 * frame["x"].to_numpy()) * np.where(is_late, late, 1) * np.exp(frame["y"].to_numpy() % 0.2)
    data = prepare(frame.select("x", y=y), "y").dataset
    data, mean = replace(data, times=np.arange(len(y), dtype=float)), y.mean() / 2.5
    text = "plainly 1 scorecard\ntarget y: number\ncolumn x: number\n" + body
    moved = at_latest_level(plainly.parse(text.format(mean=mean, wide=6 * mean)), data, Options())
    assert moved.predict(frame)[is_late].mean() == pytest.approx(y[is_late].mean(), rel=0.1, abs=0.1)
    assert plainly.parse(str(moved)) == moved


def test_a_lenders_score_moves_with_the_odds():
    frame = drifting(SHAPES["step"], effect=2)
    card = plainly.learn(frame, "y", learner="scorecard", base_score=600, base_odds=1, positive="yes")
    risk = card.predict_proba(frame.filter(x=0))[0, 1]
    total = card.sums.totals(plainly.data.prepare.prepare(frame).dataset.table)[0][frame["x"].to_numpy() == 0]
    assert total[0] == pytest.approx(600 + 20 * np.log2((1 - risk) / risk), abs=6)


@pytest.mark.parametrize("noise", ["normal", "rare", "wild", "by day"])
def test_a_steady_level_is_seldom_taken_to_drift(noise):
    def drifts(seed):
        rng = np.random.default_rng(seed)
        day = np.sort(rng.integers(0, 60, 3000))
        values = {
            "normal": rng.normal(size=3000),
            "rare": rng.random(3000) < 0.01,
            "wild": rng.lognormal(0, 2, 3000),
            "by day": rng.normal(size=60)[day] + rng.normal(size=3000),
        }[noise]
        return latest_rows(day * 1.0, values[:, None] * 1.0, np.ones(3000)) is not None

    assert sum(map(drifts, range(100))) <= 5


def test_three_vintages_are_periods_and_not_weekdays():
    frame = drifting(lambda t: 4 * t - 2, days=3)
    frame = frame.with_columns(seen=pl.date(2018 + pl.col("seen").dt.day(), 1, 1)).sample(
        fraction=1, shuffle=True, seed=0
    )
    model = plainly.learn(frame, "y")
    assert model.size == 0
    assert model.predict_proba(frame)[0, 1] == pytest.approx(0.66, abs=0.05)
    assert plainly.evaluate(frame, "y").auc == pytest.approx(0.5, abs=0.02)
    assert "weekday" not in str(plainly.learn(frame, "y", time="none"))


@pytest.mark.parametrize("kind", ["class", "number"])
def test_a_column_that_rises_with_the_trend_earns_nothing_in_evaluate_or_compare(kind):
    frame = drifting(SHAPES["rise"], kind)
    index = np.arange(len(frame)) / len(frame) + np.random.default_rng(0).normal(0, 0.2, len(frame))
    frame = frame.with_columns(index=index)
    result = plainly.evaluate(frame, "y")
    figure = result.r2 if kind == "number" else result.auc
    assert figure < (0.02 if kind == "number" else 0.55)
    assert plainly.compare(frame, "y", learners=["rules"]).best.quality == pytest.approx(figure)


def test_a_level_that_swings_is_measured_against_the_baseline():
    frame = drifting(lambda t: 3 * np.cos(8 * t), "number", days=300)
    assert plainly.evaluate(frame, "y").r2 < 0.01
    foreseen = frame.with_columns(usual=3 * np.cos(8 * np.arange(len(frame)) / len(frame)))
    result = plainly.evaluate(foreseen, "y")
    assert result.r2 == pytest.approx(1 - (result.rmse / result.baseline) ** 2, abs=0.03)
    assert "against the baseline" in str(result)
