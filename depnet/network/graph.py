"""The dependency network as a graph. Its methods import the modules that do the work on first
use, which keeps pandas and pgmpy out of an optimisation run."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.data.labels import find_variable
from depnet.network import checking, describing, given_cpds
from depnet.network.cpd import CPD, named_cpds

if TYPE_CHECKING:
    import pandas as pd

    from depnet.network.flattened import Evidence


class DependencyNetwork(nx.DiGraph):
    """A directed graph, cycles allowed, in which each variable has a CPD given its parents.

    Everything lives in attributes, so `copy()` and networkx's algorithms work: nodes have
    `states` and `cpd`, edges have `strength`, and `graph` says how the network was found.
    Its distribution is that of Gibbs sampling in node order. With no cycle, it is read as a
    Bayesian network, so that evidence on a child also tells about its parents.
    """

    @classmethod
    def from_links(
        cls,
        names: Sequence[Hashable],
        states: Sequence[Sequence[Hashable]] | None,
        links: Iterable[tuple[int, int, float]],
        **about: Any,
    ) -> DependencyNetwork:
        """A network with no CPDs, from (parent, child, strength); no `states` for reals."""
        network = cls(**about)
        network.add_nodes_from(
            (name, {} if states is None else {"states": tuple(states[i])})
            for i, name in enumerate(names)
        )
        network.add_edges_from((names[p], names[c], {"strength": float(s)}) for p, c, s in links)
        return network

    @classmethod
    def from_conditionals(
        cls,
        cpds: Conditionals,
        strengths: np.ndarray,
        names: Sequence[Hashable],
        states: Sequence[Sequence[Hashable]] | None = None,
        **about: Any,
    ) -> DependencyNetwork:
        """The graph of fitted arrays. `strengths` has an entry for each of `cpds.parents`."""
        children = np.repeat(np.arange(len(names)), np.diff(cpds.parent_starts))
        links = zip(cpds.parents.tolist(), children.tolist(), strengths, strict=True)
        states = states or [range(size) for size in cpds.sizes]
        network = cls.from_links(names, states, links, **about)
        for cpd in named_cpds(cpds, names, states):
            network.nodes[cpd.variable]["cpd"] = cpd
        return network

    @classmethod
    def from_bayesian_network(cls, model: Any) -> DependencyNetwork:
        """The same distribution as a pgmpy DiscreteBayesianNetwork.

        Each variable's parents are its Markov blanket, and its CPD is exact.
        """
        from depnet.bayesian.conversion import blanket_conditionals

        return cls.from_conditionals(*blanket_conditionals(model), source="Bayesian network")

    # Building by hand. Each setter makes the edges into the variable agree with its new CPD.

    def set_mean(self, variable: Hashable, conditionals: Mapping[Hashable, Mapping]) -> None:
        """Average P(variable | parent), given as {parent: {its state: probabilities}}."""
        given_cpds.set_mean(self, variable, conditionals)

    def set_noisy_or(
        self,
        variable: Hashable,
        causes: Mapping[Hashable, float],
        *,
        leak: float = 0.0,
        active: Mapping[Hashable, Any] | None = None,
    ) -> None:
        """Each active cause turns the variable on with its probability; `leak` does so with none.

        The active state of the variable and of each cause is its second, unless named in `active`.
        """
        given_cpds.set_noisy_or(self, variable, causes, leak, active or {})

    def set_table(
        self, variable: Hashable, probabilities: Any, *, parents: Sequence[Hashable] = ()
    ) -> None:
        """A probability for each state; with `parents`, {tuple of their states: probabilities}."""
        given_cpds.set_table(self, variable, probabilities, parents)

    def check(self) -> None:
        """Raise a ValueError that names every missing state list, CPD, edge or parent."""
        checking.check(self)

    # Asking.

    def cpd(self, variable: Hashable) -> CPD:
        """A variable's CPD, with its `parents`, `parameters()` and `table()`."""
        name = find_variable(variable, self)
        checking.check(self, [name])
        return self.nodes[name]["cpd"]

    def conditional(self, variable: Hashable, evidence: Evidence = None) -> pd.Series:
        """P(variable | parents) from its CPD. `evidence` must give at least every parent."""
        from depnet.inference.queries import conditional

        return conditional(self, self.cpd(variable), evidence)

    def query(
        self,
        variable: Hashable,
        evidence: Evidence = None,
        *,
        exact: bool = True,
        sweeps: int | None = None,
        seed: int | None = None,
    ) -> pd.Series:
        """P(variable | evidence) by Gibbs sampling, with a warning if the chains disagree.

        Its `attrs` hold `standard_error` (one per state), `converged` and `sweeps`. Unless `sweeps`
        is given, the run lasts until the error is 0.002, or a few seconds' work is done.

        A network that is acyclic or came from a Bayesian network needs no sampling if it is sparse
        enough: its answer is exact, with an error and `sweeps` of 0, unless `exact` is False.
        """
        from depnet.inference.queries import query

        return query(self, variable, evidence, exact, sweeps, seed)

    def marginals(
        self,
        evidence: Evidence = None,
        *,
        exact: bool = True,
        sweeps: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """`query` for all variables from one run: a row for each state of each.

        The columns are `variable`, `state`, `probability`, `standard_error` and `converged`.
        """
        from depnet.inference.queries import marginals

        return marginals(self, evidence, exact, sweeps, seed)

    def sample(
        self, count: int, evidence: Evidence = None, *, seed: int | None = None
    ) -> pd.DataFrame:
        """`count` rows that agree with the evidence, with a warning if the chains disagree."""
        from depnet.inference.queries import sample

        return sample(self, count, evidence, seed)

    def impute(self, table: Any, *, draw: bool = False, seed: int | None = None) -> pd.DataFrame:
        """A copy of the table with each missing cell at its likeliest state, given its row.

        With `draw`, the cells are drawn at random instead, as multiple imputation needs.
        """
        from depnet.inference.prediction import impute

        return impute(self, table, draw, seed)

    def pseudo_log_likelihood(self, table: Any, *, seed: int | None = 0) -> float:
        """The mean over rows of the sum of ln P(cell | its parents).

        A missing cell adds nothing, and a missing parent is averaged over by sampling.
        """
        from depnet.inference.prediction import pseudo_log_likelihood

        return pseudo_log_likelihood(self, table, seed)

    def recommend(self, items: Any, *, top: int | None = 10) -> pd.Series:
        """Rank the items that a user lacks, as Heckerman and others (2000) do.

        An item is a variable whose second state (1, True, "yes") means having it. `items` lists
        those had, or is the user's row as a dict or Series; any item not mentioned is not had.
        """
        from depnet.inference.prediction import recommend

        return recommend(self, items, top)

    # Inspecting, converting and storing.

    def links(self) -> pd.DataFrame:
        """A row for each edge, strongest first: `parent`, `child`, `strength`, and any more."""
        return describing.links(self)

    def summary(self, *, top: int = 10) -> str:
        """The size, the `top` strongest links, the cycles and the components, as text to print."""
        return describing.summary(self, top)

    def to_tabular_cpd(self, variable: Hashable) -> Any:
        """A variable's CPD as a pgmpy TabularCPD, of at most a million cells."""
        from depnet.bayesian.conversion import tabular_cpd

        return tabular_cpd(self, self.cpd(variable).variable)

    def to_bayesian_network(self) -> Any:
        """An acyclic network as a pgmpy DiscreteBayesianNetwork with the same CPDs."""
        from depnet.bayesian.conversion import bayesian_network

        return bayesian_network(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything as versioned JSON, for `depnet.load`."""
        from depnet.io.network_json import save

        save(self, path)

    def export(self, path: str | PathLike[str]) -> None:
        """Write for another tool, by extension.

        .graphml, .gexf, .dot and .csv hold the graph; .bif and .xmlbif an acyclic network with
        its CPDs; .html, .png and .svg a drawing; and .json is `save`.
        """
        from depnet.io.exporting import export

        export(self, path)

    def __repr__(self) -> str:
        return f"<DependencyNetwork: {describing.headline(self)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from depnet.drawing import inline_html

        return inline_html(self)
