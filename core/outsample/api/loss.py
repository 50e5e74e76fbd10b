"""The contract of a loss: how bad a miss is."""

from typing import ClassVar, Self

from outsample.api.arrays import Array, namespace
from outsample.api.link import Link
from outsample.api.part import Part
from outsample.api.truth import Cases, Truth


class Loss(Part):
    """Define `values`, or `risk` for a loss of the whole set. Lower is better.

    Predictions are (..., rows, width): probabilities, or one number. The leading axes let a whole
    swarm be scored in one call. A loss that also defines `gradient` trains boosters and networks.
    """

    kind = "loss"
    hook = "outsample_losses"

    outcome: ClassVar[str] = "number"
    """What it judges: "number", "class", or the `outcome` of another task."""
    task: ClassVar[str | None] = None
    """The one task that gives it what it needs, if it suits no other."""
    link: ClassVar[Link] = Link.IDENTITY
    """How scores become predictions when it trains. A loss of classes uses `Link.LOGIT`."""
    quadratic: ClassVar[bool] = False
    """Whether its curvature is exact and constant, so that one linear solve minimises it."""
    surrogate: ClassVar[bool] = True
    """Whether it may train a model that another loss judges, without being asked for."""

    def values(self, predictions: Array, truth: Truth) -> Array:
        """The loss of each row, unweighted: (..., rows)."""
        raise NotImplementedError

    def risk(self, predictions: Array, truth: Truth) -> Array:
        """The weighted mean loss: (...)."""
        xp = namespace(predictions)
        total = xp.sum(self.values(predictions, truth) * truth.weights, axis=-1)
        return total / xp.sum(truth.weights)

    def gradient(self, scores: Array, truth: Truth) -> Array:
        """The derivative of each row's loss by its raw scores, unweighted, shaped as `scores`."""
        raise NotImplementedError

    def curvature(self, scores: Array, truth: Truth) -> Array | None:
        """The second derivative by each score, a positive stand-in for it, or None."""
        return None

    def decide(self, predictions: Array, cases: Cases) -> Array:
        """The position of the best class for each row: by default, the likeliest.

        A model whose loss overrides this needs that loss installed in order to predict.
        """
        return namespace(predictions).argmax(predictions, axis=-1)

    def decisions(self, predictions: Array, cases: Cases) -> Array:
        """What the model answers: by the user's threshold if there is one, and else by `decide`."""
        if cases.threshold is None:
            return self.decide(predictions, cases)
        chosen = predictions[..., cases.focus] > cases.threshold
        return namespace(predictions).where(chosen, cases.focus, 1 - cases.focus)

    def in_units(self, risk: float) -> tuple[str, float]:
        """The name and value under which people know this risk, such as the RMSE.

        The value must only rise, or only fall, with the risk.
        """
        return self.name.replace("_", " "), risk

    def tuned(self, predictions: Array, truth: Truth) -> Self:
        """This loss with its decision rule, such as a threshold, fixed on held-out predictions."""
        return self

    def check(self, truth: Truth) -> None:
        """Raise InputError if the loss cannot judge this target."""

    @property
    def reads(self) -> tuple[str, ...]:
        """Columns of the table that the loss needs in `Cases.columns`."""
        return ()

    @property
    def differentiable(self) -> bool:
        return self.overrides(Loss, "gradient")

    @property
    def per_row(self) -> bool:
        """Whether each row has a loss of its own."""
        return self.overrides(Loss, "values")
