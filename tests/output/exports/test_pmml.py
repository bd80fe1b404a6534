"""Runs the PMML with pypmml and with JPMML, which need Java and `uv sync --group pmml`."""

import math
import os
import random
import shutil
from functools import partial
from importlib.util import find_spec

import polars as pl
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from support import amounts, cards, coded, dated, graded, ratios, strategies, watched, weather

import plainly
from plainly.data.column import Column, raw_columns
from plainly.model.conditions import Comparison, Member, Missing
from plainly.model.formula import Formula, Term
from plainly.model.outcomes import Outcome, typed

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]
TEXTS = st.sampled_from(
    [*(text for text in strategies.AWKWARD if "\x1b" not in text), "<a&b>", "a\rb", "É", "rule"]
)
KINDS = [strategies.rule_lists, strategies.trees, strategies.exception_models]
GRID = """\
| outlook | humidity        | windy | play
| sunny   | > 77 or missing | *     | no
| rainy   | > 60 and <= 90  | true  | no
| rainy   | is known        | false | yes
"""


def run_jpmml(backend, text, rows):
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(text.encode(), backend=backend)
    return [evaluator.evaluate(row, nan_as_missing=False) for row in rows]


@pytest.fixture(scope="module", params=["pypmml", "jpmml_evaluator"])
def engine(request):
    if not os.environ.get("CI") and not (find_spec(request.param) and shutil.which("java")):
        pytest.skip(f"needs {request.param} and Java")
    if request.param == "jpmml_evaluator":
        from jpmml_evaluator.py4j import Py4JBackend

        yield partial(run_jpmml, Py4JBackend())  # in a process of its own, since other tests fork
        Py4JBackend.destroyGateway()
        return
    from pypmml import Model

    def run(text, rows):
        loaded = Model.fromString(text)
        return [dict(loaded.predict(row)) for row in rows]

    yield run
    Model.close()


def rows_for(model, count):
    rng = random.Random(0)
    rows = strategies.probing_rows(model, rng, count)
    spellings = [str, str, str, str.upper, str.lower, " {} ".format, lambda _: rng.choice(["NA", "?", ""])]
    return [
        {k: rng.choice(spellings)(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows
    ]


def assert_agrees(engine, model, rows):
    dates = {column.name for column in model.columns if column.kind == "date"}
    rows = [{k: v if k not in dates or v is None else whole(v) for k, v in row.items()} for row in rows]
    types = {"category": pl.String, "number": pl.Float64, "date": pl.Datetime("us")}
    frame = pl.DataFrame(
        {
            c.name: pl.Series([r[c.name] for r in rows], dtype=types[c.kind])
            for c in raw_columns(model.columns)
        }
    )
    results = engine(plainly.export(model, "pmml"), rows)
    taken = {model.target.name, *(column.name for column in model.trimmed().columns)}
    rule = "rule_" if "rule" in taken else "rule"
    assert [int(float(result[rule])) for result in results] == model.deciding_rule(frame).tolist()
    answers = [result["prediction"] for result in results]
    if model.predicts_numbers:
        assert answers == pytest.approx(model.predict(frame).tolist(), rel=1e-9, abs=1e-300)
        return
    assert [typed(a, model.target) if isinstance(a, str) else a for a in answers] == model.predict(
        frame
    ).tolist()
    if model.has_counts:
        shares = [result[f"probability_{name}"] for result in results for name in model.target.categories]
        assert shares == pytest.approx(model.predict_proba(frame).ravel().tolist())


def whole(microseconds):
    return math.floor(max(-1e17, min(1e17, microseconds)))


@pytest.mark.parametrize("kind", KINDS)
@strategies.seeded(40)
@given(data=st.data())
def test_random_models_agree_with_predict(engine, kind, data):
    model = data.draw(kind(TEXTS))
    texts = {column.name for column in model.columns if column.kind == "category"}
    compared = [test for test in model.conditions() if isinstance(test, Comparison) and test.left in texts]
    assume(all(column.name for column in model.trimmed().columns))
    assume(all(test.op in ("=", "!=") for test in compared))
    assert_agrees(engine, model, rows_for(model, 15))


@pytest.mark.parametrize(
    "text",
    [
        weather.TEXT,
        weather.TEXT.replace("1 rules", "1 ruleset"),
        weather.TREE,
        weather.EXCEPTIONS,
        weather.TEXT.replace("true then no ", "true then yes "),  # not the likeliest class
        weather.TEXT.replace("number", 'number (missing "-999")').replace("> 77", "< 77"),
        weather.TEXT.replace("overcast, rainy", 'Sunny, rainy (missing "gone")').replace(
            "= rainy", "!= rainy"
        ),
        f"plainly 1 table\n{weather.HEADER}{GRID}otherwise yes",
        f"plainly 1 table\n{weather.HEADER}{GRID}otherwise the nearest row",
    ],
)
def test_every_kind_on_a_whole_grid(engine, text):
    rows = [
        {"outlook": outlook, "humidity": humidity, "windy": windy}
        for outlook in ("sunny", "Sunny", " SUNNY", "Rainy ", "fog", "gone", "NA", None)
        for humidity in (-999.0, 77.0, 78.0, math.nan, None)
        for windy in ("true", "FALSE", None)
    ]
    assert_agrees(engine, plainly.parse(text), rows)


def test_special_codes_and_ordered_categories(engine):
    assert_agrees(engine, plainly.parse(coded.TEXT), coded.ROWS)


@pytest.mark.parametrize("stored", ["text", "numbers"])
@pytest.mark.parametrize("name", amounts.CASES)
def test_amounts(engine, name, stored):
    model, frame, expected = amounts.case(name, stored)
    assert [
        each["prediction"] for each in engine(plainly.export(model, "pmml"), frame.to_dicts())
    ] == expected


@pytest.mark.parametrize("target", graded.TARGETS)
def test_learned_scorecards(engine, target):
    card = graded.card(target)
    results = engine(plainly.export(card, "pmml"), graded.ROWS.to_dicts())
    assert [each["prediction"] for each in results] == pytest.approx(card.predict(graded.ROWS).tolist())


def test_an_order_of_texts_is_refused():
    with pytest.raises(plainly.PlainlyError, match="order of texts"):
        plainly.export(plainly.parse(weather.TEXT.replace("windy = true", "windy < outlook")), "pmml")


def test_what_xml_cannot_hold_is_refused():
    model = plainly.parse(weather.TEXT.replace("sunny", r'"\u{1b}"'))
    with pytest.raises(plainly.PlainlyError, match="cannot hold the character"):
        plainly.export(model, "pmml")


@settings(strategies.seeded(25), phases=[Phase.generate])
@given(
    model=strategies.numeric_models(st.sampled_from(["a", "A", "b c", " d", "<e>"]), strategies.small_numbers)
)
def test_random_models_of_numbers(engine, model):
    tests = [*model.conditions(), *(test for formula in model.formulas() for test in formula.tests())]
    kinds = {column.name: column.kind for column in model.columns}
    ordered = [t for t in tests if isinstance(t, Comparison) and t.op not in ("=", "!=")]
    assume(all(kinds[test.left] != "category" for test in ordered))
    assert_agrees(engine, model, rows_for(model, 12))


@pytest.mark.parametrize("name", ["<e>", "R&D", "> 5", "&lt;"])
def test_a_formula_tests_a_category_that_xml_escapes(engine, name):
    formula = Formula(1.0, (Term(3.0, Member("x", (name,))), Term(5.0, Missing("x"))))
    model = plainly.parse("plainly 1 rules\ntarget y: number\ncolumn x: a\notherwise 0")
    model = model.with_columns((Column("x", "category", ("a", name)),)).with_outcomes([Outcome(formula)])
    assert_agrees(engine, model, [{"x": cell} for cell in (name, name.upper(), "a", "<NA>", None)])


@pytest.mark.parametrize("name", cards.CARDS)
def test_scorecards(engine, name):
    card, rows = cards.CARDS[name], cards.ROWS.to_dicts()
    assert_agrees(engine, card, rows)
    if name == "two":
        results = engine(plainly.export(card, "pmml"), rows)
        assert [[result["total_points"]] for result in results] == cards.totals(card).tolist()


@pytest.mark.parametrize("name", dated.MODELS)
def test_derived_columns(engine, name):
    assert_agrees(engine, dated.MODELS[name], dated.rows().select(pl.all().dt.epoch("us")).to_dicts())


def test_arithmetic(engine):
    assert_agrees(engine, ratios.MODEL, ratios.ROWS.cast(pl.Float64).to_dicts())


@pytest.mark.parametrize(("model", "rows"), watched.CASES)
def test_rates_and_chances_by_a_horizon(engine, model, rows):
    results = engine(plainly.export(model, "pmml"), rows.to_dicts())
    assert [each["prediction"] for each in results] == pytest.approx(model.predict(rows).tolist())
