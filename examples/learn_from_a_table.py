"""Learn a network from a table with gaps, ask it a question, and fill the gaps."""

import numpy as np

import depnet
import problems.data

# The Wisconsin breast cancer table. For a file of your own, use depnet.read_table(path).
table = problems.data.table("bc")
hidden = np.random.default_rng(0).random(table.shape) < 0.1
gappy = table.mask(hidden)

net = depnet.learn(gappy, bins=dict.fromkeys(table.columns[:-1], (2, 5)))
print(net.summary(top=5))

feature = table.columns[0]
answer = net.query("class", {feature: 8}, seed=0)
print(f"\nGiven {feature} = 8, to within {max(answer.attrs['standard_error']):.3f}:")
print(answer.round(3).to_string())

right = net.impute(gappy, seed=0)["class"] == table["class"]
print(f"\nHidden classes filled in correctly: {right[hidden[:, -1]].mean():.0%}")
