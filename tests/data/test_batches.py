"""Files in batches, with the sizes turned down so that a small file counts as large."""

import numpy as np
import polars as pl
import pytest
from support.large import ROWS, assert_close, table

import plainly
from plainly import limits
from plainly.cli.app import run
from plainly.data import batches, sample

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for name, value in {"COMFORTABLE_BYTES": 0, "BATCH_BYTES": 20_000, "BATCH_CELLS": 4000}.items():
        monkeypatch.setattr(batches, name, value)
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(sample, "CLASS_ROWS", 50)
    monkeypatch.setattr(limits, "MOST_BYTES", 100)  # so that reading a file whole fails


@pytest.fixture(params=["csv", "parquet"])
def saved(request, tmp_path):
    def save(frame):
        path = tmp_path / f"rows.{request.param}"
        getattr(frame, f"write_{request.param}")(path)
        return path

    return save


def ending_in(frame, rows=1, **cells):
    late = pl.int_range(pl.len()) >= len(frame) - rows
    return frame.with_columns(
        pl.when(late).then(pl.lit(v)).otherwise(pl.col(k)).alias(k) for k, v in cells.items()
    )


@pytest.mark.parametrize("learner", ["rules", "tree", "scorecard"])
@pytest.mark.parametrize(("target", "other"), [("y", "amount"), ("amount", "y")])
def test_counts_scores_and_answers_are_those_of_the_whole_table(saved, learner, target, other):
    frame = ending_in(table(), 3, **{target: None}).with_columns(w=pl.int_range(ROWS) % 3)
    path = saved(frame)
    model = plainly.learn(path, target, learner=learner, ignore=other, weights="w")
    assert {column.name for column in model.columns} >= {"x", "colour"}
    assert model == model.recount(frame, weights="w") == model.recount(path, weights="w")
    assert model.predict(path).tolist() == model.predict(frame).tolist()
    assert_close(*(plainly.score(model, data, weights="w").to_dict() for data in (path, frame)))


def test_the_model_depends_on_the_seed_and_not_on_the_batches(saved, monkeypatch):
    path = saved(table())
    first = plainly.evaluate(path, ignore="amount")
    assert first.method == "all rows outside the sample"
    assert 0.93 < first.accuracy < 0.97 and abs(first.rows - (ROWS - 1000)) < 100
    assert plainly.evaluate(path, ignore="amount", seed=5).rows != first.rows
    monkeypatch.setattr(batches, "BATCH_BYTES", 3000)
    monkeypatch.setattr(batches, "BATCH_CELLS", 500)
    assert plainly.evaluate(path, ignore="amount") == first


def test_a_late_class_and_a_late_category_are_learned(saved):
    frame = ending_in(ending_in(table(), 12, y="rare", x=9.0), colour="pink")
    model = plainly.learn(saved(frame), ignore="amount", goal="balanced")
    assert model.classes == ("no", "rare", "yes")
    assert model.predict(frame)[-12:].tolist() == ["rare"] * 12
    assert model == model.recount(frame)
    columns = plainly.learn(saved(frame), ignore="amount").columns
    assert "pink" in next(column for column in columns if column.name == "colour").categories


@pytest.mark.parametrize(
    ("values", "last"), [(3, "many"), (3, "1.5"), (3, "007"), (5000, "oops"), (5000, "NA")]
)
def test_a_late_cell_types_the_column_as_in_memory(saved, values, last):
    x = np.arange(ROWS) * 7 % values
    frame = ending_in(pl.DataFrame({"x": x.astype(str), "y": np.where(x < values / 2, "a", "b")}), x=last)
    assert plainly.learn(saved(frame)).columns == plainly.learn(frame).columns


def test_a_late_fraction_makes_the_target_a_number(saved):
    frame = ending_in(table().select("x", y=(pl.col("x") > 0).cast(pl.Float64)), y=0.5)
    assert plainly.learn(saved(frame)).predicts_numbers


def test_a_row_counter_is_left_out(saved):
    with pytest.warns(plainly.PlainlyWarning, match="Left out n: it counts the rows"):
        model = plainly.learn(saved(table().sort("y").with_row_index("n")), ignore="amount")
    assert "n" not in [column.name for column in model.columns]


@pytest.mark.parametrize("learner", ["rules", "tree", "scorecard"])
def test_min_rows_is_of_the_whole_table(saved, learner):
    model = plainly.learn(saved(table()), ignore="amount", learner=learner, min_rows=1100)
    bound = model.outcomes[:-1] if learner == "rules" else model.outcomes
    assert model.size and min(sum(outcome.counts) for outcome in bound) >= 1100


MODEL = "plainly 1 rules\ntarget y: no, yes\ncolumn colour: red, blue\nif colour = red then yes\notherwise no"


def test_one_odd_batch_is_no_reason_to_refuse(saved):
    model = plainly.parse(MODEL)
    frame = ending_in(ending_in(table(), 4000, colour=None, y=None), 2000, colour="pink", y="new")
    with pytest.warns(plainly.PlainlyWarning) as in_parts:
        streamed = plainly.score(model, saved(frame))
    with pytest.warns(plainly.PlainlyWarning) as whole:
        assert streamed == plainly.score(model, frame)
    assert [str(each.message) for each in in_parts] == [str(each.message) for each in whole]


def test_predict_writes_all_or_nothing(saved, tmp_path, capsys):
    (model := tmp_path / "m").write_text(MODEL)
    command = ["predict", str(model), str(saved(table())), "--rule", "-o", str(out := tmp_path / "out")]
    lines = ("yes,1\n" if colour == "red" else "no,2\n" for colour in table()["colour"])
    expected = "prediction,rule\n" + "".join(lines)
    assert run(command) == 0 and out.read_text() == expected
    assert run(command[:-2]) == 0 and capsys.readouterr().out == expected
    saved(table().with_columns(colour=pl.lit("pink")))
    assert run(command) == 2 and "No value of column 'colour'" in capsys.readouterr().err
    assert out.read_text() == expected and not list(tmp_path.glob(".plainly*"))


def test_csv_with_a_title_quoted_breaks_a_late_accent_and_totals(tmp_path):
    rows = '"two\nlines";red\nplain;blue\n' * 4000
    (path := tmp_path / "odd.csv").write_bytes(
        f"Report\nnote;colour\n{rows}café;red\nTotal;\n".encode("cp1252")
    )
    assert plainly.parse(MODEL).predict(path).tolist() == ["yes", "no"] * 4000 + ["yes"]


def test_batches_do_not_each_guess_a_decimal_mark(saved):
    model = plainly.parse("plainly 1 rules\ntarget y: a, b\ncolumn x: number\nif x > 9 then a\notherwise b")
    with pytest.raises(plainly.PlainlyError, match="--decimal ,"):
        model.predict(saved(pl.DataFrame({"x": ["1,234"] * 4000 + ["1,5"] * 4000, "z": "z"})))


def test_a_late_ragged_line_is_placed(tmp_path):
    (path := tmp_path / "ragged.csv").write_text("x,colour\n" + "1,red\n" * 5000 + "1,red,3\n")
    with pytest.raises(plainly.PlainlyError, match=r"Counting line 3,334 .* Line 1669 has 3 cells"):
        plainly.parse(MODEL).predict(path)


def test_notes_on_a_sample_drop_its_counts_and_leave_the_users_text(saved):
    frame = ending_in(table().with_columns(pl.col("x").cast(pl.String)), 900, x="for 3 rows", y=None)
    with pytest.warns(plainly.PlainlyWarning) as caught:
        plainly.learn(saved(frame), "y", ignore="amount")
    notes = " ".join(str(each.message) for each in caught)
    assert "x is a number, but for some cells ('for 3 rows') read as blank" in notes
    assert "Skipped some rows with no y." in notes


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_huge_numbers_and_tiny_weights_score_alike_in_batches(saved):
    model = plainly.parse(
        "plainly 1 rules\ntarget v: number\ncolumn x: number\nif x > 0 then 1e200\notherwise 0"
    )
    frame = table().select("x", v=pl.col("x") * 1e200, w=(pl.int_range(ROWS) % 3 + 1) * 1e-200)
    streamed, whole = (plainly.score(model, data, weights="w") for data in (saved(frame), frame))
    assert 0 < whole.interval[0] < whole.r2 < whole.interval[1] < 1
    assert (streamed.rmse, streamed.r2, *streamed.interval) == pytest.approx(
        (whole.rmse, whole.r2, *whole.interval)
    )


@pytest.mark.parametrize("target", ["y", "amount"])
def test_neighbors_are_scored_in_batches(saved, target):
    frame = table().select("x", target)
    model = plainly.learn(frame[:100], target, learner="neighbors")
    assert_close(*(plainly.score(model, data).to_dict() for data in (saved(frame), frame)))


def frauds(count):
    x = np.arange(ROWS) * 7919 % ROWS
    return pl.DataFrame({"x": x, "y": np.where(x < count, "fraud", "fine")})


def test_a_rare_class_is_tested_and_weighs_what_it_does_in_the_table(saved):
    result = plainly.evaluate(saved(frauds(40)), keep="x")
    assert {one.name: one.rows for one in result.classes}["fraud"] == 8
    assert result.baseline == pytest.approx(1 - 40 / ROWS)
    assert result.balanced_accuracy > 0.9


def test_no_balanced_accuracy_is_stated_if_a_class_was_not_tested(saved):
    result = plainly.evaluate(saved(frauds(1)), keep="x")
    assert result.balanced_accuracy is None
    assert {one.name: one.recall for one in result.classes} == {"fine": 1, "fraud": None}


@pytest.mark.parametrize("seed", [0, 3])
def test_a_column_drawn_with_the_same_seed_is_learned(saved, seed):
    a = (np.random.default_rng(seed).random(ROWS) * 1000).round()
    frame = pl.DataFrame({"a": a, "y": a > 260})
    assert (plainly.learn(saved(frame), seed=seed).predict(frame) == (a > 260)).mean() > 0.99


def test_derived_columns_are_learned_and_counted_in_batches(saved):
    days = pl.int_range(ROWS, eager=True).shuffle(0).cast(pl.Date)
    frame = pl.DataFrame({"day": days, "y": days.dt.weekday() == 3})
    path = saved(frame)
    model = plainly.learn(path)
    assert [column.name for column in model.trimmed().columns] == ["day", "day_weekday"]
    assert model == model.recount(frame) == model.recount(path)
    assert model.predict(path).tolist() == frame["y"].to_list()
