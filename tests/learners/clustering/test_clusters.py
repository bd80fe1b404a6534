import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import dendrogram, fcluster, linkage
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import plainly
from plainly import PlainlyError, estimators
from plainly.cli.app import run
from plainly.learners.clustering import CLUSTERERS
from plainly.learners.clustering.common import silhouette
from plainly.model.clusters import table_of

pytestmark = [
    pytest.mark.thinned,
    pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning", "error::RuntimeWarning"),
]
each_learner = pytest.mark.parametrize("learner", CLUSTERERS)

MIXTURE = """plainly 1 clusters
target cluster: low, high
column x: number
column rule: a, b

method em
cluster low
  prior 3
  x: mean 0, sd 1
  rule: a 0.9, b 0.1
cluster high
  rule x > 2
  prior 1
  x: mean 4, sd 2
  rule: a 1, b 1
"""
DENDROGRAM = """plainly 1 clusters
target cluster: 1, 2
column x: number

method hierarchy
distance euclidean
  weight 1 for x, range 0 to 10
cluster 1
cluster 2
leaf 1: x = 0  [rows 5]
leaf 2: x = 3  [rows 2]
leaf 3: x = 10  [rows 1]
join 4: 1 and 2 at 0.3
join 5: 4 and 3 at 0.9
"""


def groups(sizes=(60, 40, 20), seed=0):
    """Far apart in every column, with awkward names and some blanks."""
    random, truth = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    days = truth * 300 + random.integers(0, 50, len(truth))
    frame = pl.DataFrame({
        "cluster": (truth * 10 + random.normal(size=len(truth))).round(2),
        "rule": np.array(["if", "light blue", "-"])[truth],
        "leaf": [date(2020, 1, 1) + timedelta(int(n)) for n in days],
    })  # fmt: skip
    return frame.with_columns(pl.when(pl.int_range(pl.len()) % 25 != 7).then("leaf")), truth + 1


@each_learner
def test_finds_and_describes_plain_groups(learner):
    frame, truth = groups()
    model = plainly.cluster(frame, learner=learner)
    assert [each.rows for each in model.clusters] == np.bincount(model.predict(frame))[1:].tolist()
    assert adjusted_rand_score(truth, model.predict(frame)) == 1
    assert model.to_frame().select("recall", "precision").rows() == [(1, 1)] * 3
    assert model.route(table_of([c.typical for c in model.clusters], model.columns)).tolist() == [0, 1, 2]
    assert all(each.typical[:2] in frame[:, :2].rows() for each in model.clusters)
    assert plainly.parse(str(model)) == model == plainly.cluster(frame, learner=learner)
    assert plainly.parse(str(model).replace("[rows 60]", "[rows 61]")).recount(frame) == model


@each_learner
def test_a_large_table_is_searched_on_a_sample_and_counted_whole(learner):
    frame, truth = groups((6000, 2000, 500))
    model = plainly.cluster(frame, learner=learner, k=3)
    assert adjusted_rand_score(truth, model.predict(frame)) == 1
    assert sorted(each.rule.members for each in model.clusters) == [500, 2000, 6000]
    assert model.size == (32 if learner == "hierarchy" else 3)


@each_learner
def test_weights_count_as_rows(learner):
    frame = pl.DataFrame({"x": [0.0, 1, 100, 104, 5000], "n": [3, 1, 1, 1, 0]})
    model = plainly.cluster(frame, learner=learner, k=2, weights="n")
    assert sorted(each.rows for each in model.clusters) == [2, 4]
    assert learner != "kmeans" or model.centres == ((0.25,), (102,))


def test_a_centre_of_zeros_is_zero_and_a_typical_row_has_the_usual_blank():
    frame = pl.DataFrame({"x": [0.0] * 5 + [1.5] * 2, "note": ["a", None, None, None, None, "b", "b"]})
    model = plainly.cluster(frame, k=2)
    assert (model.centres[0][0], model.clusters[0].typical) == (0, (0, None))


@each_learner
def test_a_few_rows_get_a_few_clusters(learner):
    pairs = {"x": [10 * (n // 2) ** 2 + n % 2 / 8 for n in range(14)]}
    assert len(plainly.cluster(pairs, learner=learner).clusters) <= 2


@each_learner
def test_fewer_different_rows_than_k(learner):
    with pytest.warns(plainly.PlainlyWarning, match="only 2 clusters, not 5"):
        model = plainly.cluster({"x": [1.5, 1.5, 2.5, 2.5, 2.5]}, learner=learner, k=5)
    assert sorted(each.rows for each in model.clusters) == [2, 3]


@each_learner
@pytest.mark.parametrize("cells", [[0.5, np.inf, 7, None, -np.inf, 7.25], ["a", None, "b", "b", "a", None]])
def test_blanks_and_infinities_alone(learner, cells):
    frame = pl.DataFrame({"x": cells, "y": cells}, strict=False)
    model = plainly.cluster(frame, learner=learner, k=2)
    assert plainly.parse(str(model)) == model
    assert model.predict(frame)[0] != model.predict(frame)[2]


@pytest.mark.parametrize("choose", ["bic", "cv"])
def test_em_finds_one_cluster_or_two(choose):
    x = np.random.default_rng(1).normal(size=300)
    options = {"learner": "em", "choose": choose, "starts": 2, "max_conditions": 0}
    assert len(plainly.cluster({"x": x}, **options).clusters) == 1
    wide, narrow = plainly.cluster({"x": np.r_[3 * x, 20 + x[:100]]}, **options).components
    assert (wide.prior, narrow.prior) == (0.75, 0.25)
    assert wide.profiles[0] == pytest.approx((3 * x.mean(), 3 * x.std()), abs=0.05)


def test_the_text_alone_gives_memberships():
    model, rows = plainly.parse(MIXTURE), {"x": [1.0, None, 3.0], "rule": ["a", "b", "new"]}
    low = 3 * np.array([0.9 * norm.pdf(1), 0.1, norm.pdf(3)])
    high = np.array([0.5 * norm.pdf(1, 4, 2), 0.5, norm.pdf(3, 4, 2)])
    assert model.predict_proba(rows)[:, 0] == pytest.approx(low / (low + high))
    assert model.predict(rows).tolist() == ["low", "high", "high"]
    assert plainly.score(model, rows).log_likelihood == pytest.approx(np.log((low + high) / 4).mean())
    parts = plainly.explain(model, rows, 1).columns
    assert sum(part.favours for part in parts) == pytest.approx(np.log(low[0] / high[0]))


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_every_cut_agrees_with_scipy(method):
    x = np.random.default_rng(0).random((30, 2)).round(2)
    frame, merges = pl.DataFrame(x), linkage((x - x.min(0)) / np.ptp(x, axis=0), method)
    model = plainly.cluster(frame, learner="hierarchy", linkage=method, max_conditions=0)
    for k in (2, 5, 9):
        assert adjusted_rand_score(model.cut(k).predict(frame), fcluster(merges, k, "maxclust")) == 1
    assert dendrogram(model.linkage(), no_plot=True)["leaves"] == list(range(30))


def test_a_dendrogram_is_cut_again():
    model, rows = plainly.parse(DENDROGRAM), {"x": [1, 6, 7]}
    assert model.predict(rows).tolist() == [1, 1, 2]
    assert model.cut(3).predict(rows).tolist() == [1, 2, 3]
    assert [each.rows for each in model.cut(2).clusters] == [7, 1]
    assert [each.typical for each in plainly.cluster(rows, cut=model, k=3).clusters] == [(1,), (6,), (7,)]
    why = plainly.explain(model, rows, 2)
    assert (why.leaf, why.distance, why.runner_up_distance) == pytest.approx((2, 0.3, 0.4))
    assert plainly.score(model, rows).mean_distance == pytest.approx(0.7 / 3)
    with pytest.raises(PlainlyError, match="from 1 to 3, not 4"):
        model.cut(4)


def test_the_silhouette_agrees_with_scikit_learn():
    x, labels = np.random.default_rng(0).random(20), np.r_[np.arange(19) % 3, 7]
    distances = np.abs(x[:, None] - x)
    wanted = silhouette_score(distances, labels, metric="precomputed")
    assert silhouette(distances, labels, np.ones(20)) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (MIXTURE, "sd 1", "sd 0", "above zero"),
        (MIXTURE, ", b 0.1", "", "Nothing is given for 'b'"),
        (MIXTURE, "cluster high", "cluster low", "comes twice"),
        (DENDROGRAM, "4 and 3", "4 and 1", "not yet joined"),
        (DENDROGRAM, "join 5: 4 and 3 at 0.9", "", "leave 2 trees"),
        (DENDROGRAM, "cluster 2\n", "", "Cluster 2 has no"),
    ],
)
def test_mistakes_in_the_text(text, old, new, message):
    with pytest.raises(PlainlyError, match=message):
        plainly.parse(text.replace(old, new))


@each_learner
def test_the_commands(learner, tmp_path, monkeypatch, capsys):
    def cli(words):
        return run(words.split()), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    groups()[0].write_csv("d.csv")
    screen = cli(f"cluster d.csv --learner {learner} --k 3 -o m")[1]
    model = plainly.load("m")
    assert plainly.parse(screen) == model
    assert cli("predict m d.csv")[1].split()[1:] == list(map(str, model.predict("d.csv")))
    assert cli("explain m d.csv --row 1")[1].startswith(f"Row 1 is in cluster {model.predict('d.csv')[0]}")
    assert sorted(c["rows"] for c in json.loads(cli("score m d.csv --json")[1])["clusters"]) == [20, 40, 60]
    assert json.loads(cli("export m --to json")[1])["text"] == str(model)
    assert cli("predict m d.csv --probabilities")[0] == (0 if learner == "em" else 2)
    assert cli("cluster d.csv --cut m --k 2")[0] == (0 if learner == "hierarchy" else 2)
    for words in ("simplify m", "convert m --to tree", "diff m m", "export m --to sql"):
        status, _, message = cli(words)
        assert (status, "clusters model" in message) == (2, True), words
    assert "plainly cluster" in cli(f"learn d.csv --learner {learner}")[2]


def expected_failures(estimator):
    reason = "the check takes whatever has predict_proba for a classifier"
    forms = ("array", "matrix") if hasattr(estimator, "predict_proba") else ()
    return {f"check_estimator_sparse_{form}": reason for form in forms}


@parametrize_with_checks(
    [each(max_k=3) for each in estimators.PlainlyClusterer.__subclasses__()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
