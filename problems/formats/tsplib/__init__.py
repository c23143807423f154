"""TSPLIB files, as Reinelt's "TSPLIB 95" defines them."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from problems.formats.source import InstanceText
from problems.formats.tsplib.distances import Lengths, read_lengths, read_matrix
from problems.formats.tsplib.edges import read_edges
from problems.formats.tsplib.keywords import Keywords
from problems.problem import Problem
from problems.spaces.items import MAX_ITEMS, Permutation

FIRST_WORDS = re.compile(rb"(NAME|TYPE|DIMENSION|EDGE_WEIGHT_\w+|DISPLAY_DATA_TYPE)\b", re.I)


def read_tsplib(source: InstanceText) -> Problem:
    """TSPLIB cities, symmetric or not: minimise the length of a closed tour."""
    file = Keywords(source)
    kind = file.word("TYPE", default="TSP")
    if kind == "TOUR":
        raise file.error("TYPE", "this is a solution (a tour), not an instance.")
    if kind not in ("TSP", "ATSP", "HCP", "SOP"):
        cause = f"the type is {kind}, but only TSP, ATSP, HCP and SOP ask for one ordering."
        raise file.error("TYPE", cause)
    claim = file.word("DIMENSION")
    n = source.count("cities", claim, file.line("DIMENSION"), least=1, most=MAX_ITEMS)
    problem = partial(Problem, source.path.name, Permutation(n), "min")
    if kind == "SOP":
        matrix = read_matrix(file, n)
        broken = partial(_out_of_order, *np.nonzero((matrix == -1) & ~np.eye(n, dtype=bool)))
        penalty = n * np.ptp(matrix) + 1
        return problem(partial(_path_costs, matrix, penalty, broken), violation=broken)
    edges = read_edges(file, n, is_directed=kind == "ATSP")
    if kind != "HCP":
        lengths = partial(_tour_lengths, read_lengths(file, n))
        return problem(lengths, violation=edges.faults if edges else None)
    if not edges or edges.present is None:
        raise file.error("TYPE", "an HCP file needs EDGE_DATA_SECTION, and this one has none.")
    return problem(edges.faults, ideal=0.0)


def _tour_lengths(lengths: Lengths, tours: np.ndarray) -> np.ndarray:
    if tours.shape[1] == 1:
        return np.zeros(len(tours))
    return lengths(tours, np.roll(tours, -1, axis=1)).sum(axis=1)


def _out_of_order(later: np.ndarray, earlier: np.ndarray, paths: np.ndarray) -> np.ndarray:
    places = paths.argsort(axis=1)
    return np.array([(each[later] < each[earlier]).sum() for each in places], dtype=float)


def _path_costs(
    matrix: np.ndarray, penalty: float, broken: Callable, paths: np.ndarray
) -> np.ndarray:
    return matrix[paths[:, :-1], paths[:, 1:]].sum(axis=1) + penalty * broken(paths)
