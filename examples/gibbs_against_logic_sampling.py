"""One model, three samplers: what does Gibbs sampling cost where logic sampling is possible?

Logic sampling draws exact, independent points. Gibbs chains reach the same distribution only in
the limit, and move slowly once the variables of a block have come to agree.
"""

import eda

samplers = {
    "logic": eda.LogicSampler(),
    "one chain": eda.Gibbs(latency=2),
    "short chains": eda.GibbsChains(sweeps=4),
}
study = eda.Study(
    name="Gibbs against logic sampling",
    problems=["trap:4x5", "hiff:5"],
    algorithms={label: eda.algorithm("hboa", sampler=part) for label, part in samplers.items()},
    populations=[512],
    generations=20,
    seeds=6,
)
print(study.run())
