import bz2
import csv
import gzip
import lzma
import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import problems
from problems.formats import FORMATS, source

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = {
    "tsplib": "DIMENSION: 4\nEDGE_WEIGHT_TYPE: MAN_2D\nNODE_COORD_SECTION\n"
    "1 0 0\n2 5 1\n3 9 7\n4 2 4\n",
    "qaplib": "3\n0 1 2\n3 4 5\n6 7 9\n1 0 0\n0 2 5\n0 3 0\n",
    "cnf": "p cnf 3 2\n1 -2 0\n2 3 0\n",
    "wcnf": "h 1 2 0\n3 -1 0\n2 -2 3 0\n",
    "maxcut": "3 2\n1 2 0.1\n2 3 -0.7\n",
    "qubo": "3 3\n1 1 -0.3\n1 2 0.1\n2 3 0.7\n",
    "knapsack": "3 5\n4 2\n5 3\n6 4\n1 1 0\n",
}


def points(n):
    return np.array(list(product([0, 1], repeat=n)))


def table(problem):
    return problem(problem.space.every_row(2**16)).tolist()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("instances")

    def read(content, format=None, name="f.txt", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return problems.read(folder / name, format, **options)

    return read


@pytest.mark.parametrize(
    "format, text, sense, values",
    [
        (None, "p cnf 2 2\n1 2 0\n-1 2 0\n%\n0\n\n", "max", [1, 2, 1, 2]),
        (None, "p cnf 3 2\n1 2\n3\n0 -1 0\n", "max", [1, 2, 2, 2, 1, 1, 1, 1]),
        (None, "p cnf 2 2\n1 0\nc -1 0\n2 0\n", "max", [0, 1, 1, 2]),
        (None, "p cnf 1 0\n", "max", [0, 0]),
        (None, "p wcnf 1 2\n7 1 0\n5 -1 0\n", "min", [7, 5]),
        (None, "p wcnf 1 2 7\n7 1 0\n5 -1 0\n", "min", [6, 5]),
        (None, "c{\nh 1 0\n5 -1 0\n", "min", [6, 5]),
        (None, "p qubo unconstrained 2 2 1\n0 0 -1\n1 1 -2\n0 1 4\n", "min", [0, -2, -1, 1]),
        ("qubo", "2 2\n1 1 -1\n1 2 4\n", "min", [0, 0, -1, 7]),
        (None, "1\n2 2\n1 1 -1\n1 2 4", "max", [0, 0, -1, 7]),
        ("maxcut", "4 2\n1 2 1\n2 3 1\n", "max", np.repeat([0, 1, 2, 1, 1, 2, 1, 0], 2).tolist()),
        ("maxcut", "3 3\n1 2 2\n2 3 2\n1 3 -5\n", "max", [0, -3, 4, -3, -3, 4, -3, 0]),
        ("maxcut", "2 1\n1 2\n", "max", [0, 1, 1, 0]),
        ("maxcut", "2,1\n1,2,3\n", "max", [0, 3, 3, 0]),
        ("maxcut", "2 0\n", "max", [0, 0, 0, 0]),
        (None, "2 5\n4 2\n7 6\n1 0\n", "max", [0, -1, 4, -3]),
        (None, "2\n5\n\n4 2 7 6\n", "max", [0, -1, 4, -3]),
        (None, "2\n0 4 2\n1 7 6\n5\n", "max", [0, -1, 4, -3]),
        ("knapsack", "2 0.3\n1.5 0.1\n2 0.2\n", "max", [0, 2, 1.5, 3.5]),
    ],
)
def test_small_files(read, format, text, sense, values):
    problem = read(text, format)
    assert (problem.sense, table(problem), problem.optimum) == (sense, values, None)


@pytest.mark.parametrize("format", FORMATS)
def test_ways_of_saving_give_the_same_problem(read, format):
    text = SAMPLES[format]
    expected = table(read(text, format))
    for content in [
        text.rstrip(),
        text.upper(),
        "\ufeff" + text,
        b"c caf\xe9\n% note\n# note\n\n" + text.encode(),
        *(text.replace(" ", gap) for gap in ["\t", "   ", "\xa0"]),
        *(text.replace("\n", end) for end in ["\r\n", "\r", " \n\n ", "\nc 1 0\n", " # 1\n"]),
        *(pack.compress(text.encode()) for pack in [gzip, bz2, lzma]),
    ]:
        assert table(read(content, format)) == expected, content


@pytest.mark.parametrize("format", FORMATS)
def test_problems_pickle_and_scramble(read, format):
    problem = pickle.loads(pickle.dumps(read(SAMPLES[format], format, scramble=1)))
    original = table(read(SAMPLES[format], format))
    assert table(problem) != original
    assert sorted(table(problem)) == sorted(original)


@pytest.mark.parametrize(
    "format, content, cause",
    [
        (None, "c only\n", "empty"),
        (None, "p cnf 2 3\n1 0\n2 0\n", "line 1: .*3 clauses, but 2"),
        (None, "p cnf 2 1\n1 0\n2 0\n", "line 1: .*1 clauses, but 2"),
        (None, "p cnf 2 2\n1 0\n-2", "line 3: .*cut short"),
        (None, "c\np cnf 2 1\n\n1 -3 0\n", "line 4: the literal -3"),
        (None, "p cnf 2 1\n1.5 0\n", "line 2: .*1.5"),
        (None, "p cnf 2 1\n1-2 0\n", "line 2: .*'1-2'"),
        (None, "p cnf 2 1\nh 1 0\n", "line 2: .*'h'"),
        (None, "p cnf 2\n", "line 1: expected the header"),
        (None, "p cnf -2 1\n", "line 1: .*-2"),
        (None, "p cnf 99999999999999 1\n1 0\n", "line 1: .*limit"),
        (None, "p cnf 1 99999999999999\n1 0\n", "line 1: .*limit"),
        (None, "p edge 1 1\n", "'p edge'"),
        (None, "p wcnf 1 1 x\n1 1 0\n", "line 1: expected the header"),
        (None, "p wcnf 1 1\n-1 1 0\n", "line 2: .*negative"),
        (None, "h 1 0\n1 99999999999 0\n", "line 2: .*limit"),
        (None, "h 1\nh 2 0\n", "line 2: .*'h'"),
        (None, "p qubo 0 2 1 0\n2 2 1\n", "line 2: the index 2 .* 0 to 1"),
        (None, "2\n2 1\n1 2 1\n", "2 instances, but 1"),
        (None, "2 1\n1 2 1\n", "maxcut or qubo.*--format"),
        (None, gzip.compress(b"p cnf 1 0\n", mtime=0)[:-5], "damaged"),
        (None, "p cnf 1 0\n".encode("utf-16"), "UTF-8"),
        ("maxcut", "p cnf 1 0\n", "says cnf, not maxcut"),
        ("maxcut", "2 1\n0 1 1\n", "line 2: the index 0"),
        ("maxcut", "3 2\n1 2 1\n2 3", "line 3: expected three"),
        ("maxcut", "2 1\n1 2 nan\n", "line 2: .*'nan'"),
        ("maxcut", "2 1\n1 2 0,5\n", "line 2: .*'0,5'"),
        ("maxcut", "2 1\n1 2 1e999\n", "line 2: .*limit"),
        ("maxcut", "1e12 1\n1 2 1\n", "line 1: .*limit"),
        ("maxcut", "My graph\n2 1\n1 2 1\n", "line 1: .*'My'"),
        ("knapsack", "3 5\n4 2\n", "3 items, but 1"),
        ("knapsack", "4 5\n4 2\n5 3\n1 1 0 0\n", "4 items, but 2"),
        ("knapsack", "1 5\n4 2\n5 3\n", "line 3: only a solution"),
        ("knapsack", "1 5\n4 -2\n", "line 2: -2 is negative"),
    ],
)
def test_refusals_name_the_file_and_cause(read, format, content, cause):
    with pytest.raises(ValueError, match=rf"f\.txt.*{cause}"):
        read(content, format)


def test_lines_are_counted_through_a_long_file(read):
    with pytest.raises(ValueError, match="line 300002: the literal 3"):
        read("p cnf 2 150001\n" + "1 -2 0\nc x\n" * 150_000 + "3 0\n")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_NUMBERS"])
def test_limits_hold_after_decompression(read, monkeypatch, limit):
    monkeypatch.setattr(source, limit, 1000)
    with pytest.raises(ValueError, match="limit"):
        read(gzip.compress(b"h 1 0\n" * 1000))


def test_options(read):
    two = "2\n1 1\n1 1 5\n1 1\n1 1 6\n"
    assert table(read(two, instance=2)) == [0, 6]
    with pytest.warns(UserWarning, match="2 instances.*--instance"):
        assert table(read(two)) == [0, 5]
    assert read(SAMPLES["qubo"], name="a.SPARSE.gz", sense="max").sense == "max"
    for text, options, cause in [
        (two, {"instance": 3}, "no instance 3"),
        (SAMPLES["cnf"], {"instance": 2}, "no instance 2"),
        (SAMPLES["cnf"], {"sense": "min"}, "only qubo"),
        (SAMPLES["cnf"], {"format": "max-cut"}, "Did you mean 'maxcut'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(text, **options)


@pytest.mark.parametrize("format", ["maxcut", "qubo"])
def test_a_full_symmetric_listing_counts_each_pair_once(read, format):
    both = table(read("2 3\n1 1 -3\n1 2 1\n2 1 1\n", format))
    assert list(both) == list(table(read("2 2\n1 1 -3\n1 2 1\n", format)))


def test_infeasible_is_worse_beside_huge_weights(read):
    infeasible, feasible = table(read(f"h 1 0\n{2**62} -1 0\n"))
    assert infeasible > feasible


CLAUSES = st.lists(st.sampled_from([1, 2, 3, 4, -1, -2, -3, -4]), max_size=5)


def holds(clause, x):
    return any(x[abs(literal) - 1] == (literal > 0) for literal in clause)


def spelt(*words):
    return " ".join(map(str, words)) + "\n"


@given(st.lists(CLAUSES, max_size=8))
def test_cnf_against_a_reference(read, clauses):
    problem = read(f"p cnf 4 {len(clauses)}\n" + "".join(spelt(*c, 0) for c in clauses))
    expected = [sum(holds(clause, x) for clause in clauses) for x in points(4)]
    assert table(problem) == problem.terms.values(points(4)).tolist() == expected
    assert problem.ideal == len(clauses)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 7, 99]), CLAUSES), max_size=8), st.booleans())
def test_wcnf_against_a_reference(read, clauses, has_header):
    clauses = [*clauses, (1, [4])]
    text = "".join(spelt(weight, *clause, 0) for weight, clause in clauses)
    problem = read(
        f"p wcnf 4 {len(clauses)} 99\n{text}" if has_header else text.replace("99", "h"), "wcnf"
    )
    total = sum(weight for weight, _ in clauses if weight < 99)
    for x in points(4):
        false = [weight for weight, clause in clauses if not holds(clause, x)]
        cost, violation = sum(w for w in false if w < 99), false.count(99)
        assert np.ravel(problem.terms.totals(x[None])).tolist() == [cost, violation]
        assert (problem.violation(x[None])[0] if problem.violation else 0) == violation
        assert problem(x) == cost + (total + 1) * violation
    assert all(len(set(group)) == len(group) > 0 for group in problem.factors)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(-9, 9)), max_size=9))
def test_quadratic_formats_against_a_reference(read, entries):
    from_one = f"4 {len(entries)}\n" + "".join(spelt(i + 1, j + 1, w) for i, j, w in entries)
    from_zero = f"p qubo 0 4 0 {len(entries)}\n" + "".join(spelt(*entry) for entry in entries)
    for problem, counts in [
        (read(from_one, "maxcut"), lambda x, i, j: x[i] != x[j]),
        (read(from_one, "qubo"), lambda x, i, j: x[i] * x[j] * (1 + (i != j))),
        (read(from_zero), lambda x, i, j: x[i] * x[j]),
    ]:
        expected = [sum(w * counts(x, i, j) for i, j, w in entries) for x in points(4)]
        assert table(problem) == problem.terms.values(points(4)).tolist() == expected
        assert all(len(set(group)) == len(group) for group in problem.factors)


@pytest.mark.parametrize("format", ["wcnf", "maxcut", "qubo", "knapsack"])
def test_a_value_does_not_depend_on_its_batch(read, format):
    rng = np.random.default_rng(0)
    i, j, w = rng.integers(1, 301, 300), rng.integers(1, 301, 300), rng.random(300)
    columns = {"wcnf": (w, i, -j, 0 * i), "knapsack": (w, w[::-1])}.get(format, (i, j, w))
    header = {"wcnf": "", "knapsack": "300 75\n"}.get(format, "300 300\n")
    problem = read(header + "".join(map(spelt, *columns)), format)
    X = rng.integers(2, size=(260, problem.space.n))
    assert problem(X).tolist() == [problem(x) for x in X]


@settings(max_examples=300)
@given(
    st.sampled_from(list(FORMATS)),
    st.integers(0, 30),
    st.integers(0, 30),
    st.text("012 -.eh%,\n", max_size=3),
    st.booleans(),
)
def test_a_damaged_file_gives_a_problem_or_a_message(read, format, at, cut, added, is_named):
    text = SAMPLES[format][:at] + added + SAMPLES[format][at + cut :]
    try:
        problem = read(text, format if is_named else None)
    except ValueError as error:
        assert "f.txt" in str(error)
    else:
        assert np.isfinite(problem(problem.space.from_unit(np.ones(problem.space.n))))


def test_public_instances_read_with_their_published_sense(shared):
    with (shared / "figures.csv").open() as file:
        senses = {row["file"]: row["sense"] for row in reversed(list(csv.DictReader(file)))}
    senses["qubo/bqp50_1.qubo"] = "min"  # its format's default, not the benchmark's
    for format in FORMATS:
        for path in (shared / format).iterdir():
            if path.suffix in (".tour", ".sln"):
                continue
            problem = problems.read(path, "maxcut" if format == "maxcut" else None, instance=1)
            assert problem.sense == senses[f"{format}/{path.name}"]


def test_published_solutions_have_their_values(shared):
    with (shared / "solutions.csv").open() as file:
        for row in csv.DictReader(file):
            problem = problems.read(shared / row["file"], row["file"].split("/")[0])
            assert problem([int(bit) for bit in row["assignment"]]) == float(row["value"])


def test_the_three_qubo_conventions_state_one_problem(shared):
    X = np.random.default_rng(0).integers(2, size=(50, 50))
    names = "bqp50.txt", "bqp50-1.sparse", "bqp50_1.qubo"
    library, sparse, qbsolv = (problems.read(shared / "qubo" / n, instance=1)(X) for n in names)
    assert library.tolist() == (-sparse).tolist() == qbsolv.tolist()


@pytest.mark.parametrize(("name", "pack"), [("a.cnf.gz", bytes), ("a.cnf", gzip.compress)])
def test_content_decides_compression_and_a_comment_may_be_latin_1(name, pack, tmp_path):
    (tmp_path / name).write_bytes(pack(b"c Larra\xf1aga\rp cnf 2 2\r1 2 0\r-1 0\r"))
    assert problems.read(tmp_path / name)([0, 1]) == 2


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"{2**53 + 1} 1 0\n", "wcnf"),
        (f"{2**53} 1 0\n1 2 0\n", "wcnf"),
        (f"p wcnf 1 2 {2**62 + 2}\n{2**62 + 1} 1 0\n{2**62 + 2} -1 0\n", "wcnf"),
        (f"3 2\n1 2 {2**53}\n2 3 1\n", "maxcut"),
        (f"2 {2**53}\n1 {2**53}\n1 1\n", "knapsack"),
        (f"2\n0 {10**9 + 1}\n1 0\n0 {10**9 + 1}\n1 0\n", "qaplib"),
        (
            f"DIMENSION: 2\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n{2**52 + 1}",
            "tsplib",
        ),
        ("DIMENSION: 2\nEDGE_WEIGHT_TYPE: MAN_2D\nNODE_COORD_SECTION\n1 0 0\n2 5e15 1", "tsplib"),
    ],
)
def test_weights_whose_sums_would_be_rounded_are_refused(read, text, kind):
    with pytest.raises(ValueError, match=r"line \d: .*more than 2\^53"):
        read(text, kind)


def test_a_huge_diagonal_is_in_no_tour(read):
    head = "DIMENSION: 2\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
    assert read(f"{head}{2**63} 1\n2 {2**63}", "tsplib")([0, 1]) == 3


def test_a_large_top_is_compared_with_every_digit(read):
    problem = read(f"p wcnf 2 2 {2**62 + 1}\n{2**62} 1 0\n{2**62 + 1} 2 0\n")
    assert problem.terms.hard.tolist() == [False, True]
    assert problem([0, 1]) == 2**62


def test_a_bad_byte_outside_a_comment_is_shown_with_its_line(tmp_path):
    (path := tmp_path / "a.cnf").write_bytes(b"p cnf 2 1\n1 \xe92 0\n")
    with pytest.raises(ValueError, match=r"line 2: .*xe92"):
        problems.read(path)
