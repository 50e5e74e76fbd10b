"""What the losses of classification share."""

from outsample.api import Array, InputError, Link, Loss, Truth, listed, namespace


class ClassLoss(Loss):
    outcome = "class"
    link = Link.LOGIT

    def require_positive(self, truth: Truth) -> None:
        if truth.positive is None:
            raise InputError(
                f'The loss "{self.name}" treats the classes differently. Say which is positive '
                f"with --positive: the labels are {listed(truth.labels)}."
            )


def of_truth(per_class: Array, truth: Truth) -> Array:
    """Each row's entry for its true class."""
    # A product with ones is several times quicker than a sum over so short an axis.
    products = per_class * truth.values
    return products @ namespace(products).ones(products.shape[-1], dtype=products.dtype)


def by_scores(per_class: Array, scores: Array) -> Array:
    """Derivatives by every class's logit, cut to the scores that there are."""
    return per_class[..., per_class.shape[-1] - scores.shape[-1] :]


def one_hot(positions: Array, like: Array) -> Array:
    xp = namespace(like)
    return xp.astype(positions[..., None] == xp.arange(like.shape[-1]), like.dtype)


def floored_log(probabilities: Array) -> Array:
    xp = namespace(probabilities)
    return xp.log(xp.clip(probabilities, 1e-15, None))
