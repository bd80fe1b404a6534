"""Weka's J48 as a tree, and its JRip and PART as lists of rules.

Weka quotes nothing in what it prints, so a line may have several readings.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from plainly.data.column import Column
from plainly.data.table import Table
from plainly.data.words import Matcher
from plainly.errors import PlainlyError, warn
from plainly.importing.header import TrainingSource, matches, target_name
from plainly.limits import DEEPEST
from plainly.model.base import Model
from plainly.model.conditions import Member, Order, Threshold
from plainly.model.outcomes import Outcome
from plainly.model.rule_list import Rule, RuleList
from plainly.model.tree import Node, Split, Tree
from plainly.text.spelling import NUMBER
from plainly.text.tokens import split_lines

_TITLES = {"J48": r"J48 (?:un)?pruned tree", "JRip": r"JRIP rules:", "PART": r"PART decision list"}
_END = re.compile(r"Number of (?:Leaves|Rules) *:\s*([0-9]{1,9})\s*")
_WEIGHED = re.compile(r"(.*) \(([0-9]+(?:\.[0-9]+)?(?:E[0-9]+)?)(?:/[0-9.E-]+)?\)\s*")
_OPERATOR = re.compile(r"(?= (<=|>=|>|=|!=) )")
_MATRIX_ROW = re.compile(r"[ 0-9.]+\| +[a-z]+ = (.*)")
_MODEL_SECTION = "=== Classifier model"
_WRAPPER = re.compile(r"weka\.classifiers\.(?:meta|misc)\.(\w+)")
# What Weka, Java or a shell prints before a model that has no section heading.
_PREAMBLE = re.compile(r"Options:|WARNING|Warning|(?:.*[$>%] *)?java ")
_LEVEL = "|   "
Lines = Sequence[tuple[int, str]]
_PRINTED_DECIMALS = 6
_MICROSECONDS_A_MILLISECOND = 1000
_BLANKS = {
    "J48": "J48 shares a row with a blank among a node's branches; here it takes the heaviest branch.",
    "PART": "PART shares a row with a blank among its rules; here one rule decides it.",
}


class Test(NamedTuple):
    column: str
    op: str
    value: str

    @property
    def is_nominal(self) -> bool:
        return self.op in ("=", "!=")


class Statement(NamedTuple):
    """A rule, or a branch of a tree. An inner branch has no answer."""

    line: int
    tests: tuple[Test, ...]
    answer: str | None = None
    weight: float = 0.0
    depth: int = 0


@dataclass(frozen=True)
class Printed:
    learner: str
    statements: tuple[Statement, ...]
    classes: tuple[str, ...]
    target: str | None  # only JRip names it

    @property
    def tests(self) -> list[Test]:
        return [test for statement in self.statements for test in statement.tests]


def fault(line: int, problem: str) -> PlainlyError:
    return PlainlyError(f"Line {line} of Weka's output {problem}. Give the output just as Weka printed it.")


def read_printed(text: str, names: Sequence[str] = ()) -> Printed:
    """`names` are the data's columns, if known."""
    lines = split_lines(text)
    learner, body, stated = _find_model(lines)
    listed = [found[1] for line in lines[body[-1][0] :] if (found := _MATRIX_ROW.fullmatch(line))]
    reader = _Reader(Matcher(names), listed)
    statements = tuple({"J48": reader.tree, "JRip": reader.jrip, "PART": reader.part}[learner](body))
    answers = [each.answer for each in statements if each.answer is not None]
    if len(answers) != stated:
        raise fault(body[-1][0], f"ends a model of {len(answers)} rules or leaves, but Weka counted {stated}")
    return Printed(learner, statements, tuple(dict.fromkeys([*listed, *answers])), reader.target)


def _find_model(lines: Sequence[str]) -> tuple[str, Lines, int]:
    """The learner, its numbered lines, and how many rules or leaves it says that they hold."""
    titles = [
        (at, learner)
        for at, line in enumerate(lines)
        for learner, title in _TITLES.items()
        if re.fullmatch(title, line.strip())
    ]
    if not titles:
        raise PlainlyError(
            "This is not the output of Weka's J48, JRip or PART: no line reads `J48 pruned tree`, "
            "`JRIP rules:` or `PART decision list`. Give the printed text, with that title."
        )
    _refuse_wrapper(lines[: titles[0][0]], titles[0][1])
    if len(titles) > 1:
        raise PlainlyError(f"This output holds {len(titles)} models. Keep only the one to import.")
    [(start, learner)] = titles
    body: list[tuple[int, str]] = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        if body and (end := _END.fullmatch(line)):
            return learner, body, int(end[1])
        if line.strip(" -="):
            body.append((number, line))
    raise fault(len(lines), "comes before `Number of Leaves` or `Number of Rules`, so the model is cut short")


def _refuse_wrapper(before: Sequence[str], learner: str) -> None:
    """A wrapper announces itself above the model inside it, whose inputs or answers it changes."""
    section = max((at for at, line in enumerate(before) if line.startswith(_MODEL_SECTION)), default=-1)
    announced = [line.strip() for line in before[section + 1 :] if line.strip() and not _PREAMBLE.match(line)]
    if wrappers := _WRAPPER.findall("\n".join(before)) or announced:
        raise PlainlyError(
            f"This {learner} model is printed inside {wrappers[0][:80]!r}, and alone it would not give "
            f"Weka's answers. Run {learner} without a wrapper or a meta classifier, on data that is "
            "filtered beforehand, and give only what Weka printed."
        )


class _Reader:
    def __init__(self, names: Matcher, classes: Sequence[str]) -> None:
        self._names, self._classes = names, set(classes)
        self.target: str | None = None

    def tree(self, body: Lines) -> Iterator[Statement]:
        depths = [(len(text) - len(re.sub(r"^(?:\|   )*", "", text))) // len(_LEVEL) for _, text in body]
        for (line, text), depth, following in zip(body, depths, [*depths[1:], 0], strict=True):
            text = text[depth * len(_LEVEL) :]
            inner = following > depth
            read = Statement(line, (self._test(line, text),)) if inner else self._leaf(line, text)
            yield read._replace(depth=depth)

    def part(self, body: Lines) -> Iterator[Statement]:
        tests: list[Test] = []
        for line, text in body:
            if text.endswith(" AND"):
                tests.append(self._test(line, text.removesuffix(" AND")))
                continue
            last = self._leaf(line, text)
            yield last._replace(tests=(*tests, *last.tests))
            tests = []

    def jrip(self, body: Lines) -> Iterator[Statement]:
        for line, text in body:
            rule, weight = _weighed(line, text)
            if not (found := re.fullmatch(r"(?:\((.*?)\) | ?)=> (.*=.*)", rule)):
                raise fault(line, "is not a rule")
            tests = tuple(self._test(line, part) for part in found[1].split(") and (")) if found[1] else ()
            readings = _cuts(found[2], "=")
            self.target, answer = (self._with_known_class(readings) or readings)[0]
            yield Statement(line, tests, answer, weight)

    def _leaf(self, line: int, text: str) -> Statement:
        rule, weight = _weighed(line, text)
        readings = [(test, answer) for test, answer in _cuts(rule, ": ") if not test or self._tests(test)]
        readings = readings[:1] if rule.startswith(": ") else self._with_known_class(readings) or readings
        if not readings:
            raise fault(line, "is not a test followed by a class")
        if len(readings) > 1:
            raise PlainlyError(
                f"On line {line} of Weka's output the class could be {readings[0][1]!r} or "
                f"{readings[1][1]!r}. Give the whole output: its confusion matrix lists the classes."
            )
        [(test, answer)] = readings
        return Statement(line, (self._test(line, test),) if test else (), answer, weight)

    def _with_known_class(self, readings: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return [reading for reading in readings if reading[1] in self._classes]

    def _test(self, line: int, text: str) -> Test:
        """At the first operator, unless the data has a column whose name runs past it."""
        if not (readings := self._tests(text)):
            raise fault(line, f"holds {text!r}, which is not a test")
        return next((test for test in readings if self._names.find(test.column) is not None), readings[0])

    @staticmethod
    def _tests(text: str) -> list[Test]:
        found = _OPERATOR.finditer(text)
        readings = (Test(text[: at.start()], at[1], text[at.end(1) + 1 :]) for at in found)
        return [test for test in readings if test.is_nominal or re.fullmatch(NUMBER, test.value)]


def _weighed(line: int, text: str) -> tuple[str, float]:
    if not (found := _WEIGHED.fullmatch(text)):
        raise fault(line, "does not end in a count such as (12.0/1.0)")
    return found[1], float(found[2])


def _cuts(text: str, separator: str) -> list[tuple[str, str]]:
    return [(text[: at.start()], text[at.end() :]) for at in re.finditer(separator, text)]


def from_weka(text: str, training: TrainingSource | None, target: str | None) -> Model:
    printed = read_printed(text, training.names if training else ())
    name = target_name(printed.target if target is None else target, training)
    classes, columns = Column(name, "category", printed.classes), tuple(_columns(printed))
    if training:
        classes, columns = training.header(classes, columns)
    table = training.table(columns) if training else None
    builder = _Builder(classes, columns, table)
    model: Model
    if printed.learner == "J48":
        model = Tree(classes, columns, builder.node(printed.statements, 0)[0])
    else:
        model = builder.rule_list(printed.statements, spreads_blanks=printed.learner == "PART")
    for caution in _cautions(printed, table):
        warn(caution)
    return training.counted(model) if training else model


def _columns(printed: Printed) -> Iterator[Column]:
    by_name: dict[str, list[Test]] = {}
    for test in printed.tests:
        by_name.setdefault(test.column, []).append(test)
    for name, tests in by_name.items():
        if all(test.is_nominal for test in tests):
            yield Column(name, "category", tuple(dict.fromkeys(test.value for test in tests)))
        elif any(test.is_nominal for test in tests):
            raise PlainlyError(f"{name!r} is tested as a number and as a category. Add --data to settle it.")
        else:
            yield Column(name, "number")


def _cautions(printed: Printed, table: Table | None) -> Iterator[str]:
    has_blanks = table is None or any(table.missing(column.name).any() for column in table.columns)
    if printed.tests and has_blanks and printed.learner in _BLANKS:
        yield f"{_BLANKS[printed.learner]} Such rows may get another answer than in Weka."
    decimals = (len(test.value.partition(".")[2]) for test in printed.tests if not test.is_nominal)
    if table is None and max(decimals, default=0) >= _PRINTED_DECIMALS - 1:  # a last zero is not printed
        yield f"Weka rounds thresholds to {_PRINTED_DECIMALS} decimals. Add --data to restore them."


class _Builder:
    def __init__(self, target: Column, columns: tuple[Column, ...], table: Table | None) -> None:
        self._target, self._table = target, table
        self._distinct = cache(lambda name: np.unique(table.numbers(name)) if table else np.empty(0))
        self._columns = {column.name: column for column in columns}

    def node(self, statements: Sequence[Statement], depth: int) -> tuple[Node, float]:
        """The node that these lines print, and the training weight under it."""
        first = statements[0]
        if len(statements) == 1 and not first.tests:
            return self._outcome(first), first.weight
        if depth > DEEPEST:
            raise PlainlyError(f"This tree is over {DEEPEST} deep. Prune it harder in Weka.")
        starts = [at for at, each in enumerate(statements) if each.depth == depth]
        heads = [test for at in starts for test in statements[at].tests]
        if starts[:1] != [0] or len(heads) != len(starts) or not _are_siblings(heads):
            raise fault(first.line, "starts branches that do not make up one split")
        branches = [
            self.node(statements[start + 1 : end], depth + 1)
            if end > start + 1
            else (self._outcome(statements[start]), statements[start].weight)
            for start, end in zip(starts, [*starts[1:], len(statements)], strict=True)
        ]
        children, weights = zip(*branches, strict=True)
        return self._split(heads, children, weights.index(max(weights))), sum(weights)

    def _split(self, heads: Sequence[Test], children: Sequence[Node], heaviest: int) -> Split:
        """Blanks take the heaviest branch. So do unseen values, where each value has a branch."""
        if heads[-1].op != "=":
            return Split((replace(self._condition(heads[0]), or_missing=heaviest == 0),), tuple(children))
        others = [at for at in range(len(heads)) if at != heaviest]
        tests = tuple(self._condition(heads[at]) for at in others)
        return Split(tests, tuple(children[at] for at in (*others, heaviest)))

    def rule_list(self, statements: Sequence[Statement], spreads_blanks: bool) -> RuleList:
        *tested, last = statements
        if last.tests:
            raise fault(last.line, "should be the default rule, which has no tests")
        tests = [[self._condition(test) for test in each.tests] for each in tested]
        if spreads_blanks and self._table is not None:
            _admit_blanks(tests, self._table)
        rules = (Rule(tuple(own), self._outcome(each)) for own, each in zip(tests, tested, strict=True))
        return RuleList(self._target, tuple(self._columns.values()), tuple(rules), self._outcome(last))

    def _outcome(self, statement: Statement) -> Outcome:
        return Outcome(_category(cast(str, statement.answer), self._target))

    def _condition(self, test: Test) -> Member | Threshold:
        column = self._columns[test.column]
        if test.is_nominal:
            return Member(column.name, (_category(test.value, column),), negated=test.op == "!=")
        return Threshold(column.name, cast(Order, test.op), self._threshold(test, column))

    def _threshold(self, test: Test, column: Column) -> float:
        """Weka cuts at a training value and prints it rounded, so the data can tell which it was."""
        printed = float(test.value)
        if column.kind == "date":
            return printed * _MICROSECONDS_A_MILLISECOND
        values, step = self._distinct(column.name), 10**-_PRINTED_DECIMALS
        values = values[values.searchsorted(printed - step) : values.searchsorted(printed + step, "right")]
        near = values[np.abs(values - printed) <= step / 2]
        if len(near) > 1:
            warn(
                f"Several values of {column.name!r} print as {test.value} in Weka, so that threshold is not "
                "certain. Rescale the column and run Weka again."
            )
        return float(near.min() if test.op == ">=" else near.max()) if len(near) else printed


def _category(label: str, column: Column) -> str:
    return label if label in column.categories else cast(str, matches([label], column)[0])


def _are_siblings(heads: Sequence[Test]) -> bool:
    ops, values = [test.op for test in heads], {test.value for test in heads}
    if len(heads) < 2 or len({test.column for test in heads}) > 1:
        return False
    if ops in (["<=", ">"], ["=", "!="]):
        return len(values) == 1
    return set(ops) == {"="} and len(values) == len(heads)


def _admit_blanks(rules: list[list[Member | Threshold]], table: Table) -> None:
    """As in the `part` learner, a blank passes a test that most of the known rows reaching it pass."""
    left = np.ones(table.rows, dtype=np.bool_)
    for tests in rules:
        reaching = left.copy()
        for at, test in enumerate(tests):
            passes = test.holds(table)[reaching & ~table.missing(test.column)]
            tests[at] = replace(test, or_missing=bool(2 * passes.sum() > len(passes)))
            reaching &= tests[at].holds(table)
        left &= ~reaching
