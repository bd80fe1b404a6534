"""No leak flatters an estimate: where the label is a coin flip, the AUC is near 0.5, or the run is refused.

To add a kind of leak, write a generator under `@leak`. It plants the label where an honest model cannot see
it, and draws its names, sizes and formats from `rng`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pytest

import plainly

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

SEEDS = range(3)
MOST_AUC = 0.62  # three standard errors above a coin, with 200 rows tested
ROWS = 600
START, DAY, HOUR = np.datetime64("2023-01-01", "us"), np.timedelta64(1, "D"), np.timedelta64(1, "h")


@dataclass(frozen=True)
class Case:
    data: Any
    target: str
    options: dict[str, Any] = field(default_factory=dict)
    refusal: str | None = None  # what the message must say, if the run may be refused


LEAKS: list[Callable[[np.random.Generator], Case]] = []


def leak(generator):
    LEAKS.append(generator)
    return generator


class Shop:
    """Customers with a coin flip each, events before their times, and one more event for each head."""

    def __init__(self, rng):
        self.rng, self.ids, self.y = rng, np.arange(1000, 1000 + ROWS), rng.random(ROWS) < 0.5
        self.now = rng.integers(300, 340, ROWS)
        past = rng.integers(0, ROWS, 3 * ROWS)
        self.owner = np.concatenate([past, np.flatnonzero(self.y)])
        self.is_planted = np.arange(len(self.owner)) >= len(past)
        self.before = self.now[self.owner] - rng.integers(5, 280, len(self.owner))

    def days(self, later):
        """Of the events, where the planted ones come so long after their customer's time."""
        return np.where(self.is_planted, self.now[self.owner] + later, self.before)

    def case(self, times, events, refusal=None, parents=None, **options):
        tables = {"customers": pl.DataFrame({"customer_id": self.ids, "as_of": times, "y": self.y})}
        if events:
            tables["events"] = pl.DataFrame({"customer_id": self.ids[self.owner], **events})
        if parents:
            tables["customers"] = tables["customers"].with_columns(contract_id=self.ids + 5000)
            tables["contracts"] = pl.DataFrame({"contract_id": self.ids + 5000, **parents})
        return Case(tables, "customers.y", {"time": "customers.as_of", **options}, refusal)


def dates(days):
    return START + days * DAY


def digits(days, form):
    return pl.Series(dates(days)).dt.strftime(form).cast(pl.Int64)


@leak
def dates_as_numbers(rng):
    shop = Shop(rng)
    forms = [
        lambda days: digits(days, "%Y%m%d"),
        lambda days: digits(days, "%Y%m%d%H%M%S"),
        lambda days: dates(days).astype(np.int64) // 10**6,
        lambda days: dates(days).astype(np.int64) // 10**3,
    ]
    own, other = rng.choice(forms, 2)
    return shop.case(own(shop.now), {rng.choice(["date", "stamp", "x1"]): other(shop.days(9))})


@leak
def dates_in_a_stated_order(rng):
    shop, order = Shop(rng), rng.choice(["ymd", "dmy", "mdy"])
    form = "".join(f"%{letter}" for letter in order)
    return shop.case(digits(shop.now, form), {"sent": digits(shop.days(9), form)}, date_order=str(order))


@leak
def dates_in_an_unknown_order(rng):
    shop = Shop(rng)
    times = dates(shop.now) if rng.random() < 0.5 else digits(shop.now, "%d%m%y")
    return shop.case(times, {"sent": digits(shop.days(9), "%d%m%y")}, "--date-order")


@leak
def periods_of_one_name(rng):
    shop = Shop(rng)
    return shop.case(shop.now // 5, {"as_of": shop.days(rng.integers(0, 20)) // 5})


@leak
def periods_of_another_name(rng):
    shop, name = Shop(rng), rng.choice(["week", "round"])
    return shop.case(shop.now // 5, {name: shop.days(9) // 5}, f"--type events.{name}=date")


@leak
def the_same_day(rng):
    shop, zone = Shop(rng), rng.choice([0, -2, 5]) * HOUR
    times = dates(shop.now) + zone + rng.integers(1, 24, ROWS) * HOUR
    return shop.case(times, {"day": dates(shop.days(0)) + zone})


@leak
def a_later_parent(rng):
    shop = Shop(rng)
    parents = {"signed": dates(shop.now + rng.integers(0, 20, ROWS)), "fee": shop.y + rng.random(ROWS)}
    if rng.random() < 0.5:
        parents["drafted"] = dates(shop.now - 50)
    return shop.case(dates(shop.now), None, parents=parents)


@leak
def a_later_parent_that_is_seldom_dated(rng):
    shop = Shop(rng)
    signed = np.where(rng.random(ROWS) < rng.uniform(0.05, 0.4), dates(shop.now + 9), np.datetime64("NaT"))
    parents = {"signed": signed, "fee": shop.y + rng.random(ROWS)}
    return shop.case(dates(shop.now), None, "--keep contracts.COLUMN", parents)


@leak
def a_parent_with_periods_of_any_name(rng):
    shop = Shop(rng)
    now = shop.now // rng.choice([5, 400]) + 100
    parents = {"x": now + np.where(shop.y, 2, -rng.integers(1, 90, ROWS)), "fee": shop.y + rng.random(ROWS)}
    return shop.case(now, None, "--type contracts.x=date", parents)


@leak
def an_overwritten_parent(rng):
    shop = Shop(rng)
    parents = {"state": np.where(shop.y, "ended", "live"), "fee": rng.random(ROWS)}
    parents[rng.choice(["modified", "stand"])] = dates(shop.now + np.where(shop.y, 9, -9))
    return shop.case(dates(shop.now), None, parents=parents | {"signed": dates(shop.now - 50)})


@leak
def overwritten_cells(rng):
    shop = Shop(rng)
    shop.owner = rng.integers(0, ROWS, len(shop.owner))
    shop.before = shop.now[shop.owner] - rng.integers(5, 280, len(shop.owner))
    is_bad = shop.y[shop.owner] & (rng.random(len(shop.owner)) < 0.6)
    is_late = is_bad | (rng.random(len(is_bad)) < rng.choice([0, 0.3, 1]))
    events = {"made": dates(shop.before), "state": np.where(is_bad, "lost", "paid")}
    events[rng.choice(["updated_at", "stand"])] = dates(np.where(is_late, 360, shop.before + 1))
    return shop.case(dates(shop.now), events)


@leak
def rows_entered_later(rng):
    shop = Shop(rng)
    entered = np.where(shop.is_planted, shop.days(9), shop.before + 2)
    return shop.case(dates(shop.now), {"happened": dates(shop.before), "entered": dates(entered)}, "--ignore")


@leak
def cells_filled_by_a_later_event(rng):
    shop = Shop(rng)
    shop.owner = rng.integers(0, ROWS, len(shop.owner))
    is_back = shop.y[shop.owner] & (rng.random(len(shop.owner)) < 0.5)
    events = {
        "made": dates(rng.integers(0, 280, len(is_back))),
        "refund": is_back * rng.integers(5, 90, len(is_back)),
    }
    events["returned"] = np.where(is_back, dates(shop.now[shop.owner] + 9), np.datetime64("NaT"))
    return shop.case(dates(shop.now), events)


@leak
def a_later_date_in_the_row_itself(rng):
    shop = Shop(rng)
    case = shop.case(dates(shop.now), {"day": dates(shop.days(9))})
    closed = pl.Series(np.where(shop.y, dates(shop.now + 9), np.datetime64("NaT")))
    case.data["customers"] = case.data["customers"].with_columns(closed=closed)
    return case


def ids_of(rng, count):
    """As running numbers, scattered numbers or text."""
    numbers = rng.permutation(count) * rng.choice([1, 97]) + 1000
    return numbers if rng.random() < 0.5 else np.char.add("k", numbers.astype(str))


@leak
def an_entity_some_links_away(rng):
    people, steps = 200, rng.integers(1, 4)
    ids, owner = ids_of(rng, people), np.arange(people)
    traits = {"income": rng.normal(size=people), "age": rng.integers(18, 80, people)}
    tables, name = {"people": pl.DataFrame({"id": ids, **traits})}, "person_id"
    for table in ("account", "policy", "claim")[-steps:]:
        parent = rng.permutation(np.arange(len(ids)).repeat(8 if name == "person_id" else 1))
        tables[table] = pl.DataFrame({"id": ids_of(rng, len(parent)), name: ids[parent]})
        ids, owner, name = tables[table]["id"].to_numpy(), owner[parent], f"{table}_id"
    tables["claim"] = tables["claim"].with_columns(y=(rng.random(people) < 0.5)[owner])
    return Case(tables, "claim.y")


@leak
def snapshots_beside_a_log(rng):
    users, key = 300, str(rng.choice(["user_id", "msisdn", "who"]))
    ids, asked, actor = ids_of(rng, users), np.tile(np.arange(users), 6), rng.integers(0, users, 10 * users)
    labels = {key: ids[asked], "as_of": dates(np.arange(200, 380, 30).repeat(users))}
    labels["y"] = (rng.random(users) < 0.5)[asked]
    log = {key: ids[actor], "day": dates(rng.integers(0, 360, len(actor))), "fee": rng.random(users)[actor]}
    return Case({"labels": pl.DataFrame(labels), "log": pl.DataFrame(log)}, "labels.y")


@leak
def a_trend(rng):
    """The coin's bias moves with time, in a line or a step, and nothing else bears on it."""
    rows, span = 3 * ROWS, rng.choice([70, 730, 1500])
    days = np.sort(rng.integers(0, span, rows))
    level = days / span if rng.random() < 0.5 else days > rng.uniform(0.5, 0.8) * span
    y = rng.random(rows) < 0.5 + rng.choice([-0.8, 0.8]) * (level - 0.5)
    table = pl.DataFrame({str(rng.choice(["order_date", "seen", "t"])): dates(days), "y": y})
    return Case(table.with_columns(x=rng.random(rows), quarter=pl.nth(0).dt.quarter()), "y")


@leak
def a_few_vintages(rng):
    count = rng.integers(3, 6)
    vintage = rng.integers(0, count, 3 * ROWS)
    y = rng.random(len(vintage)) < np.linspace(0.1, 0.8, count)[vintage]
    days = vintage * rng.choice([92, 365])
    return Case(pl.DataFrame({"issued": dates(days), "x": rng.random(len(y)), "y": y}), "y")


def noise(rng, rows, rate=0.5):
    columns = {f"x{at}": rng.normal(size=rows).round(3) for at in range(rng.integers(4, 9))}
    return pl.DataFrame({**columns, "y": rng.random(rows) < rate})


@leak
def an_oversampled_class(rng):
    table = noise(rng, 2 * ROWS, 0.15)
    rows = rng.permutation(np.repeat(np.arange(len(table)), np.where(table["y"], rng.integers(4, 12), 1)))
    return Case(table[rows].with_row_index() if rng.random() < 0.5 else table[rows], "y")


@leak
def a_join_that_repeats_rows(rng):
    table = noise(rng, ROWS // 2)[rng.integers(0, ROWS // 2, 4 * ROWS)]
    return Case(table.with_columns(line=rng.integers(0, rng.choice([1, 50]), len(table))), "y")


@leak
def an_entity_of_any_name(rng):
    numbers = 447_000_000_000 + rng.choice(10**8, ROWS // 2, replace=False)
    ids = [numbers, numbers.argsort(), [f"{each}@example.org" for each in numbers]][rng.integers(3)]
    table = noise(rng, ROWS // 2).with_columns(pl.Series(str(rng.choice(["msisdn", "state", "k"])), ids))
    table = table[rng.integers(0, len(table), 4 * ROWS)]
    return Case(table.with_columns(reading=rng.random(len(table))), "y")


@leak
def an_id_given_out_class_by_class(rng):
    ids = rng.integers(10**6) + rng.integers(1, rng.choice([3, 1000]), ROWS).cumsum()
    name = str(rng.choice(["pid", "ref", "case"]))
    return Case(noise(rng, ROWS).sort("y").with_columns(pl.Series(name, ids)), "y")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generator", LEAKS, ids=lambda generator: generator.__name__)
def test_a_coin_flip_is_not_predicted(generator, seed):
    case, refusal = generator(np.random.default_rng(seed)), None
    try:
        assert plainly.evaluate(case.data, case.target, **case.options).auc < MOST_AUC
    except plainly.PlainlyError as error:
        refusal = str(error)
    assert refusal is None or (case.refusal and case.refusal in refusal), refusal
