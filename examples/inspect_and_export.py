"""Look at the network that an optimiser learned, then save it and export it for other tools."""

from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx

import depnet
import eda
import problems

problem = problems.get("trap:4x4", scramble=1)
algorithm = eda.algorithm("edna-rtr", population=1024, significance=1e-4)
net = eda.solve(problem, algorithm=algorithm, budget=6000, seed=1).network
print(net.summary(top=5))

child = net.links()["child"][0]
print(f"\n{net.cpd(child)}\n{net.cpd(child).table().round(2).head(8)}")

# It is a networkx graph, so networkx's algorithms apply.
groups = nx.community.louvain_communities(net, weight="strength", seed=0)
print("\nGroups:", sorted(map(sorted, groups)))

with TemporaryDirectory() as folder:
    net.save(Path(folder, "net.json"))
    for name in ["net.graphml", "net.dot", "edges.csv"]:
        net.export(Path(folder, name))
    print("\nWrote", sorted(path.name for path in Path(folder).iterdir()))
    print("Read back", depnet.load(Path(folder, "net.json")))
