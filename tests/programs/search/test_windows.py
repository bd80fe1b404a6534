from dataclasses import replace

import numpy as np
import pytest
from support.concepts import CONCEPTS, Tables, linked_list, write_world

from plainly.errors import PlainlyError
from plainly.programs.clauses import Clause
from plainly.programs.options import InduceOptions
from plainly.programs.reading.worlds import read_world
from plainly.programs.search.windows import induce

pytestmark = pytest.mark.thinned


def learn(folder, **options):
    return induce(*read_world(folder), InduceOptions(**options))


def errors(program, folder):
    world, examples = program.read(folder)
    return int((program.holds(world, examples.arguments) != examples.labels).sum())


@pytest.mark.parametrize("name", CONCEPTS)
def test_a_concept_carries_over_to_a_new_world(name, tmp_path):
    program = learn(write_world(name, tmp_path / "train", 1))
    assert errors(program, write_world(name, tmp_path / "new", 2, 300)) == 0
    assert program.size <= CONCEPTS[name][1]


@pytest.mark.parametrize("name", ["ripe_leaves", "unpaid_order"])
def test_flipped_labels_leave_the_program_right(name, tmp_path):
    program = learn(write_world(name, tmp_path / "train", 3, 300, noise=0.1))
    assert errors(program, write_world(name, tmp_path / "new", 4)) == 0
    assert program.size == CONCEPTS[name][1]


def test_no_literal_of_a_noisy_program_can_be_dropped(tmp_path):
    folder = write_world("unpaid_order", tmp_path / "train", 5, 150, noise=0.25)
    program = learn(folder)
    shorter = []
    for clause in program.clauses:
        others = tuple(each for each in program.clauses if each != clause)
        for literal in clause.body:
            body = tuple(each for each in clause.body if each != literal)
            try:
                shorter.append(replace(program, clauses=(*others, Clause(body))))
            except PlainlyError:  # it gave another literal's variable its value
                continue
    assert min(errors(each, folder) for each in shorter) > errors(program, folder)


def test_a_rare_concept_is_found_outside_the_first_window(tmp_path):
    folder = write_world("unpaid_order", tmp_path / "train", 6, 15_000, rush=0.002)
    program = learn(folder)
    assert errors(program, folder) == 0
    assert program.size == 6


def test_joins_over_the_row_budget_are_searched_on_fewer_examples(tmp_path):
    folder = write_world("unpaid_order", tmp_path / "train", 7, 1000)
    assert errors(learn(folder, row_budget=1500), folder) == 0
    assert "placed" not in used_relations(learn(folder, row_budget=10))


def test_unlabelled_rows_are_not_taken_as_false(tmp_path):
    world, examples = read_world(write_world("unpaid_order", tmp_path / "train", 8, 600))
    known = np.arange(len(examples)) % 3 == 0
    program = induce(world, replace(examples, labels=examples.labels & known, known=known), InduceOptions())
    assert (program.holds(world, examples.arguments) == examples.labels).all()


def test_recursion_is_learned_from_long_lists(tmp_path):
    tables = Tables(0)
    for size in range(300, 330):
        tables.label("list", linked_list(tables, ["a"] * size), holds=size % 2 == 0)
    folder = tables.write(tmp_path / "train")
    program = learn(folder)
    assert (errors(program, folder), program.size, program.is_recursive) == (0, 6, True)


def test_a_threshold_is_a_round_number_in_the_gap(tmp_path):
    tables = Tables(0)
    for weight in [*np.linspace(0, 97.3, 900), *np.linspace(102.9, 110, 37)]:
        tables.add("weight", "box,kilos", box := tables.new("box"), weight)
        tables.label("box", box, holds=weight > 100)
    assert "weight(box) > 100\n" in f"{learn(tables.write(tmp_path / 'train'))}\n"


@pytest.mark.parametrize("answer", [True, False])
def test_labels_that_all_agree_need_no_test(answer, tmp_path):
    world, examples = read_world(write_world("last", tmp_path / "train", 9, 20))
    program = induce(world, replace(examples, labels=np.full(20, answer)), InduceOptions())
    assert program.clauses == ((Clause(()),) if answer else ())


def test_no_time_gives_a_program_without_search(tmp_path):
    assert learn(write_world("last", tmp_path / "train", 1), time_limit=0).size <= 1


@pytest.mark.parametrize(("task", "size"), [("towers", 9), ("sorted", 9), ("library_negation", 4)])
def test_shared_tasks(task, size, shared):
    folder = shared / "data" / "relational" / task
    program = learn(folder / "train")
    assert (errors(program, folder / "test"), program.size) == (0, size)


@pytest.mark.parametrize("name", ["ancestor", "grandparent"])
def test_kinship_is_not_learned_through_marriage(name, shared):
    program = learn(train := shared / "data" / "relational" / name / "train")
    assert used_relations(program) == ["father", "mother"]
    assert errors(program, train) == 0


def test_a_path_may_avoid_a_colour_where_edges_run_side_by_side(tmp_path):
    def world(seed, step):
        t = Tables(seed)
        ends = [(t.random.randrange(25), t.random.randrange(25)) for _ in range(45)]
        edges = [(a, b, t.random.choice(["red", "blue", "green"])) for a, b in ends]
        reach = np.zeros((25, 25), bool)
        for a, b, colour in edges + [(a, b, "green") for a, b in ends[:15]]:
            t.add("edge", "node_1,node_2,colour", f"n{a}", f"n{b}", colour)
            reach[a, b] |= colour != "green"
        for _ in range(5):
            reach |= reach @ reach
        for a, b in np.ndindex(25, 25):
            if a != b or a % step == 0:  # with few such rows, `a = b` is nearly right as a base case
                t.label("node_1,node_2", f"n{a}", f"n{b}", holds=bool(reach[a, b]))
        return t.write(tmp_path / str(seed))

    assert errors(learn(world(1, 4)), world(2, 1)) == 0


def used_relations(program):
    return [relation.name for relation in program.trimmed().schema.relations]
