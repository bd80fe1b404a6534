import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import plainly
from plainly.cli.use import predict, score
from plainly.data.readers import delimited
from plainly.data.related import sheet
from plainly.errors import PlainlyError
from plainly.model.related import aggregating

pytestmark = pytest.mark.thinned

HEAD = "plainly 1 rules\ntarget gone: yes, no\nrows of people, as of seen\n"
ORDERS = "orders by person = id with placed before seen"
LINES = f"lines by order_id and shop with sent before seen, through {ORDERS}"
OPENINGS = ["count of", "any of", "share of", "days since latest of"] + [
    f"{function} of price in" for function in ("sum", "mean", "least", "greatest", "latest")
]


def model_of(definition, test="x > 1"):
    return plainly.parse(f"{HEAD}column x: {definition}\n\nif {test} then yes\notherwise no")


@pytest.fixture
def tables():
    rng = np.random.default_rng(0)

    def some(values, rows):
        return [None if rng.random() < 0.08 else values[at] for at in rng.integers(len(values), size=rows)]

    days = [datetime(2024, 1, 1) + timedelta(hours=12 * step) for step in range(16)]

    def children(rows, **columns):
        columns |= {"order_id": range(30), "shop": "ab", "price": range(-3, 9), "kind": ["new", "used"]}
        return pl.DataFrame({name: some(values, rows) for name, values in columns.items()})

    return {
        "people": pl.DataFrame(
            {"id": some(range(9), 40), "seen": some(days, 40), "gone": ["yes", "no"] * 20}
        ),
        "orders": children(90, person=range(1, 11), placed=days),
        "lines": children(150, sent=days),
    }


def seen_by(person, tables, path):
    """Each related row with its date, found one at a time."""
    orders = [
        o for o in tables["orders"].to_dicts() if o["person"] is not None and o["person"] == person["id"]
    ]
    ways = [(order, [order["placed"]]) for order in orders]
    if path == LINES:
        ways = [
            (line, [order["placed"], line["sent"]])
            for line in tables["lines"].to_dicts()
            for order in orders
            if all(line[key] is not None and line[key] == order[key] for key in ("order_id", "shop"))
        ]
    time = person["seen"]
    return [(row, max(dates)) for row, dates in ways if time and all(date and date < time for date in dates)]


def naive(function, rows, meets, time):
    kept = [(date, row["price"]) for row, date in rows if meets(row)]
    priced = [pair for pair in kept if pair[1] is not None]
    prices = [price for _, price in priced]
    return {
        "count": len(kept),
        "any": int(not kept),  # the code of `true` is 0
        "share": len(kept) / len(rows) if rows else np.nan,
        "days": (time.date() - max(date for date, _ in kept).date()).days if kept else np.nan,
        "sum": sum(prices),
        "mean": np.mean(prices) if prices else np.nan,
        "least": min(prices, default=np.nan),
        "greatest": max(prices, default=np.nan),
        "latest": max(priced)[1] if priced else np.nan,
    }[function]


@pytest.mark.parametrize("path", [ORDERS, LINES])
@pytest.mark.parametrize("days", [None, 2])
@pytest.mark.parametrize(
    ("where", "meets"),
    [
        ("price > 1", lambda row: row["price"] is not None and row["price"] > 1),
        ("kind != new", lambda row: row["kind"] == "used"),
        ("kind is missing", lambda row: row["kind"] is None),
        ("price > 99", lambda _: False),
        ("price <= 1 or missing", lambda row: row["price"] is None or row["price"] <= 1),
    ],
)
def test_each_function_equals_a_naive_twin(tables, monkeypatch, path, days, where, meets):
    monkeypatch.setattr(aggregating, "CHUNK_ROWS", 40)
    people = tables["people"].to_dicts()
    seen = [
        [
            way
            for way in seen_by(person, tables, path)
            if not days or way[1] >= person["seen"] - timedelta(days)
        ]
        for person in people
    ]
    for opening in OPENINGS:
        definition = f"{opening} {path}, where {where}" + f", in the last {days} days" * bool(days)
        model = model_of(definition, "x is missing")
        assert f"column x: {definition}\n" in str(model)
        assert model.size == 3 + bool(days)
        expected = [
            naive(opening.split()[0], rows, meets, p["seen"]) for rows, p in zip(seen, people, strict=True)
        ]
        np.testing.assert_allclose(
            model.reader({}).table(tables).codes("x"), expected, 1e-10, err_msg=definition
        )


def test_a_condition_may_be_a_set(tables):
    def counts(where):
        model = model_of(f"count of {ORDERS}, where {where}")
        assert f", where {where}\n" in str(model)
        return model.reader({}).table(tables).numbers("x")

    assert (counts("kind in {new, used}") == counts("kind is known")).all()
    assert (counts('kind not in {new, "kind"}') == counts("kind = used")).all()
    assert (counts('kind (missing "new") is known') == counts("kind = used")).all()
    assert model_of(f"count of {ORDERS}, where price in {{1, 2}}").size == 4


def test_frames_a_folder_and_a_database_agree(tables, tmp_path):
    model = model_of(f"count of {LINES}").recount(tables)
    assert plainly.parse(str(model)) == model
    assert plainly.parse(str(model).replace("and shop ", "")).stale
    with closing(sqlite3.connect(tmp_path / "all.db")) as database:
        for name, frame in tables.items():
            frame.write_csv(tmp_path / f"{name}.csv")
            frame.to_pandas().to_sql(name, database, index=False)
    (tmp_path / "unused.parquet").write_text("never read")
    answers = list(model.predict(tables))
    assert set(answers) == {"yes", "no"}
    model.save(saved := str(tmp_path / "model.plainly"))
    for source in (str(tmp_path), str(tmp_path / "all.db")):
        assert (model.predict_proba(source) == model.predict_proba(tables)).all()
        assert plainly.score(model, source).accuracy == np.mean(
            tables["people"]["gone"].to_numpy() == answers
        )
        lines = CliRunner().invoke(predict, [saved, source, "--keep", "id"]).stdout.splitlines()
        assert [line.split(",")[1] for line in lines[1:]] == answers
        assert CliRunner().invoke(score, [saved, source, "--recount"]).exit_code == 0


def test_a_look_up_gives_text_and_refuses_rows_that_disagree():
    model = model_of("value of zone in homes by id, giving north, south", "x = north")
    assert plainly.parse(str(model)) == model
    people, zones = pl.DataFrame({"id": [2, 1, 3], "x": ["north"] * 3}), ["north", "south"]
    homes = pl.DataFrame({"id": [1, 2], "zone": zones})
    assert list(model.predict({"people": people, "homes": homes})) == ["no", "yes", "no"]
    with pytest.raises(PlainlyError, match="several rows that differ"):
        model.predict({"people": people, "homes": homes.with_columns(id=1)})


def test_empty_tables(tables):
    model = model_of(f"sum of price in {LINES}")
    assert list(model.predict(tables | {"orders": tables["orders"].clear()})) == ["no"] * 40
    assert not len(model.predict(tables | {"people": tables["people"].clear()}))


def test_absent_data_is_named(tables):
    model = model_of(f"count of {ORDERS}")
    for data, message in [
        (tables["people"], "single table, and the model reads the tables 'people'.*'orders'"),
        ({"people": tables["people"]}, "no table 'orders'"),
        (tables | {"orders": tables["orders"].drop("placed")}, "'orders' has no column 'placed'"),
    ]:
        with pytest.raises(PlainlyError, match=message):
            model.predict(data)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("cuont of orders by id", "Did you mean 'count'"),
        ("sum of orders by id", "Expected 'in'"),
        ("share of orders by id", "needs a condition"),
        ("count of orders by id, in the last 3 days", "needs the rows' dates"),
        ("count of orders by id with placed before now", "not the rows' time"),
        (f"count of {ORDERS}, in the last 0 days", "whole number of days"),
        ("count of orders by id, where kind > new", "a number for 'kind'"),
        ("sum of price in orders by id, giving date", "cannot give a date"),
    ],
)
def test_mistakes_in_a_line(definition, message):
    with pytest.raises(PlainlyError, match=message):
        model_of(definition)


def test_a_plot_holds_an_aggregate_that_is_on_no_axis(tables):
    lines = (
        f"column {name}: count of {path}\n" for name, path in zip("abc", (ORDERS, LINES, ORDERS), strict=True)
    )
    model = plainly.parse(f"{HEAD}{''.join(lines)}if a > 1 and b > 1 and c < 9 then yes\notherwise no")
    assert "c is " in str(plainly.plot(model, tables))


@pytest.mark.filterwarnings("ignore:.*empty cells")
@pytest.mark.parametrize("ending", ["", ",,,,,\n", "01,2 Jan 2024,1,a,NA,new\n"])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.6fZ", "%Y-%m-%d %H:%M:%S+02:00"])
def test_a_large_file_read_in_pieces_gives_the_same_values(tables, tmp_path, monkeypatch, form, ending):
    for name, table in tables.items():
        text = table.write_csv(datetime_format=form) + ending * (name == "orders")
        (tmp_path / f"{name}.csv").write_text(text)
    models = [model_of(f"{opening} {ORDERS}, where kind != new", "x is missing") for opening in OPENINGS]
    whole = [model.reader({}).table(tmp_path).codes("x") for model in models]
    monkeypatch.setattr(sheet, "LARGE_ROWS", 10)
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    np.testing.assert_array_equal([model.reader({}).table(tmp_path).codes("x") for model in models], whole)
