"""Tune a mixed set of a scikit-learn model's hyperparameters.

The data are the diabetes measurements of Efron, Hastie, Johnstone and Tibshirani, which ship with
scikit-learn. The model is kernel ridge regression on the most telling of them.
"""

from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import f_regression
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import train_test_split

import eda

X, y = load_diabetes(return_X_y=True)
# The search sees `valid` at every step, so only `test` can say how good its answer is.
rest, test = train_test_split(np.arange(len(y)), test_size=0.4, random_state=0)
train, valid = train_test_split(rest, test_size=0.55, random_state=0)
X = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
X = X[:, np.argsort(-f_regression(X[train], y[train])[0])]

space = eda.Space(
    {
        "kernel": eda.Choice(["linear", "poly", "rbf", "laplacian"]),
        "alpha": eda.Real(1e-4, 1e3, log=True),
        "gamma": eda.Real(1e-4, 3, log=True),
        "degree": eda.Int(1, 5),
        "coef0": eda.Real(0, 5),
        "features": eda.Int(1, 10),
        "root_target": bool,
    }
)


def error(settings: dict[str, Any], rows: np.ndarray = valid) -> float:
    """The root mean squared error of the model's predictions."""
    inputs, power = X[:, : settings.pop("features")], 2 if settings.pop("root_target") else 1
    target = y[train] ** (1 / power)
    model = KernelRidge(**settings).fit(inputs[train], target - target.mean())
    predicted = (model.predict(inputs[rows]) + target.mean()) ** power
    return float(np.sqrt(np.mean((predicted - y[rows]) ** 2)))


if __name__ == "__main__":
    result = eda.minimize(error, space, budget=300, seed=1, on_error="skip")
    for name, value in result.x.items():
        print(f"{name:12} {value}")
    print(f"validation error {result.value:.2f}, test error {error(dict(result.x), test):.2f}")
