"""Seeded tables of several sizes and awkward shapes. The target is last."""

import runpy
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import SHARED

TARGET = "label"


def mixed(rows: int, seed: int) -> pd.DataFrame:
    inputs, labels = runpy.run_path(str(SHARED / "data/large/tables.py"))["mixed"](rows, seed)
    return inputs.assign(**{TARGET: labels})


def wide(rows: int, columns: int, seed: int) -> pd.DataFrame:
    table = mixed(rows, seed)
    noise = _beside(seed).normal(size=(rows, columns + 1 - table.shape[1]))
    return pd.DataFrame(noise.round(3)).add_prefix("x").join(table)


def classes(rows: int, count: int, seed: int) -> pd.DataFrame:
    """Overlapping clouds."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(count, size=rows)
    points = 2 * rng.normal(size=(count, 12))[codes] + rng.normal(size=(rows, 12))
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(**{TARGET: _words(codes)})


def bands(rows: int, columns: int, count: int, seed: int) -> pd.DataFrame:
    """Normal columns, and classes that are equal bands of the sum of three. One label in ten is random."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows, columns))
    codes = points[:, :3].sum(axis=1).argsort().argsort() * count // rows
    codes = np.where(rng.random(rows) < 0.1, rng.integers(count, size=rows), codes)
    return pd.DataFrame(points).add_prefix("x").assign(**{TARGET: _words(codes)})


def categories(rows: int, count: int, seed: int) -> pd.DataFrame:
    return mixed(rows, seed).assign(c5=_words(_beside(seed).permutation(rows) % count))


def blanks(rows: int, seed: int) -> pd.DataFrame:
    """Seven cells in ten are blank."""
    table = mixed(rows, seed)
    return table.mask(_beside(seed).random(table.shape) < 0.7).assign(**{TARGET: table[TARGET]})


def text(rows: int, seed: int) -> pd.DataFrame:
    """The categories are Python strings."""
    table = mixed(rows, seed)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object))


def with_numeric_target(table: pd.DataFrame) -> pd.DataFrame:
    """A step for each class, and a slope."""
    slope = table.select_dtypes("number").iloc[:, -1].fillna(0)
    return table.assign(**{TARGET: 3.0 * pd.factorize(table[TARGET])[0] + slope})


def as_related(table: pd.DataFrame, yes_or_no: bool = False) -> dict[str, pd.DataFrame]:
    """Each two rows are the items of one owner, who has the class of the first."""
    labels = table[TARGET].to_numpy()[::2]
    labels = labels == labels[0] if yes_or_no else labels
    rows = np.arange(len(table))
    return {
        "owners": pd.DataFrame({"id": np.arange(len(labels)), TARGET: labels}),
        "items": table.drop(columns=TARGET).assign(id=rows, owner_id=rows // 2),
    }


def with_follow_up(table: pd.DataFrame) -> pd.DataFrame:
    """Rows of the first row's class have had an event, after some days."""
    days = _beside(0).integers(1, 730, len(table))
    return table.assign(**{"days": days, TARGET: (table[TARGET] == table[TARGET].iloc[0]).astype(int)})


def as_log(table: pd.DataFrame) -> pd.DataFrame:
    """Each ten rows are one owner's orders, within some months of two years."""
    rng, owners = _beside(0), np.arange(len(table)) // 10
    days = rng.integers(550, size=len(table))[owners] + rng.integers(180, size=len(table))
    return table.assign(owner_id=owners, day=np.datetime64("2023-01-01") + days.astype("m8[D]"))


def _beside(seed: int) -> np.random.Generator:
    """Independent of the numbers that `mixed` draws from the same seed."""
    return np.random.default_rng([seed, 1])


def _words(codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical([f"v{code}" for code in codes])


# Each takes a seed.
SHAPES: dict[str, Callable[[int], pd.DataFrame]] = {
    "1k": partial(mixed, 1000),
    "100k": partial(mixed, 100_000),
    "1m": partial(mixed, 1_000_000),
    "wide": partial(wide, 1000, 2000),
    "classes": partial(classes, 5000, 100),
    "categories": partial(categories, 50_000, 10_000),
    "blanks": partial(blanks, 20_000),
    "text": partial(text, 100_000),
}
QUICK_SHAPES: dict[str, Callable[[int], pd.DataFrame]] = {
    "small": partial(mixed, 500),
    "long": partial(mixed, 10_000),
    "wide": partial(wide, 200, 300),
    "classes": partial(classes, 1000, 40),
    "categories": partial(categories, 2000, 400),
    "blanks": partial(blanks, 2000),
}
