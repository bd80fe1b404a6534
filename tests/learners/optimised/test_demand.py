import numpy as np
import polars as pl
import pytest

import plainly
from plainly.learners.distil.demand import Demand, Hits

pytestmark = pytest.mark.thinned


def risks(rows, seed, classes=("no", "yes")):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5)).round(2)
    is_yes = x[:, :3] @ [1.5, 1, 0.7] + rng.logistic(size=rows) > 1.2
    others = np.where(x[:, 3] > 0, classes[0], classes[-2])
    return pl.DataFrame(x, list("abcde")).with_columns(y=np.where(is_yes, "yes", others))


@pytest.mark.parametrize("learner", ["rules", "tree", "exceptions"])
@pytest.mark.parametrize("classes", [("no", "yes"), ("no", "maybe", "yes")])
@pytest.mark.parametrize(
    ("measure", "wanted", "least_other"), [("recall", 0.95, 0.38), ("precision", 0.8, 0.2)]
)
def test_a_demand_holds_on_unseen_rows(learner, classes, measure, wanted, least_other):
    model = plainly.learn(risks(1500, 0, classes), learner=learner, **{measure: {"yes": wanted}})
    unseen = risks(10_000, 1, classes)
    said, truth = model.predict(unseen) == "yes", unseen["y"].to_numpy() == "yes"
    recall, precision = said[truth].mean(), truth[said].mean()
    reached, other = (recall, precision) if measure == "recall" else (precision, recall)
    assert reached > wanted - 2 * np.sqrt(wanted * (1 - wanted) / 300)
    assert other > least_other


@pytest.mark.parametrize(("measure", "wanted"), [("recall", 0.9), ("precision", 0.7)])
@pytest.mark.parametrize("learner", ["rules", "scorecard"])
@pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")
def test_a_demand_holds_on_average_on_small_tables(learner, measure, wanted):
    unseen, reached = risks(5000, 99), []
    for seed in range(6):
        model = plainly.learn(risks(400, seed), learner=learner, **{measure: {"yes": wanted}})
        said, truth = model.predict(unseen) == "yes", unseen["y"].to_numpy() == "yes"
        reached.append((said[truth] if measure == "recall" else truth[said]).mean())
    assert wanted - 0.02 < np.mean(reached) < wanted + 0.06


def test_luck_is_discounted_but_a_pattern_in_trusted_labels_is_not():
    record = Hits(found=900, actual=1000, flagged=2000, rows=5000, luck=100)
    assert Demand("recall", 1, 0.9, label_weight=0).expected(record) == pytest.approx((0.8, 0.4))
    assert 0.86 < Demand("recall", 1, 0.9, label_weight=1).expected(record)[0] < 0.9


@pytest.mark.parametrize("learner", ["rules", "tree", "exceptions", "scorecard"])
@pytest.mark.parametrize(
    "wish", [{"recall": {"yes": 1}}, {"recall": {"yes": 0.99}}, {"precision": {"yes": 1}}]
)
def test_a_demand_does_not_spoil_an_exact_pattern(learner, wish):
    data = risks(300, 0).with_columns(
        y=pl.when(pl.col("a") > 0.5).then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    assert list(plainly.learn(data, learner=learner, **wish).predict(data)) == list(data["y"])


@pytest.mark.parametrize("learner", ["rules", "tree", "exceptions", "scorecard"])
def test_an_answer_far_short_of_its_precision_is_not_given(learner):
    data = risks(800, 0).drop("a", "b")
    with pytest.warns(plainly.PlainlyWarning, match="the best found was about"):
        model = plainly.learn(data, learner=learner, precision={"yes": 0.95})
    assert set(model.predict(data)) == {"no"}


def test_a_fixed_rule_stays_under_a_demand():
    data = risks(600, 0)
    start = plainly.parse(str(plainly.learn(data, size=1)).replace("\nif ", "\nfixed if ", 1))
    model = plainly.learn(data, start=start, recall={"yes": 0.9})
    assert model.rules[0].fixed
    assert model.rules[0].conditions == start.rules[0].conditions
    assert (model.predict(data) == "yes")[data["y"].to_numpy() == "yes"].mean() >= 0.9
