import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import plainly
from plainly.api.cluster import find_clusters
from plainly.cli.app import run
from plainly.learners.clustering import CLUSTERERS

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]
each_learner = pytest.mark.parametrize("learner", CLUSTERERS)
TRUTH = np.repeat(range(3), 200)
LAYOUTS = {
    "triangle": [(0, 0), (8, 0), (4, 7)],
    "line": [(0, 0), (6, 6), (12, 12)],
    "uneven": [(0, 0), (6, 5), (14, 0)],
    "one column": [(0, 0), (8, 0), (16, 0)],
}


def blobs(layout, rng):
    x, y = (np.array(LAYOUTS[layout])[TRUTH] + rng.normal(size=(len(TRUTH), 2))).T
    return {"x": 40 + 3 * x, "y": 1000 * y}


def noise_categories(rng):
    return {f"c{n}": rng.choice(list("abcd")[:n], len(TRUTH)) for n in (2, 3, 4)}


def noise_numbers(rng):
    return {"u": rng.random(len(TRUTH)), "e": rng.exponential(size=len(TRUTH))}


def agreement(table, learner):
    return adjusted_rand_score(
        TRUTH, plainly.cluster(table, learner=learner, max_conditions=0).predict(table)
    )


@each_learner
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_neither_noise_nor_wild_values_lead(learner, layout, seed):
    rng = np.random.default_rng(seed)
    table = blobs(layout, rng)
    assert agreement(table | noise_categories(rng), learner) >= 0.9
    assert agreement(table | noise_numbers(rng), learner) >= 0.9
    table["x"][5], table["y"][300] = 9999, -1e7
    assert agreement(table, learner) >= 0.9


@each_learner
@pytest.mark.parametrize("seed", range(3))
def test_structure_in_categories_is_found_among_noise(learner, seed):
    rng = np.random.default_rng(seed)
    codes = np.where(rng.random((6, len(TRUTH))) < 0.85, TRUTH, rng.integers(0, 3, (6, len(TRUTH))))
    table = {f"q{at}": np.array(list("abc"))[each] for at, each in enumerate(codes)}
    assert agreement(table | noise_numbers(rng) | noise_categories(rng), learner) >= 0.9


def test_noise_has_no_weight_and_is_no_evidence():
    rng = np.random.default_rng(0)
    table = blobs("triangle", rng) | noise_categories(rng)
    assert "weight 0 for c2\n" in str(plainly.cluster(table)).replace(",", "\n")
    assert len({each.profiles[2:] for each in plainly.cluster(table, learner="em").components}) == 1


@each_learner
def test_an_outlier_is_reported_and_is_no_cluster(learner):
    rng, truth = np.random.default_rng(0), np.repeat(range(3), 10)
    table = {"spend": [*(100 + 200 * truth + rng.normal(0, 9, 30)), 2500]}
    table["visits"] = [*(5 + 10 * truth + rng.integers(-1, 2, 30)), 120]
    with pytest.warns(plainly.PlainlyWarning, match=r"1 outlier, .*spend = 2500"):
        model = plainly.cluster(table, learner=learner)
    assert adjusted_rand_score(truth, model.predict(table)[:30]) == 1
    assert sum(each.rows for each in model.clusters) == 31
    assert find_clusters(table, learner, None).choice.is_real


@each_learner
@pytest.mark.parametrize("slope", [0, 2])
def test_one_cloud_has_no_real_clusters(learner, slope):
    x, y = np.random.default_rng(0).normal(size=(2, 600))
    with pytest.warns(plainly.PlainlyWarning, match="no sign of real clusters"):
        plainly.cluster({"x": x, "y": y + slope * x}, learner=learner, max_conditions=0)


@each_learner
def test_the_table_behind_k(learner):
    choice = find_clusters(blobs("triangle", np.random.default_rng(0)), learner, None).choice
    assert (choice.k, max(choice.scores, key=choice.scores.get), choice.is_real) == (3, 3, True)


@each_learner
def test_the_screen_shows_the_choice_and_is_still_the_model(learner, tmp_path, capsys):
    data, saved = str(tmp_path / "d.csv"), str(tmp_path / "m")
    pl.DataFrame(noise_categories(np.random.default_rng(0))).write_csv(data)
    run(["cluster", data, "--learner", learner, "-o", saved])
    screen = capsys.readouterr().out
    assert all(words in screen for words in ("The choice of k", "chosen", "no sign of real clusters"))
    assert str(plainly.parse(screen)) == str(plainly.load(saved))


def test_a_few_related_columns_are_found_among_hundreds():
    rng = np.random.default_rng(0)
    cells, groups = rng.normal(size=(400, 600)), rng.integers(3, size=400)
    cells[:, [7, 301, 599]] += 5 * groups[:, None] * [1, -1, 1]
    cells[rng.random(cells.shape) < 0.02] = np.nan
    model = plainly.cluster(cells, k=3)
    assert [at for at, scale in enumerate(model.distance.scales) if scale.weight] == [7, 301, 599]
    assert adjusted_rand_score(groups, model.predict(cells)) > 0.95


def test_related_categories_are_found_among_hundreds_of_numbers():
    rng = np.random.default_rng(0)
    codes = np.arange(400) % 4
    tied = {"a": np.array(list("pqrs"))[codes], "b": np.array(list("qspr"))[codes]}
    model = plainly.cluster(pl.DataFrame(rng.normal(size=(400, 300))).with_columns(**tied), k=4)
    assert [scale.column for scale in model.distance.scales if scale.weight] == ["a", "b"]


def test_a_rule_finds_its_second_column_behind_many_that_say_the_same():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [350, 350, 150, 150])
    cells = 10 * np.repeat([groups // 2, groups % 2], 35, axis=0).T + rng.normal(size=(1000, 70))
    lines = plainly.score(plainly.cluster(cells, k=4), cells).clusters
    assert min(min(line.precision, line.recall) for line in lines) > 0.99
