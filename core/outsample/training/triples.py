"""Which combinations of class, training loss and optimizer can work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from outsample.api import HypothesisClass, Link, Loss, Optimizer, Shape


@dataclass(frozen=True)
class Triple:
    hypothesis: HypothesisClass
    loss: Loss | None
    """The training loss; None where the class brings its own."""
    optimizer: Optimizer

    @property
    def link(self) -> Link:
        return self.loss.link if self.loss else Link.IDENTITY

    @property
    def names(self) -> tuple[str, str, str]:
        loss = self.loss.name if self.loss else str(self.hypothesis.own_loss)
        return self.hypothesis.name, loss, self.optimizer.name

    @property
    def written(self) -> tuple[str, str, str]:
        """Each part, with the parameters that were set."""
        return str(self.hypothesis), str(self.loss), str(self.optimizer)

    def shape(self, shape: Shape, rows: int | None = None) -> Shape:
        """Of its fit on that many rows, from which its class guesses the cost."""
        return replace(shape, rows=rows or shape.rows, epochs=self.optimizer.passes)

    def allows(self, other: "Triple") -> bool:
        """Whether `other` has these parts, with every parameter that is set here."""
        pairs = (self.hypothesis, other.hypothesis), (self.optimizer, other.optimizer)
        return str(self.loss) == str(other.loss) and all(
            ours.name == theirs.name and dict(theirs) | ours.settings == dict(theirs)
            for ours, theirs in pairs
        )

    def __str__(self) -> str:
        return " / ".join(self.names)


def valid_triples(
    classes: Sequence[HypothesisClass],
    losses: Sequence[Loss | None],
    optimizers: Sequence[Optimizer],
) -> list[Triple]:
    """Those in which the class, under the loss, offers what the optimizer needs."""
    return [
        Triple(hypothesis, loss, optimizer)
        for hypothesis in classes
        for loss in losses
        if loss is None or loss.outcome in hypothesis.outcomes
        for optimizer in optimizers
        if optimizer.accepts(hypothesis.offers(loss))
    ]
