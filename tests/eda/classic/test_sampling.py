"""Logic sampling and Gibbs sampling of one Bayesian network, against pgmpy's exact answers."""

import re
from itertools import pairwise, product

import numpy as np
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from scipy.stats import chisquare

import eda
import problems
from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.structure import Structure
from depnet.sampling.forward import blanket_gibbs, logic_sample
from depnet.sampling.gibbs import gibbs

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
PARENTS = [[3], [0, 4], [1, 3], [], [3]]  # not in topological order
DRAWS = 20_000


@pytest.fixture(params=[[2] * 5, [2, 3, 2, 4, 3]], ids=["bits", "categories"])
def network(request):
    """The same random tables, with no zero, as our arrays and as pgmpy's inference."""
    from pgmpy.inference import VariableElimination

    sizes, rng, packed = np.array(request.param), np.random.default_rng(0), []
    model = DiscreteBayesianNetwork([(str(p), str(c)) for c, ps in enumerate(PARENTS) for p in ps])
    for i, parents in enumerate(PARENTS):
        table = 0.8 * rng.dirichlet(np.full(sizes[i], 0.5), sizes[parents].prod()) + 0.2 / sizes[i]
        packed.append(Packed(TABLE, np.vstack([table[0], table]), np.arange(len(table))))
        evidence = [str(p) for p in parents]
        model.add_cpds(TabularCPD(str(i), sizes[i], table.T, evidence, sizes[parents].tolist()))
    cpds = Conditionals.joined(sizes, Structure.from_lists(PARENTS), packed)
    return cpds, VariableElimination(model)


def by_chains(sampler, cpds, order=(2, 0, 4, 1, 3)):
    starts = np.zeros((DRAWS, 5), dtype=np.int16)
    return sampler(cpds, starts, np.array(order), np.random.default_rng(1), burn_in=40)[:, 0]


def fit_to(rows, exact, variables, evidence=None):
    """The chi-square p-value of the rows against the exact distribution of `variables`."""
    names = [str(i) for i in variables]
    answer = exact.query(names, evidence, show_progress=False)
    expected = answer.values.transpose([answer.variables.index(name) for name in names])
    cells = np.ravel_multi_index(rows[:, variables].T, expected.shape)
    return chisquare(np.bincount(cells, minlength=expected.size), DRAWS * expected.ravel()).pvalue


@pytest.mark.parametrize("method", ["logic", "gibbs"])
def test_samples_match_the_exact_marginals_and_joint(network, method):
    cpds, exact = network
    is_logic = method == "logic"
    rng = np.random.default_rng(1)
    rows = logic_sample(cpds, DRAWS, rng) if is_logic else by_chains(blanket_gibbs, cpds)
    for variables in [[0], [1], [2], [3], [4], [0, 1, 2, 3, 4]]:
        assert fit_to(rows, exact, variables) > 1e-3 / 6


def test_gibbs_that_ignores_the_children_would_fail(network):
    cpds, exact = network
    assert fit_to(by_chains(gibbs, cpds), exact, [0, 1, 2, 3, 4]) < 1e-9


def test_gibbs_respects_evidence(network):
    cpds, exact = network
    rows = by_chains(blanket_gibbs, cpds, order=(0, 4, 1, 3))
    assert fit_to(rows, exact, [0, 1, 3], {"2": 0}) > 1e-3


def test_a_cycle_is_refused_and_named():
    lists = [[], [0, 3], [1], [2], [3]]
    cpds = [Packed(TABLE, np.array([0.5, 0.5]), np.empty(0))] * 5
    cyclic = Conditionals.joined(np.full(5, 2), Structure.from_lists(lists), cpds)
    with pytest.raises(ValueError, match="acyclic") as refusal:
        logic_sample(cyclic, 1, np.random.default_rng(0), "abcde")
    cycle = [
        "abcde".index(v) for v in re.search("cycle (.*);", str(refusal.value))[1].split(" -> ")
    ]
    assert len(cycle) == 4 and cycle[0] == cycle[-1]
    assert all(parent in lists[child] for parent, child in pairwise(cycle))


def test_a_dependency_network_with_cycles_cannot_be_logic_sampled():
    with pytest.raises(ValueError, match=r"cycle \d+ -> \d+"):
        eda.solve(problems.get("trap:4x6"), algorithm=eda.EDA(sampler="logic"), seed=1)


@pytest.mark.parametrize(
    ("model", "sampler"),
    list(
        product(["univariate", "tree", "chain", "bayesian", "partition"], ["gibbs", "gibbs-chains"])
    ),
)
def test_every_acyclic_model_takes_gibbs_sampling(model, sampler):
    mix = eda.EDA(model=model, sampler=sampler, population=300)
    assert eda.solve(problems.get("onemax:20", scramble=1), algorithm=mix, seed=1).optimal


@pytest.mark.parametrize(("model", "sampler"), [("parents", "logic"), ("tree", "crossover")])
def test_a_sampler_that_does_not_fit_the_model_is_refused(model, sampler):
    with pytest.raises(TypeError, match="need"):
        eda.solve(problems.get("onemax:60"), algorithm=eda.EDA(model=model, sampler=sampler))
