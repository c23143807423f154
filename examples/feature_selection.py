"""Choose which measurements a scikit-learn classifier should use.

The data are the 30 measurements of the Wisconsin diagnostic breast cancer set (Wolberg, Street
and Mangasarian), which ships with scikit-learn. Naive Bayes counts related measurements twice,
so what one is worth depends on which others are in.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

import eda

data = load_breast_cancer()
names = data.feature_names.tolist()
# The search sees `valid` at every step, so only `test` can say how good its answer is.
rest, test = train_test_split(np.arange(len(data.target)), test_size=0.25, random_state=0)
train, valid = train_test_split(rest, test_size=0.5, random_state=0)

space = eda.Space(dict.fromkeys(names, bool))


def brier_score(use: dict[str, bool], rows: np.ndarray = valid) -> float:
    """The mean squared error of the predicted probabilities."""
    X = data.data[:, [use[name] for name in names]]
    if not X.size:
        return 1.0
    model = GaussianNB().fit(X[train], data.target[train])
    return float(np.mean((model.predict_proba(X[rows])[:, 1] - data.target[rows]) ** 2))


if __name__ == "__main__":
    everything = dict.fromkeys(names, True)
    result = eda.minimize(
        brier_score, space, constraints=lambda use: sum(use.values()) - 8, budget=1000, seed=1
    )
    print("at most 8 of the 30:", ", ".join(name for name in names if result.x[name]))
    print(f"validation score {result.value:.4f}, against {brier_score(everything):.4f} with all")
    chosen, with_all = brier_score(result.x, test), brier_score(everything, test)
    print(f"test score       {chosen:.4f}, against {with_all:.4f} with all")
