"""The report in real Chromium, and its form and its print in Firefox too."""

import io
import math
import os
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import amounts, cards, coded, dated, ratios

import plainly

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

TYPE_ROWS = """rows => rows.map(row => {
    fill(fields.map(field => row[field.column.name]));
    const lit = (view, part) => all(`.decides ${part}`, view).map(each => each.textContent);
    const answers = views.map(view => lit(view, ".answer"));
    return {answer: byId("answer").textContent, numbers: lit(views[0], ".number"), answers};
})"""

HEADER = """
column colour: red, Red, "dark blue", "é", NA (missing "unknown")
column shade: red, green
column grade: 1, 2, 3
column paid: true, false
column a: number (missing "-999")
column b: number (decimal ",", unit "kg")
column day: date (order "dmy")
"""
CLASSES = f"""plainly 1 rules
target y: p, q, r
{HEADER}
if colour = Red and a is missing then p
if colour = shade and paid = true then q
if a > b and grade in {{1, 3}} then r
if 2*a - b >= 3 and day > 2024-02-01 or missing then p
if colour not in {{red, "é"}} and 1 < a <= 2.5 then q
if day = 2024-02-01T09:30 then r
if a != b or missing and colour is known and paid != true then q
otherwise p
"""
NUMBERS = f"""plainly 1 tree
target y: number
{HEADER}
if grade = 3 then 1 + 2*a(blank 7, clip 0 to 2) - 5*(colour = red), clip -2 to 4
else 0.5*day(days since 2024-01-01, blank 2024-01-11) + 3*b(blank 1)
"""
CELLS = {
    "colour": [
        "red",
        "Red",
        "RED",
        " red ",
        "DARK\xa0blue",
        "e\u0301",
        "É",
        "NA",
        "null",
        "?",
        "",
        "unknown",
    ],
    "shade": ["red", "GREEN", "RED", "pink", "", "None"],
    "grade": ["1", "2", "3.0", " 3", "03", "4", ""],
    "paid": ["true", "TRUE", "false", "1", "0", "yes", ""],
    "a": ["1", "2.5", "2.5000001", " 2 ", "-999", "-999.0", "1e1", "inf", "n/a", ""],
    "b": ["1", "2,5", "2,5 kg", "-3", "17kg", "-", ""],
    "day": ["2024-02-01", "2024-02-01 09:30", "01/02/2024 09:30", "02/01/2024", "13.02.2024", "NaT", ""],
}


def assert_agrees(page, model, rows):
    typed, expected = page.evaluate(TYPE_ROWS, rows.to_dicts()), model.predict(rows).tolist()
    if model.predicts_numbers:
        assert [float(each["answer"].replace(",", "")) for each in typed] == pytest.approx(expected, 1e-5)
    else:
        assert [each["answer"].removeprefix("cluster ") for each in typed] == list(map(str, expected))
    for each, rule in zip(typed, model.deciding_rule(rows), strict=True):
        assert str(rule) in each["numbers"]
        assert all(lit == each["answers"][0] for lit in each["answers"])


def spoilt(penguins):
    """Cells as text, mixed between rows, with blanks, other spellings and unseen values."""
    rng, frame = random.Random(0), pl.read_csv(penguins, infer_schema=False).fill_null("")
    columns = {}
    for name, cells in frame.to_dict(as_series=False).items():
        odd = ["", "NA", *(["elsewhere", f" {cells[0].upper()}"] if cells[0].isalpha() else ["0", "9999"])]
        columns[name] = [rng.choice(odd if rng.random() < 0.2 else cells) for _ in range(60)]
    return pl.DataFrame(columns)


@pytest.mark.parametrize("text", [CLASSES, NUMBERS], ids=["classes", "numbers"])
def test_the_form_reads_cells_and_conditions_as_predict_does(opened_in_each, text):
    model, rng = plainly.parse(text), random.Random(0)
    rows = pl.DataFrame({name: rng.choices(cells, k=300) for name, cells in CELLS.items()})
    assert len(set(model.deciding_rule(rows))) == len(model.outcomes)
    assert_agrees(opened_in_each(model, rows.with_columns(y=model.predict(rows))), model, rows)


@pytest.mark.parametrize(
    ("learner", "target", "options"),
    [
        ("rules", "species", {}),
        ("c45", "sex", {}),
        ("exceptions", "sex", {}),
        ("table", "species", {}),
        ("model-tree", "body_mass_g", {}),
        ("neighbors", "sex", {"k": 4, "costs": {"female": {"male": 2}}}),
        ("neighbors", "body_mass_g", {}),
        ("prototypes", "sex", {}),
        ("rectangles", "sex", {"nested": True}),
        ("kmeans", None, {"k": 4}),
        ("em", None, {"k": 4}),
        ("hierarchy", None, {"k": 4}),
    ],
)
def test_the_form_agrees_with_predict_for_every_kind(opened_in_each, penguins, learner, target, options):
    if target:
        model = plainly.learn(penguins, target, learner=learner, **options)
    else:
        model = plainly.cluster(penguins, learner=learner, **options)
    assert_agrees(opened_in_each(model, penguins), model, spoilt(penguins))


TREE = """plainly 1 tree
target play: yes, no
column outlook: sunny, rainy
column humidity: number
if outlook = sunny
    if humidity > 77 then no
    else yes
else yes
"""
DAYS = {"outlook": ["sunny", "sunny", "rainy"], "humidity": [80.5, 60, 90], "play": ["no", "yes", "no"]}


def test_typing_lights_the_path_and_opens_its_folds(opened):
    page = opened(plainly.parse(TREE), DAYS)
    page.get_by_role("button", name="Fold all", exact=True).click()
    assert page.locator(".line[data-line]:visible").count() == 2
    page.select_option("select", label="sunny")
    page.get_by_label("humidity").fill("77")
    assert page.inner_text("#answer") == "yes"
    assert page.locator(".holds:visible").all_inner_texts() == ["outlook is sunny"]
    assert page.locator(".fails:visible").all_inner_texts() == ["humidity is over 77"]
    page.get_by_label("humidity").fill("78")
    page.get_by_role("button", name="List").click()
    assert page.locator(".decides:visible .test").all_inner_texts() == [
        "outlook is sunny",
        "humidity is over 77",
    ]


def test_the_form_keeps_special_codes_apart(opened):
    model = plainly.parse(coded.TEXT)
    rows = pl.DataFrame(coded.ROWS).cast(pl.String).fill_null("")
    assert_agrees(opened(model, rows.with_columns(y=model.predict(rows))), model, rows)


@pytest.mark.parametrize("name", amounts.CASES)
def test_the_form_reads_amounts(opened, name):
    model, rows, _ = amounts.case(name)
    rows = rows.fill_null("")
    assert_agrees(opened(model, rows.with_columns(y=model.predict(rows))), model, rows)


def test_a_doubtful_number_gets_no_answer(opened):
    page = opened(plainly.parse(TREE), DAYS)
    page.get_by_label("humidity").fill("1,234")
    assert (page.inner_text("#answer"), page.locator(".decides").count()) == ("", 0)
    assert "plain number" in page.inner_text("#row")


def test_an_example_fills_the_form(opened):
    page = opened(plainly.parse(TREE), DAYS, examples=2)
    page.get_by_role("button", name="Next example").click()
    assert (page.get_by_label("humidity").input_value(), page.inner_text("#answer")) == ("80.5", "no")


def test_markup_in_a_value_shows_as_text(opened):
    mark = "</script><u>{{ 1 }}&amp;<!--"
    text = TREE.replace("sunny", f'"s{mark}"').replace("yes", f'"y{mark}"').replace("humidity", f'"h{mark}"')
    data = {"outlook": [f"s{mark}"], f"h{mark}": [1], "play": [f"y{mark}"]}
    page = opened(plainly.parse(text), data, title=mark, examples=1)
    page.get_by_role("button", name="Next example").click()
    assert page.locator("u").count() == 0
    assert (page.title(), page.inner_text("h1"), page.inner_text("#answer")) == (mark, mark, f"y{mark}")
    assert page.locator(".holds:visible").inner_text() == f"outlook is s{mark}"
    assert plainly.parse(page.text_content("#text")) == plainly.parse(text)


@pytest.mark.parametrize("name", cards.CARDS)
def test_the_form_adds_up_the_lines_that_light(opened_in_each, name):
    card, rows = cards.CARDS[name], cards.ROWS.cast(pl.String).fill_null("")
    page = opened_in_each(card, cards.ROWS.with_columns(y=pl.Series(card.predict(cards.ROWS).tolist())))
    assert_agrees(page, card, rows)
    read = """rows => rows.map(row => {
        fill(FEED.columns.map(column => row[column.name]));
        const numbers = (cells) => cells.map(cell => Number(cell.textContent.replace(/[x,]/g, "")));
        return [numbers(all(".totals td")), all(".addend.taken").map(line => numbers(all(".points", line)))];
    })"""
    for (shown, lit), totals in zip(page.evaluate(read, rows.to_dicts()), cards.totals(card), strict=True):
        assert shown == pytest.approx(totals.tolist())
        combined = math.prod if card.multiplies else sum
        assert shown == pytest.approx(list(map(combined, zip(card.base, *lit, strict=True))))


@pytest.mark.parametrize("name", dated.MODELS)
def test_the_form_asks_for_dates_and_derives_the_rest(opened, name):
    model, rows = dated.MODELS[name], dated.rows().cast(pl.String).fill_null("")
    page = opened(model, rows.with_columns(y=model.predict(rows)), examples=1)
    page.get_by_text("Next example").click()
    assert page.get_by_label("arrival", exact=True).input_value() == "1904-02-29T23:59:59.999999"
    assert set(page.locator("#row label").all_inner_texts()) <= {"arrival", "booked"}
    assert_agrees(page, model, rows)


def test_the_answer_speaks_of_the_view_that_is_shown(opened):
    page = opened(plainly.parse(TREE), DAYS)
    page.get_by_role("button", name="List").click()
    assert page.inner_text("#answer") == ""
    page.select_option("select", label="rainy")
    for view in ("Exceptions", "List", "Tree"):
        page.get_by_role("button", name=view).click()
        assert f" {page.inner_text('.decides:visible .number')} of the {view.lower()}." in page.inner_text(
            "#reason"
        )


def test_a_number_comes_with_a_range_and_a_far_input_with_a_word(opened):
    model = plainly.parse("plainly 1 tree\ntarget y: number\ncolumn x: number\nif x > 99 then 1000\nelse 10")
    truths = [10 + x % 3 - 1 if x < 100 else 1000 + 50 * (x % 3 - 1) for x in range(200)]
    page = opened(model, {"x": list(range(200)), "y": truths})
    for typed, likely, is_far in [
        ("5", "9 to 11", False),
        ("210", "950 to 1,050", False),
        ("-900", "9 to 11", True),
    ]:
        page.get_by_label("x", exact=True).fill(typed)
        assert page.inner_text("#range").startswith(f"Likely {likely},")
        assert "New rows may miss by more" in page.inner_text("#range")
        assert ("far outside" in page.inner_text("#verdict")) == is_far
    page = opened(model, {"x": [1, 200], "y": [10, 1000]})
    page.get_by_label("x", exact=True).fill("5")
    assert "too few rows" in page.inner_text("#range")


SAVED = Path(__file__).parents[2] / "saved"
KINDS = "rules ruleset tree exceptions table nested-rectangles prototypes neighbors model-tree model-rules"
KINDS += " kmeans em hierarchy scorecard class-scorecard numeric-scorecard"
OFF_SCREEN = """() => [document.documentElement, ...all("body *")]
    .filter(each => each.checkVisibility() && !each.closest("select, .picture"))
    .filter(each => Math.max(each.getBoundingClientRect().right, each.scrollWidth) > innerWidth + 1
        || each.matches(".scroll, pre") && each.scrollWidth > each.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 80))"""
IN_SIGHT = """selector => all(selector).some(each => {
    const box = each.getBoundingClientRect();
    return each.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
})"""
FOLDED = """() => all(".more img, #text, .view:not([hidden]) .line")
    .filter(each => !each.checkVisibility()).length"""


@pytest.fixture
def screen(browser):
    size = browser.viewport_size
    yield lambda width: browser.set_viewport_size({"width": width, "height": 640})
    browser.set_viewport_size(size)
    browser.emulate_media(media="null", color_scheme="null")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.parametrize("kind", KINDS.split())
def test_every_kind_suits_both_widths_a_keyboard_and_paper(opened, screen, kind):
    [path] = SAVED.glob(f"*/{kind}.plainly")
    screen(1024)
    page = opened(plainly.load(path), path.with_name("rows.csv"))
    press(page, "Tab", "Enter", "Tab")
    press(page, "ArrowDown" if page.evaluate("document.activeElement.matches('select')") else "4")
    assert page.inner_text("#answer")
    for part in ("#row :focus", "#answer", ".addend" if "scorecard" in kind else ".decides"):
        assert page.evaluate(IN_SIGHT, part), part
    page.evaluate("all('details').forEach(fold => fold.open = true)")
    assert page.evaluate(OFF_SCREEN) == []
    screen(390)
    assert page.evaluate(OFF_SCREEN) == []
    assert page.evaluate("all('img').every(each => each.width === each.naturalWidth)")
    page.get_by_role("button", name="Clear").press("Enter")
    assert (page.inner_text("#answer"), page.locator(".decides, .holds, .working").count()) == ("", 0)
    assert page.evaluate(OFF_SCREEN) == []
    page.evaluate("all('details').forEach(fold => fold.open = false)")
    assert page.evaluate(FOLDED)
    screen(700)
    page.emulate_media(media="print")
    assert (page.evaluate(FOLDED), page.evaluate(OFF_SCREEN), page.is_visible("#try")) == (0, [], False)


@pytest.mark.parametrize("width", [390, 1024])
def test_tab_reaches_every_control_and_keys_work_them(opened, screen, width):
    screen(width)
    page = opened(plainly.parse(TREE), DAYS, examples=1)
    for control in page.locator(":is(a, button, summary, input, select):visible").all():
        press(page, "Tab")
        assert control.evaluate("each => each === document.activeElement")
        assert page.evaluate(IN_SIGHT, ":focus")
    press(page, "Enter")
    assert page.is_visible("#text")
    page.reload()
    press(page, "Tab", "Tab", "Tab", "Space")
    assert page.inner_text("[aria-pressed=true]") == "List"


def test_the_dark_scheme_covers_pictures_and_spares_paper(opened, screen):
    page = opened(plainly.parse(TREE), DAYS)
    look = "[getComputedStyle(document.body).backgroundColor, getComputedStyle(all('img')[0]).filter]"
    light = page.evaluate(look)
    page.emulate_media(color_scheme="dark")
    paper, picture = page.evaluate(look)
    assert (paper, "invert" in picture) == ("rgb(20, 23, 27)", True)
    page.emulate_media(media="print")
    assert page.evaluate(look) == light == ["rgb(255, 255, 255)", "none"]


PRICES = """plainly 1 tree
target price: number
column area: number
column age: number
column pool: no, yes
if area > 150 then 500 + 3*area(blank 100, clip 0 to 400) - 2*age(blank 9) + 40*(pool = yes), clip 0 to 1600
else 2*area(blank 100) + 0.001*age(blank 9)
"""


def houses(model):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"area": rng.uniform(1, 300, 600), "age": rng.uniform(0, 2, 600), "pool": ["no", "no", "yes"] * 200}
    )
    return rows.with_columns(price=(model.predict(rows) + rng.normal(0, 30, 600)).clip(0))


def test_a_formula_is_worked_out_for_the_row(opened_in_each):
    model = plainly.parse(PRICES)
    page = opened_in_each(model, houses(model))
    page.evaluate(TYPE_ROWS, [{"area": "450", "age": "", "pool": "yes"}])
    read = "() => all('.working tbody tr', views[0]).map(line => [...line.cells].map(c => c.textContent))"
    start, *terms, total, held = page.evaluate(read)
    assert {each[1] for each in terms} == {"450, counts as 400", "blank, counts as 9", "yes"}
    assert sum(float(each[3].replace(",", "")) for each in (start, *terms)) == pytest.approx(1722)
    assert (total[3], held[3]) == ("1,722", "1,600")
    assert "held at its upper limit" in page.evaluate("() => byId('far').textContent")
    assert page.evaluate(IN_SIGHT, ".working td")


def test_a_range_is_never_negative_and_waits_for_the_fields_that_matter(opened):
    model = plainly.parse(PRICES)
    page = opened(model, houses(model))
    for row, said in [
        ({"area": "2", "age": "1", "pool": "no"}, "Likely 0 to "),
        ({"area": "200", "age": "1", "pool": "no"}, "Likely 1,0"),
        ({"area": "", "age": "1", "pool": "no"}, "A likely range needs area."),
    ]:
        page.evaluate(TYPE_ROWS, [row])
        assert said in page.inner_text("#range")


def test_a_print_is_unfolded_unmarked_and_headed_on_each_sheet(opened_in_each):
    if not os.environ.get("CI"):
        pytest.importorskip("pypdf")
    from pypdf import PdfReader

    branches = "".join(f"    if x < {n} then {'ab'[n % 2]}\n" for n in range(1, 70))
    text = f"plainly 1 tree\ntarget y: a, b\ncolumn x: number\nif x < 99\n{branches}    else a\nelse b"
    model = plainly.parse(text.replace("\n    if", "\n    else if").replace("    else if", "    if", 1))
    page = opened_in_each(model, {"x": list(range(100)), "y": ["a", "b"] * 50}, rows="training")
    page.evaluate(TYPE_ROWS, [{"x": "5"}])
    page.evaluate("() => all('details').forEach(fold => fold.open = false)")
    sheets = ["".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(page.pdf())).pages]
    with_lines = [each for each in sheets if "xisunder" in each]
    assert len(with_lines) > 1
    assert all("ofall" in each for each in with_lines)
    assert all(f"xisunder{n}" in "".join(sheets) for n in range(1, 70))
    assert "plainly1tree" in "".join(sheets)
    assert not {"✓", "✗"} & set("".join(sheets))


def test_associations_fit_a_phone(opened, screen):
    baskets = [["wholemeal bread", "unsalted butter"]] * 30 + [["tea"]] * 30
    screen(390)
    page = opened(plainly.associate(baskets), baskets[1:])
    assert page.locator("tbody tr").count()
    assert page.evaluate("document.querySelector('.scroll').scrollWidth") < 390


def test_the_range_of_a_product_is_in_proportion_to_it(opened):
    card = next(each for each in cards.CARDS.values() if each.multiplies)
    rows = pl.concat([cards.ROWS] * 30)
    truths = card.predict(rows) * np.random.default_rng(0).choice([0.5, 2], len(rows))
    page = opened(card, rows.with_columns(y=truths))
    said = page.evaluate("() => errorRange(1000, new Map())")
    assert said.startswith("Likely 500 to 2,000,")


def test_the_form_works_out_a_ratio(opened):
    model, rows = ratios.MODEL, ratios.ROWS.cast(pl.String).fill_null("")
    assert_agrees(opened(model, rows.with_columns(y=model.predict(rows))), model, rows)
