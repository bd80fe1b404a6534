"""Every export that can be run here gives the model's own answers."""

import math
import os
import random
import re
import string
from datetime import datetime, time, timedelta

import polars as pl
import pytest
import sqlglot
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from support import amounts, cards, dated, graded, mariadb, ratios, strategies, zetasql
from support.postgres import run_postgres

import plainly
from plainly.data.column import Column
from plainly.model.conditions import Linear, Threshold
from plainly.model.outcomes import Outcome
from plainly.model.tree import Split, Tree
from plainly.output.exports.check import RUNNERS, TABLE
from plainly.output.exports.dialects import dialect_named

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

EXAMPLES = int(os.environ.get("PLAINLY_TEST_EXAMPLES", 25))
HARD_FOR_CODE = "% %s :x ? NA na None prediction é É {0} ${x} a__ -- /*"
TEXTS = st.sampled_from([*filter(None, strategies.AWKWARD), *HARD_FOR_CODE.split(), "\r\n"])
TYPES = {"category": pl.String, "number": pl.Float64, "date": pl.Datetime("us")}
SWAP_CASE = str.maketrans(string.ascii_letters, string.ascii_letters.swapcase())


def run_spark(text, frame):
    from pyspark.sql import SparkSession
    from pyspark.sql.pandas.types import from_arrow_schema

    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    local |= {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "America/New_York"}
    spark = SparkSession.builder.master("local[1]").config(map=local).getOrCreate()
    arrow = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    schema = from_arrow_schema(arrow.schema, prefer_timestamp_ntz=True)
    spark.createDataFrame(arrow, schema).createOrReplaceTempView(TABLE)
    return [row[0] for row in spark.sql(text).collect()]


def run_mysql(text, frame):
    return [row[0] for row in mariadb.run(text, {TABLE: frame})]


SERVERS = {"postgres": run_postgres, "mysql": run_mysql, "spark": run_spark, "bigquery": zetasql.run}


@pytest.fixture(params=[*RUNNERS, *SERVERS])
def engine(request):
    if request.param == "spark" and "PLAINLY_TEST_SPARK" not in os.environ:
        pytest.skip("PLAINLY_TEST_SPARK is not set; it needs Java and the dependency group spark")
    if request.param == "postgres" and "PLAINLY_TEST_POSTGRES" not in os.environ:
        pytest.skip("PLAINLY_TEST_POSTGRES names no server")
    return request.param


def can_hold(engine, model):
    totals = [test.value for test in model.conditions() if isinstance(test, Linear)]
    if engine == "mysql" and {math.inf, -math.inf} & {*model.classes, *totals}:
        return False
    return engine not in ("mysql", "bigquery") or not any(
        re.search(dialect_named(engine).bad_name, c.name) for c in model.columns
    )


def answers(engine, model, frame):
    if engine in ("python", "polars"):
        return RUNNERS[engine](plainly.export(model, engine), frame)
    text = plainly.export(model, "sql", dialect=engine, table=TABLE)
    return (RUNNERS | SERVERS)[engine](text, frame)


def cells(model, column):
    values = strategies.probing_values(model, column)
    if column.kind == "number":
        return [*values, math.nan, math.inf, -math.inf]
    if column.kind == "date":
        moments = {int(value) + step for value in values[1:] if abs(value) < 5e16 for step in (-1, 0, 1)}
        return [None, *(datetime(1970, 1, 1) + timedelta(microseconds=n) for n in sorted(moments))]
    respelled = [each for name in column.categories for each in (f" {name}\t", name.translate(SWAP_CASE))]
    others = values if column.value_type == "text" else [None, "unseen"]
    return [*others, *column.categories * 2, *respelled, "", " ?", "NA", "na", "É"]


@settings(strategies.seeded(EXAMPLES), phases=[Phase.generate])
@given(data=st.data())
@pytest.mark.parametrize("kind", [strategies.rule_lists, strategies.trees, strategies.exception_models])
def test_random_models(engine, kind, data):
    model = data.draw(kind(TEXTS))
    assume(engine == "postgres" or len({c.name.lower() for c in model.columns}) == len(model.columns))
    assume(model.target.value_type != "integer" or all(abs(n) < 2**63 for n in model.classes))
    assume(can_hold(engine, model))
    rng = random.Random(0)
    # Fewer rows than those at which a wholly unseen column is refused.
    rows = {c.name: pl.Series(rng.choices(cells(model, c), k=19), dtype=TYPES[c.kind]) for c in model.columns}
    frame = pl.DataFrame(rows)
    if engine == "mysql":  # which cannot store an infinity
        frame = frame.with_columns(pl.col(pl.Float64).replace([math.inf, -math.inf], None))
    try:
        found = answers(engine, model, frame)
    except Exception as error:
        # These engines stop where a product overflows, and PostgreSQL where it underflows.
        assume(not (engine == "mysql" and "DOUBLE value is out of range" in str(error)))
        assume(not (engine == "bigquery" and "double overflow" in str(error)))
        assume(not (engine == "postgres" and "value out of range" in str(error)))
        raise
    assert found == model.predict(frame).tolist()


def one_rule(column, condition):
    return plainly.parse(
        f"plainly 1 rules\ntarget y: a, b\ncolumn x: {column}\nif {condition} then a\notherwise b"
    )


@pytest.mark.parametrize(
    ("column", "condition", "values", "expected"),
    [
        ("number", "x > 0.1", pl.Series([0.1, 0.09, None], dtype=pl.Float32), "abb"),
        ("number", "x > 2.5", [2, 3, None], "bab"),
        ("number", "x > 9007199254740992", [2**53 + 1, 2**53 + 2], "ba"),
        ('number (missing "-999")', "x < 0", [-999.0, -1.0, math.nan], "bab"),
        ("true, false", "x = true", [True, False, None], "abb"),
        ("true, false", "x != true", [1, 0, None], "bab"),
        ('"1", "2"', 'x = "2"', [2.0, 1.0, None], "abb"),
        ('"12345678", "12345679"', 'x = "12345678"', [12345678.0, 12345679.0], "ab"),
        ('red, Red, blue (missing "gone")', "x != red", ["red ", "RED", "Red", "gone", "?"], "baabb"),
        ('"1", "2" (missing "-9")', 'x != "2"', [-9.0, 1.0, 2.0], "bab"),
        ('"1", u (missing "-9")', "x is missing", ["-9", "-9.0", "-9.00", "1"], "aabb"),
        ('"3", "1.1", u', 'x in {"3", "1.1"}', ["3", "3.0", "3.00", "1.10", "1.1"], "aabba"),
        ("istanbul, é", "x in {istanbul, é}", ["ISTANBUL\xa0", "İstanbul", "É"], "abb"),
        ('a, "a ", " a"', 'x in {"a ", " a"}', ["a", "a ", " a", "a  "], "baab"),
        ("date", "x >= 2024-03-10T03:00:00", [datetime(2024, 3, 10, h, 30) for h in (2, 3)], "ba"),
        ("date", "x >= 2024-01-02", [datetime(2024, 1, d).date() for d in (1, 2)], "ba"),
        ("date", "x >= 2024-01-02", [datetime(2024, 1, 1, 23, 59, 59, 999999), None], "bb"),
    ],
)
def test_column_types_and_spellings(engine, column, condition, values, expected):
    model, frame = one_rule(column, condition), pl.DataFrame({"x": values})
    assert answers(engine, model, frame) == model.predict(frame).tolist() == list(expected)


@pytest.mark.parametrize("scale", [2, 6])
@pytest.mark.parametrize(
    ("column", "condition", "expected"),
    [
        ('"0", "2", "20"', 'x = "2"', "babbb"),
        ('"0", "2", "20", "2.5"', 'x in {"0", "20", "2.5"}', "abaab"),
        ('"0", "2", "20"', 'x != "2"', "abaaa"),
        ('"0", "2", "20" (missing "-9")', 'x != "2"', "abaab"),
        ('"2", u (missing "-9")', 'x = "2" or missing', "babba"),
    ],
)
def test_category_codes_stored_as_decimals(engine, column, condition, expected, scale):
    if engine in ("sqlite", "python", "polars"):
        pytest.skip("for databases that have decimals")
    frame = pl.DataFrame({"x": ["0", "2", "20", "2.5", "-9"]}).cast(pl.Decimal(10, scale))
    model = one_rule(column, condition)
    assert answers(engine, model, frame) == model.predict(frame).tolist() == list(expected)


@pytest.mark.parametrize("stored", ["text", "numbers"])
@pytest.mark.parametrize("name", amounts.CASES)
def test_amounts(engine, name, stored):
    model, frame, expected = amounts.case(name, stored)
    assert answers(engine, model, frame) == model.predict(frame).tolist() == expected


def test_sqlite_parses_amounts_deep_in_a_scorecard():
    frame = graded.ROWS.with_columns(
        pl.format("${}K", pl.col(name)).alias(name) for name in ("loan", "price")
    )
    text = re.sub(
        "(?m)^column (loan|price): number", r'\g<0> (unit "$", scale "KMB")', str(graded.card("bad"))
    )
    assert "AS (SELECT REPLACE" in plainly.export(
        plainly.parse(text), "sql", dialect="sqlite", probabilities=True, check=frame
    )


@pytest.mark.parametrize("to", ["python", "polars"])
@pytest.mark.parametrize("cell", ["$1,5M", "$12 34", "€5", "$1K2"])
def test_a_doubtful_amount_stops_a_module(to, cell):
    with pytest.raises((ValueError, pl.exceptions.InvalidOperationError)):
        answers(to, amounts.case("money")[0], pl.DataFrame({"x": [cell]}))


@pytest.mark.parametrize("target", graded.TARGETS)
def test_learned_scorecards(engine, target):
    card = graded.card(target)
    assert answers(engine, card, graded.ROWS) == pytest.approx(card.predict(graded.ROWS).tolist())


def test_a_time_of_day(engine):
    model = one_rule('number (time "hours")', "9.5 < x <= 17.5")
    times = [time(9, 30), time(9, 30, 0, 1), time(17, 30), time(17, 30, 1), None]
    frame = pl.DataFrame({"x": times})
    frame = frame.select(pl.col("x").dt.to_string("%T%.6f")) if engine in ("sqlite", "spark") else frame
    assert answers(engine, model, frame) == model.predict(frame).tolist() == list("baabb")


def test_oracle_reads_a_time_of_day_with_its_own_function():
    text = plainly.export(one_rule('number (time "hours")', "x > 9.5"), "sql", dialect="oracle")
    assert set(re.findall(r"SUBSTR\w*", text)) == {"SUBSTR"}


def test_decimals_compare_as_the_nearest_float(engine):
    if engine == "sqlite":
        pytest.skip("SQLite has no decimals")
    texts = [str(n / 100) for n in range(101, 400, 7)]
    model = one_rule("number", f"x in {{{', '.join(texts)}}}")
    frame = pl.DataFrame({"x": [*texts, "1.02"]}).cast(pl.Decimal(38, 25))
    assert answers(engine, model, frame) == ["a"] * len(texts) + ["b"]


@pytest.mark.parametrize("name", ["*", "^a$", "source", "cleaned", "rule", "é" * 31])
def test_names_that_mean_something_to_an_engine(engine, name):
    model = plainly.parse(
        f'plainly 1 rules\ntarget y: a, b\ncolumn "{name}": number\nif "{name}" > 1 then a\notherwise b'
    )
    frame = pl.DataFrame({"a": [5, 5], name: [2, 0]})
    assert answers(engine, model, frame) == ["a", "b"]


def test_a_column_named_true_is_not_the_answer(engine):
    model = plainly.parse(
        "plainly 1 rules\ntarget y: false, true\ncolumn x: number\nif x > 1 then true\notherwise false"
    )
    frame = pl.DataFrame({"x": [2, 0], "true": [7, 7], "false": [8, 8]})
    assert answers(engine, model, frame) == [True, False]


def test_a_tree_too_deep_to_nest(engine):
    node = Outcome("0")
    for n in range(1, 60):
        node = Split((Threshold("x", "<", float(n)),), (node, Outcome(str(n))))
    model = Tree(
        Column("y", "category", tuple(map(str, range(60))), "integer"), (Column("x", "number"),), node
    )
    assert answers(engine, model, pl.DataFrame({"x": range(60)})) == list(range(60))


@pytest.mark.parametrize("options", [{"learner": "oner"}, {"learner": "table", "nearest": True}])
def test_learned_models(engine, options, penguins):
    model, frame = plainly.learn(penguins, "species", **options), plainly.read(penguins)
    frame = frame.cast({pl.Enum: pl.String, pl.Categorical: pl.String})
    assert answers(engine, model, frame) == model.predict(frame).tolist()


def test_a_ruleset(engine):
    model = plainly.parse(
        "plainly 1 ruleset\ntarget y: a, b, c\ncolumn x: number\n"
        "if x < 1 then a\nif x > 2 then b\notherwise c"
    )
    assert answers(engine, model, pl.DataFrame({"x": [0, 1, 3, None]})) == list("acbc")


@settings(strategies.seeded(EXAMPLES), phases=[Phase.generate])
@given(model=strategies.numeric_models(TEXTS, strategies.small_numbers | st.floats(-1e6, 1e6, width=32)))
def test_random_models_of_numbers(engine, model):
    assume(len({c.name.lower() for c in model.columns}) == len(model.columns))
    assume(can_hold(engine, model))
    rng, rows = random.Random(0), {}
    for c in model.columns:
        finite = [cell for cell in cells(model, c) if cell not in (math.inf, -math.inf, 5e-324, -5e-324)]
        rows[c.name] = pl.Series(rng.choices(finite, k=19), dtype=TYPES[c.kind])
    frame = pl.DataFrame(rows)
    found = answers(engine, model, frame)
    assert {type(number) for number in found} == {float}
    assert found == pytest.approx(model.predict(frame).tolist(), rel=1e-9, abs=0)


@pytest.mark.parametrize("name", cards.CARDS)
def test_scorecards(engine, name):
    card = cards.CARDS[name]
    assert answers(engine, card, cards.ROWS) == pytest.approx(card.predict(cards.ROWS).tolist())


@pytest.mark.parametrize("stored", ["timestamp", "date", "zoned"])
@pytest.mark.parametrize("name", dated.MODELS)
def test_derived_columns(engine, name, stored):
    model, frame = dated.MODELS[name], dated.rows()
    if stored == "date":
        frame = frame.cast(pl.Date)
    elif stored == "zoned":
        if engine == "mysql":
            pytest.skip("MySQL stores no zone")
        frame = frame.select(pl.all().dt.replace_time_zone("UTC").dt.convert_time_zone("Etc/GMT-9"))
    assert answers(engine, model, frame) == model.predict(frame).tolist()


@pytest.mark.parametrize("name", dated.MODELS)
def test_derived_columns_ignore_duckdbs_time_zone(name):
    import duckdb

    model, frame = dated.MODELS[name], dated.rows()
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'America/New_York'")
        for rows in frame, frame.select(pl.all().dt.replace_time_zone("UTC")):
            database.register("data", rows)
            found = database.execute(plainly.export(model, "sql", keep=())).fetchall()
            assert [answer for (answer,) in found] == model.predict(frame).tolist()


@pytest.mark.parametrize("to", ["sql", "python", "polars"])
def test_check_needs_only_the_dates(to, tmp_path, caplog):
    dated.rows().with_row_index().write_csv(tmp_path / "rows.csv")
    with caplog.at_level("INFO", "plainly"):
        plainly.export(dated.MODELS["tests"], to, check=tmp_path / "rows.csv")
    assert "agrees with the model on all 99 rows" in caplog.text


@pytest.mark.parametrize("dialect", ["spark", "snowflake", "sqlserver", "oracle", "redshift"])
def test_derived_columns_parse_where_they_cannot_run(dialect):
    text = plainly.export(dated.MODELS["tests"], "sql", dialect=dialect)
    query = sqlglot.parse_one(text, dialect_named(dialect).in_sqlglot or dialect)
    read = {column.name for column in query.find_all(sqlglot.exp.Column) if column.table == "source"}
    assert read - {"*"} == {"arrival", "booked"}


def test_mysql_refuses_an_infinite_total():
    with pytest.raises(plainly.PlainlyError, match="mysql has no infinity"):
        plainly.export(one_rule("number", "2*x < inf"), "sql", dialect="mysql")


def test_arithmetic_on_integers_and_zeros(engine):
    assert answers(engine, ratios.MODEL, ratios.ROWS) == ratios.MODEL.predict(ratios.ROWS).tolist()
