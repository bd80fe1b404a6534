"""On a cluster of separate processes, on loopback."""

import os

import joblib
import pytest
from support.large import assert_close, table

import plainly

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

WHOLE = table().drop("amount").to_pandas()


@pytest.fixture(scope="module")
def client():
    where = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **where) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def frame(client, monkeypatch):
    monkeypatch.setattr("plainly.data.sample.SAMPLE_ROWS", 2000)
    return dd.from_pandas(WHOLE, npartitions=5)


@pytest.mark.parametrize("learner", ["rules", "scorecard"])
def test_learn_predict_and_score_agree_with_memory(frame, learner):
    model = plainly.learn(frame, "y", learner=learner)
    assert model.size and model == model.recount(WHOLE)
    answers = model.predict(frame)
    assert isinstance(answers, dd.Series) and answers.npartitions == 5
    assert answers.compute().tolist() == model.predict(WHOLE).tolist()
    assert model.predict_proba(frame).compute().to_numpy().tolist() == model.predict_proba(WHOLE).tolist()
    assert_close(plainly.score(model, frame).to_dict(), plainly.score(model, WHOLE).to_dict())
    assert 0.93 < plainly.evaluate(frame, "y").accuracy < 0.97


def test_empty_partitions_and_a_category_in_only_one(frame):
    def keep(rows):
        rows = rows[rows.index >= 2000]
        return rows.assign(colour=rows.colour.where(rows.index < 7999, "pink").astype("category"))

    model = plainly.learn(frame.map_partitions(keep).clear_divisions(), "y")
    assert model == model.recount(keep(WHOLE))
    assert "pink" in next(column for column in model.columns if column.name == "colour").categories


def test_what_would_gather_the_table_is_refused(frame):
    with pytest.raises(plainly.PlainlyError, match="whole table in one place"):
        plainly.learn(frame, "y", learner="c45")


def test_folds_go_to_the_workers(client):
    rows = WHOLE[:300]

    def results():
        comparison = plainly.compare(rows, learners=["oner"], folds=3)
        return (
            plainly.evaluate(rows, learner="oner", folds=3),
            comparison.recommended.model,
            comparison.baseline,
        )

    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        spread = results()
    assert len(stream.data) >= 6
    assert spread == results()


def test_a_worker_lost_part_way_changes_nothing(frame, tmp_path):
    def die_once(rows):
        # The marks count the passes over this partition: for its length, the sample and the counts.
        if len(rows) and rows.index[-1] == len(WHOLE) - 1:
            (tmp_path / f"{len(list(tmp_path.iterdir()))}").touch()
            if len(list(tmp_path.iterdir())) == 3:
                os._exit(1)
        return rows

    assert plainly.learn(frame.map_partitions(die_once, meta=WHOLE[:0]), "y") == plainly.learn(frame, "y")
    assert len(list(tmp_path.iterdir())) >= 4


def test_a_word_that_pandas_took_for_a_blank_is_reported_as_in_memory(client):
    model = plainly.parse(
        "plainly 1 rules\ntarget y: no, yes\ncolumn area: EU, NA\nif area = EU then yes\notherwise no"
    )
    rows = WHOLE[:40].assign(area=["EU", None] * 20)
    with pytest.warns(plainly.PlainlyWarning, match="has 20 blanks and no 'NA'"):
        plainly.score(model, dd.from_pandas(rows, npartitions=2))
