"""The Excel export, evaluated by LibreOffice."""

import os
import shutil
import subprocess
import zipfile
from datetime import datetime, timedelta
from xml.sax.saxutils import escape, quoteattr

import fastexcel
import pytest
from support import amounts, cards, dated, graded, ratios, watched

import plainly
from plainly.cli.app import run
from plainly.data.column import raw_columns
from plainly.output.exports.excel import _as_stored

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]


def rules(columns, body, target="a, b"):
    header = "".join(f"column {column}\n" for column in columns)
    return plainly.parse(f"plainly 1 rules\ntarget y: {target}\n{header}{body}")


def case(column, condition, cells, expected):
    return (
        rules([f"x: {column}"], f"if {condition} then a\notherwise b"),
        [[c] for c in cells],
        list(expected),
    )


LONG, HOSTILE = "é" * 300, '"&1+1&"\n=A1'
NOON = datetime(2024, 1, 2, 12)
CASES = [
    case("number", "x < 2.5", [2, 3, 0, None, "NA", "1", " "], "ababbab"),
    case('number (missing "-999")', "x < 0", [-999, -1], "ba"),
    case('number (special "-9|-8|99")', "x < 5 or 99", [-9, -8, -1, 5, 99, None], "bbabab"),
    case('number (special "-9|99")', "x > 5 or -9 or missing", [-9, 5, 6, 99, None], "ababa"),
    case('u, v, w (ordered "as listed")', "x >= v or missing", ["u", "v", "w", "new", None], "baaaa"),
    case("number", "x != 1", [1, 0, None], "bab"),
    case("number", "x not in {1, 2}", [1, 0, None], "bab"),
    case("number", "1 < x <= 2 or missing", [1, 2, None], "baa"),
    case("true, false", "x = true", [True, False, None, "TRUE"], "abba"),
    case('"1", "2"', 'x = "2"', [2, 1, "2"], "aba"),
    case('red, Red, blue (missing "gone")', "x != red", ["red ", "RED", "Red", "gone", "?", None], "baabbb"),
    case("istanbul, café", "x in {istanbul, café}", ["ISTANBUL\xa0", "CAFé", "CAFÉ"], "aab"),
    case('"a*", ab, c', 'x in {"a*", c}', ["A*", "ab", "c"], "aba"),
    case("u, v", "x is missing", ["u", "NA", None, "na"], "baab"),
    case(f"{LONG}, v", f"x in {{{LONG}, v}}", [LONG, LONG[1:]], "ab"),
    case('number (time "hours")', "9.5 < x <= 17.5", [9.5 / 24, 0.4, 17.5 / 24, "10:00:00", None], "baaab"),
    case("date", "x > 2024-01-02T12:00:00", [NOON, NOON + timedelta(seconds=1), None], "bab"),
    (
        rules(['"p [#1]": number', '"it\'s": number'], 'if "p [#1]" > "it\'s" then a\notherwise b'),
        [[2, 1], [1, 2], [1, None]],
        list("abb"),
    ),
    (
        rules(["p: u, v", "q: u, v"], "if p != q then a\notherwise b"),
        [["u", "U"], ["u", "v"], ["u", None], ["w", "W"]],
        list("baba"),
    ),
    (
        rules(
            ["x: number"], r'if x > 0 then "\"&1+1&\"\n=A1"' + '\notherwise "007"', r'"\"&1+1&\"\n=A1", "007"'
        ),
        [[1], [0]],
        [HOSTILE, "007"],
    ),
]
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def relations(kind, targets):
    links = (f'<Relationship Id="r{n}" Type="{RELATED}/{kind}" Target="{t}"/>' for n, t in enumerate(targets))
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(links)}</Relationships>'


def stored(value):
    if isinstance(value, datetime):
        value = (value - datetime(1899, 12, 30)) / timedelta(days=1)
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    return "<c/>" if value is None else f"<c><v>{value}</v></c>"


def as_typed(formula):
    """What a file holds once the formula is pasted into a cell. `--table` must need no such help."""
    return _as_stored(formula, "")


def evaluated(cases, folder):
    """For each model and its rows, the answers by table column and by cell, from one conversion."""
    lines, tables, spans = [], [], []
    for n, (model, rows) in enumerate(cases):
        names, top = [column.name for column in raw_columns(model.columns)], len(lines) + 1
        names += [model.target.exposure.name] if model.target.exposure else []
        lines.append("<c/><c/>" + "".join(map(stored, names)))
        by_name = plainly.export(model, "excel", table=f"Rows_{n}")
        for row in rows:
            cells = {name: f"{chr(67 + i)}{len(lines) + 1}" for i, name in enumerate(names)}
            formulas = (by_name, as_typed(plainly.export(model, "excel", cell=cells)))
            lines.append(
                "".join([*(f"<c><f>{escape(f[1:-1])}</f></c>" for f in formulas), *map(stored, row)])
            )
        columns = "".join(f'<tableColumn id="{i}" name={quoteattr(c)}/>' for i, c in enumerate(names, 1))
        tables.append(
            f'<table {MAIN} id="{n + 1}" name="Rows_{n}" displayName="Rows_{n}"'
            f' ref="C{top}:{chr(66 + len(names))}{len(lines)}"><tableColumns>{columns}</tableColumns></table>'
        )
        spans.append((top, len(rows)))
    data = "".join(f'<row r="{n}">{line}</row>' for n, line in enumerate(lines, 1))
    parts = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Override PartName="/xl/workbook.xml" ContentType='
        '"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/></Types>',
        "_rels/.rels": relations("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATED}">'
        '<sheets><sheet name="s" sheetId="1" r:id="r0"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relations("worksheet", ["sheet.xml"]),
        "xl/sheet.xml": f"<worksheet {MAIN}><sheetData>{data}</sheetData></worksheet>",
        "xl/_rels/sheet.xml.rels": relations("table", [f"t{n}.xml" for n in range(len(tables))]),
    } | {f"xl/t{n}.xml": table for n, table in enumerate(tables)}
    with zipfile.ZipFile(folder / "book.xlsx", "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "book.xlsx"]
    subprocess.run(command, cwd=folder, check=True, timeout=120)
    sheet = fastexcel.read_excel(folder / "out/book.xlsx").load_sheet(0, header_row=None, dtypes="string")
    return [[column.slice(*span).to_list() for column in sheet.to_polars()[:, :2]] for span in spans]


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_formulas_give_the_models_answers(tmp_path, penguins):
    frame = plainly.read(penguins)[::9]
    mass = next(name for name in frame.columns if "mass" in name)
    models = [
        plainly.learn(penguins, "species", learner="c45"),
        plainly.learn(penguins, mass, learner="model-tree"),
    ]
    learned = [(model, frame[[column.name for column in model.columns]].rows()) for model in models]
    *written, tree, formula = evaluated([(model, rows) for model, rows, _ in CASES] + learned, tmp_path)
    assert written == [[expected] * 2 for *_, expected in CASES]
    assert tree == [models[0].predict(frame).tolist()] * 2
    for answers in formula:
        assert list(map(float, answers)) == pytest.approx(models[1].predict(frame).tolist(), rel=1e-9)


def test_the_command_names_columns_or_cells(tmp_path, capsys):
    CASES[0][0].save(tmp_path / "m")
    for flags, x in ([], "[@[x]]"), (["--cell", "x=B2"], "B2"):
        assert run(["export", str(tmp_path / "m"), "--to", "excel", *flags]) == 0
        assert capsys.readouterr().out == f'=IF(IFERROR(IF(TRIM({x})="",NA(),--{x})<2.5,FALSE),"a","b")\n'


def test_only_the_form_for_a_file_has_prefixes_and_only_on_functions():
    model = rules(['"UNICHAR(": "UNICHAR(1)", "[@[x]]"'], 'if "UNICHAR(" = "[@[x]]" then a\notherwise b')
    pasted, stored = plainly.export(model, "excel"), plainly.export(model, "excel", table="T")
    assert 'SUBSTITUTE([@[UNICHAR(]],UNICHAR(160)," ")))),"[@[x]]")' in pasted
    assert 'SUBSTITUTE(T[[#This Row],[UNICHAR(]],_xlfn.UNICHAR(160)," ")))),"[@[x]]")' in stored


@pytest.mark.parametrize("options", [{}, {"cell": ["x=A1"]}])
def test_the_limit_of_length_is_on_the_stored_form(options):
    def card(length):
        return rules([f"x: {'u' * length}, v"], f"if x = {'u' * length} then a\notherwise b")

    pasted = []
    with pytest.raises(plainly.PlainlyError, match="store the formula in 8,19"):
        for length in range(7850, 8192):
            pasted.append(plainly.export(card(length), "excel", **options).strip())
    assert 8192 - len(pasted[-1]) >= len("_xlfn.")


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_amounts_and_learned_scorecards(tmp_path):
    cases = [amounts.case(name, stored) for name in amounts.CASES for stored in ("text", "numbers")]
    for card in map(graded.card, graded.TARGETS):
        frame = graded.ROWS[[column.name for column in raw_columns(card.columns)]]
        cases.append((card, frame, card.predict(frame).tolist()))
    results = evaluated([(model, frame.rows()) for model, frame, _ in cases], tmp_path)
    for (model, _, expected), both in zip(cases, results, strict=True):
        for answers in both:
            assert (list(map(float, answers)) if model.predicts_numbers else answers) == pytest.approx(
                expected
            )


def test_a_formula_with_no_room_to_read_amounts_gives_no_answer_for_text():
    model = rules(
        ['x: number (unit "$")'], "".join(f"if x < {n} then a\n" for n in range(50)) + "otherwise b"
    )
    with pytest.warns(plainly.PlainlyWarning, match="no room to read text in 'x'"):
        assert plainly.export(model, "excel", cell=["x=A2"]).startswith("=IF(ISTEXT(A2),NA(),IF(")


def chain(count):
    return rules(["x: number"], "".join(f"if x < {n} then a\n" for n in range(count)) + "otherwise b")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (chain(70), {}, "Excel takes 64"),
        (chain(200), {}, "Excel takes 8,192"),
        (chain(1), {"cell": []}, "also reads 'x'"),
        (chain(1), {"cell": ["x=B"]}, "as in age=B2"),
        (chain(1), {"table": "a b"}, "no table named"),
        (case("number", "x < 1e308", [], "")[0], {}, "cannot hold the number"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(plainly.PlainlyError, match=message):
        plainly.export(model, "excel", **options)


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_scorecards(tmp_path):
    results = evaluated([(card, cards.ROWS.rows()) for card in cards.CARDS.values()], tmp_path)
    for card, both in zip(cards.CARDS.values(), results, strict=True):
        for answers in both:
            read = list(map(float, answers)) if card.predicts_numbers else answers
            assert read == pytest.approx(card.predict(cards.ROWS).tolist())
    two = cards.CARDS["two"]
    assert f"({plainly.export(two, 'excel', total=True)[1:-1]}>=" in plainly.export(two, "excel")


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_derived_columns(tmp_path):
    frame = dated.rows(timedelta(milliseconds=1))
    results = evaluated([(model, frame.rows()) for model in dated.MODELS.values()], tmp_path)
    for model, both in zip(dated.MODELS.values(), results, strict=True):
        for answers in both:
            read = list(map(float, answers)) if model.predicts_numbers else answers
            assert read == model.predict(frame).tolist()


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_arithmetic(tmp_path):
    [both] = evaluated([(ratios.MODEL, ratios.ROWS.rows())], tmp_path)
    for answers in both:
        assert list(map(float, answers)) == pytest.approx(ratios.MODEL.predict(ratios.ROWS).tolist())


@pytest.mark.skipif(not (os.environ.get("CI") or shutil.which("soffice")), reason="needs LibreOffice")
def test_rates_and_chances_by_a_horizon(tmp_path):
    cases = [(model, rows[:, : 1 + bool(model.target.exposure)].rows()) for model, rows in watched.CASES]
    for (model, rows), both in zip(watched.CASES, evaluated(cases, tmp_path), strict=True):
        for answers in both:
            assert list(map(float, answers)) == pytest.approx(model.predict(rows).tolist())
