"""Random models on a small domain, against brute force over every row that they can tell apart."""

import math
from dataclasses import replace
from itertools import permutations, product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import strategies
from support.tables import table_of

import plainly
from plainly.data.column import Column
from plainly.data.table import Dataset
from plainly.logic.convert import KINDS
from plainly.model.conditions import Comparison, Interval, Member, Missing, Threshold
from plainly.model.decision_table import DecisionTable, Entry
from plainly.model.outcomes import Outcome
from plainly.model.rule_list import Case, Exceptions, Rule, RuleList
from plainly.model.space import index
from plainly.model.space.boxes import Space
from plainly.model.tree import Split, Tree

pytestmark = pytest.mark.thinned

TARGET = Column("y", "category", ("p", "q", "r"))
COLUMNS = (
    *(Column(name, "number") for name in "abc"),
    Column("home", "category", ("x", "y", "z")),
    Column("away", "category", ("x", "y")),
)
# Three numbers from each gap around the constants, 1 and 2, so that a, b and c can stand in any order.
NUMBERS = [None, 0, 0.3, 0.6, 1, 1.2, 1.4, 1.6, 2, 3, 4, math.inf]
TEXTS = [None, "x", "y", "z", "new", "other"]
ROWS = [
    dict(zip([column.name for column in COLUMNS], cells, strict=True))
    for cells in product(NUMBERS, NUMBERS, NUMBERS, TEXTS, TEXTS)
]
TABLE = table_of(COLUMNS, ROWS)
IS_COMPLETE = np.array(
    [
        None not in row.values() and row["home"] in ("x", "y", "z") and row["away"] in ("x", "y")
        for row in ROWS
    ]
)


def condition(random, column=None):
    form = random.randrange(6 if column is None else 5)
    column = column or random.choice(COLUMNS)
    name, blank = column.name, random.random() < 0.3
    if form == 0 and blank:
        return Missing(name, random.random() < 0.5)
    if form == 5:
        if column.kind == "category":
            return Comparison("home", random.choice(["=", "!="]), "away", blank)
        return Comparison(name, random.choice(["<", "<=", ">", ">=", "=", "!="]), random.choice("abc"), blank)
    if column.kind == "category" or form == 1:
        values = random.sample(column.categories or (1.0, 2.0), random.randint(1, 2))
        return Member(name, tuple(values), random.random() < 0.4, blank)
    if form == 2:
        return Interval(1.0, random.choice(["<", "<="]), name, random.choice(["<", "<="]), 2.0, blank)
    return Threshold(name, random.choice(["<", "<=", ">", ">="]), random.choice([1.0, 2.0]), blank)


def any_model(random):
    def outcome():
        return Outcome(random.choice(TARGET.categories))

    def some(make, least, most):
        return tuple(make() for _ in range(random.randint(least, most)))

    def tests():
        return some(lambda: condition(random), 1, 3)

    def node(depth):
        splits = some(lambda: condition(random), depth == 0, 2 * (depth < 2))
        return Split(splits, tuple(node(depth + 1) for _ in range(len(splits) + 1))) if splits else outcome()

    def cases(depth):
        return some(lambda: Case(tests(), outcome(), cases(depth + 1)), 0, 3 - depth)

    def entry():
        return Entry(tuple(random.choice([None, condition(random, c)]) for c in COLUMNS[2:]), outcome())

    match random.randrange(4):
        case 0:
            return RuleList(TARGET, COLUMNS, some(lambda: Rule(tests(), outcome()), 1, 5), outcome())
        case 1:
            return Tree(TARGET, COLUMNS, node(0))
        case 2:
            return Exceptions(TARGET, COLUMNS, Case((), outcome(), cases(1)))
    default = random.choice([None, outcome()])
    return DecisionTable(TARGET, COLUMNS, ("c", "home", "away"), some(entry, 1, 5), default)


def differing(first, second, complete):
    return (first.answer_codes(TABLE) != second.answer_codes(TABLE)) & (IS_COMPLETE | (not complete))


def rewritten(model, complete):
    yield plainly.simplify(model, complete=complete)
    yield plainly.convert(model, "tree", complete=complete, multiway=True)
    for kind in KINDS:
        try:
            converted = plainly.convert(model, kind, complete=complete)
        except plainly.PlainlyError as refusal:
            assert f"A {kind} cannot" in str(refusal)
        else:
            assert converted.kind == kind
            yield converted


@pytest.mark.parametrize("seed", range(60))
def test_every_rewrite_keeps_every_answer_and_true_counts(seed):
    random, complete = Random(seed), seed % 3 == 0
    rows = np.array(random.sample(range(len(ROWS)), 200))
    data = Dataset(TABLE.take(rows), TARGET, rows % 3, np.ones(len(rows)))
    model = any_model(random).counted(data)
    for new in rewritten(model, complete):
        assert not differing(model, new, complete).any()
        assert plainly.parse(str(new)) == new
        assert plainly.diff(model, new, complete=complete).equivalent
        assert not new.has_counts or new == new.counted(data)
        simpler = plainly.simplify(new, complete=complete)
        assert simpler.kind == new.kind and simpler.size <= new.size
        assert not differing(model, plainly.parse(str(simpler)), complete).any()


@pytest.mark.parametrize("seed", range(120))
def test_diff_agrees_with_brute_force(seed):
    random, complete = Random(seed), seed % 3 == 0
    first = any_model(random)
    outcomes = list(first.outcomes)
    outcomes[random.randrange(len(outcomes))] = Outcome("p")
    second = plainly.convert(first.with_outcomes(outcomes), "rules") if seed % 4 else any_model(random)
    result, differs = plainly.diff(first, second, complete=complete), differing(first, second, complete)
    assert result.equivalent == (not differs.any())
    if result.equivalent:
        return
    example = table_of(COLUMNS, [dict.fromkeys(ROWS[0]) | result.example])
    assert first.answer_codes(example) != second.answer_codes(example)
    header, covered = (
        str(replace(first, stale=False)).split("\n\n")[0].split("\n", 1)[1],
        np.zeros_like(differs),
    )
    insides = []
    for region in result.regions:
        rule = plainly.parse(f"plainly 1 rules\n{header}\nif {region.conditions} then p\notherwise q")
        inside = (rule.route(TABLE) == 0) & (IS_COMPLETE | (not complete))
        for model, answer in ((first, region.first), (second, region.second)):
            assert set(model.answer_codes(TABLE)[inside]) == {TARGET.categories.index(answer)}
        covered |= inside
        insides.append(inside)
    assert all((one & ~other).any() for one, other in permutations(insides, 2))
    assert result.more or (covered == differs).all()


@pytest.mark.parametrize("seed", range(8))
def test_small_models_stay_exact_when_indexed_like_large_ones(seed, monkeypatch):
    monkeypatch.setattr(index, "_FEW", 0)
    test_every_rewrite_keeps_every_answer_and_true_counts(seed)
    test_diff_agrees_with_brute_force(seed)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_finds_what_a_look_at_each_box_finds(seed):
    random = Random(seed)
    rules = [[condition(random) for _ in range(random.randint(1, 5))] for _ in range(300)]
    space = Space(COLUMNS, [test for rule in rules for test in rule], complete=seed == 0)
    stack = index.BoxIndex(space)
    for box in map(space.box, rules):
        assert sorted(stack.meeting(box)) == space.meeting(box, stack.boxes)
        cutting = {other for other in space.near(box, stack.boxes) if space.axis_count(box & ~other) <= 1}
        assert cutting <= set(stack.cutting(box))
        for other in stack.boxes:
            if space.axis_count(box ^ other) == 1:
                assert set(space.widened(box)) & set(space.widened(other))
        if stack.boxes and random.random() < 0.2:
            stack.pop()
        stack.append(box)


@strategies.seeded(60)
@given(strategies.rule_lists() | strategies.trees() | strategies.exception_models(), st.randoms())
def test_awkward_names_numbers_dates_and_sums_keep_their_answers(model, random):
    table = table_of(model.columns, strategies.probing_rows(model, random, 100))
    for new in rewritten(model, False):
        assert plainly.parse(str(new)).answer_codes(table).tolist() == model.answer_codes(table).tolist()
