"""The loss of counts and rates."""

from outsample.api import Array, InputError, Link, Loss, Truth, namespace


class Poisson(Loss):
    """The Poisson deviance, for a target that is never negative."""

    name = "poisson"
    link = Link.LOG

    def check(self, truth: Truth) -> None:
        if (least := float(truth.values.min())) < 0:
            raise InputError(
                f'The loss "poisson" needs a target of at least 0, but it has {least:g}. '
                "Mend that row, or choose another --loss."
            )

    def values(self, predictions: Array, truth: Truth) -> Array:
        xp = namespace(predictions)
        rate, count = xp.clip(predictions, 1e-12, None), truth.values
        return 2 * (count * xp.log(xp.clip(count, 1e-12, None) / rate) - count + rate)[..., 0]

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return 2 * (self.link.predictions(scores) - truth.values)

    def curvature(self, scores: Array, truth: Truth) -> Array:
        # The true one is twice the rate, with which a Newton step overshoots a large count.
        rate = self.link.predictions(scores)
        return rate + namespace(scores).maximum(rate, truth.values)
