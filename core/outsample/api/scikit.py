"""Makes a hypothesis class of any scikit-learn estimator."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.encoder import Features
from outsample.api.hypothesis import HypothesisClass
from outsample.api.link import Link
from outsample.api.problem import Problem
from outsample.api.scikit_types import SCIKIT_LEARN_TYPES


class ScikitLearnClass(HypothesisClass):
    """Give a name, a bias, parameters, `suggest` and `estimator`.

    Seeds, weights, classes that a fold lacks and storage are handled for you.
    """

    requires: ClassVar[tuple[str, ...]] = ("sklearn",)
    seconds_to_import = 1.2
    trusted: ClassVar[tuple[str, ...]] = ()
    """Types that may be loaded besides scikit-learn's own. A trial that needs more names them."""
    as_given: ClassVar[bool] = False
    """If so, a seed that is set stays, and a regressor's target is not brought to unit scale."""

    @abstractmethod
    def estimator(self, problem: Problem) -> Any:
        """A new classifier if `problem.classes`, otherwise a new regressor."""

    def fit(self, problem: Problem) -> dict[str, Any]:
        from sklearn.dummy import DummyClassifier
        from sklearn.utils.validation import has_fit_parameter

        inputs, truth = problem.train.features.matrix, problem.train.truth
        scaled = not (self.as_given or problem.classes)
        offset, scale = (problem.constant[0], problem.scale) if scaled else (0.0, 1.0)
        if problem.classes:
            target = truth.values.argmax(axis=1)
        else:
            target = (truth.values[:, 0] - offset) / scale
        estimator = self.estimator(problem)
        if problem.classes and np.ptp(target) == 0:
            estimator = DummyClassifier()
        seeds = [
            key
            for key, seed in estimator.get_params().items()
            if key.endswith("random_state") and (seed is None or not self.as_given)
        ]
        estimator.set_params(**dict.fromkeys(seeds, problem.seed))
        if np.ptp(truth.weights) == 0:
            estimator.fit(inputs, target)
        elif has_fit_parameter(estimator, "sample_weight"):
            estimator.fit(inputs, target, sample_weight=truth.weights)
        else:
            shares = truth.weights / truth.weights.sum()
            drawn = np.random.default_rng(problem.seed).choice(len(truth), len(truth), p=shares)
            estimator.fit(inputs[drawn], target[drawn])
        return {
            "estimator": estimator,
            "classes": problem.classes,
            "rows": len(truth),
            "offset": float(offset),
            "scale": scale,
        }

    def outputs(self, estimator: Any, inputs: Array) -> Array:
        """A regressor's predictions, or a classifier's probabilities for the classes it saw."""
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(inputs)
        if hasattr(estimator, "classes_"):
            margins = estimator.decision_function(inputs).reshape(inputs.shape[0], -1)
            return Link.LOGIT.predictions(margins)
        return estimator.predict(inputs)

    def predict(self, state: dict[str, Any], features: Features) -> Array:
        outputs = self.outputs(state["estimator"], features.matrix).astype(np.float64)
        if not state["classes"]:
            return state["offset"] + state["scale"] * outputs.reshape(-1, 1)
        # Votes can be unanimous, but so few rows never prove a class impossible.
        probabilities = np.full((len(outputs), state["classes"]), 1 / state["classes"])
        probabilities[:, state["estimator"].classes_] += state["rows"] * outputs
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def save(self, state: dict[str, Any], folder: Path) -> None:
        import skops.io

        skops.io.dump(state, folder / "estimator.skops")

    def load(self, folder: Path) -> Any:
        import skops.io
        from skops.io.exceptions import UntrustedTypesFoundException

        path, trusted = folder / "estimator.skops", {*SCIKIT_LEARN_TYPES, *self.trusted}
        try:
            return skops.io.load(path, trusted=list(trusted))
        except UntrustedTypesFoundException:
            raise self._untrusted(set(skops.io.get_untrusted_types(file=path)) - trusted) from None

    def _untrusted(self, types: set[str]) -> Exception:
        needed = tuple(sorted({*self.trusted, *types}))
        return TypeError(
            "Untrusted types are in the estimator. If you trust those that follow, add this line "
            f"to the class {type(self).__name__}: trusted = {needed!r}"
        )
