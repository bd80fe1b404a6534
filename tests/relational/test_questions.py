"""A log and a question: the examples, the test on later dates, and every use of the model."""

import os
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import sqlglot
from support import mariadb, zetasql
from support.postgres import run_postgres

import plainly
from plainly.api.job import job_of
from plainly.api.predict import predictions_in_pieces
from plainly.evaluation.folds import splits_of
from plainly.exporting import DIALECTS
from plainly.output.exports.check import TABLE, loaded
from plainly.relational import posing

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

QUESTION, DAY = "no orders in the next 60 days", date(2024, 3, 1)
LOG = {"each": "customer_id", "time": "day"}
CARD = """plainly 1 rules
target lapses: false, true
question no orders in the next 60 days, dated by day
for each customer_id with orders in the last 90 days
column idle: days since latest of orders by customer_id with day before as_of
column spent: sum of amount in orders by customer_id with day before as_of, where status = paid

if idle > 40   then true
if spent < 200 then true
otherwise           false"""


def shop(seed=0, size=500):
    rng, first = np.random.default_rng(seed), np.datetime64("2023-01-01")
    plan, start = rng.choice(["basic", "plus"], size), rng.integers(0, 450, size)
    end = np.minimum(start + rng.exponential(np.where(plan == "plus", 900, 250)), 540)
    counts = 1 + rng.poisson(rng.gamma(3, 1 / 50, size) * (end - start))
    who, ids = np.repeat(np.arange(size), counts), np.arange(size) + 90
    orders = {
        "customer_id": ids[who],
        "day": first + (start[who] + rng.random(len(who)) * (end - start)[who]).astype(int),
        "amount": rng.integers(5, 100, len(who)),
        "status": rng.choice(["paid", "paid", "refunded"], len(who)),
    }
    customers = {"id": ids, "plan": plan, "state": np.where(end < 540, "gone", "here"), "total": counts}
    cancellations = {"customer_id": ids[end < 540][::2], "on": (first + end.astype(int))[end < 540][::2]}
    tables = {"orders": orders, "customers": customers, "cancellations": cancellations}
    return {name: pl.DataFrame(columns) for name, columns in tables.items()}


TABLES = shop()
ORDERS = TABLES["orders"]


@pytest.fixture(scope="module")
def model():
    return plainly.learn(ORDERS, QUESTION, learner="scorecard", **LOG)


def between(log, day, start, end):
    return log.filter(pl.col("day").is_between(day + timedelta(start), day + timedelta(end), closed="left"))


@pytest.mark.parametrize("has_hours", [False, True])
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("no orders", lambda rows: not rows),
        ("any orders where status = refunded", lambda rows: any(r[3] == "refunded" for r in rows)),
        ("Count of orders, where amount > 50,", lambda rows: sum(r[2] > 50 for r in rows)),
        ("sum of amount in orders", lambda rows: sum(r[2] for r in rows)),
        ("sum of amount where status != paid", lambda rows: sum(r[2] for r in rows if r[3] != "paid")),
    ],
)
def test_the_examples_are_those_written_by_hand(question, answer, has_hours):
    log = ORDERS
    if has_hours:
        log = log.with_columns(pl.col("day").cast(pl.Datetime) + pl.duration(hours=pl.col("amount") % 24))
    found = plainly.snapshots({"orders": log}, f"{question} in the next 60 days", active=45, **LOG)
    assert found.columns == ["customer_id", "as_of", "answer"]
    days, expected = found["as_of"].unique().sort(), []
    for day in days:
        ahead = between(log, day, 0, 60).rows()
        for each in between(log, day, -45, 0)["customer_id"].unique().sort():
            expected.append((each, day, answer([row for row in ahead if row[0] == each])))
    assert found.rows() == expected
    assert days[-1] + timedelta(60) == ORDERS["day"].max()
    assert set(days.diff().drop_nulls()) == {timedelta(60)}


@pytest.mark.parametrize("dates", [None, [date(2023, 6, 1) + timedelta(14 * at) for at in range(20)]])
def test_no_training_answer_overlaps_a_tested_period(dates):
    data = job_of(ORDERS, QUESTION, "rules", {"each": "customer_id", "dates": dates}, **ROLES).data
    splits = splits_of(data, None, 0)
    assert splits.tested
    for train, test in map(splits.split, splits.tested):
        assert data.times[train].max() + 60 * 86400e6 <= data.times[test].min()
    assert all(column.name != "as_of" and "as_of" not in column.sources for column in data.table.columns)


ROLES = dict.fromkeys(("time", "group", "task", "weights"))


def test_the_question_is_in_the_text(model):
    text = str(model)
    assert "\nquestion no orders in the next 60 days, dated by day\nfor each customer_id with orders" in text
    assert plainly.parse(text) == model
    assert plainly.parse(text.replace("next 60 days", "next 61 days")).stale
    assert '"negated": true' in plainly.export(model, "json")
    with pytest.raises(plainly.PlainlyError, match="one line like `for each"):
        plainly.parse(CARD.replace("for each", "# for each"))


def test_rows_from_the_date_on_change_nothing(model, tmp_path):
    before = ORDERS.filter(pl.col("day") < DAY).sample(fraction=1, shuffle=True, seed=1)
    before.write_csv(path := tmp_path / "extract.csv")
    ids, risks = model.entities(ORDERS, as_of=DAY), model.predict_proba({"orders": ORDERS}, as_of=DAY)
    assert ids.tolist() == between(ORDERS, DAY, -365, 0)["customer_id"].unique().sort().to_list()
    for source, as_of in ((before, "2024-03-01"), (path, None), (before.to_pandas(), datetime(2024, 3, 1))):
        assert np.array_equal(model.entities(source, as_of=as_of), ids)
        assert np.array_equal(model.predict_proba(source, as_of=as_of), risks)
    listed = pl.read_csv("".join(predictions_in_pieces(model, path, probabilities=True, reasons=1)).encode())
    assert listed.columns[:3] == ["customer_id", "as_of", "prediction"]
    assert (listed["customer_id"].to_list(), listed["as_of"][0]) == (ids.tolist(), "2024-03-01")
    assert np.allclose(listed["probability_true"], risks[:, 1])


def test_a_past_date_is_scored_by_itself(model):
    truth = ~np.isin(model.entities(ORDERS, as_of=DAY), between(ORDERS, DAY, 0, 60)["customer_id"])
    score = plainly.score(model, ORDERS, as_of=DAY)
    assert score.accuracy == pytest.approx(np.mean(model.predict(ORDERS, as_of=DAY) == truth))
    assert score.accuracy > 0.75
    with pytest.warns(plainly.PlainlyWarning, match="as of 2024-04-24"):
        plainly.score(model, ORDERS)
    with pytest.raises(plainly.PlainlyError, match="Give --as-of 2024-04-25 or earlier"):
        plainly.score(model, ORDERS, as_of="2024-04-26")


def test_explain_monitor_and_report_take_the_date(model):
    card, ids = plainly.parse(CARD), plainly.parse(CARD).entities(ORDERS, as_of=DAY)
    own = between(ORDERS, DAY, -999, 0).filter(pl.col("customer_id") == ids[2])
    assert plainly.explain(card, ORDERS, 3, as_of=DAY).related[0].count == len(own)
    rows = len(model.entities(ORDERS, as_of=DAY))
    assert plainly.monitor(model, ORDERS, as_of=DAY).rows == rows
    assert f"({rows})" in plainly.report(model, ORDERS, as_of=DAY)


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
@pytest.mark.parametrize("dated", [{}, {"as_of": DAY}])
def test_the_query_answers_as_predict_does(model, dialect, dated):
    named = ORDERS.with_columns(pl.format("c{}", "customer_id").alias("customer_id"))
    for each, log in ((model, ORDERS), (plainly.parse(CARD), named)):
        assert "DISTINCT" in plainly.export(each, "sql", dialect=dialect, check=log, **dated)


@pytest.mark.parametrize("dated", [{}, {"as_of": DAY}])
def test_bigquery_answers_as_predict_does(dated):
    card, log = plainly.parse(CARD), ORDERS.head(150)
    query = plainly.export(card, "sql", dialect="bigquery", **dated)
    found = zetasql.run(f"{query} ORDER BY customer_id", log.head(1), {"orders": log})
    assert found == card.predict(log, **dated).tolist()
    assert set(found) == {True, False}


def test_polars_answers_as_predict_does(model):
    named = ORDERS.with_columns(pl.format("c{}", "customer_id").alias("customer_id"))
    for each, log in ((model, ORDERS), (plainly.parse(CARD), named)):
        module = loaded(plainly.export(each, "polars", check=log))
        for day in (DAY, "2023-05-01"):
            found = module["joined"]({"orders": log}, day).with_columns(module["prediction"]).collect()
            assert found["customer_id"].to_list() == each.entities(log, as_of=day).tolist()
            assert found["prediction"].to_list() == each.predict(log, as_of=day).tolist()


@pytest.mark.parametrize("dated", [{}, {"as_of": DAY}])
@pytest.mark.parametrize(("dialect", "server"), [("postgres", "POSTGRES"), ("mysql", "MARIADB")])
def test_the_query_runs_on_a_server(model, dialect, server, dated):
    if f"PLAINLY_TEST_{server}" not in os.environ:
        pytest.skip("no server is running")
    query = plainly.export(model, "sql", dialect=dialect, table=TABLE, **dated) + "ORDER BY customer_id"
    if dialect == "postgres":
        found = run_postgres(query, ORDERS)
    else:
        found = [row[0] for row in mariadb.run(query, {TABLE: ORDERS})]
    assert list(map(bool, found)) == model.predict(ORDERS, **dated).tolist()


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("spent > 0.3", [False, False, True, False]),
        ("spent >= 0.8", [False, False, True, False]),
        ("spent < 0.8", [True, True, False, True]),
        ("usual <= 0.15", [True, True, False, True]),
        ("0.3 < spent <= 0.79", [False, False, False, False]),
    ],
)
def test_a_sum_that_equals_a_threshold_on_paper_does_so_everywhere(test, expected):
    amounts = [0.1, 0.2, 0.15, 0.15, 0.1, 0.7, -0.1, -0.2]
    log = pl.DataFrame({"customer_id": np.repeat(np.arange(4), 2), "day": DAY, "amount": amounts})
    header = CARD.partition("column idle")[0] + "".join(
        f"column {name}: {function} of amount in orders by customer_id with day before as_of\n"
        for name, function in (("spent", "sum"), ("usual", "mean"))
    )
    card = plainly.parse(f"{header}if {test} then true\notherwise false")
    assert card.predict(log).tolist() == expected
    plainly.export(card, "polars", check=log)
    for dialect in ("duckdb", "sqlite"):
        plainly.export(card, "sql", dialect=dialect, check=log)


def test_sums_of_cents_are_whole_cents():
    log = ORDERS.with_columns((pl.col("amount") % 7 - 3) / 100)
    sums = plainly.snapshots(log, "sum of amount in the next 60 days", **LOG)["answer"].to_numpy()
    assert sums.any() and (sums == sums.round(2)).all()


def test_a_call_list_keeps_the_customers_own_cells():
    customers = TABLES["customers"].with_columns(phone=pl.format("0{}", "id")).slice(50)
    tables, card = TABLES | {"customers": customers}, plainly.parse(CARD)
    text = "".join(predictions_in_pieces(card, tables, keep=["customers.phone", "orders.day"], as_of=DAY))
    lines = pl.read_csv(text.encode(), infer_schema=False)
    ids = card.entities(tables, as_of=DAY).tolist()
    latest = dict(between(ORDERS, DAY, -90, 0).group_by("customer_id").agg(pl.col("day").max()).rows())
    assert lines["customers.phone"].to_list() == [f"0{each}" if each >= 140 else None for each in ids]
    assert lines["orders.day"].to_list() == [str(latest[each]) for each in ids]
    with pytest.raises(plainly.PlainlyError, match="'products' has no column 'customer_id'"):
        list(predictions_in_pieces(card, tables | {"products": customers}, keep=["products.phone"]))


def test_a_check_on_a_sqlite_file_names_its_dialect(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database, database:
        database.execute("create table orders (customer_id, day, amount, status)")
        database.executemany("insert into orders values (?, ?, ?, ?)", ORDERS.cast({"day": pl.String}).rows())
    with pytest.raises(plainly.PlainlyError, match="--dialect sqlite"):
        plainly.export(plainly.parse(CARD), "sql", check=path)
    plainly.export(plainly.parse(CARD), "sql", dialect="sqlite", check=path)


def test_the_date_is_the_querys_only_input():
    card = plainly.parse(CARD)
    query = plainly.export(card, "sql", dialect="sqlite", as_of=":day")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table orders (customer_id, day, amount, status)")
        database.executemany("insert into orders values (?, ?, ?, ?)", ORDERS.cast({"day": pl.String}).rows())
        for day in ("2023-05-01", "2024-03-01"):
            expected = zip(card.predict(ORDERS, as_of=day), card.entities(ORDERS, as_of=day), strict=True)
            assert sorted(database.execute(query, {"day": day})) == sorted(expected)
    for dialect in DIALECTS:
        text = plainly.export(card, "sql", dialect=dialect, as_of=DAY)
        assert text.count("2024-03-01") == 1
        assert len(sqlglot.parse(text, {"sqlserver": "tsql"}.get(dialect, dialect))) == 1
    with pytest.raises(plainly.PlainlyError, match="Give a day"):
        plainly.export(card, "sql", as_of="2024-03-01'; drop table orders")


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("seed", [1, 2])
def test_columns_written_at_the_end_are_left_out(seed, is_joined):
    tables = shop(seed, 1500)
    if is_joined:
        tables = {"orders": tables["orders"].join(tables["customers"], left_on="customer_id", right_on="id")}

    def read(**roles):
        data = job_of(tables, QUESTION, "rules", {"each": "customer_id"}, **ROLES, **roles).data
        return {c.name for each in data.table.columns for c in (each.derivation.argument,) if c}

    assert read() & {"plan", "state", "total"} == {"plan"}
    assert "state" in read(keep=["state"])


def test_those_who_may_cancel_are_those_who_order():
    question = "any cancellations in the next 30 days"
    with pytest.warns(plainly.PlainlyWarning, match="each customer_id with orders in the last 90 days"):
        found = plainly.snapshots(TABLES, question, each="customers.id", dates="2024-03-01")
    cancelled = between(TABLES["cancellations"].rename({"on": "day"}), DAY, 0, 30)["customer_id"]
    assert found["answer"].to_list() == found["customer_id"].is_in(cancelled.implode()).to_list()
    assert found["answer"].any()
    model = plainly.learn(TABLES, question, each="customer_id", learner="oner")
    assert plainly.parse(str(model)) == model
    assert len(model.predict(TABLES, as_of=DAY)) == len(found)


def test_many_entities_are_sampled(monkeypatch):
    monkeypatch.setattr(posing, "MOST_EXAMPLES", 400)
    job = job_of(ORDERS, "count of orders in the next 60 days", "rules", {"each": "customer_id"}, **ROLES)
    assert 300 < job.rows < 500 and not job.data.classes
    assert any("a random" in note for note in job.notes)
    whole = plainly.snapshots(ORDERS, "count of orders in the next 60 days", **LOG)
    assert set(job.data.y) <= set(whole["answer"])
    assert job.data.y.mean() == pytest.approx(whole["answer"].mean(), rel=0.25)


def test_a_sample_of_a_large_file_is_the_same_in_pieces(monkeypatch, tmp_path):
    monkeypatch.setattr(posing, "MOST_EXAMPLES", 400)
    ORDERS.write_csv(path := tmp_path / "orders.csv")
    whole = job_of(path, QUESTION, "rules", {"each": "customer_id"}, **ROLES).data
    monkeypatch.setattr("plainly.data.related.sheet.LARGE_ROWS", 10)
    monkeypatch.setattr("plainly.data.readers.delimited.LARGE_BYTES", 0)
    monkeypatch.setattr("plainly.data.readers.delimited.BLOCK_BYTES", 20_000)
    monkeypatch.setattr("plainly.model.related.snapshots._ROWS_AT_ONCE", 700)
    pieced = job_of(path, QUESTION, "rules", {"each": "customer_id"}, **ROLES).data
    assert pieced.table.columns == whole.table.columns
    np.testing.assert_array_equal([pieced.y, *pieced.table.cells], [whole.y, *whole.table.cells])


def test_an_unknown_key_is_sought_among_the_logs_columns():
    with pytest.raises(plainly.PlainlyError, match="Did you mean 'customer_id'"):
        plainly.snapshots(TABLES, QUESTION, each="customer")


@pytest.mark.parametrize(
    ("question", "offer"),
    [
        ("no order in the next 60 days", QUESTION),
        ("no orders in the next 400 days", "no orders in the next 180 days"),
        ("no orders in the next 3 months", "no orders in the next 90 days"),
        ("Count of orders in the next week?", "count of orders in the next 7 days"),
        ("no orders where amount > 5 and status = paid in the next month", "no orders in the next 30 days"),
        ("churned", "no orders in the next 30 days"),
        ("sum of amout in orders in the next 7 days", "sum of amount in orders in the next 7 days"),
        ("sum of status in orders in the next 7 days", "sum of amount in orders in the next 7 days"),
        ("no orders where colour = red in the next 60 days", QUESTION),
        ("no orders where status > 3 in the next 60 days", QUESTION),
        (
            "any orders where status = payd in the next 9 days",
            "any orders where status = paid in the next 9 days",
        ),
    ],
)
def test_a_bad_question_is_offered_one_that_works(question, offer):
    with pytest.raises(plainly.PlainlyError, match=f"'{offer}'"):
        plainly.snapshots(TABLES, question, **LOG)
    assert len(plainly.snapshots(TABLES, offer, **LOG))


STRAY = pl.concat([ORDERS, ORDERS.head(1).with_columns(day=date(2031, 1, 1))])


@pytest.mark.parametrize(
    ("log", "options", "remedy"),
    [
        (ORDERS, {"each": None}, "--each"),
        ({"orders": ORDERS}, {"each": None}, "--each"),
        (ORDERS, {"each": "customer"}, "customer_id"),
        (ORDERS, {"time": "amount"}, "Give --time day"),
        (ORDERS, {"dates": "2024-01-01,2024-02-01"}, "60 days apart"),
        (ORDERS, {"dates": "2024-01-01,2024-06-01"}, "to 2024-04-25"),
        (ORDERS, {"as_of": "2024-01-01T09:00"}, "no time"),
        (ORDERS, {"active": "often"}, "orders in the last 365 days"),
        (ORDERS.unique("customer_id"), {}, "entities that recur"),
        (ORDERS, {"as_of": "2020-01-01"}, "a later --as-of"),
        (TABLES, {"each": "customers"}, "as in customers.id"),
        (TABLES | {"orders": ORDERS.with_row_index("id")}, {"each": "id"}, "such as customer_id"),
        (STRAY, {}, "--as-of 2024-06-24"),
    ],
)
def test_bad_options_are_refused(log, options, remedy):
    with pytest.raises(plainly.PlainlyError, match=remedy):
        plainly.learn(log, QUESTION, **LOG | options)


def test_learning_as_of_a_day_knows_no_later_answer():
    assert plainly.snapshots(STRAY, QUESTION, as_of=DAY, **LOG)["as_of"].max() == DAY - timedelta(60)


def test_next_month_asks_the_same_question(model):
    refitted = plainly.learn(ORDERS, start=model, refit=True, as_of=DAY)
    assert refitted.target == model.target and plainly.parse(str(refitted)) == refitted
    assert plainly.diff(model, refitted, data=ORDERS).rows == len(model.entities(ORDERS))
    assert plainly.diff(model, refitted, data=ORDERS, as_of=DAY).rows == len(
        model.entities(ORDERS, as_of=DAY)
    )
    with pytest.raises(plainly.PlainlyError, match="do not say what is asked"):
        plainly.learn(ORDERS, "no orders in the next 30 days", start=model)


def test_a_cap_on_size_counts_the_definitions():
    for learner in ("scorecard", "rules"):
        assert 4 <= plainly.learn(ORDERS, QUESTION, learner=learner, max_size=7, **LOG).size <= 7


def test_other_models_refuse_a_date():
    plain = plainly.parse(
        "plainly 1 rules\ntarget y: a, b\ncolumn amount: number\nif amount > 1 then a\notherwise b"
    )
    with pytest.raises(plainly.PlainlyError, match="learned from a question"):
        plain.predict(ORDERS, as_of=DAY)
    with pytest.raises(plainly.PlainlyError, match="--each"):
        plain.entities(ORDERS)
