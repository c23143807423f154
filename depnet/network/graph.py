"""The dependency network as a graph. Its methods import the modules that do the work on first
use, which keeps pandas and pgmpy out of an optimisation run."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias

import networkx as nx
import numpy as np

from depnet.arrays.cpds import Conditionals
from depnet.data.labels import find_variable
from depnet.network import checking, describing, given_cpds
from depnet.network.cpd import CPD, named_cpds

if TYPE_CHECKING:
    import pandas as pd
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    from depnet.bayesian.blankets import OwnTable
    from depnet.data.variables import TableLike
    from depnet.network.flat_network import Evidence

Method: TypeAlias = Literal["table", "network", "gibbs"]


class DependencyNetwork(nx.DiGraph):
    """A directed graph, cycles allowed, in which each variable has a CPD given its parents.

    Everything lives in attributes, so `copy()` and networkx's algorithms work: nodes have
    `states` and `cpd`, edges have `strength`, and `graph` says how the network was found.
    A learned network answers by its CPDs where much is given, and by its table's distribution where
    little is. Any other answers by Gibbs sampling or, with no cycle, as a Bayesian network.

    `depnet.learn` and `depnet.load` return one. To build one, start empty; `args`, `backend` and
    `kwargs` are those of `networkx.DiGraph`.

    >>> net = DependencyNetwork()
    >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
    >>> net.set_table("rain", [0.8, 0.2])
    >>> net.set_noisy_or("wet", {"rain": 0.9})
    >>> net.query("wet").round(2).to_dict()
    {'no': 0.82, 'yes': 0.18}
    """

    @classmethod
    def from_links(
        cls,
        names: Sequence[Hashable],
        states: Sequence[Sequence[Hashable]] | None,
        links: Iterable[tuple[int, int, float]],
        **about: object,
    ) -> DependencyNetwork:
        """A network with links and no CPDs.

        names:  the variables.
        states: each one's labels, or None if the variables are real.
        links:  (parent, child, strength), with variables by position.
        about:  becomes `graph`.

        Returns the network, which can be inspected and drawn but not queried.

        >>> DependencyNetwork.from_links(["a", "b"], None, [(0, 1, 0.5)])
        <DependencyNetwork: 2 variables, 1 link, no CPDs>
        """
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
        **about: object,
    ) -> DependencyNetwork:
        """The graph of fitted arrays, as a model of an EDA holds them.

        cpds:      the CPDs of all variables.
        strengths: an entry for each of `cpds.parents`.
        names:     the variables.
        states:    each one's labels; by default 0, 1, ...
        about:     becomes `graph`.

        Returns the network.

        >>> from depnet.arrays.cpds import TABLE, Packed
        >>> from depnet.arrays.structure import Structure
        >>> coin = Packed(TABLE, np.array([0.5, 0.5]), np.empty(0))
        >>> cpds = Conditionals.joined(np.array([2]), Structure.from_lists([[]]), [coin])
        >>> DependencyNetwork.from_conditionals(cpds, np.empty(0), ["coin"])
        <DependencyNetwork: 1 variable, 0 links>
        """
        children = np.repeat(np.arange(len(names)), np.diff(cpds.parent_starts))
        links = zip(cpds.parents.tolist(), children.tolist(), strengths, strict=True)
        states = states or [range(size) for size in cpds.sizes]
        network = cls.from_links(names, states, links, **about)
        for cpd in named_cpds(cpds, names, states):
            network.nodes[cpd.variable]["cpd"] = cpd
        return network

    @classmethod
    def from_bayesian_network(cls, model: DiscreteBayesianNetwork) -> DependencyNetwork:
        """The same distribution as a Bayesian network.

        model: a pgmpy DiscreteBayesianNetwork with all its CPDs.

        Returns a network in which each variable's parents are its Markov blanket, with exact CPDs.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> list(DependencyNetwork.from_bayesian_network(net.to_bayesian_network()).edges)
        [('rain', 'wet'), ('wet', 'rain')]
        """
        from depnet.bayesian.conversion import tables_from_pgmpy

        return cls._from_tables(tables_from_pgmpy(model))

    @classmethod
    def _from_tables(cls, tables: Sequence[OwnTable]) -> DependencyNetwork:
        from depnet.bayesian.blankets import blanket_conditionals

        return cls.from_conditionals(*blanket_conditionals(tables), source="Bayesian network")

    # Building by hand. Each setter makes the edges into the variable agree with its new CPD.

    def set_mean(self, variable: Hashable, conditionals: Mapping[Hashable, Mapping]) -> None:
        """Give a variable the average of P(variable | parent) over its parents. Returns None.

        variable:     the child.
        conditionals: {parent: {its state: probabilities}}, each a list in order or a dict by label.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_mean("wet", {"rain": {"no": [0.9, 0.1], "yes": [0.2, 0.8]}})
        >>> net.conditional("wet", {"rain": "yes"}).to_dict()
        {'no': 0.2, 'yes': 0.8}
        """
        given_cpds.set_mean(self, variable, conditionals)

    def set_noisy_or(
        self,
        variable: Hashable,
        causes: Mapping[Hashable, float],
        *,
        leak: float = 0.0,
        active: Mapping[Hashable, Hashable] | None = None,
    ) -> None:
        """Give a variable of two states a noisy-OR of its causes. Returns None.

        variable: the child.
        causes:   {parent: the chance that it, when active, turns the variable on}.
        leak:     the chance that the variable is on with no cause.
        active:   {variable or cause: its active state}; by default the second.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_noisy_or("wet", {"rain": 0.5}, leak=0.5)
        >>> net.conditional("wet", {"rain": "yes"}).to_dict()
        {'no': 0.25, 'yes': 0.75}
        """
        given_cpds.set_noisy_or(self, variable, causes, leak, active or {})

    def set_table(
        self,
        variable: Hashable,
        probabilities: given_cpds.Probabilities,
        *,
        parents: Sequence[Hashable] = (),
    ) -> None:
        """Give a variable a full table of probabilities. Returns None.

        variable:      the child.
        probabilities: one for each state, as a list in order or a dict by label; with `parents`,
                       {tuple of their states: such probabilities}.
        parents:       the variables that it depends on.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("wet", {"no": [0.9, 0.1], "yes": [0.2, 0.8]}, parents=["rain"])
        >>> list(net.edges)
        [('rain', 'wet')]
        """
        given_cpds.set_table(self, variable, probabilities, parents)

    def check(self) -> None:
        """Raise a ValueError that names every missing state list, CPD, edge or parent.

        Returns None if the network is whole.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> net.check()
        """
        checking.check(self)

    # Asking.

    def cpd(self, variable: Hashable) -> CPD:
        """A variable's distribution given its parents.

        variable: its name.

        Returns a `CPD`, with `parents`, `parameters()` and `table()`.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.cpd("coat").parents
        ('sky',)
        """
        name = find_variable(variable, self)
        checking.check(self, [name])
        return self.nodes[name]["cpd"]

    def conditional(self, variable: Hashable, evidence: Evidence = None) -> pd.Series:
        """P(variable | parents), read from its CPD.

        variable: its name.
        evidence: {variable: state} or a row, with at least every parent.

        Returns a Series of probabilities by state.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> net.conditional("wet", {"rain": "yes"}).round(2).to_dict()
        {'no': 0.1, 'yes': 0.9}
        """
        from depnet.inference.queries import conditional

        return conditional(self, self.cpd(variable), evidence)

    def query(
        self,
        variable: Hashable | list[Hashable],
        evidence: Evidence = None,
        *,
        method: Method | None = None,
        exact: bool = True,
        sweeps: int | None = None,
        seed: int | None = None,
    ) -> pd.Series:
        """P(variable | evidence), with its interval and the table's own count.

        variable: the one asked about, or a list of them for their joint table.
        evidence: {variable: value} or a row. A value is a label, a number, a set of labels or a
                  `pd.Interval`; None and NaN mean not known.
        method:   by default, a learned network answers by the variable's CPD if its parents are all
                  given, and otherwise follows its table. "table" answers by the table's
                  distribution alone. "network" answers by the CPDs alone: exactly if they form a
                  Bayesian network, else by Gibbs sampling. "gibbs" always samples.
        exact:    False is another way to ask for "gibbs".
        sweeps:   the length of the Gibbs chains, which by default run to an error of 0.002 or for a
                  few seconds. Giving it makes "network" the default.
        seed:     makes Gibbs sampling repeat.

        Returns a Series of probabilities by state. Its `attrs` have, for each state, `low` and
        `high` (a 95% interval), `standard_error`, and the `count` and `frequency` among the table's
        `rows` that match the evidence (None once saved); also `method`, `converged` and `sweeps`.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> answer = net.query("coat", {"sky": "rain"})
        >>> answer.round(2).to_dict(), answer.attrs["count"]
        ({'off': 0.01, 'on': 0.99}, [0, 20])
        """
        from depnet.inference.queries import query

        return query(self, variable, evidence, method or (None if exact else "gibbs"), sweeps, seed)

    def marginals(
        self,
        evidence: Evidence = None,
        *,
        method: Method | None = None,
        exact: bool = True,
        sweeps: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """`query` for all variables at once.

        evidence, method, exact, sweeps, seed: as in `query`.

        Returns a row for each state of each variable: `variable`, `state`, `probability`,
        `standard_error`, `converged`, `low`, `high`, the table's `frequency`, `count` and
        `rows` (NaN without the table), and the `method` that gave it.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.marginals().probability.round(2).tolist()
        [0.5, 0.5, 0.5, 0.5]
        """
        from depnet.inference.queries import marginals

        return marginals(self, evidence, method or (None if exact else "gibbs"), sweeps, seed)

    def sample(
        self,
        count: int,
        evidence: Evidence = None,
        *,
        numbers: bool = False,
        method: Method | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Draw new rows.

        count:    how many.
        evidence: what every row must agree with, as in `query`.
        numbers:  whether numeric columns come as numbers, and not as the labels of their bins.
        method:   as in `query`.
        seed:     makes the rows repeat.

        Returns a DataFrame with a column for each variable.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.sample(3, {"coat": "on"}, seed=0).sky.tolist()
        ['rain', 'rain', 'rain']
        """
        from depnet.inference.queries import sample

        return sample(self, count, evidence, numbers, method, seed)

    def predict(self, table: TableLike, variable: Hashable, *, seed: int | None = 0) -> pd.Series:
        """Predict one variable in every row, from the row's other cells.

        table:    the rows. An absent column or an empty cell is not known, and the variable's own
                  column is ignored.
        variable: the one to predict.
        seed:     for a network that has to sample.

        Returns a Series with the table's index: the likeliest label, or the mean of a number.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.predict({"sky": ["sun", "rain"]}, "coat").tolist()
        ['off', 'on']
        """
        from depnet.inference.prediction import predict

        return predict(self, table, variable, seed)

    def predict_proba(
        self, table: TableLike, variable: Hashable, *, seed: int | None = 0
    ) -> pd.DataFrame:
        """The probability of each of a variable's states, in every row.

        table, variable, seed: as in `predict`.

        Returns a DataFrame with the table's index, and a column for each label or bin.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.predict_proba({"sky": ["sun"]}, "coat").round(1).to_dict("records")
        [{'off': 1.0, 'on': 0.0}]
        """
        from depnet.inference.prediction import predict_proba

        return predict_proba(self, table, variable, seed)

    def impute(
        self, table: TableLike, *, draw: bool = False, seed: int | None = None
    ) -> pd.DataFrame:
        """Fill each missing cell, given its row: with the likeliest label, or a number's mean.

        table: has a column for each variable; others are left as they are.
        draw:  whether to draw the model and then the cells at random instead. Draws with several
               seeds are a multiple imputation, for `depnet.pool`.
        seed:  makes the result repeat.

        Returns a filled copy.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.impute({"sky": ["sun", "rain"], "coat": ["off", None]}, seed=0).coat.tolist()
        ['off', 'on']
        """
        from depnet.inference.prediction import impute

        return impute(self, table, draw, seed)

    def surprise(self, table: TableLike, *, seed: int | None = 0) -> pd.DataFrame:
        """How unlikely each cell is, given the rest of its row.

        table: the rows. An absent column or an empty cell is not known.
        seed:  of the draws that stand in for gaps.

        Returns a DataFrame like the table, of the logarithm of the odds against each cell. Of sound
        cells, under one in 20 passes 3. A gap, or a column that is no variable, has NaN.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> (net.surprise({"sky": ["sun", "sun"], "coat": ["off", "on"]}).coat > 3).tolist()
        [False, True]
        """
        from depnet.inference.scoring import surprise

        return surprise(self, table, seed)

    def pseudo_log_likelihood(self, table: TableLike, *, seed: int | None = 0) -> float:
        """Score the network on a table.

        table: has a column for each variable. A missing cell adds nothing, and a missing parent is
               averaged over by sampling.
        seed:  of that sampling.

        Returns the mean over rows of the sum of ln P(cell | its parents); nearer 0 is better.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> round(net.pseudo_log_likelihood({"rain": ["yes"], "wet": ["yes"]}), 2)
        -1.71
        """
        from depnet.inference.scoring import pseudo_log_likelihood

        return pseudo_log_likelihood(self, table, seed)

    def recommend(self, items: Iterable[Hashable] | Evidence, *, top: int | None = 10) -> pd.Series:
        """Rank the items that a user lacks, as Heckerman and others (2000) do.

        An item is a variable whose second state (1, True, "yes") means having it.

        items: those had, or the user's row as a dict or Series; any not mentioned is not had.
        top:   how many to give, or None for all.

        Returns a Series of probabilities by item, likeliest first.

        >>> import depnet
        >>> baskets = {"tea": [0, 1] * 20, "milk": [0, 1] * 20, "beer": [1, 0] * 20}
        >>> list(depnet.learn(baskets, "mean").recommend(["tea"]).index)
        ['milk', 'beer']
        """
        from depnet.inference.scoring import recommend

        return recommend(self, items, top)

    # Inspecting, converting and storing.

    def links(self) -> pd.DataFrame:
        """The edges as a table.

        Returns a row for each link, strongest first: `parent`, `child`, `strength`, and any more.
        A learned link also has a `confidence`, from 0 to 1, that its ends depend on each other
        directly; and an `effect`, from -1 to 1, which is their partial correlation given the
        child's other parents, or NaN if an end has no order. The edges keep both as attributes.

        >>> import depnet
        >>> net = depnet.learn({"rain": [True, False] * 20, "dry": ["no", "yes"] * 20})
        >>> net.links()[["strength", "confidence", "effect"]].round(2).values.tolist()
        [[0.69, 1.0, -1.0], [0.69, 1.0, -1.0]]
        """
        return describing.links(self)

    def summary(self, *, top: int = 10) -> str:
        """The size, the strongest links, the cycles and the components.

        top: how many links and components to list.

        Returns text to print.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.summary().splitlines()[0]
        'Dependency network: 2 variables, 2 links in 1 pair, regression gate'
        """
        return describing.summary(self, top)

    def to_tabular_cpd(self, variable: Hashable) -> TabularCPD:
        """A variable's CPD for pgmpy.

        variable: its name.

        Returns a TabularCPD, of at most a million cells.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> net.to_tabular_cpd("wet").variables
        ['wet', 'rain']
        """
        from depnet.bayesian.conversion import tabular_cpd

        return tabular_cpd(self.cpd(variable))

    def bayesian_form(self) -> DependencyNetwork | None:
        """The Bayesian network that this one came from, with its own arrows and tables.

        Returns a network with no cycle; or None if this did not come from one, or was edited.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> blankets = DependencyNetwork.from_bayesian_network(net.to_bayesian_network())
        >>> list(blankets.bayesian_form().edges)
        [('rain', 'wet')]
        """
        from depnet.bayesian.blankets import fill_acyclic, own_tables

        if tables := own_tables(self):
            fill_acyclic(acyclic := DependencyNetwork(), self, tables)
            return acyclic
        return None

    def to_bayesian_network(self) -> DiscreteBayesianNetwork:
        """For pgmpy: an acyclic network, or the Bayesian network that this one came from.

        Returns a DiscreteBayesianNetwork with the same CPDs.

        >>> net = DependencyNetwork()
        >>> net.add_nodes_from(["rain", "wet"], states=["no", "yes"])
        >>> net.set_table("rain", [0.8, 0.2])
        >>> net.set_noisy_or("wet", {"rain": 0.9})
        >>> list(net.to_bayesian_network().edges)
        [('rain', 'wet')]
        """
        from depnet.bayesian.conversion import bayesian_network

        return bayesian_network(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything as versioned JSON, for `depnet.load`. Returns None.

        path: the file.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.save("net.json")
        """
        from depnet.io.network_json import save

        save(self, path)

    def export(self, path: str | PathLike[str]) -> None:
        """Write for another tool. Returns None.

        path: the file. .graphml, .gexf, .dot and .csv hold the graph; .bif and .xmlbif a Bayesian
              network with its CPDs; .html, .png, .svg and .pdf a drawing; and .json is `save`.

        >>> import depnet
        >>> net = depnet.learn({"sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
        >>> net.export("net.graphml")
        """
        from depnet.io.exporting import export

        export(self, path)

    def __repr__(self) -> str:
        return f"<DependencyNetwork: {describing.headline(self)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from depnet.drawing import inline_html

        return inline_html(self)
