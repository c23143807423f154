import pickle
from itertools import product

import numpy as np
import pytest

import problems

SMALL = ["onemax:5", "trap:4x2", "mmdp:2", "hiff:3", "htrap:3x2", "nk:8x2", "ising:3", "labs:7"]


def points(n):
    return np.array(list(product([0, 1], repeat=n)))


def blocks(x, size):
    return [x[at : at + size] for at in range(0, len(x), size)]


def trap(x):
    return sum(4 if sum(block) == 4 else 3 - sum(block) for block in blocks(x, 4))


def mmdp(x):
    return sum([0.640576, 0.360384, 0, 1][abs(sum(block) - 3)] for block in blocks(x, 6))


def hiff(x):
    if len(x) == 1:
        return 1
    return len(x) * (len(set(x)) == 1) + sum(map(hiff, blocks(x, len(x) // 2)))


def htrap(x, low=0.9):
    if len(x) == 1:
        return 0
    parts = blocks(x, len(x) // 3)
    below = sum(htrap(part, low=1) for part in parts)
    if any(len(set(part)) > 1 for part in parts):
        return below
    return below + len(x) * [low, low / 2, 0, 1][sum(part[0] for part in parts)]


def labs(x):
    spins = [2 * bit - 1 for bit in x]
    energy = sum(np.dot(spins[:-k], spins[k:]) ** 2 for k in range(1, len(x)))
    return len(x) ** 2 / (2 * energy)


@pytest.mark.parametrize(
    "name, reference",
    [
        ("onemax:5", sum),
        ("trap:4x2", trap),
        ("mmdp:2", mmdp),
        ("hiff:3", hiff),
        ("htrap:3x2", htrap),
        ("labs:7", labs),
    ],
)
def test_functions_against_a_reference(name, reference):
    problem = problems.get(name)
    X = points(problem.space.n)
    expected = [reference(x) for x in X.tolist()]
    np.testing.assert_allclose(problem(X), expected)
    assert problem.optimum in (None, max(expected))


def test_the_barker_sequence_has_its_published_merit():
    barker = [1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1, 0, 1]
    assert problems.get("labs:13")(barker) == pytest.approx(169 / 12)


def test_a_spin_glass_is_unit_couplings_between_neighbours_on_a_torus():
    X = points(9)
    spins, energy = 2 * X - 1, problems.get("ising:3")(X)
    for i, j in product(range(9), repeat=2):
        are_neighbours = (i // 3 == j // 3) != (i % 3 == j % 3)
        assert abs(np.mean(energy * spins[:, i] * spins[:, j])) == are_neighbours


@pytest.mark.parametrize("name", ["nk:8x2", "ising:3"])
def test_the_instance_number_picks_the_landscape(name):
    X = points(problems.get(name).space.n)
    default, first, second = (problems.get(name + end)(X).tolist() for end in ["", "x0", "x1"])
    assert default == first != second


@pytest.mark.parametrize("scramble", [None, 3])
@pytest.mark.parametrize("name", ["trap:4x2", "nk:8x2", "ising:3"])
def test_a_function_is_a_sum_over_its_factors(name, scramble):
    problem = problems.get(name, scramble=scramble)
    X = points(problem.space.n)
    cells = [X[:, list(group)] @ 2 ** np.arange(len(group)) for group in problem.factors]
    design = np.hstack([cell[:, None] == np.unique(cell) for cell in cells]).astype(float)
    parts = np.linalg.lstsq(design, problem(X))[0]
    np.testing.assert_allclose(design @ parts, problem(X), atol=1e-9)


@pytest.mark.parametrize("name", SMALL)
def test_scrambling_moves_the_values_and_keeps_them(name):
    problem, scrambled = problems.get(name), problems.get(name, scramble=3)
    X = points(problem.space.n)
    values = pickle.loads(pickle.dumps(scrambled))(X).tolist()
    assert values != problem(X).tolist()
    assert sorted(values) == sorted(problem(X))
    assert values[:40] == [problems.get(name, scramble=3)(x) for x in X[:40]]


def test_scrambling_moves_terms_and_violations_with_the_function(tmp_path):
    (tmp_path / "a.wcnf").write_text("h 1 -2 0\n3 -1 4 0\n2 2 3 0\n")
    problem, X = problems.read(tmp_path / "a.wcnf", scramble=5), points(4)
    costs, violations = problem.terms.totals(X)
    assert problem.violation(X).tolist() == violations.tolist()
    assert problem(X).tolist() == (costs + 6 * violations).tolist()


def test_scrambling_categories_of_unequal_size():
    space = problems.Categories([2, 3, 4])
    problem = problems.Problem("index", space, "max", lambda X: X @ [12.0, 4, 1])
    for seed in range(6):
        scrambled = problems.scramble(problem, seed)
        X = np.array(list(product(*map(range, scrambled.space.sizes))))
        assert sorted(scrambled(X)) == list(range(24))


@pytest.mark.parametrize(
    "name, cause",
    [
        ("trapp:5x9", "Did you mean 'trap'"),
        ("trap:5", "trap:KxB"),
        ("hiff:-1", "hiff:L"),
        ("hiff:99", "at most"),
        ("onemax:0", "at least"),
        ("onemax:999999999", "at most"),
        ("nk:5x5", "at most 4"),
    ],
)
def test_bad_names(name, cause):
    with pytest.raises(ValueError, match=cause):
        problems.get(name)
