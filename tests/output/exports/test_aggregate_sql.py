"""The query over raw related tables computes what `predict` does."""

import json
import os
import random
from dataclasses import replace
from datetime import datetime, timedelta
from importlib.resources import files
from itertools import product

import numpy as np
import polars as pl
import pytest
import sqlglot
from jsonschema import validate
from support import amounts, mariadb, zetasql
from support.postgres import run_postgres

import plainly
from plainly.api.predict import predictions_in_pieces
from plainly.data.column import Column, Rows
from plainly.data.options import GUESS_EVERYTHING
from plainly.data.related.sources import open_tables
from plainly.exporting import DIALECTS
from plainly.model.conditions import Member, Missing, Threshold
from plainly.model.related.aggregates import OF_ROWS, Aggregate, Hop
from plainly.model.related.aggregating import aggregated
from plainly.output.exports.check import TABLE, loaded, run_duckdb, run_sqlite
from plainly.output.exports.dialects import dialect_named
from plainly.output.exports.sql import Sql

pytestmark = pytest.mark.thinned


def run_mariadb(text, frame, others):
    return [row[0] for row in mariadb.run(text, {TABLE: frame, **others})]


RUN = {"duckdb": run_duckdb, "sqlite": run_sqlite, "postgres": run_postgres, "mysql": run_mariadb}
RUN["bigquery"] = zetasql.run
KINDS = ("a", "B", "it's")
AMOUNT, KIND, DATE = Column("amount", "number"), Column("kind", "category"), Column("date", "date")
EDITED = Column("edited", "date")
ROWS = Rows("people", Column("as_of", "date"))
ORDERS = Hop("orders", ("id",), ("person",), DATE)
PATHS = {
    "children": (ORDERS,),
    "undated": (replace(ORDERS, date=None),),
    "composite": (Hop("orders", ("id", "shop"), ("person", "shop"), DATE),),
    "two dates": (ORDERS, Hop("items", ("id",), ("order",), DATE)),
    "down and up": (ORDERS, Hop("shops", ("shop",), ("id",))),
    "up and down": (Hop("shops", ("shop",), ("id",)), Hop("orders", ("id",), ("shop",), DATE)),
    "ends of days": (replace(ORDERS, day_ends=frozenset({"date"})),),
    "changed": (replace(ORDERS, changed=(EDITED,), day_ends=frozenset({"edited"})),),
    "only changed": (replace(ORDERS, date=None, changed=(EDITED, DATE)),),
    "changed on the way": (
        replace(ORDERS, date=None, changed=(EDITED,)),
        Hop("items", ("id",), ("order",), DATE),
    ),
    "itself": (Hop("people", ("shop",), ("shop",), ROWS.time),),
}
CONDITIONS = [
    (None, None),
    *((AMOUNT, Member("amount", (1.5,), negated)) for negated in (False, True)),
    *((AMOUNT, Threshold("amount", operator, 1.5)) for operator in ("<", "<=", ">")),
    (AMOUNT, Threshold("amount", ">=", 1.5, or_missing=True)),
    (KIND, Member("kind", ("it's",))),
    (KIND, Member("kind", ("it's", "a"), negated=True)),
    (KIND, Member("kind", ("b",), or_missing=True)),
    (Column("amount", "category"), Missing("amount")),
    (KIND, Missing("kind", negated=True)),
    (Column("paid", "category"), Member("paid", ("true",))),
    (DATE, Threshold("date", "<", 0.0)),
]


@pytest.fixture(scope="module")
def tables():
    """Few keys and times, so that rows repeat and dates tie with cut-offs. They straddle 1970."""
    rng = random.Random(0)
    moments = [datetime(1969, 12, 28) + timedelta(hours=12 * n) for n in range(16)]

    def table(rows, **choices):
        choices |= {"amount": [-2.0, 0.25, 1.5, 7.0], "kind": [*KINDS, " a", ""], "paid": [True, False]}
        choices |= {"date": moments, "edited": moments}
        return pl.DataFrame({name: rng.choices([*each, None], k=rows) for name, each in choices.items()})

    people = table(60, id=range(9), shop="xyz", as_of=moments, gone=["yes", "no"])
    return {
        "people": pl.concat([people, people.head(10)]),
        "orders": table(120, id=range(40), person=[*map(float, range(7)), 20.0], shop="xyw"),
        "items": table(100, order=range(40)),
        "shops": table(3).with_columns(id=pl.Series(["x", "y", "w"]), kind=pl.Series([" a", "it's", None])),
    }


def model_of(aggregates):
    columns = [each.column(f"c{n}", KINDS * (each.kind == "category")) for n, each in enumerate(aggregates)]
    header = "".join(f"column {column.name}: number\n" for column in columns)
    rules = "".join(f"if {column.name} is missing then yes\n" for column in columns)
    model = plainly.parse(f"plainly 1 rules\ntarget gone: yes, no\n{header}\n{rules}otherwise no\n")
    return replace(model, columns=tuple(columns), target=replace(model.target, rows=ROWS))


def aggregates_on(path):
    is_dated = any(hop.date for hop in path)
    functions = [(each, None) for each in OF_ROWS if is_dated or each != "days since"]
    functions += [(each, AMOUNT) for each in ("sum", "mean", "least", "greatest")]
    functions += [("latest", each) for each in (AMOUNT, KIND, DATE) if is_dated]
    ways = product(functions, CONDITIONS, [None, 2][: 1 + is_dated])
    return [Aggregate(ROWS, path, *function, *where, days) for function, where, days in ways]


def assert_same_in_polars(aggregates, tables):
    module = loaded(plainly.export(model_of(aggregates), "polars"))
    found = module["joined"]({name: frame.lazy() for name, frame in tables.items()}).collect()
    assert found.select(tables["people"].columns).equals(tables["people"])
    for at, ours in enumerate(aggregated(open_tables(tables, GUESS_EVERYTHING), aggregates)):
        theirs = found.select(module["cell"][f"c{at}"]).to_series()
        if ours.kind == "category":
            assert list(theirs) == [(*ours.categories, None)[code] for code in ours.values], aggregates[at]
        else:
            np.testing.assert_allclose(theirs.to_numpy(), ours.values, 1e-10, err_msg=str(aggregates[at]))


def assert_same_cells(aggregates, tables, engine):
    if engine == "polars":
        assert_same_in_polars(aggregates, tables)
        return
    if engine == "postgres" and "PLAINLY_TEST_POSTGRES" not in os.environ:
        pytest.skip("PLAINLY_TEST_POSTGRES names no server")
    sql, rows = Sql(model_of(aggregates), dialect_named(engine), TABLE), tables["people"].height
    cells = (sql.dialect.text.format("\n".join(sql.cleaned(column))) for column in sql.used)
    texts = [f"COALESCE({cell}, 'nan')" for cell in cells]
    joined = f"CONCAT_WS('|', {', '.join(texts)})" if engine == "mysql" else " || '|' || ".join(texts)
    query = [*sql.joins.with_clause(), f"SELECT {joined} FROM", *sql.joins.source, "ORDER BY source.n"]
    others = {name: frame for name, frame in tables.items() if name != "people"}
    lines = RUN[engine]("\n".join(query), tables["people"].with_columns(n=pl.int_range(rows)), others)
    found = zip(*(line.split("|") for line in lines), strict=True)
    expected = aggregated(open_tables(tables, GUESS_EVERYTHING), aggregates)
    for aggregate, ours, theirs in zip(aggregates, expected, found, strict=True):
        if ours.kind == "category":
            assert list(theirs) == [(*ours.categories, "nan")[code] for code in ours.values], aggregate
        else:
            np.testing.assert_allclose(list(map(float, theirs)), ours.values, 1e-10, err_msg=str(aggregate))


@pytest.mark.parametrize(("path", "engine"), list(product(PATHS, [*RUN, "polars"])))
def test_every_function_condition_and_window(tables, path, engine):
    aggregates = aggregates_on(PATHS[path])
    step = 29 if engine == "bigquery" else 1 if path == "children" else 3  # ZetaSQL is slow
    assert_same_cells(aggregates[::step], tables, engine)


@pytest.mark.parametrize("engine", [*RUN, "polars"])
def test_look_ups_beside_other_paths(tables, engine):
    shop = (Hop("shops", ("shop",), ("id",)),)
    look_ups = [Aggregate(ROWS, shop, "value", each) for each in (AMOUNT, KIND, DATE)]
    assert_same_cells(
        [*look_ups, *(Aggregate(ROWS, path, "count") for path in PATHS.values())], tables, engine
    )


WRITTEN = {"yyyymmdd": "%Y%m%d", "yyyymmddHHMMSS": "%Y%m%d%H%M%S", "yymmdd": "%y%m%d", "ddmmyy": "%d%m%y"}
WRITTEN |= {"mmddyyyy": "%m%d%Y", "seconds": "%s", "milliseconds": "%s000"}


@pytest.mark.parametrize(("form", "engine"), list(product(WRITTEN, RUN)))
def test_dates_that_are_stored_as_numbers(form, engine):
    moments = pl.Series([datetime(1975, 1, 1) + timedelta(days=59 * n, hours=n) for n in range(300)])
    moments = moments if "%s" in WRITTEN[form] or "%S" in WRITTEN[form] else moments.dt.truncate("1d")
    numbers = [*moments.dt.strftime(WRITTEN[form]).cast(pl.Int64), 0, 99_999_999, None]
    tables = {"people": pl.DataFrame({"id": range(303)})}
    tables["orders"] = pl.DataFrame({"person": range(303), "date": numbers})
    column = Column("date", "date", reading=(("written", form),))
    date = Aggregate(ROWS, PATHS["undated"], "value", column)
    [cells] = aggregated(open_tables(tables, GUESS_EVERYTHING), [date])
    np.testing.assert_array_equal(cells.values, [*moments.dt.epoch("us"), *[np.nan] * 3])
    assert_same_cells([date], tables, engine)


@pytest.mark.parametrize("engine", RUN)
def test_amounts_in_a_related_table(engine):
    model, frame, _ = amounts.case("money")
    tables = {"people": pl.DataFrame({"id": range(frame.height)})}
    tables["orders"] = frame.with_columns(person=pl.int_range(frame.height))
    assert_same_cells([Aggregate(ROWS, PATHS["undated"], "sum", model.columns_by_name["x"])], tables, engine)


def counted_by(keys, others):
    tables = {"people": pl.DataFrame({"id": keys}), "orders": pl.DataFrame({"person": others})}
    return [Aggregate(ROWS, PATHS["undated"], "count")], tables


@pytest.mark.parametrize("engine", RUN)
def test_long_keys_match_between_floats_and_integers(engine):
    keys = [7, 1234567, 1234568, 123456789012345, 123456789012346]
    keys += [2**52, 2**52 + 1] if engine == "postgres" else []
    assert_same_cells(*counted_by(keys, [float(key) for n, key in enumerate(keys) for _ in range(n)]), engine)


@pytest.mark.parametrize(
    ("dialect", "whole"),
    [
        ("sqlserver", "CAST(TRY_CAST(CONVERT(NVARCHAR(4000), source.[person], 3) AS FLOAT) AS BIGINT)"),
        ("oracle", 'CAST(TO_BINARY_DOUBLE(TO_CHAR(source."person")) AS NUMBER(19))'),
        ("snowflake", 'CAST(AS_DOUBLE(TO_VARIANT(source."person")) AS BIGINT)'),
    ],
)
def test_a_float_key_is_printed_as_its_integer(dialect, whole):
    assert whole in plainly.export(model_of(counted_by([], [])[0]), "sql", dialect=dialect)


def test_redshift_casts_no_boolean_to_text_and_asks_chr_for_nothing():
    paid = Column("paid", "category")
    for first in (
        Aggregate(ROWS, (ORDERS,), "count", None, paid, Member("paid", ("true",))).column("c0", ()),
        Aggregate(ROWS, (ORDERS,), "latest", paid).column("c0", ("false", "true")),
    ):
        model = model_of([first.derivation, Aggregate(ROWS, (ORDERS,), "count", None, paid, Missing("paid"))])
        text = plainly.export(replace(model, columns=(first, model.columns[1])), "sql", dialect="redshift")
        assert text.count('source."paid"') == text.count('CAST(source."paid" AS INTEGER)') > 0
        assert "CAST(FROM_HEX('c2a0') AS VARCHAR)" in text
        assert "CHR(" not in text


@pytest.fixture(scope="module")
def mixed():
    return model_of([each for path in PATHS.values() for each in aggregates_on(path)[5::60]])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_joins_each_path_once(mixed, dialect):
    engine = dialect_named(dialect)
    text = plainly.export(mixed, "sql", dialect=dialect, table="sales.due", probabilities=False)
    query = sqlglot.parse_one(text, read=engine.in_sqlglot or engine.name)
    assert len(list(query.find_all(sqlglot.exp.Group))) == len(PATHS)
    read = {table.name for table in query.find_all(sqlglot.exp.Table) if table.db == "sales"}
    assert read == {"due", "orders", "items", "shops"}


def test_mariadb_joins_by_an_index(tables):
    model = model_of([Aggregate(ROWS, (ORDERS,), "count")])
    text = plainly.export(model, "sql", dialect="mysql", table=ROWS.table, probabilities=False)
    plan = mariadb.run(f"EXPLAIN {text}", tables)
    assert sum(step[3] == "ref" for step in plan) == 2
    assert "join buffer" not in str(plan)


@pytest.mark.parametrize("to", ["python", "excel", "pmml"])
def test_exports_of_one_table_refuse_and_name_sql(mixed, to):
    with pytest.raises(plainly.PlainlyError, match=r"from related tables\. Export it to sql"):
        plainly.export(mixed, to)


HEADER = """target gone: yes, no
rows of people, as of as_of
column as_of: date
column day: weekday of as_of
column amount: number
column big: count of orders by person = id with date before as_of, where amount > 1
column sort: value of kind in shops by id = shop, giving a, B, "it's"
"""
RULES = f"""plainly 1 rules
{HEADER}
if big > 2 and amount > 0 then yes
if sort = a and day = Monday then yes
otherwise no
"""


@pytest.fixture
def folder(tables, tmp_path):
    for name, frame in tables.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    return tmp_path


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_check_runs_on_frames_and_on_a_folder(tables, folder, dialect, caplog):
    model = plainly.parse(RULES).recount(tables)
    assert set(model.predict(tables)) == {"yes", "no"}
    with caplog.at_level("INFO", "plainly"):
        for data in (tables, folder):
            plainly.export(model, "sql", dialect=dialect, probabilities=True, check=data)
    assert caplog.text.count("agrees with the model on all 70 rows") == 2


def test_polars_is_checked_on_frames_and_on_a_folder(tables, folder, caplog):
    """An aggregate takes the place of the table's own column of its name."""
    model = plainly.parse(RULES.replace("big", "id")).recount(tables)
    with caplog.at_level("INFO", "plainly"):
        for data in (tables, folder):
            plainly.export(model, "polars", probabilities=True, check=data)
    assert caplog.text.count("agrees with the model on all 70 rows") == 2


def test_every_path_is_read_back_from_its_text(mixed):
    read = plainly.parse(str(mixed))
    assert [column.derivation for column in read.columns] == [column.derivation for column in mixed.columns]
    schema = json.loads(files("plainly.exporting").joinpath("model.schema.json").read_text())
    validate(json.loads(plainly.export(mixed, "json")), schema)


def test_json_fits_its_schema():
    document = json.loads(plainly.export(plainly.parse(RULES), "json"))
    validate(document, json.loads(files("plainly.exporting").joinpath("model.schema.json").read_text()))
    assert document["rows"] == {"table": "people", "time": {"name": "as_of", "kind": "date"}}
    assert document["columns"][3]["derivation"]["path"][0]["keys"] == ["person"]


def test_explain_shows_the_latest_rows_behind_a_value_and_counts_the_rest(tables):
    as_of = datetime(1970, 1, 4)
    asked = tables | {"people": pl.DataFrame({"id": [1], "shop": ["x"], "as_of": [as_of], "amount": [1.0]})}
    asked["orders"] = pl.concat([tables["orders"]] * 2)
    orders = asked["orders"].with_row_index("row", 1)
    behind = orders.filter(pl.col("date") < as_of, pl.col("amount") > 1, person=1).sort("date", "row")
    explained = plainly.explain(plainly.parse(RULES), asked, 1)
    big = explained.to_dict()["related"][0]
    assert explained.answer == "yes"
    assert big["cell"]["value"] == big["count"] == behind.height > 5
    assert [each["row"] for each in big["rows"]] == behind["row"].reverse().head(5).to_list()
    assert f"and {behind.height - 5} more" in str(explained)


def test_the_report_and_the_pictures_define_derived_columns(folder):
    model = plainly.parse(RULES)
    report, plot = plainly.report(model, folder), plainly.plot(model, folder, x="big", y="amount")
    for text in (report, plot, plainly.export(model, "svg"), plainly.export(model, "dot")):
        assert "day: weekday of as_of" in text
        assert "big: count of orders by" in text
    feed = json.loads(report.partition("const FEED = ")[2].partition(";\n")[0])
    assert [each["name"] for each in feed["columns"] if each["derivation"]] == ["day"]


def test_kept_columns_reasons_groups_and_monitoring(tables, folder):
    model = plainly.parse(RULES).recount(folder)
    answers = pl.read_csv("".join(predictions_in_pieces(model, folder, keep=["id"], reasons=1)).encode())
    assert answers["id"].equals(tables["people"]["id"])
    assert answers["reason_1"].str.contains("big").any()
    assert len(plainly.score(model, folder, by="shop").groups) == 4
    assert not plainly.monitor(model, folder).shifted
    many = tables | {"people": pl.concat([tables["people"]] * 10)}  # enough rows for a shift to be real
    assert plainly.monitor(model.recount(many), many | {"orders": tables["orders"].clear()}).shifted
