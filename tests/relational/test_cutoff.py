"""What was known in time is still learned, and answered alike by `predict` and SQL."""

import numpy as np
import polars as pl
import pytest

import plainly
from plainly.api.job import job_of
from plainly.cli.app import run

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]
ROWS, TARGET = 300, "people.big"
START, DAY = np.datetime64("1999-06-01", "us"), np.timedelta64(1, "D")


def dates(days):
    return pl.Series(START + days * DAY)


def spelled(form):
    return lambda days: dates(days).dt.strftime(form)


def whole(form):
    return lambda days: spelled(form)(days).cast(pl.Int64)


def shop(own=dates, other=None, name="day", **more):
    """Someone is big who had a large order on a day before their own. `more` makes columns from the days."""
    rng = np.random.default_rng(0)
    now, owner = rng.integers(200, 300, ROWS), rng.integers(0, ROWS, 4 * ROWS)
    day, amount = rng.integers(0, 365, len(owner)), rng.choice([5, 10, 90], len(owner))
    big = np.isin(np.arange(ROWS), owner[(day < now[owner]) & (amount == 90)])
    orders = {"person_id": owner, name: (other or own)(day), "amount": amount}
    return {
        "people": pl.DataFrame({"person_id": np.arange(ROWS), "day": own(now), "big": big}),
        "orders": pl.DataFrame(orders | {column: make(day) for column, make in more.items()}),
    }


def written(tables, folder):
    for name, frame in tables.items():
        frame.write_csv(folder / f"{name}.csv")
    return folder


def seldom_returned(days):
    return dates(days + 40).set(pl.Series(days % 17 > 0), None)


CASES = {
    "eight digits": (shop(whole("%Y%m%d")), {}, 'day (written "yyyymmdd") before day'),
    "six digits": (shop(spelled("%y%m%d")), {"date_order": "ymd"}, 'as of day (written "yymmdd")'),
    "two orders": (
        shop(whole("%d%m%y"), whole("%m%d%y")),
        {"date_order": {"people.day": "dmy", "orders.day": "mdy"}},
        'day (written "mmddyy") before day',
    ),
    "seconds": (shop(dates, whole("%s")), {}, '(written "seconds")'),
    "serial": (shop(dates, lambda days: days + 36_312), {"types": {"orders.day": "date"}}, '"serial"'),
    "periods": (shop(pl.Series), {}, 'as of day (written "periods")'),
    "named periods": (shop(pl.Series, name="n"), {"types": {"orders.n": "date"}}, 'n (written "periods")'),
    "no hours": (shop(lambda days: dates(days).dt.offset_by("9h"), dates), {}, "end of day before"),
    "mostly blank": (shop(returned=seldom_returned), {}, "with day before day"),
    "placeholder": (
        shop(updated=lambda days: dates(np.where(days % 2, days, 945))),
        {"missing": ["orders.updated=2002-01-01"]},
        'placeholders "2002-01-01"',
    ),
    "due": (shop(due=lambda days: dates(days + 400)), {}, "with day before day"),
    "edited": (shop(updated=dates), {}, "with day before day and no updated since day"),
    "kept": (shop(updated=lambda days: dates(days + 400)), {"keep": ["orders.amount"]}, "day before day"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_past_is_learned_exactly(case, tmp_path):
    tables, options, words = CASES[case]
    for data in (tables, written(tables, tmp_path)):
        text = str(plainly.learn(data, TARGET, time="day", **options))
        model = plainly.parse(text)
        assert words in text
        assert list(model.predict(data)) == tables["people"]["big"].to_list()
        for dialect in ("sqlite", "duckdb"):
            plainly.export(model, "sql", dialect=dialect, check=data)


@pytest.mark.parametrize(
    ("tables", "remedy"),
    [
        (shop(dates, lambda days: days // 7, "week"), "convert it to the form of people.day"),
        (shop(dates, whole("%Y%m"), "x"), "their time may be in 'x'"),
        (shop(dates, spelled("%b %Y"), "x"), "their time may be in 'x'"),
        (shop(dates, lambda days: days + 36_312, "x"), "give --type orders.x=date"),
        (shop(dates, lambda days: days + 10_743, "x"), "convert it to the form"),
        (shop(dates, spelled("%Y-W%V"), "x"), "--type orders.x=category"),
        (shop(pl.Series, dates), "cannot compare them"),
        (shop(whole("%y%m%d")), "--date-order ymd, dmy or mdy"),
    ],
)
def test_a_time_that_cannot_be_applied_stops_the_run(tables, remedy):
    with pytest.raises(plainly.PlainlyError, match=remedy):
        job_of(tables, TARGET, "rules", {}, time="day")


def test_no_cut_off_is_claimed_for_undated_rows():
    tables = shop(dates, lambda days: days // 7, "week")
    notes = " ".join(job_of(tables, TARGET, "rules", {"types": {"orders.week": "number"}}, time="day").notes)
    assert "orders have no date of their own" in notes
    assert "dated before" not in notes


def test_a_parent_is_read_only_once_it_is_known():
    people = shop()["people"].with_columns(plan_id=pl.col("person_id") + 7000)
    plans = pl.DataFrame({"plan_id": np.arange(ROWS) + 7000, "fee": np.arange(ROWS) * 7 + 10_000})
    plans = plans.with_columns(signed=dates(np.full(ROWS, 250)))
    data = job_of({"people": people, "plans": plans}, TARGET, "rules", {}, time="day").data
    np.testing.assert_array_equal(np.isnan(data.table.codes("plans_fee")), people["day"] <= plans["signed"])


def test_a_parent_that_is_seldom_dated_gives_the_columns_that_are_kept():
    people = shop()["people"].with_columns(plan_id=pl.col("person_id") + 7000)
    numbers = np.arange(ROWS)
    plans = pl.DataFrame({"plan_id": numbers + 7000, "fee": numbers % 7, "seats": numbers % 5})
    tables = {"people": people, "plans": plans.with_columns(ended=seldom_returned(numbers + 300))}
    assert job_of(tables, TARGET, "rules", {}, time="day", keep=["plans.fee"]).data.candidates == (
        "plans_fee",
    )
    notes = job_of(tables | {"plans": plans}, TARGET, "rules", {}, time="day").notes
    assert any("known all along" in note for note in notes)


def test_a_list_of_keys_is_counted():
    people = shop()["people"].drop("day")
    tables = {"people": people, "members": people.filter("big").select("person_id")}
    assert list(plainly.learn(tables, TARGET).predict(tables)) == people["big"].to_list()


def test_numbers_in_another_form_are_refused_at_prediction():
    model = plainly.learn(shop(dates, whole("%s")), TARGET)
    with pytest.raises(plainly.PlainlyError, match="reads its dates as seconds"):
        model.predict(shop(dates, whole("%s000")))


def test_flags_name_one_column_of_one_table(tmp_path, capsys):
    tables = shop(dates, spelled("%d/%m/%Y"), code=lambda days: days % 3)
    tables["orders"] = tables["orders"].with_columns(pl.col("amount").replace(5, 999))
    folder, path = str(written(tables, tmp_path)), str(tmp_path / "big.plainly")
    flags = ["--missing", "orders.amount=999", "--date-order", "orders.day=dmy"]
    flags += ["--type", "orders.code=category"]
    assert run(["learn", folder, "-t", TARGET, "--no-evaluate", "-o", path, *flags]) == 0
    model = plainly.load(path)
    assert 'amount (missing "999")' in str(model)
    assert list(model.predict(folder)) == tables["people"]["big"].to_list()
    plainly.export(
        model,
        "sql",
        dialect="sqlite",
        check=shop() | {"orders": tables["orders"].with_columns(day=shop()["orders"]["day"])},
    )
    assert run(["predict", path, folder, *flags]) == run(["score", path, folder, *flags]) == 0
    assert run(["learn", folder, "-t", TARGET, "--missing", "orders.amont=999"]) == 2
    assert "Did you mean 'amount'" in capsys.readouterr().err


def test_a_model_of_no_related_rows_still_takes_the_tables():
    tables = shop()
    tables["people"] = tables["people"].with_columns(size=pl.col("big") * 3 + pl.col("person_id") % 3)
    tables["orders"] = tables["orders"].head(0)
    model = plainly.parse(str(plainly.learn(tables, TARGET, links={"orders.person_id": "people.person_id"})))
    assert (
        list(model.predict(tables))
        == list(model.predict(tables["people"]))
        == tables["people"]["big"].to_list()
    )
