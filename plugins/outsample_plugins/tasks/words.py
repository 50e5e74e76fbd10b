"""What the summaries of classification and regression share."""

from outsample.api import Loss, figure


def under(loss: Loss, ours: float, theirs: float, trivial: str) -> str:
    """The result by the user's own loss, where the usual measure would mislead."""
    return (
        f"The model's loss ({loss}) was {figure(ours)} on rows that it had never seen. "
        f"{opening(trivial)} has a loss of {figure(theirs)}."
    )


def opening(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]
