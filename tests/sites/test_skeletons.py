"""The cases of Rajaraman and Ullman, on offices (A) with jobs that have titles (T) and pay (S)."""

import random
from itertools import product

from scrapy_dipre.routes.data_graph import rows_of
from scrapy_dipre.routes.runs import PLAIN, Sibling, gather
from scrapy_dipre.routes.skeletons import Branch, Value, best_skeleton, coverage

A, T, S = range(3)


def node(*children):
    return Branch(tuple(map(value, children)))


def value(x):
    return Value("ats".index(x[0]), x) if isinstance(x, str) else x


def flat(names):
    return gather([Sibling(value(x), 2 if x[0] == "a" else PLAIN, x[0]) for x in names])


def tuples(graph):
    return {row.values for row in rows_of(best_skeleton([graph]), [graph], 3)}


OFFICES = node(node("a1", node("t1", "s1"), node("t2", "s2")), node("a2", node("t3", "s3")))
JOBS = {("a1", "t1", "s1"), ("a1", "t2", "s2"), ("a2", "t3", "s3")}


def test_the_perfect_compact_skeleton_gives_the_right_tuples():
    skeleton = best_skeleton([OFFICES])
    assert skeleton.parts == {frozenset({T, S})}
    assert coverage(skeleton, [OFFICES]) == 1
    assert tuples(OFFICES) == JOBS


def test_a_perfect_skeleton_that_is_not_compact_is_not_taken():
    # Its root has two children: one gives an address and a title, and the other a salary.
    used, loose = set(), set()
    for left, right in product(OFFICES.children, repeat=2):
        for job, other in product(left.children[1:], right.children[1:]):
            values = left.children[0], job.children[0], other.children[1]
            used.update(x.text for x in values)
            loose.add(tuple(x.text for x in values))
    assert used == {text for job in JOBS for text in job}
    wrong = {("a1", "t1", "s3"), ("a2", "t3", "s1")}
    assert wrong <= loose
    assert not wrong & tuples(OFFICES)


def test_a_graph_with_no_perfect_skeleton_gets_the_best_cover():
    noise = node("s9", node("a8", "t8"), node("a9", "t9"))
    graph = node(noise, *OFFICES.children, node("a3", node("t4", "s4"), node("t5", "s5")))
    skeleton = best_skeleton([graph])
    assert skeleton.parts == {frozenset({T, S})}
    assert coverage(skeleton, [graph]) < 1
    rest = {("a3", "t4", "s4"), ("a3", "t5", "s5"), ("a8", "t8", ""), ("a9", "t9", "")}
    assert tuples(graph) == JOBS | rest


def test_a_missing_value_is_not_taken_from_a_neighbour():
    graph = node("a1", node("t1", "s1"), "t2", "s3")
    assert tuples(graph) == {("a1", "t1", "s1"), ("a1", "t2", ""), ("a1", "", "s3")}


def test_two_lists_side_by_side_are_not_paired():
    graph = flat(["a1", "t1", "t2", "s1", "s2"])
    assert not any(all(row) for row in tuples(graph))


def test_random_flat_runs_are_cut_into_their_records():
    for seed in range(100):
        rng, run, jobs = random.Random(seed), [], set()
        for office in range(rng.randint(2, 4)):
            run.append(f"a{office}")
            for job in range(rng.randint(2, 4)):
                pay = f"s{office}{job}" if job == 0 or rng.random() < 0.7 else ""
                run += filter(None, [f"t{office}{job}", pay])
                jobs.add((f"a{office}", f"t{office}{job}", pay))
        assert tuples(flat(run)) == jobs, seed
