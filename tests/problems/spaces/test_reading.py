from pathlib import Path

import pytest

from eda import Candidates, Choice, Int, Levels, Permutation, Real, Space, Subset

FIXTURES = Path(__file__).parents[2] / "fixtures"


def read(tmp_path, text):
    (tmp_path / "space.toml").write_text(text)
    return Space.read(tmp_path / "space.toml")


def test_version_1_opens_though_its_names_are_words_of_version_2():
    variables = {
        "kind": Choice(["a", "b", 3]),
        "limit": Int(1, 900, log=True),
        "rate": Real(1e-4, 1, log=True),
        "version": bool,
    }
    assert Space.read(FIXTURES / "space-v1.toml") == Space(variables)


def test_a_file_says_all_that_python_says_as_data():
    variables = {
        "solver": Choice(["sgd", "adam"]),
        "width": Int(8, 64, step=8),
        "limits": Levels([60, 80, 110]),
        "momentum": Real(0, 1, step=0.05, when={"solver": "sgd"}),
        "nesterov": Choice([False, True], when={"momentum": {"low": 0.5}}),
        "inputs": Subset(9, size=(1, 3)),
        "order": Permutation(["a", "b"]),
    }
    limits = [{"sum": {"width": 1, "limits": 0.5}, "at_most": 90}]
    space = Space.read(FIXTURES / "space-v2.toml")
    assert space == Space(variables, forbidden=[{"solver": "adam", "inputs": 0}], limits=limits)
    assert space != Space(variables, limits=limits)


@pytest.mark.parametrize("listed", ['"stock.csv"', '[{m = "Pd", n = 1}, {m = "Ni", n = 5}]'])
def test_candidates_stand_in_the_file_or_in_a_table_beside_it(listed, tmp_path):
    (tmp_path / "stock.csv").write_text("m;n\nPd;1\nNi;5\n")
    space = read(tmp_path, f"candidates = {listed}")
    assert isinstance(space, Candidates)
    assert space.decode(space.every_row(2)) == [{"m": "Pd", "n": 1}, {"m": "Ni", "n": 5}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested deeper than the limit of 32"),
        ("a = " + "{b = " * 5000 + "1" + "}" * 5000, "nested deeper"),
        ("a" + ".b" * 500_000 + " = 1", "nested deeper"),
        ("[a" + ' . "b"' * 5000 + "]", "nested deeper"),
        ('a = {type = "choice", choices = ' + "[" * 90 + "]" * 90 + "}", "nested deeper"),
        ("#" * (9 << 20), "limit is 8 MiB"),
        ('a = {type = "bool"}\nforbidden = "a == 1"', "give variables with their values"),
        ('a = {type = "bool"}\nallowed = "a == 1"', "rules are data"),
        ('a = {type = "graph"}\nversion = 4', "version 4, and this depnet reads up to 3"),
        ('# one\na =\xa0{type = "bool"}', r"line 2.*in 'a =\\xa0"),
        ('a = {type = "bool"}\nb = [', r"in 'b = \['"),
        ("# nothing", "there is no variable"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_taken_is_refused_with_the_cause(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_chain_of_conditions_may_be_longer_than_the_stack(tmp_path):
    lines = [f'v{i} = {{type = "bool", when = {{v{i + 1} = true}}}}' for i in range(1500)]
    space = read(tmp_path, "\n".join([*lines, 'v1500 = {type = "bool"}']))
    assert space.decode(space.encode({"v1500": False})) == [{"v1500": False}]
