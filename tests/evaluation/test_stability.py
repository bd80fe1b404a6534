import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

import plainly
from plainly.api.job import job_of
from plainly.cli import screen

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]


def planted(rows=600, seed=0):
    """The rate is 85% where a > 0.7, and 15% elsewhere. No other column matters."""
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(rng.random((rows, 8)).round(2), schema=list("abcdefgh"))
    is_yes = rng.random(rows) < np.where(frame["a"] > 0.7, 0.85, 0.15)
    return frame.with_columns(y=np.where(is_yes, "yes", "no"))


def amounts():
    frame = planted(200)
    return frame.with_columns(y=10.0 * (pl.col("a") > 0.7) + np.random.default_rng(1).normal(size=200))


@pytest.mark.parametrize("learner", ["rules", "tree"])
def test_a_planted_rule_is_solid_and_forced_ones_are_not(learner):
    real, lucky = [], []
    for seed in range(8):
        rules = plainly.evaluate(planted(seed=seed), "y", learner=learner, size=4, goal="accuracy").rules
        real.append(
            max(r.found for r in rules if re.fullmatch(r"a \S+ 0\.[67]\d*( or missing)?", r.conditions))
        )
        lucky += [r.found for r in rules if re.search(r"\b[b-h] [<>]", r.conditions)]
    assert real == [5] * 8
    assert len(lucky) >= 3
    assert np.mean(lucky) < 2  # the folds share most of their rows, so luck can recur


def test_the_rules_are_those_that_learn_gives():
    rules = plainly.evaluate(planted(), "y", size=3).rules
    frame = plainly.learn(planted(), "y", size=3).to_frame()
    assert [(r.conditions, *r.interval) for r in rules] == frame.select("conditions", "low", "high").rows()


def test_a_scorecard_is_judged_by_its_lines():
    result = plainly.evaluate(planted(), "y", learner="scorecard")
    assert [line.found for line in result.lines if line.conditions.startswith("a ")][:2] == [None, 5]
    assert all(band.found is None and band.interval for band in result.rules)


def test_a_rates_interval_is_wilsons_whatever_the_unit_of_the_weights():
    frame = planted()
    model = plainly.learn(frame, "y", learner="oner", positive="yes")
    no, yes = map(int, model.outcomes[0].counts)
    expected = pytest.approx(tuple(stats.binomtest(yes, no + yes).proportion_ci(method="wilson")))
    assert model.to_frame().select("low", "high").row(0) == expected
    assert plainly.score(model, frame).rules[0].interval == expected
    assert plainly.score(model, frame, weights=np.full(600, 1000.0)).rules[0].interval == expected
    assert model.recount(frame, weights=np.full(600, 0.013)).to_frame()["low"].is_null().all()


def test_a_means_interval_is_students():
    frame = amounts()
    model = plainly.parse(
        "plainly 1 rules\ntarget y: number\ncolumn a: number\nif a > 0.7 then 9\notherwise 0"
    )
    expected = stats.ttest_1samp(frame.filter(pl.col("a") > 0.7)["y"], 0).confidence_interval()
    assert plainly.score(model, frame).rules[0].interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("learner", ["rules", "tree", "scorecard"])
@pytest.mark.parametrize("make, options", [(planted, {}), (planted, {"goal": "accuracy"}), (amounts, {})])
def test_the_screen_shows_the_folds_and_loads_without_them(learner, make, options):
    job = job_of(make(), "y", learner, options)
    model, evaluation = job.run(folds=2)
    text = screen.as_text(job, model, evaluation, details=True)
    assert re.search(r"\S +#.* 2/2 folds", text)
    assert str(plainly.parse(text)) == str(model)
