import math
import re

import numpy as np
import pytest

import problems

PLACES = [(0, 0, 0), (2.5, 0, 1), (31, 44.5, -7), (-12, 9, 3.25)]
MATRIX = np.array([[0, 1, 2, 4], [1, 0, 8, 16], [2, 8, 0, 32], [4, 16, 32, 0]])
TOURS = [[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2]]
CITIES = (
    "NAME: t\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 0 4\n"
)


def read(tmp_path, text, name="instance", **options):
    (tmp_path / name).write_text(text)
    return problems.read(tmp_path / name, **options)


def lengths(distance):
    return [sum(distance(tour[i - 1], tour[i]) for i in range(4)) for tour in TOURS]


@pytest.mark.parametrize(
    ("name", "optimum"), [("berlin52", 7542), ("gr24", 1272), ("bays29", 2020), ("ulysses22", 7013)]
)
def test_published_tours_have_their_published_lengths(name, optimum, shared):
    text = (shared / "tsplib" / f"{name}.opt.tour").read_text().split("TOUR_SECTION")[1]
    tour = np.array(re.findall(r"-?\d+", text)[:-1], dtype=int) - 1
    assert problems.read(shared / "tsplib" / f"{name}.tsp")(tour) == optimum


@pytest.mark.parametrize("name", ["nug12", "bur26a", "tai20b"])
def test_published_assignments_have_their_published_costs(name, shared):
    _, cost, *order = map(int, (shared / "qaplib" / f"{name}.sln").read_text().split())
    assert problems.read(shared / "qaplib" / f"{name}.dat")(np.array(order) - 1) == cost


def _pseudo_euclidean(gaps):
    exact = math.sqrt(sum(gap**2 for gap in gaps) / 10)
    return int(exact + 0.5) + (int(exact + 0.5) < exact)


RULES = {
    "EUC": lambda gaps: int(math.hypot(*gaps) + 0.5),
    "MAN": lambda gaps: int(sum(gaps) + 0.5),
    "MAX": lambda gaps: max(int(gap + 0.5) for gap in gaps),
    "CEI": lambda gaps: math.ceil(math.hypot(*gaps)),
    "ATT": _pseudo_euclidean,
}


@pytest.mark.parametrize(
    "rule", ["EUC_2D", "EUC_3D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "CEIL_2D", "ATT"]
)
def test_each_distance_is_rounded_by_its_rule(rule, tmp_path):
    places = np.array(PLACES)[:, : 3 if "3D" in rule else 2]
    lines = [" ".join(map(str, [i + 1, *places[i]])) for i in (2, 0, 3, 1)]
    head = f"COMMENT : x\nTYPE : TSP (by me)\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : {rule}\n"
    problem = read(tmp_path, head + "NODE_COORD_SECTION\n" + "\n".join(lines) + "\n EOF\n")
    assert problem(TOURS).tolist() == lengths(
        lambda i, j: RULES[rule[:3]](abs(places[i] - places[j]))
    )


@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "_DIAG"])
@pytest.mark.parametrize("way", ["ROW", "COL"])
def test_each_triangle_gives_the_same_matrix(side, diagonal, way, tmp_path):
    cells = [(a, b) if way == "ROW" else (b, a) for a in range(4) for b in range(4)]
    kept = [(i, j) for i, j in cells if (diagonal if i == j else (i < j) == (side == "UPPER"))]
    text = (
        f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {side}{diagonal}_{way}\n"
        f"EDGE_WEIGHT_SECTION\n{' '.join(str(MATRIX[cell]) for cell in kept)}\n"
        "DISPLAY_DATA_SECTION\n1 0 0\n"
    )
    assert read(tmp_path, text)(TOURS).tolist() == lengths(lambda i, j: MATRIX[i, j])


def test_an_asymmetric_tour_has_a_direction_and_keeps_its_fixed_edges(tmp_path):
    text = (
        "TYPE: ATSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        "FIXED_EDGES_SECTION\n3 1\n-1\nEDGE_WEIGHT_SECTION\n9999 1 2\n4 9999 8\n16 32 9999\nEOF"
    )
    problem, tours = read(tmp_path, text), np.array([[0, 1, 2], [0, 2, 1]])
    assert problem(tours).tolist() == [25, 38]
    assert problem.violation(tours).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("rule", "places", "length"),
    [
        ("XRAY1", ["350 0 0", "10 18 19.5"], 2000),
        ("XRAY2", ["350 0 0", "10 18 19.5"], round(1950 / 1.15)),
        ("GEOM", ["0 10", "0 11"], math.ceil(6378388 * math.pi / 180)),
        ("GEOM", ["60 -90", "60 90"], math.ceil(6378388 * math.pi / 3)),
    ],
)
def test_angles_go_the_short_way_round(rule, places, length, tmp_path):
    head = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {rule}\nNODE_COORD_SECTION\n"
    assert read(tmp_path, head + "1 {}\n2 {}\n".format(*places))([0, 1]) == 2 * length


@pytest.mark.parametrize(
    "edges",
    [
        "EDGE_DATA_FORMAT: EDGE_LIST\nEDGE_DATA_SECTION\n1 2\n3 2\n3 4\n1 4\n1 3\n-1\n",
        "EDGE_DATA_FORMAT: ADJ_LIST\nEDGE_DATA_SECTION\n1 2 4 3 -1\n2 -1\n3 2 4 -1\n-1\n",
    ],
)
def test_a_tour_keeps_to_the_edges_of_its_graph(edges, tmp_path):
    cycle = read(tmp_path, f"TYPE: HCP\nDIMENSION: 4\n{edges}FIXED_EDGES :\n4 3\n-1\nEOF\n")
    assert (cycle(TOURS).tolist(), cycle.ideal) == ([0, 2, 1], 0)
    tour = read(tmp_path, CITIES.replace("N: 3", "N: 4") + "4 3 4\n" + edges)
    assert tour(TOURS).tolist() == [16, 18, 14]
    assert tour.violation(np.array(TOURS)).tolist() == [0, 1, 1]


@pytest.mark.parametrize("size", ["", "4\n"])
def test_a_sequence_is_an_open_path_that_keeps_its_precedences(size, tmp_path):
    text = (
        "TYPE: SOP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        f"EDGE_WEIGHT_SECTION\n{size}0 1 2 99\n-1 0 4 8\n-1 16 0 32\n-1 -1 -1 0\n"
    )
    problem = read(tmp_path, text)
    every = problem.space.every_row(24)
    values, is_kept = problem(every), problem.violation(every) == 0
    assert every[is_kept].tolist() == [[0, 1, 2, 3], [0, 2, 1, 3]]
    assert values[is_kept].tolist() == [37, 26] and values[~is_kept].min() > 37


@pytest.mark.parametrize("head", ["3\n\n", "3 41\n", "3 "])
def test_an_assignment_is_known_by_its_count(head, tmp_path):
    text = head + "0 1 2 3\n4 5 6 7 8\n\n1 0 0 0\n2 5 0 0 0\n"
    problem = read(tmp_path, text, "a.dat", format="qaplib" if head == "3 41\n" else None)
    assert problem([1, 2, 0]) == 2 * 0 + 5 * 1 + 1 * 8


def test_scrambling_renumbers_the_items(tmp_path):
    text = "4\n" + " ".join(map(str, np.random.default_rng(0).integers(99, size=32)))
    plain, hidden = read(tmp_path, text), read(tmp_path, text, scramble=1)
    every = plain.space.every_row(24)
    assert sorted(plain(every)) == sorted(hidden(every)) and (plain(every) != hidden(every)).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CITIES.replace("3 0 4\n", ""), "promises 9 numbers in NODE_COORD_SECTION, but 6 follow"),
        (CITIES.replace("3 0 4", "2 0 4"), "line 7: the cities must be numbered"),
        (CITIES.replace("0 4", "0 4,5"), "line 7: expected a number"),
        (CITIES.replace("EUC_2D", "SPECIAL"), "line 3: cannot measure SPECIAL"),
        ("TYPE: TOUR\nDIMENSION: 3\nTOUR_SECTION\n1 2 3 -1\n", "a solution"),
        (CITIES + "FIXED_EDGES_SECTION\n1 2\n", "does not end with -1"),
        (CITIES + "FIXED_EDGES_SECTION\n1 4\n-1\n", "line 9: there is no city 4"),
        ("TYPE: HCP\n" + CITIES, "needs EDGE_DATA_SECTION"),
        (CITIES.replace("N: 3", "N: 3000000000"), "above the limit of 30,000"),
        (CITIES.replace("DIMENSION: 3\n", ""), "needs DIMENSION"),
        ("TYPE: CVRP\n" + CITIES, "the type is CVRP"),
        (CITIES + CITIES, "appears twice"),
    ],
)
def test_a_wrong_tour_file_is_named_with_its_line(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"), [("3\n1 2 3 4 5 6 7\n", "cut short"), ("3 41\n1 3 2\n", "a solution")]
)
def test_a_wrong_assignment_file_is_named(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text, format="qaplib")
