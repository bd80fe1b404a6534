"""A program as one query: the target's table with a `prediction` column.

`calls` holds the asked rows and all that they call, and `holds` those of them that are true. UNION drops
rows that were seen before, so both end on cyclic data.
"""

import re
from collections.abc import Iterable, Sequence

from plainly.data.related.schema import ROW, Compound, Type
from plainly.data.related.sheet import TRUE_WORDS
from plainly.data.words import unused
from plainly.errors import PlainlyError, warn
from plainly.output.exports.cleaning import DECIMAL_COMMA
from plainly.output.exports.dialects import Dialect, dialect_named
from plainly.output.exports.queries import SOURCE
from plainly.output.exports.related_cells import RelatedCells
from plainly.output.exports.syntax import indented
from plainly.programs.clauses import (
    COUNTED,
    OWNER,
    Atom,
    Clause,
    Compare,
    Constant,
    Count,
    Literal,
    Term,
    binds,
    relation_of,
)
from plainly.programs.program import Program
from plainly.programs.schema import Origin, Relation, Schema

_LONGEST_STEM = 40

_RECURSIVE_DIALECTS = ("duckdb", "sqlite")  # others allow one recursive branch, or cannot stop at a cycle
# These can select a correlated EXISTS, which leaves the rows in their order as a join may not.
_EXISTS_DIALECTS = ("duckdb", "sqlite", "postgres")


def argument(at: int) -> str:
    return f"a{at + 1}"


def arguments(cells: Iterable[str]) -> str:
    return ", ".join(f"{cell} AS {argument(at)}" for at, cell in enumerate(cells))


class FactTables(RelatedCells):
    """The user's tables as facts."""

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        super().__init__(dialect)
        self.schema = schema
        self._taken = {self._origin(each).table.lower() for each in (*schema.relations, schema.target)}
        self.names = {each.name: self._fresh(f"facts_{each.name}") for each in schema.relations}
        self.names[schema.target.name], self.calls = self._fresh("holds"), self._fresh("calls")
        for each in schema.types:
            if any(key == "order" or (key, value) in DECIMAL_COMMA for key, value in each.reading):
                message = f"The columns of type {each.name!r} must hold numbers or dates, not the text"
                warn(f"{message} that was learned from. Convert them.")

    def asked(self) -> list[str]:
        target = self.schema.target
        return [f"SELECT DISTINCT {arguments(self.cells(target))}", self.source(target)]

    def facts(self, relation: Relation) -> list[str]:
        origin = relation.source
        rows = [f"SELECT {arguments(self.cells(relation))}", self.source(relation)]
        if origin.flag is not None:
            words = TRUE_WORDS if origin.value.lower() in TRUE_WORDS else [origin.value.lower()]
            words = [each.lower() for each in origin.among] or words
            flag = self.text(self._column(origin, origin.flag))
            rows.append(f"WHERE LOWER({flag}) IN ({', '.join(map(self.dialect.quote_text, words))})")
        known = (self.known(argument(at), self.schema.type(name)) for at, name in enumerate(relation.types))
        return [
            "SELECT * FROM (",
            *indented(rows),
            f"){self.dialect.table_as}cells",
            f"WHERE {' AND '.join(known)}",
        ]

    def source(self, relation: Relation) -> str:
        return f"FROM {self.dialect.quote_name(self._origin(relation).table)}{self.dialect.table_as}{SOURCE}"

    def cells(self, relation: Relation) -> list[str]:
        origin = self._origin(relation)
        pairs = zip(origin.columns, relation.types, strict=True)
        return [self._cell(origin, name, self.schema.type(of)) for name, of in pairs]

    def _origin(self, relation: Relation) -> Origin:
        return self.schema.target_source if relation is self.schema.target else relation.source

    def _column(self, origin: Origin, name: str) -> str:
        if name != ROW:
            return f"{SOURCE}.{self.dialect.quote_name(name)}"
        if self.dialect.name not in ("duckdb", "sqlite"):
            raise PlainlyError(
                f"The table {origin.table!r} has no key, and {self.dialect.name} does not number its rows. "
                "Give it a key column and learn again, or export for duckdb or sqlite."
            )
        return f"{SOURCE}.rowid"

    def _joined(self, parts: Sequence[str], of: Type) -> str:
        quote, known = self.dialect.quote_text, " AND ".join(self.known(part, of) for part in parts)
        for old, new in Compound.REPLACEMENTS:
            parts = [f"REPLACE({part}, {quote(old)}, {quote(new)})" for part in parts]
        pieces = [piece for part in parts for piece in (quote(Compound.SEPARATOR), part)][1:]
        return f"CASE WHEN {known} THEN {self.dialect.joined(*pieces)} END"

    def _cell(self, origin: Origin, name: str, of: Type) -> str:
        if isinstance(name, Compound):
            return self._joined([self._cell(origin, part, of) for part in name.parts], of)
        return self.cell(self._column(origin, name), of)

    def _fresh(self, wanted: str) -> str:
        """A plain name that hides no table."""
        name = unused(re.sub(r"[^a-z0-9]", "_", wanted.lower())[:_LONGEST_STEM], self._taken)
        self._taken.add(name)
        return name


def write(model: Program, *, dialect: str = "duckdb") -> str:
    engine = dialect_named(dialect)
    _check_supported(model, engine)
    tables = FactTables(model.input_schema(), engine)
    target = model.schema.target
    parts = [(tables.names[each.name], tables.facts(each)) for each in tables.schema.relations]
    if not model.needs_all_answers:
        steps = [
            _Select(model, c, tables, calling=True).of(c.calls[0].terms) for c in model.clauses if c.calls
        ]
        parts.append((tables.calls, _union([tables.asked()], steps, engine)))
    selects = [(c.calls, _Select(model, c, tables).of(range(target.arity))) for c in model.clauses]
    starts = [select for calls, select in selects if not calls] or [[*tables.asked(), "WHERE 1 = 0"]]
    parts.append((tables.names[target.name], _union(starts, [s for calls, s in selects if calls], engine)))
    lines = ["WITH RECURSIVE" if model.is_recursive else "WITH"]
    for at, (name, query) in enumerate(parts, 1):
        lines += [f"{name} AS {engine.materialized}(", *indented(query), ")," if at < len(parts) else ")"]
    return "\n".join([*lines, *_answers(tables, target), ""])


def _answers(tables: FactTables, target: Relation) -> list[str]:
    dialect, holds = tables.dialect, tables.names[target.name]
    match = " AND ".join(f"h.{argument(at)} = {cell}" for at, cell in enumerate(tables.cells(target)))
    if dialect.name in _EXISTS_DIALECTS:
        found, join = f"EXISTS (SELECT 1 FROM {holds} AS h WHERE {match})", []
    else:
        found = f"CASE WHEN h.{argument(0)} IS NULL THEN {' ELSE '.join(dialect.booleans)} END"
        join = [f"LEFT JOIN (SELECT DISTINCT * FROM {holds}){dialect.table_as}h ON {match}"]
    return [f"SELECT {found} AS prediction, {SOURCE}.*", tables.source(target), *join]


def _check_supported(model: Program, dialect: Dialect) -> None:
    if model.schema.of_records:
        raise PlainlyError("This program reads nested records, and SQL reads tables. Export it to prolog.")
    for number, clause in enumerate(model.clauses, 1):
        if len(clause.calls) > 1:
            raise PlainlyError(
                f"Clause {number} makes {len(clause.calls)} recursive calls, and a recursive SQL query can "
                "make only one. Export to prolog, or use `plainly predict`."
            )
    if model.is_recursive and dialect.name not in _RECURSIVE_DIALECTS:
        raise PlainlyError(
            f"A recursive program is written only for {' and '.join(_RECURSIVE_DIALECTS)}, not for "
            f"{dialect.name}. Choose one of them, or export to prolog."
        )


def _union(starts: Sequence[list[str]], steps: Sequence[list[str]], dialect: Dialect) -> list[str]:
    def joined(selects: Sequence[list[str]]) -> list[str]:
        union = "UNION" if dialect.name in _RECURSIVE_DIALECTS else "UNION ALL"
        return [line for select in selects for line in (union, *select)][1:]

    if len(steps) > 1 and dialect.name == "duckdb":  # which takes only the last branch as recursive
        steps = [["(", *indented(joined(steps)), ")"]]
    return joined([*starts, *steps])


class _Select:
    """A clause's body as FROM and WHERE. If `calling`, its call is left out, to be selected."""

    def __init__(
        self, model: Program, clause: Clause, tables: FactTables, calling: bool = False, counted: bool = False
    ) -> None:
        self.model, self.tables, self.schema = model, tables, model.schema
        self.sources, self.tests, self.cells = list[str](), list[str](), dict[int, str]()
        if not (model.needs_all_answers or counted):
            self.sources.append(f"{tables.calls}{tables.dialect.table_as}c")
            self.cells = {at: f"c.{argument(at)}" for at in range(model.schema.target.arity)}
        body = [literal for literal in clause.body if not (calling and literal in clause.calls)]
        for at, literal in enumerate(sorted(body, key=binds, reverse=True), 1):
            self._add(literal, f"t{at}")

    def of(self, terms: Sequence[Term]) -> list[str]:
        tests = [f"{'  AND' if at else 'WHERE'} {test}" for at, test in enumerate(self.tests)]
        return [f"SELECT {arguments(map(self._term, terms))}", f"FROM {', '.join(self.sources)}", *tests]

    def _count(self, literal: Count) -> str:
        """The subquery stands alone, so it is run once. No fact has a NULL, which NOT IN could not bear."""
        inner = _Select(self.model, literal.where, self.tables, counted=True)
        owners, owner = " ".join(inner.of([OWNER])), self.cells[literal.terms[0]]
        if literal.least is None:
            return f"{owner} NOT IN ({owners})"
        enough = f"COUNT(DISTINCT {inner.cells[COUNTED]}) >= {literal.least}"
        return f"{owner} IN ({owners} GROUP BY {inner.cells[OWNER]} HAVING {enough})"

    def _add(self, literal: Literal, alias: str) -> None:
        if isinstance(literal, Count):
            self.tests.append(self._count(literal))
            return
        if isinstance(literal, Compare):
            self.tests.append(f" {literal.op.replace('!=', '<>')} ".join(map(self._term, literal.terms)))
            return
        table = self.tables.names[relation_of(literal, self.schema)]
        source, equalities = f"{table}{self.tables.dialect.table_as}{alias}", []
        for at, term in enumerate(literal.terms):
            if isinstance(term, Constant) or term in self.cells:
                equalities.append(f"{alias}.{argument(at)} = {self._term(term)}")
            else:
                self.cells[term] = f"{alias}.{argument(at)}"
        if isinstance(literal, Atom) and literal.negated:
            self.tests.append(
                f"NOT EXISTS (SELECT 1 FROM {source} WHERE {' AND '.join(equalities) or '1 = 1'})"
            )
        else:
            self.sources.append(source)
            self.tests += equalities

    def _term(self, term: Term) -> str:
        if not isinstance(term, Constant):
            return self.cells[term]
        dialect, value = self.tables.dialect, term.value
        return dialect.quote_text(value) if isinstance(value, str) else dialect.quote_number(value)
