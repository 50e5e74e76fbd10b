"""scikit-learn estimators over the same pipeline as the flow, with no server and no files."""

from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from outsample.api import Array
from outsample.estimators.base import AutoEstimator
from outsample.estimators.parameters import documented


@documented
class AutoClassifier(ClassifierMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for the classifier with the lowest loss. `fit` uses every row.

    >>> X, y = [[i] for i in range(40)], ["low"] * 20 + ["high"] * 20
    >>> AutoClassifier(trials=2, workers=0).fit(X, y).predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    _task = "classification"

    @property
    def classes_(self) -> Array:
        return self.model_.classes_

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows)


@documented
class AutoRegressor(RegressorMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for the regressor with the lowest loss. `fit` uses every row.

    >>> X, y = [[i] for i in range(40)], [2.0 * i for i in range(40)]
    >>> round(AutoRegressor(trials=3, workers=0).fit(X, y).predict([[20]])[0])
    40
    """

    _task = "regression"

    def predict_interval(self, X: Any) -> Array:
        """(rows, 2): `lower` and `upper`, which enclose the share `coverage` of new answers."""
        rows = self._rows(X)
        return self.model_.predict_table(rows)[["lower", "upper"]].to_numpy()
